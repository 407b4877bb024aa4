// Package search finds and ranks what matches a pattern in messages, summaries, files and notes.
//
// A regular expression is matched in a scan. Words are matched and scored by FTS5: in the private index,
// and in a scratch index of whatever that lacks, so no match depends on the private one.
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
	// Role, if set, leaves only what that role wrote in messages.
	Role string
	// Room, if set, is about how many bytes of passages Rank is to read.
	Room int
	// Distinct has Rank give only the best passage of a message, and NeedsWords none that lacks all of the words itself.
	Distinct, NeedsWords bool

	isQuestion bool
}

// kinds are those of the passages that count. Reasoning is no evidence for an answer.
func (r Request) kinds() []kind {
	kinds := []kind{kindRequest, kindReply, kindReasoning, kindCall, kindResult, kindSystem, kindDocument}
	if r.Role != "" {
		kinds = slices.Clone(kindsOfRole[r.Role])
	}
	return slices.DeleteFunc(kinds, func(k kind) bool { return r.isQuestion && k == kindReasoning })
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
	skipped []error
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
	hits, err := r.quote(ctx, r.best)
	return Hits{Hits: hits, More: r.more, Skipped: describe(r.skipped)}, cmp.Or(err, context.Cause(ctx))
}

func (r *run) plan(ctx context.Context) ([]task, error) {
	if q, isFullText := r.Pattern.(*FullText); isFullText {
		return r.planFullText(ctx, q)
	}
	return r.planScan(ctx)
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
					return cmp.Or(err, m.close())
				}
			}
			return m.close()
		})
	}
	return group.Wait()
}

func (r *run) offer(h Hit) {
	if r.Sort == SortHybrid {
		h.Score = h.agedScore(r.now)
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
	order := orderOf(r.Sort)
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

func (r *run) skip(faults ...error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.skipped = append(r.skipped, faults...)
}

// describe names the first few of the things that were not searched.
func describe(faults []error) (texts []string) {
	const mostNamed = 5
	for _, err := range faults {
		texts = append(texts, err.Error())
	}
	slices.Sort(texts)
	if len(texts) > mostNamed {
		return append(texts[:mostNamed], "further files")
	}
	return texts
}
