package search

import (
	"cmp"
	"context"
	"slices"

	"lcmd/internal/content"
	"lcmd/store"
	"lcmd/store/history"
)

// planScan returns the tasks that read all that the request names, the newest messages first.
func (r *run) planScan(ctx context.Context) (tasks []task, err error) {
	spans, err := r.spansBeyond(ctx, holdings{}, r.Request)
	if err != nil {
		return nil, err
	}
	for _, span := range slices.Backward(spans) {
		tasks = append(tasks, func(ctx context.Context, m matcher) error { return r.scanMessages(ctx, m, span) })
	}
	documents, unreadable, err := r.documents(ctx, r.Request)
	r.skip(unreadable...)
	var summaries []string
	for _, d := range documents {
		if d.Type == content.TypeSummary {
			summaries = append(summaries, d.ID)
		} else {
			tasks = append(tasks, r.searchLines(d))
		}
	}
	for some := range slices.Chunk(summaries, 2*content.Batch) {
		tasks = append(tasks, func(ctx context.Context, m matcher) error { return r.scanSummaries(ctx, m, some) })
	}
	return tasks, err
}

func (r *run) scanSummaries(ctx context.Context, m matcher, ids []string) error {
	summaries, err := r.db.SummaryTexts(ctx, ids)
	for _, s := range summaries {
		if isMatch(m, s.Content) {
			r.offer(Hit{Type: content.TypeSummary, ID: s.ID, At: s.Dated().Latest})
		}
	}
	return err
}

func (r *run) scanMessages(ctx context.Context, m matcher, span history.Span) error {
	messages, err := r.db.Scan(ctx, span, r.remaining())
	var matching []int64
	for i := 0; i < len(messages) && err == nil; i++ {
		m.reset()
		err = r.Content.EachText(ctx, &messages[i], m.feed)
		if m.matches() && r.Role == "" {
			r.offer(Hit{Type: content.TypeMessage, MessageID: messages[i].ID, At: messages[i].At})
		} else if m.matches() {
			matching = append(matching, messages[i].ID)
		}
	}
	for _, again := range history.SpansOf(matching) {
		err = cmp.Or(err, r.scanRole(ctx, m, again))
	}
	return err
}

// scanRole offers the messages that match in what the request's role wrote, which takes longer to find out.
func (r *run) scanRole(ctx context.Context, m matcher, span history.Span) error {
	return r.eachMessage(ctx, span, history.Filter{}, func(_ history.Outline, message store.Message) error {
		matches, err := r.matchTogether(ctx, m, r.ofKinds(message, content.BlocksOf(message)))
		if matches {
			r.offer(Hit{Type: content.TypeMessage, MessageID: message.ID, At: message.At})
		}
		return err
	})
}

// ofKinds returns what counts of a message's blocks, with speech first.
func (r Request) ofKinds(m store.Message, blocks []content.Block) []authored {
	kinds := r.kinds()
	return slices.DeleteFunc(byAuthor(m, blocks), func(b authored) bool { return !slices.Contains(kinds, b.kind) })
}

func (c Corpus) matchTogether(ctx context.Context, m matcher, blocks []authored) (bool, error) {
	m.reset()
	for i := 0; i < len(blocks) && !m.matches(); i++ {
		if err := c.Content.EachTextOf(ctx, blocks[i].Block, m.feed); err != nil {
			return false, err
		}
	}
	return m.matches(), nil
}
