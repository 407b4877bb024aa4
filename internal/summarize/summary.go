package summarize

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lcmd/internal/ledger"
	"lcmd/internal/message"
	"lcmd/internal/text/term"
	"lcmd/internal/text/tokens"
)

const (
	// recordHeading opens the part of a summary that code wrote. In builtin's it is the first line.
	recordHeading = "From the record, oldest first:\n"
	// earlierHeading stands in its place in the summaries that earlier releases stored.
	earlierHeading = "Also said, word for word:\n"
	closingTokens  = 30
)

// IsBuiltins reports whether Summary wrote a text.
func IsBuiltins(summary string) bool { return strings.HasPrefix(summary, recordHeading) }

// Summary returns builtin's summary. It leaves in the notes only what it quotes.
func (n *Notes) Summary(size Size) string {
	r := newRanking(n.quotes)
	record, kept := n.record(r, size, anyQuote)
	summary := recordHeading + cmp.Or(record, "(Nothing was said or changed here.)\n") + n.closingLine(r.subjects(), size)
	n.keepOnly(kept)
	return strings.TrimSpace(summary)
}

// record writes the chosen quotes and then the work.
func (n *Notes) record(r *ranking, size Size, isAllowed func(*candidate) bool) (text string, kept []bool) {
	work := n.work.Render(size.Target * 2 / 5)
	taken := tokens.Estimate(recordHeading, work) + closingRoom(size)
	kept = r.choose(Size{size.Target - taken, size.Ceiling - taken}, isAllowed)
	return Excerpts(linesOf(n.quotes, kept)) + work, kept
}

// Line is what is quoted of one message.
type Line struct {
	ledger.Origin
	Label, Text string
}

// Conclusions returns the assistant's best findings, decisions and outcomes in about room tokens, oldest first.
func (n *Notes) Conclusions(room int) []Line {
	isAssistants := func(c *candidate) bool { return !c.isUsers() && c.source != inherited }
	return linesOf(n.quotes, newRanking(n.quotes).choose(Size{room, room}, isAssistants))
}

// linesOf joins the kept quotes of each message. All lines but its first are indented, so that none can pose as another speaker's.
func linesOf(quotes []quote, isKept []bool) (lines []Line) {
	var kept []*quote
	for i := range quotes {
		if isKept[i] {
			kept = append(kept, &quotes[i])
		}
	}
	for i, q := range kept {
		text := q.text
		isLast := i+1 == len(kept) || !kept[i+1].isFromSame(q)
		if isLeadIn(text) && !q.isUsers() && (isLast || kept[i+1].needs == nil) {
			text = strings.TrimRight(text, ":：") + " " + ledger.Gap
		}
		if i == 0 || !q.isFromSame(kept[i-1]) {
			lines = append(lines, Line{q.Origin, q.label, text})
		} else {
			lines[len(lines)-1].Text += separator(kept[i-1], q) + text
		}
	}
	return lines
}

func (q *quote) isFromSame(other *quote) bool {
	return q.Origin == other.Origin && q.label == other.label
}

func separator(previous, next *quote) string {
	const indent = "\n  "
	isHeaded := isLeadIn(previous.text) && next.line == next.block && !isLeadIn(next.text) && next.needs != nil
	switch {
	case next.line != previous.line && (next.bullet != "" || !isHeaded):
		return indent + next.bullet
	case next.line == previous.line && next.position != previous.position+1:
		return " " + ledger.Gap + " "
	}
	return " "
}

// Excerpts puts lines under their days. Where there are several sessions, it names each.
func Excerpts(lines []Line) string {
	const idLength = 8
	var b strings.Builder
	hasSessions := slices.ContainsFunc(lines, func(l Line) bool { return l.Session != "" && l.Session != lines[0].Session })
	last := ""
	for _, l := range lines {
		heading := l.At.Format(time.DateOnly)
		if hasSessions && l.Session != "" {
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

func closingRoom(size Size) int { return min(closingTokens, size.Target/8) }

// closingLine names subjects and externalized files that can be expanded. Without any it is empty.
func (n *Notes) closingLine(subjects []string, size Size) string {
	const tokensPerID = 6
	room := closingRoom(size) - tokens.Estimate(message.ExpandHint)
	var named []string
	for _, subject := range subjects {
		room -= tokens.Estimate(subject, ", ")
		if room >= 0 {
			named = append(named, subject)
		}
	}
	named = append(named, n.files[max(len(n.files)-size.Target/4/tokensPerID, 0):]...)
	if named == nil {
		return ""
	}
	return message.ExpandHint + strings.Join(named, ", ")
}

// subjects returns the names that came up again and again in what was said, and are not covered.
func (r *ranking) subjects() (names []string) {
	const fewestUses, most = 3, 4
	// In a technical text, with its headings and labels, a capital does not make a name.
	isChat := !slices.ContainsFunc(r.candidates, func(c candidate) bool { return c.source == concluded })
	subjects := slices.DeleteFunc(slices.Clone(r.features), func(f *feature) bool {
		isName := f.Class == term.Identifier || f.Class == term.Name && !f.isCommonWord && isChat
		return f.isCovered || f.quotes < fewestUses || !isName || f.cues != 0
	})
	slices.SortStableFunc(subjects, func(a, b *feature) int { return cmp.Compare(b.quotes, a.quotes) })
	for _, f := range subjects[:min(len(subjects), most)] {
		names = append(names, f.Text)
	}
	return names
}
