package secrets

import (
	"strings"
	"unicode"

	"lcmd/internal/text/lazy"
)

// readArgument judges what follows n with no operator: the argument of a flag, a directive or a call.
func (s *scanner) readArgument(n name) bool {
	v, found := s.argumentOf(n)
	if !found || !s.fitsAssignment(n, v) {
		return false
	}
	s.add(v.Span)
	return true
}

func (s *scanner) argumentOf(n name) (v value, found bool) {
	at := skip(s.text, n.End, " \t")
	mayNameField := n.isCompound || n.kind == passwordName || isInCapitals(s.at(n.Span))
	switch {
	case startsWithAny(s.text[n.End:], `("`, `('`): // setPassword("x")
		v = s.valueAt(at + len("("))
	case mayNameField && startsWithAny(s.text[at:], `",`, `',`): // define("PASSWORD", "x")
		v = s.valueAt(skip(s.text, at+len(`",`), " "))
		if v.isIdentifier() {
			return v, false
		}
	case at == n.End:
		return v, false
	default:
		v = s.valueAt(at)
		if n.kind == passwordName && s.takesAnyWord(n, v) {
			v.isQuoted = v.shape() != harmless
			return v, true
		}
	}
	return v, v.isQuoted && n.kind != loginName && v.isMachineMade()
}

// takesAnyWord reports whether n is a flag, a keyword of .netrc or one of SQL, after which v is a password whatever it looks like.
func (s *scanner) takesAnyWord(n name, v value) bool {
	before := lineBefore(s.text, n.Start)
	isFlag := strings.HasPrefix(s.at(n.Span), "-") && !isProse(lineAfter(s.text, v.Start)) && !functionWords[lastWord(before)]
	isNetrc := strings.Contains(before, "machine ") && strings.Contains(before, "login ")
	isSQL := v.isQuoted && !strings.Contains(s.text[n.End:v.Start], "`") && isInCapitals(s.at(n.Span))
	return isFlag || isNetrc || isSQL
}

func isInCapitals(text string) bool { return !strings.ContainsFunc(text, unicode.IsLower) }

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

// A user and a password: "ann / x", "ann:x", ("ann", "x"), "as ann with x" and "with ann and x".
var userAndPassword = lazy.Compile(`^(?:[^/()]{0,40}?[ :][\w.@+-]+(?: ?/ ?|:| with )| with [\w.@+-]+ and |\(["'][^"']+["'], ?)([^\s/])`)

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
