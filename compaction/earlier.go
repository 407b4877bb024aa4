package compaction

import (
	"context"
	"slices"
	"sync"

	"lcmd/internal/summarize"
)

// A new summary is chosen with those before it in view, if they have at most three times the usual size of a context.
// More than that is a great backlog, whose summaries are about to be condensed.
const tokensInView, summariesInView = 60_000, 150

// earlierSummary is one that comes before a new summary in the context. A stored one has only its id.
type earlierSummary struct{ id, text string }

// summariesIn lists the summaries among some nodes. For one that this run condenses
// it gives the sources, so that the list does not depend on when that is written.
func summariesIn(nodes []*node) (summaries []earlierSummary) {
	size := 0
	for waiting := slices.Clone(nodes[max(len(nodes)-summariesInView, 0):]); len(waiting) > 0; {
		n := waiting[len(waiting)-1]
		waiting = append(waiting[:len(waiting)-1], n.sources...)
		switch {
		case n.state == stored:
			summaries = append(summaries, earlierSummary{id: n.id})
		case n.state == written && n.sources == nil:
			summaries = append(summaries, earlierSummary{text: n.summary.Content})
		default:
			continue
		}
		size += n.tokens
		if size > tokensInView || len(summaries) > summariesInView {
			return nil
		}
	}
	slices.Reverse(summaries)
	return summaries
}

// standings remembers what was read of the last summaries, as neighbours have nearly the same ones before them.
type standings struct {
	mu     sync.Mutex
	recent map[earlierSummary]summarize.Standing
}

// standingBefore returns what the summaries before a node say.
func (t *task) standingBefore(ctx context.Context, n *node) ([]summarize.Standing, error) {
	t.standings.mu.Lock()
	defer t.standings.mu.Unlock()
	if t.standings.recent == nil || len(t.standings.recent) > 2*summariesInView {
		t.standings.recent = map[earlierSummary]summarize.Standing{}
	}
	var all []summarize.Standing
	for _, earlier := range n.earlier {
		if t.standings.recent[earlier] == nil {
			text, err := t.textOf(ctx, earlier)
			if err != nil {
				return nil, err
			}
			t.standings.recent[earlier] = summarize.StandingIn(text)
		}
		all = append(all, t.standings.recent[earlier])
	}
	return all, nil
}

func (r *run) textOf(ctx context.Context, earlier earlierSummary) (string, error) {
	if earlier.id == "" {
		return earlier.text, nil
	}
	summary, err := r.Store.Summary(ctx, earlier.id)
	return summary.Content, err
}
