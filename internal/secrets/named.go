package secrets

import (
	"strings"
	"unicode"

	"lcmd/internal/text/lazy"
)

// readNamed looks for the secret that n names.
func (s *scanner) readNamed(n name) {
	if s.isInReference(n) || strings.HasSuffix(s.text[:n.End], "--- PASS") {
		return
	}
	switch n.kind {
	case pinName:
		s.readAttachedPIN(n)
	case phraseName:
		s.readPhrase(n)
	case codesName:
		s.readCodes(n)
		return
	case cookieName:
		s.readCookies(n)
	case loginName:
		s.readLogin(n)
	}
	if s.readColumn(n) {
		return
	}
	at, isAssigned := s.assignedAt(n)
	if isAssigned && s.readAssigned(n, at) {
		return
	}
	if !isAssigned && s.readArgument(n) {
		return
	}
	if s.isInProse(n, at, isAssigned) {
		s.readSentence(n)
	} else {
		s.readFallback(n)
	}
	s.readLinesBelow(n)
}

// isInProse reports whether a sentence may go on after n. at is where its value would start.
func (s *scanner) isInProse(n name, at int, isAssigned bool) bool {
	after := s.text[n.End:]
	if isAssigned && strings.ContainsAny(s.text[n.End:at], `="'`) {
		return false
	}
	isMember := len(after) > 1 && after[0] == '.' && isCased(rune(after[1]))
	return !isMember && !startsWithAny(after, "(", "[", "{", "@", "$", "#", "/", "|", "\\", `"`, ">", "}", "',", "')")
}

// readFallback takes the string in env.TOKEN || "x".
func (s *scanner) readFallback(n name) {
	after := lineAfter(s.text, n.End)
	for _, operator := range []string{" || ", " ?? ", " or "} {
		if at := strings.Index(after, operator); at >= 0 {
			v := s.valueAt(n.End + at + len(operator))
			if v.isQuoted && v.isMachineMade() && s.fitsAssignment(n, v) {
				s.add(v.Span)
			}
		}
	}
}

// isInReference reports whether n is a part of the address of a secret in some store.
func (s *scanner) isInReference(n name) bool {
	before := lineBefore(s.text, n.Start)
	return startsWithAny(before[strings.LastIndexAny(before, " \"'=")+1:], "arn:", "vault:", "op://")
}

var (
	operators = strings.Fields(":= => -> ?= :- = : ： ＝ → | >")
	// The value may be in a field of its own: name="password" value="...", or the next element of a plist.
	valueField = lazy.Compile(`^(?i:["' ]*(?:</\w+>)?[\s,{]*(?:["']? *(?:\w*value|default|content) *["']? *[:=]|<(?:string|value)>))`)
	// A declaration has a type between the name and the value, and an element has attributes.
	typeOrAttributes = lazy.Compile(`^(?::? *(?:&?str|[sS]tring|\[\]) *=|(?: [\w:]+="[^"]*")+>)`)
)

// assignedAt returns where the value starts, if an operator ties one to n.
func (s *scanner) assignedAt(n name) (at int, isAssigned bool) {
	const longestTie = 80
	const spaces = " \t\u00a0\u3000"
	tie := s.text[n.End:min(n.End+longestTie, len(s.text))]
	if mayHaveValueField(tie) {
		if field := valueField().FindString(tie); field != "" {
			return skip(s.text, n.End+len(field), spaces), true
		}
	}
	if strings.Contains(tie, "=") && startsWithAny(tie, " ", ":", "[") {
		if between := typeOrAttributes().FindString(tie); between != "" {
			return skip(s.text, n.End+len(between), spaces), true
		}
	}
	at = skip(s.text, n.End, "\"'`*]"+spaces)
	operator := startAmong(s.text[at:], operators)
	if operator == "" || startsWithAny(s.text[at:], "==", "::", ":?", "||") {
		return at, false
	}
	if operator == "|" && (n.isAmbiguous || !strings.HasPrefix(strings.TrimSpace(lineBefore(s.text, n.Start)), "|")) {
		return at, false
	}
	if operator == ">" && !strings.Contains(lineAfter(s.text, at), "</") {
		return at, false
	}
	at = skip(s.text, at+len(operator), spaces)
	for _, opening := range []string{"**", "<![CDATA["} {
		if strings.HasPrefix(s.text[at:], opening) && !strings.HasPrefix(s.text[at:], "***") {
			at = skip(s.text, at+len(opening), spaces)
		}
	}
	return at, true
}

// mayHaveValueField spares most names the pattern.
func mayHaveValueField(tie string) bool {
	return containsAny(tie, "value", "Value", "default", "content", "<string>")
}

