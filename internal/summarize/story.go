package summarize

import (
	"strings"

	"lcmd/internal/message"
)

// Story returns what a model wrote of a summary, without the record and the closing line.
func Story(summary string) string {
	for _, heading := range []string{recordHeading, earlierHeading} {
		summary, _, _ = strings.Cut("\n"+summary, "\n"+heading)
	}
	story, _ := cutClosingLine(summary)
	return story
}

// Beside returns a model's story with the ledger after it, which takes at most size.
// Of a mere chat it adds only the user's rules and exact values that the story lacks.
func (n *Notes) Beside(story string, size Size) string {
	return n.after(story, size, func(c *candidate) bool {
		return c.source >= requested || c.isUsers() && c.priority >= binding && c.isMissing()
	})
}

// Rescue is Beside for a story that forgot most: it also adds the conclusions that the story lacks.
func (n *Notes) Rescue(story string, size Size) string {
	return n.after(story, size, func(c *candidate) bool { return c.source >= requested || c.isMissing() })
}

func (n *Notes) after(story string, size Size, isAllowed func(*candidate) bool) string {
	story, subjects := cutClosingLine(story)
	r := n.rank()
	r.cover(story)
	// A bare "yes" may stand in the story by chance.
	const shortestQuotation = 30
	isQuoted := func(c *candidate) bool { return len(c.text) >= shortestQuotation && strings.Contains(story, c.text) }
	record := n.record(r, size, func(c *candidate) bool { return isAllowed(c) && !isQuoted(c) })
	if subjects == nil {
		subjects = r.subjects()
	}
	if record != "" {
		record = recordHeading + record
	}
	return strings.TrimSpace(story + "\n" + record + n.closingLine(subjects, size))
}

// isMissing reports whether a quote has an exact value, or a good part of its words, that is not covered.
func (c *candidate) isMissing() bool {
	missing, all := 0.0, 0.0
	for _, f := range c.features {
		all += f.weight
		switch {
		case f.isCovered:
		case f.IsExact():
			return true
		default:
			missing += f.weight
		}
	}
	return missing > all/3
}

// cutClosingLine takes the closing line out of a model's summary, wherever it stands and with whatever bullet or emphasis.
func cutClosingLine(summary string) (body string, subjects []string) {
	const longestDecoration = 5
	var lines []string
	for line := range strings.SplitSeq(summary, "\n") {
		decoration, rest, found := strings.Cut(line, strings.TrimSpace(message.ExpandHint))
		rest = strings.Trim(rest, "* ")
		if !found || len(decoration) > longestDecoration {
			lines = append(lines, line)
		} else if rest != "" {
			subjects = strings.Split(rest, ", ")
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n")), subjects
}
