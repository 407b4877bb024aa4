// Package search finds and ranks what matches a pattern in messages, summaries, files and notes.
//
// An index only names candidates. Every hit is matched and scored here, so a scan and an index give the same hits.
package search

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"lcmd/internal/content"
	"lcmd/internal/masking"
	"lcmd/store/history"
)

// The orders of hits.
const (
	SortRecency   = "recency"
	SortRelevance = "relevance"
	SortHybrid    = "hybrid"
)

// Corpus is what can be searched.
type Corpus struct {
	// Content has no DB if there is no database yet. Only notes can then be searched.
	Content content.Reader
	Notes   Notes
	// Masker is nil if the hits are to be exact. Otherwise there is none for what is masked or private.
	Masker *masking.Masker
	// StateDir holds the private index, which a search may bring up to date if KeepIndex is set.
	StateDir  string
	KeepIndex bool
}

// Request is one search.
type Request struct {
	Pattern Pattern
	Filter  history.Filter
	// Types are those of package content. FileIDs, if set, narrows the files.
	Types   []string
	FileIDs []string
	Sort    string
	Limit   int
	// Width is the size of a snippet.
	Width int
	// IsQuestion leaves out reasoning, which is no evidence, and weighs every line of a file.
	IsQuestion bool
}

// run is a search under way.
type run struct {
	Corpus
	Request
	db  *history.Reader
	now time.Time

	mu sync.Mutex
	// best holds the best hits so far, and some others.
	best []Hit
	more bool
	// Nothing older than oldest can get into best.
	oldest  time.Time
	skipped []string
}

// task is a share of a search. It may use the matcher until it returns.
type task func(context.Context, matcher) error

// The store has this many connections to read with.
const workers = 2

// Find returns the best hits, with their snippets.
func (c Corpus) Find(ctx context.Context, request Request) (Hits, error) {
	r := &run{Corpus: c, Request: request, db: c.Content.DB, now: time.Now(), best: make([]Hit, 0, request.Limit*5/4+64)}
	tasks, err := r.plan(ctx)
	if err != nil {
		return Hits{}, err
	}
	if err := r.do(ctx, tasks); err != nil {
		return Hits{}, err
	}
	r.trim()
	hits, err := c.Quote(ctx, request, r.best)
	if _, isRanked := r.Pattern.(*FullText); !isRanked {
		for i := range hits {
			hits[i].Score = 0
		}
	}
	slices.Sort(r.skipped)
	return Hits{Hits: hits, More: r.more, Skipped: r.skipped}, cmp.Or(err, context.Cause(ctx))
}

func (r *run) plan(ctx context.Context) (tasks []task, err error) {
	planners := []struct {
		of   string
		plan func(context.Context) ([]task, error)
	}{
		{content.TypeMessage, r.planMessages},
		{content.TypeSummary, r.planSummaries},
		{content.TypeFile, r.planFiles},
		{content.TypeNote, r.planNotes},
	}
	for _, planner := range planners {
		if !slices.Contains(r.Types, planner.of) {
			continue
		}
		planned, err := planner.plan(ctx)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, planned...)
	}
	return tasks, nil
}

func (r *run) do(ctx context.Context, tasks []task) error {
	queue := make(chan task, len(tasks))
	for _, t := range tasks {
		queue <- t
	}
	close(queue)
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error {
			m := r.Pattern.matcher(ctx)
			for t := range queue {
				if err := cmp.Or(t(ctx, m), context.Cause(ctx)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (r *run) offer(h Hit) {
	if r.Sort == SortHybrid {
		h.Score = aged(h.Score, r.now.Sub(h.At))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.best = append(r.best, h)
	if len(r.best) == cap(r.best) {
		r.trim()
	}
}

// trim keeps the best hits, each once.
func (r *run) trim() {
	order := bestFirst
	if r.Sort == SortRecency {
		order = newestFirst
	}
	slices.SortFunc(r.best, order)
	r.best = slices.CompactFunc(r.best, func(a, b Hit) bool { return order(a, b) == 0 })
	if len(r.best) <= r.Limit {
		return
	}
	r.best = r.best[:r.Limit]
	r.more = true
	if r.Sort == SortRecency {
		r.oldest = r.best[r.Limit-1].At
	}
}

// remaining is the filter less the times that are too old to matter any more.
// Ids say little about time, as an import stores old messages last.
func (r *run) remaining() history.Filter {
	r.mu.Lock()
	defer r.mu.Unlock()
	f := r.Filter
	if r.oldest.After(f.Since) {
		f.Since = r.oldest
	}
	return f
}

func (r *run) skip(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	const mostNamed = 5
	switch n := len(r.skipped); {
	case n < mostNamed:
		r.skipped = append(r.skipped, err.Error())
	case n == mostNamed:
		r.skipped = append(r.skipped, "further files")
	}
}
