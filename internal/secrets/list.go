package secrets

import (
	"encoding/base64"
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

// readLinesBelow reads the value on the next line, or the list under a heading, if n's line announces one.
func (s *scanner) readLinesBelow(n name) {
	if n.End < s.listedUpTo || n.isAmbiguous || !s.announces(n) {
		return
	}
	const mostLines = 40
	count := 0
	for line := range linesAfter(s.text, n.End) {
		text := s.at(line)
		if text == "" || strings.HasPrefix(text, "```") {
			continue
		}
		count++
		if count > mostLines || startsWithAny(text, "# ", "##") {
			return
		}
		v := s.valueAt(line.Start)
		isAlone := strings.Trim(s.text[min(v.next, line.End):line.End], ",.") == ""
		if isAlone && count == 1 && s.fitsNextLine(n, v) {
			s.add(v.Span)
			return
		}
		if !s.continuesList(n, line, isAlone) {
			return
		}
		s.readEntry(n, line)
		s.listedUpTo = line.End
	}
}

// continuesList reports whether line belongs to the list under n. isAlone is set if it is one value.
func (s *scanner) continuesList(n name, line Span, isAlone bool) bool {
	text := s.at(line)
	if prose.IsListItem(text) || strings.HasPrefix(text, "|") {
		return true
	}
	isNested := len(lineBefore(s.text, line.Start)) > indentOf(lineBefore(s.text, n.Start))
	if s.isSetting(n) && !isNested && text != "data:" && text != "stringData:" {
		return false
	}
	return isAlone || strings.ContainsAny(text, ":：=") && !hasAt(text, len(text)-1, "{(;")
}

func indentOf(line string) int { return skip(line, 0, " \t") }

// isSetting reports whether n is a key with no value, below which the next key may follow.
func (s *scanner) isSetting(n name) bool {
	written := s.at(n.Span)
	isAlone := strings.Trim(lineBefore(s.text, n.Start), " \t\"'") == ""
	return isAlone && (n.isCompound || written == strings.ToLower(written))
}

// What may follow the name in a heading, a label or a question.
var announcement = lazy.Compile(`^(?:s?(?: (?:for|of|and|is|are|&|/|für|de|для|от) [^.:]{0,60}| is| are| ?[(（].*[)）])?|[^\x00-\x7f]{0,8})` +
	`["'* ]*[:：=>?？]?[*\s]*(?:[|>][+-]?|\\|[\[(])?\s*$`)

func (s *scanner) announces(n name) bool {
	const longestHeading = 80
	before, after := lineBefore(s.text, n.Start), lineAfter(s.text, n.End)
	if len(after) > longestHeading || strings.HasSuffix(before, "</") {
		return false
	}
	isMarked := strings.ContainsAny(after, ":：=>?？") || strings.HasPrefix(before, "#") || strings.HasSuffix(after, " is")
	isLabel := len(strings.Fields(before)) <= 2 && !strings.ContainsAny(before+after, `"./(`)
	return (isMarked || isLabel) && announcement().MatchString(after)
}

func (s *scanner) fitsNextLine(n name, v value) bool {
	if strings.HasSuffix(v.text, "=") && consistsOf(strings.TrimSuffix(v.text, "="), func(r rune) bool { return isUpper(r) || r == '_' }) {
		return false
	}
	switch n.kind {
	case passwordName:
		return v.isMachineMade() || v.mayBePassword() || v.shape() == number || v.shape() == mixed && hasDigit(v.text)
	case pinName:
		return s.isPIN(n, v)
	case tokenName:
		return v.isOpaque() || v.mayBePassword()
	}
	return v.isOpaque()
}

// readEntry judges the last word of a line in a list of secrets.
func (s *scanner) readEntry(n name, line Span) {
	line = trimmed(s.text, line, " |*")
	label := s.at(line)[:strings.LastIndexAny(s.at(line), " |")+1]
	if at := strings.LastIndex(s.at(line), "："); at >= len(label) {
		label = s.at(line)[:at+len("：")]
	}
	v := s.valueAt(line.Start + len(label))
	if encodesSecret(v.text) {
		s.add(v.Span)
		return
	}
	if labels.isIn(label) || isProse(label) || isPrefixedID(v.text) || v.isIdentifier() {
		return
	}
	isPassword := n.kind == passwordName && v.isMachineMade() && v.shape() == mixed
	isToken := n.kind != keyName && v.mayBeToken()
	if isPassword || isToken || v.shape() == random && v.isOpaque() {
		s.add(v.Span)
	}
}

// encodesSecret reports whether text is a secret in base64, as Kubernetes lists them.
func encodesSecret(text string) bool {
	decoded, err := base64.StdEncoding.DecodeString(text)
	return err == nil && len(decoded) >= shortestRandom && locate(string(decoded)) != nil
}
