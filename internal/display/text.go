// Package display writes reports and progress for people at a terminal.
package display

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/rivo/uniseg"
)

// Safe returns text with every control and direction character spelt out, so
// that nothing from a conversation or a server can steer the terminal.
func Safe(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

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

// number writes n with thousands separators.
func number(n int) string { return humanize.Comma(int64(n)) }

// counted writes n with a noun in the right number.
func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return number(n) + " " + many
}
