package recall

import (
	"context"
	"slices"

	"lcmd/store/history"
)

// planIndexed returns the tasks that search messages through the two indexes, and the id up to which these go.
func (s *search) planIndexed(ctx context.Context, q *fullText) (tasks []task, covered int64) {
	// An index looks at the matches of the whole store, which for a few messages takes longer than a scan.
	const quickerScanned = 2000
	selected, err := s.db.Count(ctx, s.filter, smallestIndexed)
	if err != nil || selected < quickerScanned {
		return nil, 0
	}
	ix := s.readIndex(ctx)
	// A search of one small session does not wait for the whole store to be indexed.
	if s.KeepIndex && selected == smallestIndexed {
		building, stop := context.WithTimeout(ctx, indexingTime)
		ix, _ = s.updateIndex(building, ix) // what could not be indexed is scanned
		stop()
	}
	if ix.last == 0 {
		return nil, 0
	}
	orders := map[string][]history.Order{
		SortRelevance: {history.BestFirst}, SortRecency: {history.NewestFirst}, SortHybrid: {history.BestFirst, history.NewestFirst},
	}[s.sort]
	for _, order := range orders {
		tasks = append(tasks, func(ctx context.Context, m matcher) error {
			return s.confirm(ctx, m, func(n int) ([]int64, error) {
				return s.db.MatchMessages(ctx, q.wordQuery(), s.filter, ix.last, order, n)
			})
		}, func(ctx context.Context, m matcher) error { return s.searchIndex(ctx, m, ix, q.wordQuery(), order) })
	}
	return tasks, ix.last
}

// searchIndex asks our own index, which knows nothing of times and conversations.
func (s *search) searchIndex(ctx context.Context, m matcher, ix index, query string, order history.Order) error {
	var oversized []int64
	var failure error
	err := s.confirm(ctx, m, func(n int) (ids []int64, _ error) {
		if order == history.BestFirst && s.filter.PassesAllMessages() {
			ids, oversized, failure = ix.match(query, order, n)
			return ids, nil
		}
		ids, oversized, failure = ix.match(query, order, -1)
		return s.db.Sift(ctx, ids, s.filter, order, n)
	})
	if err != nil {
		return err
	}
	var spans []history.Span
	if failure != nil {
		ix.dropIfDamaged(s.Library, failure)
		spans, err = s.db.Spans(ctx, s.filter, 0)
	} else if oversized != nil {
		oversized, err = s.db.Sift(ctx, oversized, s.filter, history.BestFirst, -1)
		spans = history.SpansOf(oversized)
	}
	for i := 0; i < len(spans) && err == nil; i++ {
		_, err = s.scan(ctx, m, spans[i], s.remaining())
	}
	return err
}

// confirm matches the first n candidates of an index, for a larger n until enough are true or none is left.
func (s *search) confirm(ctx context.Context, m matcher, candidates func(n int) ([]int64, error)) error {
	tried := map[int64]bool{}
	// An index ranks a little differently than we do, so it is asked for more.
	for found, n := 0, 2*s.limit+256; ; n *= 8 {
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
			more, err := s.scan(ctx, m, span, s.filter)
			if found += more; err != nil {
				return err
			}
		}
		if isAll || found > s.limit || ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}
