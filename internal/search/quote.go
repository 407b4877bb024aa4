package search

import (
	"cmp"
	"context"
	"slices"

	"lcmd/internal/content"
	"lcmd/store"
)

// quoter fills in the hits of a request.
type quoter struct {
	Corpus
	Request
	matcher matcher
}

// Quote fills in messages and summaries of which only the ids are known, and drops those that are gone. It works in place.
func (c Corpus) Quote(ctx context.Context, request Request, hits []Hit) ([]Hit, error) {
	if len(hits) == 0 || c.Content.DB == nil {
		return append([]Hit{}, hits...), nil
	}
	q := quoter{c, request, request.Pattern.matcher(ctx)}
	shown := hits[:0]
	for some := range slices.Chunk(hits, content.Batch) {
		stored, err := q.load(ctx, some)
		if err != nil {
			return nil, err
		}
		for _, h := range some {
			isShown, err := q.quote(ctx, stored, &h)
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

func (q quoter) quote(ctx context.Context, stored batch, h *Hit) (isShown bool, err error) {
	matches := true
	switch h.Type {
	case content.TypeMessage:
		i := slices.IndexFunc(stored.messages, func(m store.Message) bool { return m.ID == h.MessageID })
		if i < 0 {
			return false, nil
		}
		matches, err = q.quoteMessage(ctx, stored.messages[i], h)
	case content.TypeSummary:
		i := slices.IndexFunc(stored.summaries, func(s store.Summary) bool { return s.ID == h.ID })
		if i < 0 {
			return false, nil
		}
		matches, err = q.quoteSummary(ctx, stored.summaries[i], h)
	}
	// A question's passages include those around its hits, which need not match.
	return matches || q.Masker == nil || q.IsQuestion, err
}

// quoteSummary reports whether what may be shown of a summary matches.
func (q quoter) quoteSummary(ctx context.Context, s store.Summary, h *Hit) (matches bool, err error) {
	text, err := q.Masker.Text(ctx, s.Conversation, s.Content)
	start, end, strength := q.matcher.Locate(text)
	h.Snippet, h.Start, h.End = content.Excerpt(text, start, end, q.Width)
	h.Conversation = s.Conversation
	h.Kind = s.Kind
	return strength > 0, err
}

// quoteMessage does so for a message, and takes its snippet from the block that matches best.
func (q quoter) quoteMessage(ctx context.Context, m store.Message, h *Hit) (matches bool, err error) {
	h.ID = content.MessageID(m.ID)
	h.Conversation = m.Conversation
	h.Role = m.Role
	h.At = m.At
	blocks, err := q.Masker.Blocks(ctx, m)
	if err != nil {
		return false, err
	}
	if q.IsQuestion {
		blocks = content.WithoutReasoning(blocks)
	}
	divided := content.Attributed(m, blocks)
	matches, err = q.quoteBest(ctx, divided, m.Sender, h)
	if matches || err != nil || !slices.ContainsFunc(divided, content.IsByHost) {
		return matches, err
	}
	// A pattern may run from the user's words into the host's.
	across := *h
	matches, err = q.quoteBest(ctx, blocks, m.Sender, &across)
	if matches {
		*h = across
	}
	return matches, err
}

func (q quoter) quoteBest(ctx context.Context, blocks []content.Block, sender string, h *Hit) (matches bool, err error) {
	slices.SortStableFunc(blocks, func(a, b content.Block) int { return cmp.Compare(quotingOrder(a), quotingOrder(b)) })
	best := -1.0
	for _, b := range blocks {
		err := q.Content.EachTextOf(ctx, b, func(text string) bool {
			if start, end, strength := q.matcher.Locate(text); strength > best {
				best = strength
				h.Snippet, h.Start, h.End = content.Excerpt(text, start, end, q.Width)
				h.Kind = b.Kind
				h.Name = cmp.Or(b.Tool, sender)
			}
			return best < 1
		})
		if err != nil || best >= 1 {
			return best > 0, err
		}
	}
	return best > 0, nil
}

// quotingOrder puts what was said before what the host added, and that before what was thought.
func quotingOrder(b content.Block) int {
	switch {
	case b.Kind == content.KindReasoning:
		return 2
	case content.IsByHost(b):
		return 1
	}
	return 0
}
