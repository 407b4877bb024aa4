package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"lcmd/store/history"
)

// Further occurrences add next to nothing to a score.
const mostCounted = 20

// ranker scores a text by BM25. FTS5's own bm25() only orders candidates: its scores hold within
// one table, and hits also come from lossless-claw's tables, files, notes and messages in no index.
type ranker struct {
	*FullText
	counts []int
	bytes  int
}

func (q *FullText) matcher(context.Context) matcher { return q.ranker() }
func (q *FullText) ranker() *ranker                 { return &ranker{FullText: q, counts: make([]int, len(q.terms))} }

func (r *ranker) reset() {
	clear(r.counts)
	r.bytes = 0
}

func (r *ranker) feed(text string) bool {
	r.bytes += len(text)
	text = fold(text)
	for i, t := range r.terms {
		for from := 0; r.counts[i] < mostCounted; r.counts[i]++ {
			start, end := t.find(text, from)
			if start < 0 {
				break
			}
			from = end
		}
	}
	return true
}

// score has the usual constants, and a fixed usual length, which puts messages, summaries and notes on one scale.
func (r *ranker) score() (sum float64) {
	const k1, b, usualBytes = 1.2, 0.75, 400
	if !r.anyTerm && slices.Contains(r.counts, 0) {
		return 0
	}
	for i, count := range r.counts {
		n := float64(count)
		sum += r.terms[i].weight * n * (k1 + 1) / (n + k1*(1-b+b*float64(r.bytes)/usualBytes))
	}
	return sum
}

// Weigh gives each term of a question its inverse document frequency, from a sample of the messages that f names.
// Otherwise all terms weigh the same.
func (c Corpus) Weigh(ctx context.Context, q *FullText, f history.Filter) error {
	const mostSpans = 8
	spans, err := c.Content.DB.Spans(ctx, f, 0)
	if err != nil {
		return err
	}
	r := q.ranker()
	var sampled float64
	holding := make([]float64, len(q.terms))
	for i := 0; i < len(spans); i += 1 + len(spans)/mostSpans {
		messages, err := c.Content.DB.Scan(ctx, spans[i], history.Filter{})
		if err != nil {
			return err
		}
		for _, m := range messages {
			m.KeepHeads() // a sample can do without its long values
			r.reset()
			if err := c.Content.EachText(ctx, &m, false, r.feed); err != nil {
				return err
			}
			for t, count := range r.counts {
				holding[t] += float64(min(count, 1))
			}
			sampled++
		}
	}
	for t, n := range holding {
		q.terms[t].weight = math.Log(1 + (sampled-n+0.5)/(n+0.5))
	}
	return nil
}

// aged is lossless-claw's formula: half the score is gone after six weeks.
func aged(score float64, age time.Duration) float64 { return score / (1 + 0.001*max(age.Hours(), 0)) }

func bestFirst(a, b Hit) int {
	if a.Score != b.Score {
		return cmp.Compare(b.Score, a.Score)
	}
	return newestFirst(a, b)
}

func newestFirst(a, b Hit) int {
	return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.MessageID, a.MessageID), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Line, b.Line))
}
