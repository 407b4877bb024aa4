package summarize

import (
	"cmp"
	"strings"
	"time"

	"lcmd/internal/ledger"
	"lcmd/internal/message"
)

// Line is what is quoted of one message.
type Line struct {
	ledger.Origin
	Label, Text string
}

// linesOf joins the kept quotes of each message. All lines but its first are indented, so that none can pose as another speaker's.
func linesOf(quotes []quote, isKept []bool) (lines []Line) {
	var previous *quote
	for i := range quotes {
		if !isKept[i] {
			continue
		}
		q := &quotes[i]
		if previous != nil {
			lines[len(lines)-1].Text += between(previous, q)
		}
		if previous == nil || !q.isFromSame(previous) {
			lines = append(lines, Line{Origin: q.Origin, Label: q.label})
		}
		lines[len(lines)-1].Text += q.text
		previous = q
	}
	if previous != nil {
		lines[len(lines)-1].Text += between(previous, new(quote))
	}
	return lines
}

// between returns what stands after a quote.
func between(previous, next *quote) string {
	gap := ""
	if leavesGap(previous, next) {
		gap = " " + ledger.Gap
	}
	isHeaded := isLeadIn(previous.text) && !previous.leadsToCode && !next.isItem && !isLeadIn(next.text) && next.needs != nil
	switch {
	case !next.isFromSame(previous):
		return gap
	case next.line == previous.line, isHeaded:
		return gap + " "
	}
	return gap + "\n  " + next.bullet
}

// leavesGap reports whether a user's message, a line, a list, or what a colon announces is not all there.
func leavesGap(previous, next *quote) bool {
	isSame := next.isFromSame(previous)
	switch {
	case previous.leadsToCode:
		return true
	case isSame && next.position == previous.position+1:
		return false
	case isSame && (next.line == previous.line || previous.isUsers()), previous.isItem && !previous.isLastOfBlock:
		return true
	}
	return isLeadIn(previous.text) && (!isSame || next.needs == nil || next.isInBlockOf(previous))
}

// Excerpts puts lines under their days. On a day with several sessions, it names each.
func Excerpts(lines []Line) string {
	const idLength = 8
	var b strings.Builder
	firstSessions, isShared := map[time.Time]string{}, map[time.Time]bool{}
	for _, l := range lines {
		day := dayOf(l.At)
		firstSessions[day] = cmp.Or(firstSessions[day], l.Session)
		isShared[day] = isShared[day] || l.Session != firstSessions[day]
	}
	last := ""
	for _, l := range lines {
		heading := l.At.Format(time.DateOnly)
		if isShared[dayOf(l.At)] && l.Session != "" {
			heading += ", session " + message.OneLine(l.Session[:min(len(l.Session), idLength)])
		}
		if heading != last && !l.At.IsZero() {
			b.WriteString("[" + heading + "]\n")
			last = heading
		}
		b.WriteString(l.Label + ": " + l.Text + "\n")
	}
	return b.String()
}
