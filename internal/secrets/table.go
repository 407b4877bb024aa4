package secrets

import (
	"strings"
	"unicode"
)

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
