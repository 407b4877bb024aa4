package search

import (
	"cmp"
	"slices"
	"time"
)

// The orders of hits.
const (
	SortRecency   = "recency"
	SortRelevance = "relevance"
	SortHybrid    = "hybrid"
)

// Reorder sorts hits that came by relevance.
func Reorder(hits []Hit, sort string) {
	now := time.Now()
	for i, h := range hits {
		if sort == SortHybrid {
			hits[i].Score = h.agedScore(now)
		}
	}
	slices.SortStableFunc(hits, orderOf(sort))
}

// agedScore has lossless-claw's formula: half the score is gone after six weeks.
func (h Hit) agedScore(now time.Time) float64 {
	return h.Score / (1 + 0.001*max(now.Sub(h.At).Hours(), 0))
}

func orderOf(sort string) func(a, b Hit) int {
	if sort == SortRecency {
		return newestFirst
	}
	return func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), newestFirst(a, b)) }
}

func newestFirst(a, b Hit) int {
	return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.MessageID, a.MessageID), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Line, b.Line))
}
