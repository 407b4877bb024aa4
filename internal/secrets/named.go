package secrets

import (
	"strings"

	"lcmd/internal/text/lazy"
)

// readNamed looks for the secret that n names.
func (s *scanner) readNamed(n name) {
	isTestResult := strings.HasSuffix(s.text[:n.End], "--- PASS")
	if isTestResult || s.isInReference(n) || s.isVerbPin(n) {
		return
	}
	switch n.kind {
	case pinName:
		s.readAttachedPIN(n)
	case cardName:
		s.readCards(n)
		return
	case phraseName:
		s.readPhrases(n)
	case codesName:
		s.readCodes(n)
		return
	case cookieName:
		s.readCookies(n)
	case loginName:
		s.readLogin(n)
	}
	s.readValueOf(n)
}

// readValueOf tries the places in which a value may stand, from the surest on.
func (s *scanner) readValueOf(n name) {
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

const spaces = " \t\u00a0\u3000"

// assignedAt returns where the value starts, if an operator ties one to n.
func (s *scanner) assignedAt(n name) (at int, isAssigned bool) {
	if tie := longTie(s.text[n.End:]); tie != "" {
		return skip(s.text, n.End+len(tie), spaces), true
	}
	at = skip(s.text, n.End, "\"'`*]"+spaces)
	operator := s.operatorAt(n, at)
	if operator == "" {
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

// longTie returns the field, type or attributes that text starts with, if they lead to a value. Most names are spared the patterns.
func longTie(text string) string {
	const longest = 80
	text = text[:min(len(text), longest)]
	if containsAny(text, "value", "Value", "default", "content", "<string>") {
		if field := valueField().FindString(text); field != "" {
			return field
		}
	}
	if strings.Contains(text, "=") && startsWithAny(text, " ", ":", "[") {
		return typeOrAttributes().FindString(text)
	}
	return ""
}

// operatorAt returns the operator that assigns to n, if one stands at at.
func (s *scanner) operatorAt(n name, at int) string {
	operator := startAmong(s.text[at:], operators)
	switch {
	case startsWithAny(s.text[at:], "==", "::", ":?", "||"):
		return ""
	case operator == "|" && (n.isAmbiguous || !strings.HasPrefix(strings.TrimSpace(lineBefore(s.text, n.Start)), "|")):
		return "" // it is no row of a table
	case operator == ">" && !strings.Contains(lineAfter(s.text, at), "</"):
		return "" // it ends no tag
	}
	return operator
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
	if s.isShellAssignment(n, v) && hasDigit(v.text) && !startsWithAny(v.text, "(", "[", "+") {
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
	return v.isSalt() || v.isOpaque() && !isNamedHash(v.text) || s.isPasswordInVariable(n, v)
}

// isPasswordInVariable recognizes a password in a variable that ends in a vague name, such as REDIS_AUTH.
func (s *scanner) isPasswordInVariable(n name, v value) bool {
	written := s.at(n.Span)
	lastPart := strings.ToLower(written[strings.LastIndexByte(written, '_')+1:])
	if !n.isCompound || !s.isShellAssignment(n, v) || wordKind(lastPart) != keyName {
		return false
	}
	return v.shape() == mixed && v.mayBePassword() && !v.isIdentifier()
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
	}
	return !n.isAmbiguous && s.endsSetting(v) && !s.isVariable(n, v)
}

// endsSetting tells a value from the first word of a sentence.
func (s *scanner) endsSetting(v value) bool {
	rest := strings.TrimLeft(lineAfter(s.text, v.End), " \t.*")
	return rest == "" || startsWithAny(rest, "#", "(", "</") || strings.HasPrefix(rest, ";") && s.text[v.Start-1] == '='
}

// isVariable reports whether plain words that are assigned to n are a name in a program.
func (s *scanner) isVariable(n name, v value) bool {
	isIdentifier := v.shape() == severalWords && !strings.Contains(v.text, "-") && !hasDigit(v.text)
	isIndentedStatement := strings.Contains(s.text[n.End:v.Start], " = ") && startsWithAny(lineBefore(s.text, n.Start), "    ", "\t")
	return isIdentifier || isIndentedStatement
}

// isShellAssignment reports whether v is set as in NAME=value, or by a flag or a parameter, where it cannot be a variable.
func (s *scanner) isShellAssignment(n name, v value) bool {
	written := s.at(n.Span)
	isParameter := hasAt(s.text, n.Start-1, "?&;")
	isTight := v.Start > n.End && strings.TrimRight(s.text[n.End:v.Start], `"'`) == "="
	return isTight && (written == strings.ToUpper(written) || strings.HasPrefix(written, "-") || isParameter)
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
