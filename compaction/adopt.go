package compaction

import (
	"context"
	"errors"
	"slices"
	"strings"

	"lcmd/internal/message"
	"lcmd/internal/secrets"
	"lcmd/internal/summarize"
	"lcmd/internal/text/tokens"
	"lcmd/internal/verify"
	"lcmd/store"
)

// adoption is a leaf that a 1.0 gateway has prepared and paid for. We store it in place of one of our own.
// The gateway's condensations are left, as it prepares them whether or not the prefix needs any.
type adoption struct {
	chunk
	result
}

// findAdoptions returns the prepared leaves that fit a snapshot and pass our checks. None overlap.
func (r *run) findAdoptions(ctx context.Context, snap *store.Snapshot, l limits) (found []adoption, err error) {
	prepared, err := r.Store.PreparedLeaves(ctx, snap.ID)
	if err != nil || prepared == nil {
		return nil, err
	}
	known := new(secrets.Known)
	if r.Secrets != nil {
		known, err = r.Secrets(ctx, snap.ID)
		if err != nil {
			return nil, err
		}
	}
	for _, leaf := range prepared {
		place, isRaw := placeOf(leaf.MessageIDs, snap.Items)
		overlaps := func(a adoption) bool { return a.start < place.end && place.start < a.end }
		if !isRaw || place.tokens < smallestSource || slices.ContainsFunc(found, overlaps) {
			continue
		}
		a := adoption{place, result{hasStory: true}}
		a.summary = store.NewSummary{ID: store.NewSummaryID(), Content: leaf.Content, Model: leaf.Model}
		source, err := r.readMessages(ctx, &node{messages: snap.Items[place.start:place.end]}, &a.result)
		if err != nil {
			return nil, err
		}
		a.summary.Content, err = a.checked(source, known, l)
		if err != nil {
			r.Log.Debug("a summary that the gateway prepared is not used", "session", snap.Name(), "why", err)
			continue
		}
		found = append(found, a)
	}
	return found, nil
}

// placeOf finds messages that stand side by side in a context.
func placeOf(ids []int64, items []store.Item) (place chunk, found bool) {
	start := slices.IndexFunc(items, func(item store.Item) bool { return item.MessageID == ids[0] })
	end := start + len(ids)
	if start < 0 || end > len(items) {
		return chunk{}, false
	}
	found = slices.EqualFunc(items[start:end], ids, func(item store.Item, id int64) bool { return item.MessageID == id })
	return chunk{start, end, weight(items[start:end])}, found
}

// checked returns the text with the ledger beside it, or why it must not be stored.
// The gateway checks nothing, and masks nothing for its model.
func (a adoption) checked(passages []message.Passage, known *secrets.Known, l limits) (string, error) {
	known = known.With(secrets.Find(message.Format(passages)))
	passages = masked(passages, known)
	text, source := a.summary.Content, message.Format(passages)
	switch {
	case IsDegraded(store.Summary{Content: text, Model: a.summary.Model, Tokens: tokens.Estimate(text)}):
		return "", errors.New("a stub, or no summary")
	case known.Hide(text) != text:
		return "", errors.New("shows a secret")
	case strings.Contains(source, secrets.Withheld):
		return "", errors.New("written from private text")
	case !slices.Equal(strings.Fields(verify.WithoutInventions(text, source)), strings.Fields(text)):
		return "", errors.New("has a value that its source lacks")
	}
	ceiling := clearlySmallerThan(a.tokens)
	text, err := verify.Prompt{Source: source, Passages: passages, Ceiling: ceiling}.Accept(text)
	if err != nil {
		return "", err
	}
	room := min(l.target(0, a.tokens)/2, ceiling-tokens.Estimate(text))
	text = summarize.Read(passages, a.summary.FileIDs).Beside(text, summarize.Size{Target: room, Ceiling: room})
	return verify.Defuse(text), nil
}

// adopt makes room in a plan for those adoptions that lie before the fresh tail: each becomes a stretch that cannot be cut.
func (p *plan) adopt(adoptions []adoption, cuts earlierCuts) {
	if adoptions == nil {
		return
	}
	protected := p.protected()
	for _, a := range adoptions {
		// The tail grows to the start of a turn, but not at the price of a paid summary.
		if a.end <= protected && p.seams[a.end] != closed {
			p.tailStart = max(p.tailStart, a.end)
		}
	}
	raw := p.stretches(newEarlierCuts(p.snap.Items, nil))
	p.adopted, p.parted = map[int]result{}, map[int]bool{}
	for _, a := range adoptions {
		if !slices.ContainsFunc(raw, func(stretch chunk) bool { return stretch.start <= a.start && a.end <= stretch.end }) {
			continue
		}
		p.adopted[a.start] = a.result
		cuts.add(p.boundsOf(a.chunk))
		for i := a.start + 1; i < a.end; i++ {
			p.seams[i] = closed
		}
		for _, edge := range []int{a.start, a.end} {
			p.parted[edge] = p.parted[edge] || p.seams[edge] == closed
			p.seams[edge] = betweenTurns
		}
	}
}

// holdBackParted keeps a leaf from being stored without the neighbour that has the other half of a tool call
// or of a request, and so all summaries above it. nodes are the plan's leaves, and then the rest in order.
func (p plan) holdBackParted(nodes []*node) {
	for first, last := 0, 0; first < len(p.leaves); first = last + 1 {
		last = first
		for p.parted[p.leaves[last].end] && last+1 < len(p.leaves) {
			last++
		}
		together := nodes[first : last+1]
		if slices.ContainsFunc(together, func(n *node) bool { return n.state == failed }) {
			for _, n := range together {
				n.state = failed
			}
		}
	}
	for _, n := range nodes[len(p.leaves):] {
		if slices.ContainsFunc(n.sources, hasFailed) {
			n.state = failed
		}
	}
}
