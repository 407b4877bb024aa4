package recall

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"lcmd/internal/text/prose"
	"lcmd/store/history"
)

// parseQuestion returns a search for any of a question's words. A run without spaces counts by its pairs of characters.
func parseQuestion(question string) (*fullText, error) {
	var terms, fillers []term
	add := func(text string) {
		t := newTerm(text)
		into := &terms
		if len(t.words) == 1 && prose.IsStopWord(t.words[0].text) {
			into = &fillers
		}
		sameStems := func(other term) bool {
			return slices.EqualFunc(t.words, other.words, func(a, b word) bool { return a.stem == b.stem })
		}
		if t.words != nil && len(*into) < mostTerms && !slices.ContainsFunc(*into, sameStems) {
			*into = append(*into, t)
		}
	}
	for field := range strings.FieldsSeq(question) {
		words := newTerm(field).words
		// A name such as billing-worker counts whole, and word by word.
		if len(words) > 1 && !prose.HasUnspaced(field) && words[len(words)-1].text != "s" {
			add(field)
		}
		for i, w := range words {
			if w.attached {
				add(words[i-1].text + w.text)
			} else if i+1 == len(words) || !words[i+1].attached {
				add(w.text)
			}
		}
	}
	if terms == nil {
		terms = fillers
	}
	if terms == nil {
		return nil, badRequest("the question has no word to search for")
	}
	return &fullText{terms: terms, anyTerm: true}, nil
}