var schemes = newWordSet("bearer basic token bot apikey ssws oauth")

// readAssigned judges the value that an operator ties to n.
func (s *scanner) readAssigned(n name, at int) bool {
	if startsWithAny(s.text[at:], `["`, `['`) {
		return s.readArray(n, at+1)
	}
	v := s.valueAt(at)
	if scheme, _, _ := strings.Cut(v.text, " "); schemes.has(scheme) && strings.HasPrefix(s.text[v.Start+len(scheme):], " ") {
		v = s.valueAt(v.Start + len(scheme) + 1)
		n.kind = tokenName
	}
	if s.isShellAssignment(n, v) && strings.ContainsFunc(v.text, isDigit) && !startsWithAny(v.text, "(", "[", "+") {
		v.isQuoted = true
	}
	switch {
	case n.kind == passwordName && !n.isAmbiguous && !v.isQuoted && s.readPassphrase(v):
		return true
	case !s.fitsAssignment(n, v), s.isInCode(n, v):
		return false
	}
	s.add(v.Span)
	s.readFormerValue(v)
	return true
}

// readArray judges each string of an array that starts at at.
func (s *scanner) readArray(n name, at int) (found bool) {
	for v := s.valueAt(at); v.isQuoted; v = s.valueAt(skip(s.text, v.next, ", \r\n")) {
		if v.isMachineMade() && s.fitsAssignment(n, v) {
			s.add(v.Span)
			found = true
		}
	}
	return found
}

func (s *scanner) fitsAssignment(n name, v value) bool {
	switch n.kind {
	case passwordName:
		return s.isAssignedPassword(n, v)
	case tokenName:
		// A secret with which a program signs is often a few words that someone typed.
		isTyped := n.isCompound && strings.Contains(strings.ToLower(s.at(n.Span)), "secret") && s.isShellAssignment(n, v)
		return v.isMachineMade() && !isPrefixedID(v.text) || isTyped && s.isAssignedPassword(n, v)
	case pinName:
		return s.isPIN(n, v)
	case loginName:
		return v.mayBePassword() && !strings.ContainsAny(v.text, ":/@")
	}
	return v.isSalt() || v.isOpaque() && !isNamedHash(v.text)
}

// isNamedHash recognizes a hash with a word in front, as the keys of caches are.
func isNamedHash(text string) bool {
	at := strings.LastIndexAny(text, "-_:/")
	return at > 0 && isHexadecimal(text[at+1:]) && strings.ContainsAny(text[:at], "-_:/") && isJoinedWords(text[:at])
}

func (s *scanner) isAssignedPassword(n name, v value) bool {
	shape := v.shape()
	switch {
	case shape == harmless:
		return false
	case v.isQuoted && strings.Contains(v.text, " "):
		return !n.isAmbiguous && !readsAsSentence(v.text)
	case shape >= number:
		return !n.isAmbiguous || shape != number && !strings.Contains(v.text, "/")
	case isRemark(v.text), isNamedSecret(v.text):
		return false
	case v.isQuoted:
		return !n.isAmbiguous || s.text[v.Start-1] != '`'
	case s.isShellAssignment(n, v):
		return true
	case n.isAmbiguous:
		return false
	}
	// What is left may be a variable, or the first word of a sentence.
	rest := strings.TrimLeft(lineAfter(s.text, v.End), " \t.*")
	endsHere := rest == "" || startsWithAny(rest, "#", "(", "</") || strings.HasPrefix(rest, ";") && s.text[v.Start-1] == '='
	isVariable := shape == severalWords && !strings.Contains(v.text, "-") && !strings.ContainsFunc(v.text, isDigit)
	isIndentedStatement := strings.Contains(s.text[n.End:v.Start], " = ") && startsWithAny(lineBefore(s.text, n.Start), "    ", "\t")
	return endsHere && !isVariable && !isIndentedStatement
}

// isShellAssignment reports whether v is set as in NAME=value, or by a flag or a parameter, where it cannot be a variable.
func (s *scanner) isShellAssignment(n name, v value) bool {
	written := s.at(n.Span)
	isParameter := hasAt(s.text, n.Start-1, "?&;")
	isTight := v.Start > n.End && strings.TrimRight(s.text[n.End:v.Start], `"'`) == "="
	return isTight && (written == strings.ToUpper(written) || strings.HasPrefix(written, "-") || isParameter)
}

func (s *scanner) isPIN(n name, v value) bool {
	fewest, most := 4, 8
	if strings.HasPrefix(strings.ToLower(s.at(n.Span)), "cv") {
		fewest = 3
	}
	digits := strings.ReplaceAll(strings.TrimRight(v.text, "#*!"), "-", "")
	return consistsOf(digits, isDigit) && !isTerm(v.text) && fewest <= len(digits) && len(digits) <= most
}

