package summarize

import (
	"slices"
	"strings"

	"lcmd/internal/text/prose"
)

// Standing holds the values and decisions that earlier summaries give. The
// statement that replaces one must be kept, or the context would hold only the old one.
// It only grows, so a copy can go on while the original is kept.
type Standing struct{ quotes []quote }

// Add takes in the text of a summary, whoever wrote it.
func (s *Standing) Add(summary string) {
	from := chatted
	for line := range strings.Lines(summary) {
		switch {
		case strings.HasPrefix(line, "user"):
			from = remarked
		case !strings.HasPrefix(line, " "):
			from = concluded
		}
		for sentence := range prose.Sentences(line) {
			s.add(quote{text: sentence, source: from, weight: 1})
		}
	}
}

// AddNotes takes in what a summary of some notes may say.
func (s *Standing) AddNotes(n *Notes) {
	for _, q := range n.quotes {
		s.add(quote{text: q.text, source: q.source, weight: q.weight})
	}
}

func (s *Standing) add(q quote) {
	const most = 1000
	cues := cuesOf(q.text)
	if cues.hasAny(valueCue) || q.isUsers() && cues.hasAny(exactCue|bindingCues) {
		s.quotes = append(s.quotes[max(len(s.quotes)+1-most, 0):], q)
	}
}

// Follow marks the statements in the notes that may replace what stands.
func (n *Notes) Follow(s *Standing) {
	if len(s.quotes) == 0 {
		return
	}
	r := newRanking(slices.Concat(s.quotes, n.quotes))
	for i := range s.quotes {
		old := &r.candidates[i]
		for _, newer := range old.newer {
			if newer < len(s.quotes) {
				continue
			}
			q := &n.quotes[newer-len(s.quotes)]
			q.leastPriority = max(q.leastPriority, binding)
			if old.hasValueLike(&r.candidates[newer]) {
				q.leastPriority = replacing
			}
		}
	}
}
