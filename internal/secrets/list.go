package secrets

import (
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/text/lazy"
)

// readLinesBelow reads the value on the next line, or the list under a heading, if n's line announces one.
func (s *scanner) readLinesBelow(n name) {
	if n.End < s.listedUpTo || n.isAmbiguous || !s.announces(n) {
		return
	}
	const mostLines = 40
	count := 0
	isSetting := s.isSetting(n)
	indent := indentOf(lineBefore(s.text, n.Start))
	for line := range linesAfter(s.text, n.End) {
		text := s.at(line)
		if text == "" || strings.HasPrefix(text, "```") {
			continue
		}
		v := s.valueAt(line.Start)
		isAlone := strings.Trim(s.text[min(v.next, line.End):line.End], ",.") == ""
		isEntry := startsWithAny(text, "- ", "* ", "+ ", "|") || isNumbered(text)
		isNested := len(lineBefore(s.text, line.Start)) > indent
		count++
		switch {
		case count > mostLines, strings.HasPrefix(text, "# "), strings.HasPrefix(text, "##"):
			return
		case isAlone && count == 1 && s.fitsNextLine(n, v):
			s.add(v.Span)
			return
		case isSetting && !isEntry && !isNested && text != "data:" && text != "stringData:":
			return
		case isEntry || isAlone || strings.ContainsAny(text, ":：=") && !strings.ContainsAny(text[len(text)-1:], "{(;"):
			s.readEntry(n, line)
		default:
			return
		}
		s.listedUpTo = line.End
	}
}

func isNumbered(line string) bool {
	return startsWithAny(strings.TrimLeftFunc(line, isDigit), ". ", ") ")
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
		return v.isMachineMade() || v.mayBePassword() || v.shape() == number || v.shape() == mixed && strings.ContainsFunc(v.text, isDigit)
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
	if labels.isIn(label) || isProse(label) || isPrefixedID(v.text) || v.isIdentifier() {
		return
	}
	isPassword := n.kind == passwordName && v.isMachineMade() && v.shape() == mixed
	isToken := n.kind != keyName && v.isMachineMade() && (isStrong(v.text) || isScrambled(v.text))
	if isPassword || isToken || v.shape() == random && v.isOpaque() {
		s.add(v.Span)
	}
}

// readColumn reads the cells below n, and reports whether n heads a column of a table.
func (s *scanner) readColumn(n name) bool {
	if s.rows.Start <= n.Start && n.Start < s.rows.End {
		return false
	}
	before, after := lineBefore(s.text, n.Start), lineAfter(s.text, n.End)
	for _, separator := range []string{"|", ",", "\t", ";"} {
		if !strings.Contains(before, separator) && !strings.Contains(after, separator) {
			continue
		}
		header := before + s.at(n.Span) + after
		if strings.Trim(after, " *\"") != "" && !strings.HasPrefix(strings.TrimLeft(after, " *\""), separator) || !isHeader(header) {
			continue
		}
		if s.readCells(n, separator, strings.Count(before, separator), strings.Count(header, separator)) {
			return true
		}
	}
	return false
}

func isHeader(line string) bool {
	return consistsOf(line, func(r rune) bool { return unicode.IsLetter(r) || strings.ContainsRune(" \t|,;_-*\"", r) })
}

func (s *scanner) readCells(n name, separator string, column, separators int) (isTable bool) {
	for line := range linesAfter(s.text, n.End) {
		row := s.at(line)
		isRule := strings.Trim(row, "|-:+ ") == ""
		if isRule && row != "" {
			isTable = true
			continue
		}
		// A Markdown table has a rule under its header, and a list in code has a comma at the end.
		lacksRule := separator == "|" && !isTable
		isInCode := separator != "|" && strings.HasSuffix(row, separator)
		if strings.Count(row, separator) != separators || lacksRule || isInCode {
			break
		}
		s.rows = Span{n.End + len(lineAfter(s.text, n.End)), line.End}
		cells := strings.SplitAfter(row, separator)
		start := line.Start + len(strings.Join(cells[:column], ""))
		cell := trimmed(s.text, Span{start, start + len(cells[column])}, separator+" `\"")
		v := value{Span: cell, text: s.at(cell), isQuoted: separator == "|", next: cell.End}
		if v.isQuoted && n.kind == passwordName && s.isAssignedPassword(n, v) || s.fitsNextLine(n, v) {
			s.add(cell)
			isTable = true
		}
	}
	return isTable
}

// A wallet's phrase has 12 to 24 words of three to eight letters, which may be numbered.
var (
	walletPhrase = lazy.Compile(`(?:(?:\d\d?[.)] ?)?\b[a-z]{3,8}\b(?:,?\s{1,4}|\b)){12,24}`)
	oneTimeCode  = lazy.Compile(`\b(?:[A-Za-z\d]{4,6}(?:-[A-Za-z\d]{4,6})+|\d{4} \d{4}|[A-Za-z\d]{8,16})\b`)
)

// near returns the text after n in which a phrase or a list of codes may stand.
func (s *scanner) near(n name) string { return s.text[n.End:min(n.End+2*reach, len(s.text))] }

func (s *scanner) readPhrase(n name) {
	const farthest = 60
	if after := lineAfter(s.text, n.End); s.at(n.Span) == "seed" && !startsWithAny(after, ":", "=", " is", " =", `"`) {
		return
	}
	m := walletPhrase().FindStringIndex(s.near(n))
	if m == nil || m[0] > farthest {
		return
	}
	phrase := trimmed(s.text, Span{n.End + m[0], n.End + m[1]}, ", \r\n")
	if !slices.ContainsFunc(strings.Fields(s.at(phrase)), notInPhrases.has) {
		s.add(phrase)
	}
}

var notInPhrases = newWordSet("the and for are was not with from should")

func (s *scanner) readCodes(n name) {
	const widestGap = 40
	last := 0
	for _, m := range oneTimeCode().FindAllStringIndex(s.near(n), -1) {
		code := Span{n.End + m[0], n.End + m[1]}
		if m[0]-last > widestGap {
			return
		}
		isCode := strings.ContainsFunc(s.at(code), isDigit) || consistsOf(s.at(code), func(r rune) bool { return isUpper(r) || r == '-' })
		if isCode && !isTerm(s.at(code)) {
			s.add(code)
			last = m[1]
		}
	}
}
