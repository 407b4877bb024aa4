// Package display writes reports and progress for people at a terminal.
package display

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/rivo/uniseg"
)

// Style says how to write for one destination.
type Style struct{ colour bool }

// StyleFor uses colour on a terminal, and follows NO_COLOR and CLICOLOR_FORCE.
func StyleFor(out io.Writer) Style {
	forced := os.Getenv("CLICOLOR_FORCE")
	return Style{colour: os.Getenv("NO_COLOR") == "" && (IsTerminal(out) || forced != "" && forced != "0")}
}

// page collects the lines of a report.
type page struct {
	strings.Builder
	Style
}

func (s Style) page() *page { return &page{Style: s} }

func (p *page) linef(format string, args ...any) {
	p.WriteString(strings.TrimRight(Safe(fmt.Sprintf(format, args...)), " ") + "\n")
}

// paragraph starts a line after a blank one.
func (p *page) paragraph(format string, args ...any) {
	if p.Len() > 0 {
		p.WriteByte('\n')
	}
	p.linef(format, args...)
}

func (p *page) paragraphs(texts []string) {
	for _, text := range texts {
		p.paragraph("%s", text)
	}
}

// table writes rows in columns. align has an 'l' or an 'r' for each column.
func (p *page) table(align string, rows [][]string) {
	widths := make([]int, len(align))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(Safe(cell)))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-uniseg.StringWidth(Safe(cell)))
			if align[i] == 'r' {
				line.WriteString("  " + padding + cell)
			} else {
				line.WriteString("  " + cell + padding)
			}
		}
		p.linef("%s", line.String())
	}
}

// More rows than this hide what matters; --json has them all.
const rowsListed = 20

// shortTable is a table whose rows past rowsListed are only counted.
func (p *page) shortTable(align string, rows [][]string) {
	p.table(align, rows[:min(len(rows), rowsListed)])
	if more := len(rows) - rowsListed; more > 0 {
		p.linef("  and %s more; --json lists them all", number(more))
	}
}

// onlyIf returns text, or nothing if the condition does not hold.
func onlyIf(condition bool, text string) string {
	if !condition {
		return ""
	}
	return text
}

// joined puts the separator between two texts, unless one of them is empty.
func joined(separator, first, second string) string {
	return first + onlyIf(first != "" && second != "", separator) + second
}

// number writes n with thousands separators.
func number(n int) string { return humanize.Comma(int64(n)) }

// counted writes n with a noun in the right number.
func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return number(n) + " " + many
}
