package compaction

import (
	"context"
	"slices"

	"lcmd/internal/message"
	"lcmd/internal/secrets"
	"lcmd/internal/summarize"
	"lcmd/store"
)

// notesUnder returns the notes on all the messages under a node, whose own sources are given.
// It takes over the notes of summaries that this run wrote. builtin also draws on what a model wrote of a source.
func (t *task) notesUnder(
	ctx context.Context, n *node, sources []message.Passage, known *secrets.Known, want size,
) (*summarize.Notes, error) {
	standing, err := t.standingBefore(ctx, n)
	if err != nil {
		return nil, err
	}
	if n.depth == 0 {
		notes := summarize.Read(sources, t.files)
		notes.Follow(standing)
		return notes, nil
	}
	all := summarize.Read(nil, t.files)
	var reread []summarize.Standing
	for i, source := range n.sources {
		notes := source.notes
		source.notes = nil
		if notes == nil {
			notes, err = t.reread(ctx, source, slices.Concat(standing, reread), known, want)
			if err != nil {
				return nil, err
			}
			// Later sources may replace what this one says.
			reread = append(reread, notes.Standing())
		}
		all.Append(notes)
		if story := sources[i]; t.chain == nil && source.hasStory {
			story.Text = summarize.Story(story.Text)
			all.Append(summarize.Read([]message.Passage{story}, nil))
		}
	}
	all.Follow(standing)
	return all, nil
}

// hasStory reports whether a stored summary has words of a model's that are worth keeping.
func hasStory(s store.Summary) bool { return s.Model != Verbatim && !isBuiltins(s) && !IsDegraded(s) }

// reread takes notes on the messages under a stored summary, a leaf's worth at a time.
func (t *task) reread(
	ctx context.Context, n *node, standing []summarize.Standing, known *secrets.Known, want size,
) (*summarize.Notes, error) {
	all := new(summarize.Notes)
	var passages []message.Passage
	waiting, leafTokens := 0, t.limits.LeafTargetTokens
	takeNotes := func() {
		notes := summarize.Read(masked(passages, known), nil)
		notes.Follow(standing)
		t.keeping.shorten(notes, 0, summarize.Size{Target: leafTokens, Ceiling: leafTokens})
		standing = append(slices.Clip(standing[max(len(standing)-summariesInView, 0):]), notes.Standing())
		all.Append(notes)
		if all.Tokens() > 4*want.ceiling {
			all.Shorten(summarize.Size{Target: 2 * want.ceiling, Ceiling: 2 * want.ceiling})
		}
		passages = nil
		waiting = 0
	}
	err := t.eachMessageUnder(ctx, n, func(m store.Message) {
		// A call stays with its result, and a reply with its question unless the turn is very long.
		isFull := m.Role == store.RoleUser && waiting > t.limits.LeafChunkTokens
		isOverfull := m.Role == store.RoleAssistant && waiting > 4*t.limits.LeafChunkTokens && endsInOutput(passages)
		if isFull || isOverfull {
			takeNotes()
		}
		passages = append(passages, t.reader.Message(m)...)
		waiting += m.Tokens
	})
	takeNotes()
	return all, err
}

func endsInOutput(passages []message.Passage) bool {
	return len(passages) > 0 && passages[len(passages)-1].IsOutput()
}

// masked works in place. Passages are masked before anything is cut from them, so that half a secret never shows.
func masked(passages []message.Passage, known *secrets.Known) []message.Passage {
	for i, p := range passages {
		passages[i] = p.Masked(known.Mask)
	}
	return passages
}
