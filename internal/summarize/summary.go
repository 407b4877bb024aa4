package summarize

import (
	"cmp"
	"slices"
	"strings"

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

// Summary returns builtin's summary.
func (n *Notes) Summary(size Size) string {
	r := n.rank()
	record := cmp.Or(n.record(r, size, anyQuote), n.work.RenderMinor(), "(Nothing was said or changed here.)\n")
	return strings.TrimSpace(recordHeading + record + n.closingLine(r.subjects(), size))
}

// record writes the chosen quotes and then the work.
func (n *Notes) record(r *ranking, size Size, isAllowed func(*candidate) bool) string {
	work := n.work.Render(size.Target * 2 / 5)
	taken := tokens.Estimate(recordHeading, work) + closingRoom(size)
	kept := r.choose(Size{size.Target - taken, size.Ceiling - taken}, isAllowed)
	return Excerpts(linesOf(n.quotes, kept)) + work
}

// Conclusions returns the assistant's best findings, decisions and outcomes in about room tokens, oldest first.
func (n *Notes) Conclusions(room int) []Line {
	isAssistants := func(c *candidate) bool { return !c.isUsers() && c.source != inherited }
	return linesOf(n.quotes, n.rank().choose(Size{room, room}, isAssistants))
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
		isName := f.Class == term.Identifier || f.isName() && isChat
		return f.isCovered || f.quotes < fewestUses || !isName || f.cues != 0
	})
	slices.SortStableFunc(subjects, func(a, b *feature) int { return cmp.Compare(b.quotes, a.quotes) })
	for _, f := range subjects[:min(len(subjects), most)] {
		names = append(names, f.Text)
	}
	return names
}
