package brief

import (
	"cmp"
	"context"
	"slices"

	"lcmd/internal/content"
	"lcmd/internal/ledger"
	"lcmd/internal/secrets"
)

// quote is a statement that the index names.
type quote struct {
	source
	stay stay
}

// quotesOf returns some sources of each stay, those of the latest stay first and its latest first.
func quotesOf(stays []stay, sources func(stay) []source) (quotes []quote) {
	for _, s := range stays {
		for _, from := range slices.Backward(sources(s)) {
			quotes = append(quotes, quote{from, s})
		}
	}
	return quotes
}

func first[T any](list []T, most int) []T { return list[:min(len(list), most)] }

// said is a quote that has been read.
type said struct {
	ledger.Statement
	from quote
}

// statements reads the quotes and masks them. It returns them in the order of their times.
func (r *reader) statements(ctx context.Context, quotes []quote, known *secrets.Known) (all []said, err error) {
	for some := range slices.Chunk(quotes, content.Batch) {
		var ids []int64
		for _, q := range some {
			ids = append(ids, q.ids()...)
		}
		passages, err := r.passages(ctx, inOrder(ids))
		if err != nil {
			return nil, err
		}
		for _, q := range some {
			for _, s := range ledger.Of(content.Masked(q.stay.among(passages, q.ids()), known.Hide)).Statements {
				all = append(all, said{s, q})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b said) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.MessageID, b.MessageID)) })
	return all, nil
}

// when dates a statement, and names its branch if that is another.
func (w *writer) when(s said) string {
	if branch := s.from.stay.branch(); branch != w.Project.Branch {
		return w.day(s.At) + " " + onBranch(branch)
	}
	return w.day(s.At)
}