// readAttachedPIN takes the number in "PIN4821".
func (s *scanner) readAttachedPIN(n name) {
	digits := s.valueAt(n.Start + len(strings.TrimRightFunc(s.at(n.Span), isDigit)))
	if digits.Start < n.End && !n.isCompound && s.isPIN(n, digits) {
		s.add(digits.Span)
	}
}

// readPassphrase takes several words that fill the rest of their line and make no sentence.
func (s *scanner) readPassphrase(first value) bool {
	const fewestWords, mostWords = 3, 24
	phrase, _, _ := strings.Cut(lineAfter(s.text, first.Start), " (")
	phrase = strings.TrimRight(phrase, " .")
	count := len(strings.Fields(phrase))
	isPlain := consistsOf(phrase, func(r rune) bool { return isLower(r) || r == ' ' })
	if !isPlain || count < fewestWords || count > mostWords || readsAsSentence(phrase) {
		return false
	}
	s.add(Span{first.Start, first.Start + len(phrase)})
	return true
}

// readFormerValue takes the second value of "new (was old)".
func (s *scanner) readFormerValue(v value) {
	if lead := startAmong(s.text[v.next:], []string{" (was ", " (previously ", " (old: "}); lead != "" {
		if former := s.valueAt(v.next + len(lead)); former.isMachineMade() {
			s.add(former.Span)
		}
	}
}

// readArgument judges what follows n with no operator: the argument of a flag, a directive or a call.
func (s *scanner) readArgument(n name) bool {
	at := skip(s.text, n.End, " \t")
	isInCapitals := !strings.ContainsFunc(s.at(n.Span), unicode.IsLower)
	isCall := startsWithAny(s.text[n.End:], `("`, `('`)
	isNextArgument := (n.isCompound || isInCapitals || n.kind == passwordName) && startsWithAny(s.text[at:], `",`, `',`)
	switch {
	case isCall:
		at++
	case isNextArgument:
		at = skip(s.text, at+2, " ")
	case at == n.End:
		return false
	}
	v := s.valueAt(at)
	before := lineBefore(s.text, n.Start)
	isFlag := strings.HasPrefix(s.at(n.Span), "-") && !isProse(lineAfter(s.text, v.Start)) && !functionWords[lastWord(before)]
	isNetrc := strings.Contains(before, "machine ") && strings.Contains(before, "login ")
	isLiteral := v.isQuoted && !isCall && !isNextArgument && s.text[at] != '`' && isInCapitals
	if n.kind == passwordName && (isFlag || isNetrc || isLiteral) {
		v.isQuoted = v.shape() != harmless
	} else if isNextArgument && v.isIdentifier() || !v.isQuoted || n.kind == loginName || !v.isMachineMade() {
		return false
	}
	if !s.fitsAssignment(n, v) {
		return false
	}
	s.add(v.Span)
	return true
}

// readCookies takes the opaque values of a Cookie or Set-Cookie header.
func (s *scanner) readCookies(n name) {
	at, isAssigned := s.assignedAt(n)
	if at < s.cookiesUpTo || !isAssigned && !strings.HasPrefix(s.at(n.Span), "--") {
		return
	}
	const longestHeader = 8 << 10
	header, _, _ := strings.Cut(s.text[at:min(at+longestHeader, len(s.text))], "\n")
	s.cookiesUpTo = at + len(header)
	for cookie := range runs(s.text, Span{at, at + len(header)}, func(r rune) bool { return !strings.ContainsRune("; \"'\r", r) }) {
		cookieName, _, hasValue := strings.Cut(s.at(cookie), "=")
		if !hasValue {
			continue
		}
		if v := s.valueAt(cookie.Start + len(cookieName) + 1); v.isOpaque() {
			s.add(v.Span)
		}
	}
}

// A user and a password: "ann / x", "ann:x", ("ann", "x") and "as ann with x".
var userAndPassword = lazy.Compile(`^(?:[^/()]{0,40}?[ :][\w.@+-]+(?: ?/ ?|:| with )|\(["'][^"']+["'], ?)([^\s/])`)

func (s *scanner) readLogin(n name) {
	m := userAndPassword().FindStringSubmatchIndex(lineAfter(s.text, n.End))
	if m == nil {
		return
	}
	v := s.valueAt(n.End + m[2])
	isSetApart := v.isQuoted || strings.HasSuffix(s.text[:v.Start], " / ")
	if v.mayBePassword() || isSetApart && v.shape() == mixed {
		s.add(v.Span)
	}
}
