package recall

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"lcmd/internal/payloads"
	"lcmd/store"
	"lcmd/store/history"
)

// search is one pass over history.
type search struct {
	*Library
	// masked is nil if the hits are to be exact.
	masked  *Masked
	pattern pattern
	filter  history.Filter
	types   []string
	fileIDs []string
	sort    string
	limit   int
	// width is the size of a snippet.
	width int
	// isQuestion leaves out reasoning, which is no evidence, and weighs every line of a file.
	isQuestion bool

	now time.Time

	mu sync.Mutex
	// best holds the best hits so far, and some others.
	best    []Hit
	more    bool
	oldest  time.Time // nothing older can get into best
	skipped []string
}

// task is a share of a search. It may use the matcher until it returns.
type task func(context.Context, matcher) error

// The store has this many connections to read with.
const workers = 2

func (s *search) run(ctx context.Context) (Hits, error) {
	s.now, s.best = time.Now(), make([]Hit, 0, s.limit*5/4+64)
	var tasks []task
	for _, kind := range []struct {
		name string
		plan func(context.Context) ([]task, error)
	}{{TypeMessage, s.planMessages}, {TypeSummary, s.planSummaries}, {TypeFile, s.planFiles}, {TypeNote, s.planNotes}} {
		if slices.Contains(s.types, kind.name) {
			planned, err := kind.plan(ctx)
			if err != nil {
				return Hits{}, err
			}
			tasks = append(tasks, planned...)
		}
	}
	queue := make(chan task, len(tasks))
	for _, t := range tasks {
		queue <- t
	}
	close(queue)
	group, running := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error {
			m := s.pattern.matcher(running)
			for t := range queue {
				if err := cmp.Or(t(running, m), context.Cause(running)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return Hits{}, err
	}
	s.trim()
	hits, err := s.present(ctx, s.best)
	if _, ranked := s.pattern.(*fullText); !ranked {
		for i := range hits {
			hits[i].Score = 0
		}
	}
	slices.Sort(s.skipped)
	return Hits{Hits: hits, More: s.more, Skipped: s.skipped}, cmp.Or(err, context.Cause(ctx))
}

func (s *search) offer(h Hit) {
	if s.sort == SortHybrid {
		// lossless-claw's formula: half the score is gone after six weeks.
		h.Score /= 1 + 0.001*max(s.now.Sub(h.At).Hours(), 0)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.best = append(s.best, h); len(s.best) == cap(s.best) {
		s.trim()
	}
}

// trim keeps the best hits, each once.
func (s *search) trim() {
	order := func(a, b Hit) int {
		if s.sort != SortRecency && a.Score != b.Score {
			return cmp.Compare(b.Score, a.Score)
		}
		return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.MessageID, a.MessageID), cmp.Compare(a.ID, b.ID), a.Line-b.Line)
	}
	slices.SortFunc(s.best, order)
	if s.best = slices.CompactFunc(s.best, func(a, b Hit) bool { return order(a, b) == 0 }); len(s.best) > s.limit {
		if s.best, s.more = s.best[:s.limit], true; s.sort == SortRecency {
			s.oldest = s.best[s.limit-1].At
		}
	}
}

// remaining is the filter less the times that are too old to matter any more.
// Ids say little about time, as an import stores old messages last.
func (s *search) remaining() history.Filter {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.filter
	if s.oldest.After(f.Since) {
		f.Since = s.oldest
	}
	return f
}

func (s *search) skip(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	const mostNamed = 5
	switch n := len(s.skipped); {
	case n < mostNamed:
		s.skipped = append(s.skipped, err.Error())
	case n == mostNamed:
		s.skipped = append(s.skipped, "further files")
	}
}

// planMessages asks the indexes about the messages that they cover, and scans the rest.
func (s *search) planMessages(ctx context.Context) (tasks []task, err error) {
	var covered int64
	if q, ok := s.pattern.(*fullText); ok && q.wordQuery() != "" {
		tasks, covered = s.planIndexed(ctx, q)
	}
	spans, err := s.db.Spans(ctx, s.filter, covered)
	for _, span := range slices.Backward(spans) {
		tasks = append(tasks, func(ctx context.Context, m matcher) error {
			_, err := s.scan(ctx, m, span, s.remaining())
			return err
		})
	}
	return tasks, err
}

// scan offers the messages of a span that match, and counts them.
func (s *search) scan(ctx context.Context, m matcher, span history.Span, f history.Filter) (found int, err error) {
	rows, err := s.db.Scan(ctx, span, f)
	for i := 0; i < len(rows) && err == nil; i++ {
		if err = s.feed(ctx, m, &rows[i]); m.score() > 0 {
			s.offer(Hit{Type: TypeMessage, MessageID: rows[i].ID, At: rows[i].At, Score: m.score()})
			found++
		}
	}
	return found, err
}

func (s *search) searchable(blocks []block) []block {
	if s.isQuestion {
		return withoutReasoning(blocks)
	}
	return blocks
}

// feed has m judge a message.
func (s *search) feed(ctx context.Context, m sink, row *store.Message) error {
	m.reset()
	if row.Parts == nil && row.IsWhole() {
		m.feed(row.Content.Head)
		return nil
	}
	record := row
	if !row.IsWhole() {
		var err error
		if record, err = first(s.db.Messages(ctx, []int64{row.ID})); record == nil {
			return err
		}
	}
	done := false
	for _, b := range s.searchable(blocksOf(*record)) {
		if err := s.eachText(ctx, b, func(text string) bool { done = m.feed(text); return !done }); err != nil || done {
			return err
		}
	}
	return nil
}

func (s *search) planSummaries(ctx context.Context) (tasks []task, err error) {
	var query history.SummaryQuery
	if q, ok := s.pattern.(*fullText); ok {
		query = q.summaryQuery()
	}
	ids, err := s.db.FindSummaries(ctx, query, s.filter)
	for some := range slices.Chunk(ids, 2*batch) {
		tasks = append(tasks, func(ctx context.Context, m matcher) error {
			texts, err := s.db.SummaryTexts(ctx, some)
			for _, t := range texts {
				m.reset()
				if m.feed(t.Content); m.score() > 0 {
					s.offer(Hit{Type: TypeSummary, ID: t.ID, At: t.Dated().Latest, Score: m.score()})
				}
			}
			return err
		})
	}
	return tasks, err
}

// One log must not fill a search of everything.
const linesPerDocument = 5

func (s *search) planFiles(ctx context.Context) (tasks []task, err error) {
	files, err := s.db.Files(ctx, s.fileIDs, s.filter)
	for _, f := range slices.DeleteFunc(files, isMedia) {
		tasks = append(tasks, s.document(Hit{Type: TypeFile, ID: f.ID, Place: Place{Conversation: f.Conversation}, Name: f.Name, At: f.At, file: &f},
			func() (*os.File, error) { return s.openFile(f) }))
	}
	return tasks, err
}

func (s *search) planNotes(context.Context) (tasks []task, _ error) {
	notes, unreadable := s.notes()
	for _, err := range unreadable {
		s.skip(err)
	}
	for _, n := range notes {
		if !n.at.Before(s.filter.Since) && (s.filter.Before.IsZero() || n.at.Before(s.filter.Before)) {
			tasks = append(tasks, s.document(Hit{Type: TypeNote, ID: n.path, At: n.at},
				func() (*os.File, error) { return payloads.Regular(os.OpenFile(n.path, payloads.ReadAtOnce, 0)) }))
		}
	}
	return tasks, nil
}

// document searches a file or note. One that cannot be read is reported, and does not stop the search.
func (s *search) document(about Hit, open func() (*os.File, error)) task {
	return func(ctx context.Context, m matcher) error {
		if about.At.Before(s.remaining().Since) {
			return nil
		}
		file, err := open()
		if err != nil {
			s.skip(err)
			return nil
		}
		defer file.Close()
		if err := s.searchDocument(ctx, m, about, file); err != nil {
			s.skip(fmt.Errorf("%s: %w", about.ID, err))
		}
		return nil
	}
}

func (s *search) searchDocument(ctx context.Context, m matcher, about Hit, file *os.File) error {
	text := func() source { return slicesOf(decoded(io.NewSectionReader(file, 0, math.MaxInt))) }
	if s.masked == nil {
		return s.searchLines(ctx, m, about, text())
	}
	// Masking is slower than searching, and most documents have no match.
	matches := false
	err := eachPiece(ctx, text(), func(piece string, _ int) bool {
		m.reset()
		m.feed(withPlainLineEnds(piece, about))
		matches = m.score() > 0
		return !matches
	})
	if err != nil || !matches {
		return err
	}
	known, err := s.masked.secretsOf(ctx, about.Conversation)
	if err != nil {
		return err
	}
	return s.searchLines(ctx, m, about, text().through(known.Stream(0)))
}

// withPlainLineEnds leaves a CR by itself in a file: in a log, it redraws a line.
func withPlainLineEnds(piece string, of Hit) string {
	piece = strings.ReplaceAll(piece, "\r\n", "\n")
	if of.Type == TypeNote {
		return strings.ReplaceAll(piece, "\r", "\n")
	}
	return piece
}

// searchLines offers each line that matches. A match that is spread over lines is one hit.
func (s *search) searchLines(ctx context.Context, m matcher, about Hit, text source) error {
	room := s.limit + 1
	isCapped := about.Type == TypeFile && len(s.types) > 1 && !s.isQuestion
	if isCapped {
		room = linesPerDocument + 1
	}
	judge := func(text string) float64 {
		m.reset()
		m.feed(text)
		return m.score()
	}
	offer := func(text string, line int, score float64) {
		start, end, _ := m.locate(text)
		if line += strings.Count(text[:start], "\n"); line > about.Line {
			if room--; isCapped && room == 0 {
				s.skip(fmt.Errorf("%s from line %d on, where it has more matches; scope files finds them all", about.ID, line))
				return
			}
			about.Line, about.Score = line, score
			about.Snippet, about.Start, about.End = excerpt(text, start, end, s.width)
			s.offer(about)
		}
	}
	// In order of time the first lines win, so the rest need not be read.
	isFull := func() bool { return room <= 0 && (s.sort == SortRecency || about.Type == TypeFile && !s.isQuestion) }
	return eachPiece(ctx, text, func(piece string, first int) bool {
		piece = withPlainLineEnds(piece, about)
		whole, line, spread := judge(piece), first, true
		if whole == 0 {
			return true
		}
		for text := range strings.SplitSeq(strings.TrimSuffix(piece, "\n"), "\n") {
			if score := judge(text); score > 0 && !isFull() {
				offer(text, line, score)
				spread = false
			}
			line++
		}
		if spread && !isFull() {
			offer(piece, first, whole)
		}
		return !isFull()
	})
}
