package search

import (
	"context"
	"slices"
	"time"

	"lcmd/internal/content"
	"lcmd/store/history"
)

const (
	// An index looks at the matches of the whole store, which for fewer messages than this takes longer than a scan.
	quickerScanned = 2000
	// A search spends this long on the private index at most, and the next goes on.
	indexingTime = 10 * time.Second
)

// candidateOrders are the orders in which an index is asked, for each order of the hits.
var candidateOrders = map[string][]history.Order{
	SortRelevance: {history.BestFirst},
	SortRecency:   {history.NewestFirst},
	SortHybrid:    {history.BestFirst, history.NewestFirst},
}

func (r *run) planSummaries(ctx context.Context) (tasks []task, err error) {
	var query history.SummaryQuery
	if q, isFullText := r.Pattern.(*FullText); isFullText {
		query = q.summaryQuery()
	}
	ids, err := r.db.FindSummaries(ctx, query, r.Filter)
	for some := range slices.Chunk(ids, 2*content.Batch) {
		tasks = append(tasks, func(ctx context.Context, m matcher) error {
			summaries, err := r.db.SummaryTexts(ctx, some)
			for _, s := range summaries {
				if score := scoreOf(m, s.Content); score > 0 {
					r.offer(Hit{Type: content.TypeSummary, ID: s.ID, At: s.Dated().Latest, Score: score})
				}
			}
			return err
		})
	}
	return tasks, err
}

// planMessages asks the indexes about the messages that they cover, and scans the rest.
func (r *run) planMessages(ctx context.Context) (tasks []task, err error) {
	var covered int64
	if q, isFullText := r.Pattern.(*FullText); isFullText && q.wordQuery() != "" {
		covered = r.coverage(ctx)
		tasks = r.planIndexed(q.wordQuery(), covered)
	}
	spans, err := r.db.Spans(ctx, r.Filter, covered)
	for _, span := range slices.Backward(spans) {
		tasks = append(tasks, func(ctx context.Context, m matcher) error {
			_, err := r.scan(ctx, m, span, r.remaining())
			return err
		})
	}
	return tasks, err
}

// scan offers the messages of a span that match, and counts them.
func (r *run) scan(ctx context.Context, m matcher, span history.Span, f history.Filter) (found int, err error) {
	messages, err := r.db.Scan(ctx, span, f)
	if err != nil {
		return 0, err
	}
	for i := range messages {
		message := &messages[i]
		m.reset()
		if err := r.Content.EachText(ctx, message, !r.IsQuestion, m.feed); err != nil {
			return found, err
		}
		if score := m.score(); score > 0 {
			r.offer(Hit{Type: content.TypeMessage, MessageID: message.ID, At: message.At, Score: score})
			found++
		}
	}
	return found, nil
}

// coverage returns the id up to which the indexes are to be asked, or 0.
func (r *run) coverage(ctx context.Context) int64 {
	selected, err := r.db.Count(ctx, r.Filter, smallestIndexed)
	if err != nil || selected < quickerScanned {
		return 0
	}
	// A search of one small session does not wait for the whole store to be indexed.
	if !r.KeepIndex || selected < smallestIndexed {
		return r.Index().Last(ctx)
	}
	last := r.Index().Last(ctx)
	ctx, stop := context.WithTimeout(ctx, indexingTime)
	defer stop()
	last, _ = r.Index().update(ctx, last) // what could not be indexed is scanned
	return last
}

// planIndexed returns the tasks that ask lossless-claw's index and ours about the messages up to last.
func (r *run) planIndexed(query string, last int64) (tasks []task) {
	if last == 0 {
		return nil
	}
	for _, order := range candidateOrders[r.Sort] {
		theirs := func(ctx context.Context, m matcher) error {
			return r.confirm(ctx, m, func(n int) ([]int64, error) { return r.db.MatchMessages(ctx, query, r.Filter, last, order, n) })
		}
		ours := func(ctx context.Context, m matcher) error { return r.searchIndex(ctx, m, query, last, order) }
		tasks = append(tasks, theirs, ours)
	}
	return tasks
}

// searchIndex asks our own index, which knows nothing of times and conversations. What it cannot tell is scanned.
func (r *run) searchIndex(ctx context.Context, m matcher, query string, last int64, order history.Order) error {
	ix := r.Index()
	var oversized []int64
	var failure error
	err := r.confirm(ctx, m, func(n int) (ids []int64, _ error) {
		if order == history.BestFirst && r.Filter.PassesAllMessages() {
			ids, oversized, failure = ix.match(query, last, order, n)
			return ids, nil
		}
		ids, oversized, failure = ix.match(query, last, order, -1)
		return r.db.Sift(ctx, ids, r.Filter, order, n)
	})
	if err != nil {
		return err
	}
	var spans []history.Span
	if failure != nil {
		ix.dropIfDamaged(failure)
		spans, err = r.db.Spans(ctx, r.Filter, 0)
	} else if oversized != nil {
		oversized, err = r.db.Sift(ctx, oversized, r.Filter, history.BestFirst, -1)
		spans = history.SpansOf(oversized)
	}
	for i := 0; i < len(spans) && err == nil; i++ {
		_, err = r.scan(ctx, m, spans[i], r.remaining())
	}
	return err
}

// confirm matches the first n candidates of an index, for a larger n until enough are true or none is left.
func (r *run) confirm(ctx context.Context, m matcher, candidates func(n int) ([]int64, error)) error {
	tried := map[int64]bool{}
	found := 0
	// An index ranks a little differently than we do, so it is asked for more.
	for n := 2*r.Limit + 256; ; n *= 8 {
		ids, err := candidates(n)
		if err != nil {
			return err
		}
		isAll := len(ids) < n
		ids = slices.DeleteFunc(ids, func(id int64) bool { return tried[id] })
		for _, id := range ids {
			tried[id] = true
		}
		for _, span := range history.SpansOf(ids) {
			more, err := r.scan(ctx, m, span, r.Filter)
			if err != nil {
				return err
			}
			found += more
		}
		if isAll || found > r.Limit || ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}
