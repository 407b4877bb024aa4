package search

import (
	"cmp"
	"context"
	"slices"

	"lcmd/internal/content"
	"lcmd/store"
)

// quoter fills in the hits of a search.
type quoter struct {
	*run
	matcher matcher
}

// quote fills in messages and summaries of which only the ids are known. It works in place,
// and drops those that are gone, or of which what may be shown does not match.
func (r *run) quote(ctx context.Context, hits []Hit) (_ []Hit, err error) {
	if len(hits) == 0 || r.db == nil {
		return hits, nil
	}
	q := quoter{r, r.Pattern.matcher(ctx)}
	defer func() { err = cmp.Or(err, q.matcher.close()) }()
	shown := hits[:0]
	for some := range slices.Chunk(hits, content.Batch) {
		stored, err := q.load(ctx, some)
		if err != nil {
			return nil, err
		}
		for _, h := range some {
			isShown, err := q.quoteOne(ctx, stored, &h)
			if err != nil {
				return nil, err
			}
			if isShown {
				shown = append(shown, h)
			}
		}
	}
	return shown, nil
}

// batch is what is stored for some hits.
type batch struct {
	messages  []store.Message
	summaries []store.Summary
}

func (q quoter) load(ctx context.Context, hits []Hit) (b batch, err error) {
	var messages []int64
	var summaries []string
	for _, h := range hits {
		switch h.Type {
		case content.TypeMessage:
			messages = append(messages, h.MessageID)
		case content.TypeSummary:
			summaries = append(summaries, h.ID)
		}
	}
	b.messages, err = q.Content.Messages(ctx, q.Filter, messages...)
	if err != nil {
		return b, err
	}
	b.summaries, err = q.Content.Summaries(ctx, q.Filter, summaries...)
	return b, err
}

func (q quoter) quoteOne(ctx context.Context, stored batch, h *Hit) (isShown bool, err error) {
	switch h.Type {
	case content.TypeMessage:
		i := slices.IndexFunc(stored.messages, func(m store.Message) bool { return m.ID == h.MessageID })
		if i < 0 {
			return false, nil
		}
		return q.quoteMessage(ctx, stored.messages[i], h)
	case content.TypeSummary:
		i := slices.IndexFunc(stored.summaries, func(s store.Summary) bool { return s.ID == h.ID })
		if i < 0 {
			return false, nil
		}
		return q.quoteSummary(ctx, stored.summaries[i], h)
	}
	return true, nil
}

func (q quoter) quoteSummary(ctx context.Context, s store.Summary, h *Hit) (matches bool, err error) {
	text, err := q.Masker.Text(ctx, s.Conversation, s.Content)
	start, end, strength := q.matcher.locate(text)
	h.Snippet, h.Start, h.End = content.Excerpt(text, start, end, q.Width)
	h.Conversation = s.Conversation
	h.Kind = s.Kind
	return strength == 1, err
}

// quoteMessage takes its snippet from the block that matches best.
func (q quoter) quoteMessage(ctx context.Context, m store.Message, h *Hit) (matches bool, err error) {
	blocks, err := q.Masker.Blocks(ctx, m)
	if err != nil {
		return false, err
	}
	matches, err = q.quoteBest(ctx, m, q.ofKinds(m, blocks), h)
	if matches || err != nil || q.Role != "" {
		return matches, err
	}
	// A pattern may run from the user's words into the host's.
	var undivided []authored
	for _, b := range blocks {
		undivided = append(undivided, authored{b, kindOf(m.Role, b)})
	}
	return q.quoteBest(ctx, m, undivided, h)
}

func (q quoter) quoteBest(ctx context.Context, m store.Message, blocks []authored, h *Hit) (matches bool, err error) {
	slices.SortStableFunc(blocks, func(a, b authored) int { return cmp.Compare(quotingOrder(a), quotingOrder(b)) })
	score := h.Score
	best := 0.0
	for _, b := range blocks {
		err := q.Content.EachTextOf(ctx, b.Block, func(text string) bool {
			if start, end, strength := q.matcher.locate(text); strength > best {
				best = strength
				*h = hitIn(m, b)
				h.Score = score
				h.Snippet, h.Start, h.End = content.Excerpt(text, start, end, q.Width)
			}
			return best < 1
		})
		if err != nil || best == 1 {
			return true, err
		}
	}
	if best == 0 {
		return false, nil
	}
	return q.matchTogether(ctx, q.matcher, blocks)
}

// quotingOrder puts what was thought last.
func quotingOrder(b authored) kind {
	if b.kind == kindReasoning {
		return kindDocument
	}
	return b.kind
}
