package compaction

import (
	"context"
	"slices"

	"lcmd/internal/summarize"
)

// earlierSummary is one that comes before a new summary in the context. A stored one has only its id.
type earlierSummary struct{ id, text string }

// summariesIn lists the newest summaries among some nodes. For a summary that this run
// condenses it gives the sources, so that the list does not depend on when that is written.
func summariesIn(nodes []*node) (summaries []earlierSummary) {
	const most = 40
	for waiting := slices.Clone(nodes[max(len(nodes)-most, 0):]); len(waiting) > 0 && len(summaries) < most; {
		n := waiting[len(waiting)-1]
		waiting = append(waiting[:len(waiting)-1], n.sources...)
		if n.state == stored {
			summaries = append(summaries, earlierSummary{id: n.id})
		} else if n.state == written && n.sources == nil {
			summaries = append(summaries, earlierSummary{text: n.summary.Content})
		}
	}
	slices.Reverse(summaries)
	return summaries
}

// standingBefore returns what the summaries before a node say.
func (r *run) standingBefore(ctx context.Context, n *node) (*summarize.Standing, error) {
	standing := new(summarize.Standing)
	for _, earlier := range n.earlier {
		if earlier.id != "" {
			summary, err := r.Store.Summary(ctx, earlier.id)
			if err != nil {
				return nil, err
			}
			earlier.text = summary.Content
		}
		standing.Add(earlier.text)
	}
	return standing, nil
}