// weigh gives each term its inverse document frequency, from a sample of the messages that s may see.
func (s *search) weigh(ctx context.Context, q *fullText) error {
	spans, err := s.db.Spans(ctx, s.filter, 0)
	if err != nil {
		return err
	}
	const mostSpans = 8
	m := q.matcher(ctx).(*fullTextMatcher)
	sampled, holding := 0.0, make([]float64, len(q.terms))
	for i := 0; i < len(spans); i += 1 + len(spans)/mostSpans {
		rows, err := s.db.Scan(ctx, spans[i], history.Filter{})
		if err != nil {
			return err
		}
		for _, row := range rows {
			row.KeepHeads() // a sample can do without its long values
			if err := s.feed(ctx, m, &row); err != nil {
				return err
			}
			for t, count := range m.counts {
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

const (
	passageBytes = 900
	// This much is read for each passage, of which a summary that was asked for by name may show a long start.
	surroundingBytes = 12 << 10
	passageOverhead  = 24
	usualPassage     = 60
	mostPassages     = 300
)

// gather returns the passages that bear on a question, the best first, with secrets masked.
func (l *Library) gather(ctx context.Context, masked *Masked, question Question, budget int) ([]Hit, error) {
	q, err := parseQuestion(cmp.Or(strings.TrimSpace(question.Query), question.Prompt))
	if err != nil {
		return nil, err
	}
	f, err := l.filter(ctx, question.Selection)
	if err != nil {
		return nil, err
	}
	types, err := Query{Selection: question.Selection}.types()
	if err != nil {
		return nil, err
	}
	find := func(f history.Filter, limit int, types ...string) *search {
		return &search{
			Library: l, masked: masked, pattern: q, filter: f, types: types,
			sort: SortRelevance, limit: limit, width: surroundingBytes, isQuestion: true,
		}
	}
	var named []Hit
	if len(question.SummaryIDs) > 0 {
		if f, named, err = l.below(ctx, f, question.SummaryIDs); err != nil {
			return nil, err
		}
		types = []string{TypeMessage, TypeSummary}
	}
	s := find(f, min(budget/usualPassage+1, mostPassages), types...)
	if err := s.weigh(ctx, q); err != nil {
		return nil, err
	}
	found, err := s.run(ctx)
	if err != nil {
		return nil, err
	}
	if named, err = s.present(ctx, named); err != nil {
		return nil, err
	}
	var hits []Hit
	const leading = 5
	for i, h := range found.Hits {
		var related []Hit
		switch hits = append(hits, h); {
		case i >= leading:
		case h.Type == TypeMessage:
			related, err = s.around(ctx, h)
		case h.Type == TypeSummary:
			// A summary that matches leads to the messages that it stands for.
			var sources history.Filter
			var best Hits
			if sources, _, err = l.below(ctx, f, []string{h.ID}); err == nil {
				best, err = find(sources, 2, TypeMessage).run(ctx)
			}
			related = best.Hits
		}
		if err != nil {
			return nil, err
		}
		hits = append(hits, related...)
	}
	// The summaries that were named count even if they use other words.
	hits = slices.Insert(hits, min(len(hits), 3*leading), named...)
	// A secret of one passage's conversation may stand in another's with nothing to give it away.
	known, err := masked.secretsAmong(ctx, hits)
	if err != nil {
		return nil, err
	}
	return passages(q.matcher(ctx), hits, known.Mask), nil
}

// below narrows f to the given summaries and all that they stand for, and returns them as hits.
func (l *Library) below(ctx context.Context, f history.Filter, ids []string) (_ history.Filter, roots []Hit, err error) {
	if len(ids) > mostIDs {
		return f, nil, badRequest("%d ids were given, and %d are allowed", len(ids), mostIDs)
	}
	f.Summaries = nil
	for _, id := range ids {
		it, err := l.lookUp(ctx, f, id)
		if err != nil {
			return f, nil, err
		}
		if it.node == nil {
			return f, nil, badRequest("%q is not the id of a summary", id)
		}
		f.Summaries, roots = append(f.Summaries, it.node.ID), append(roots, Hit{Type: TypeSummary, ID: it.node.ID, At: it.node.Latest})
	}
	sources, err := l.db.Sources(ctx, f.Summaries, f)
	if err != nil {
		return f, nil, err
	}
	for id := range sources {
		f.Summaries = append(f.Summaries, id)
	}
	messages, err := l.db.Summarized(ctx, f.Summaries...)
	f.Messages = append([]int64{}, messages...)
	return f, roots, err
}

// around returns the messages after and before a hit: a reply rarely repeats the words of its question.
func (s *search) around(ctx context.Context, h Hit) ([]Hit, error) {
	before, after, err := s.db.Neighbours(ctx, h.MessageID)
	if err != nil {
		return nil, err
	}
	ids, err := s.db.Sift(ctx, []int64{after, before}, s.filter, history.BestFirst, -1)
	if err != nil {
		return nil, err
	}
	var hits []Hit
	for _, id := range ids {
		hits = append(hits, Hit{Type: TypeMessage, MessageID: id})
	}
	return s.present(ctx, hits)
}

// passages masks each hit, and only then cuts it, so that no secret is cut in half. It drops repetitions.
func passages(m matcher, hits []Hit, mask func(string) string) (kept []Hit) {
	seen := map[string]bool{"": true}
	for _, h := range hits {
		text := strings.TrimSpace(mask(strings.ToValidUTF8(h.Snippet, string(utf8.RuneError))))
		start, end, strength := m.locate(text)
		width := passageBytes
		if strength == 0 && h.Type == TypeSummary {
			width = 4 * passageBytes
		}
		if h.Snippet, h.Start, h.End = excerpt(text, start, end, width); !seen[h.Label()] && !seen[h.Snippet] {
			kept, seen[h.Label()], seen[h.Snippet] = append(kept, h), true, true
		}
	}
	return kept
}

// within returns the best passages that fit into budget, and always one.
func within(passages []Hit, budget int) (kept []Hit, spent int) {
	kept = []Hit{}
	for _, p := range passages {
		if size := passageOverhead + cost(p.Label()+p.Session+p.Snippet); spent+size <= budget || len(kept) == 0 {
			kept, spent = append(kept, p), spent+size
		}
	}
	return kept, spent
}
