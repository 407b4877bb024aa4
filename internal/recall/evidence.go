package recall

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"lcmd/internal/content"
	"lcmd/internal/search"
	"lcmd/internal/secrets"
	"lcmd/store/history"
)

const (
	passageBytes = 900
	// This much is read for each passage, of which a summary that was asked for by name may show a long start.
	surroundingBytes = 12 << 10
	passageOverhead  = 24
	usualPassage     = 60
	mostPassages     = 300
	// This many of the best hits bring related messages with them.
	leadingHits = 5
)

// gather returns the passages that bear on a question, the best first. l is masked.
func (l *Library) gather(ctx context.Context, q Question) ([]search.Hit, error) {
	words, err := search.ParseQuestion(cmp.Or(strings.TrimSpace(q.Query), q.Prompt))
	if err != nil {
		return nil, BadRequest{err}
	}
	r := search.Request{
		Pattern: words, Sort: search.SortRelevance, Width: surroundingBytes, IsQuestion: true,
		Limit: min(q.SourceTokens/usualPassage+1, mostPassages),
	}
	r.Filter, err = l.filter(ctx, q.Selection)
	if err != nil {
		return nil, err
	}
	r.Types, _ = Query{Selection: q.Selection}.types() // it names no scope
	var named []search.Hit
	if len(q.SummaryIDs) > 0 {
		r.Types = typesInScope[ScopeBoth]
		r.Filter, named, err = l.below(ctx, r.Filter, q.SummaryIDs)
		if err != nil {
			return nil, err
		}
	}
	if err := l.corpus().Weigh(ctx, words, r.Filter); err != nil {
		return nil, err
	}
	hits, err := l.findWithRelated(ctx, r)
	if err != nil {
		return nil, err
	}
	named, err = l.corpus().Quote(ctx, r, named)
	if err != nil {
		return nil, err
	}
	// The summaries that were named count even if they use other words.
	hits = slices.Insert(hits, min(len(hits), 3*leadingHits), named...)
	if err := l.place(ctx, hits); err != nil {
		return nil, err
	}
	// A secret of one passage's conversation may stand in another's with nothing to give it away.
	known, err := l.secretsAmong(ctx, hits)
	if err != nil {
		return nil, err
	}
	return passages(words, hits, known), nil
}

func (l *Library) findWithRelated(ctx context.Context, r search.Request) (hits []search.Hit, err error) {
	found, err := l.corpus().Find(ctx, r)
	if err != nil {
		return nil, err
	}
	for i, h := range found.Hits {
		var related []search.Hit
		switch {
		case i < leadingHits && h.Type == content.TypeMessage:
			related, err = l.around(ctx, r, h.MessageID)
		case i < leadingHits && h.Type == content.TypeSummary:
			related, err = l.bestBelow(ctx, r, h.ID)
		}
		if err != nil {
			return nil, err
		}
		hits = append(hits, h)
		hits = append(hits, related...)
	}
	return hits, nil
}

// around returns the messages after and before one: a reply rarely repeats the words of its question.
func (l *Library) around(ctx context.Context, r search.Request, message int64) ([]search.Hit, error) {
	before, after, err := l.db.Neighbours(ctx, message)
	if err != nil {
		return nil, err
	}
	ids, err := l.db.Sift(ctx, []int64{after, before}, r.Filter, history.BestFirst, -1)
	if err != nil {
		return nil, err
	}
	var hits []search.Hit
	for _, id := range ids {
		hits = append(hits, search.Hit{Type: content.TypeMessage, MessageID: id})
	}
	return l.corpus().Quote(ctx, r, hits)
}

// bestBelow returns the best of the messages that a summary stands for.
func (l *Library) bestBelow(ctx context.Context, r search.Request, summary string) (_ []search.Hit, err error) {
	r.Filter, _, err = l.below(ctx, r.Filter, []string{summary})
	if err != nil {
		return nil, err
	}
	r.Types = typesInScope[ScopeMessages]
	r.Limit = 2
	found, err := l.corpus().Find(ctx, r)
	return found.Hits, err
}

// below narrows f to the given summaries and all that they stand for, and returns them as hits.
func (l *Library) below(ctx context.Context, f history.Filter, ids []string) (_ history.Filter, roots []search.Hit, err error) {
	if len(ids) > mostIDs {
		return f, nil, tooManyIDs(ids)
	}
	f.Summaries = nil
	for _, id := range ids {
		it, err := l.lookUp(ctx, f, id)
		if err != nil {
			return f, nil, err
		}
		if it.summary == nil {
			return f, nil, badRequest("%q is not the id of a summary", id)
		}
		f.Summaries = append(f.Summaries, it.summary.ID)
		roots = append(roots, search.Hit{Type: content.TypeSummary, ID: it.summary.ID, At: it.summary.Latest})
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

// secretsAmong returns the secrets of the hits' conversations together.
func (l *Library) secretsAmong(ctx context.Context, hits []search.Hit) (*secrets.Known, error) {
	all := new(secrets.Known)
	seen := map[int64]bool{}
	for _, h := range hits {
		if seen[h.Conversation] {
			continue
		}
		seen[h.Conversation] = true
		known, err := l.masker.SecretsOf(ctx, h.Conversation)
		if err != nil {
			return nil, err
		}
		all = all.With(known.Values())
	}
	return all, nil
}

// passages masks each hit, and only then cuts it, so that no secret is cut in half. It drops repetitions.
func passages(words *search.FullText, hits []search.Hit, known *secrets.Known) (kept []search.Hit) {
	seen := map[string]bool{"": true}
	for _, h := range hits {
		text := strings.TrimSpace(known.Mask(strings.ToValidUTF8(h.Snippet, string(utf8.RuneError))))
		start, end, strength := words.Locate(text)
		width := passageBytes
		if strength == 0 && h.Type == content.TypeSummary {
			width = 4 * passageBytes
		}
		h.Snippet, h.Start, h.End = content.Excerpt(text, start, end, width)
		if seen[h.Label()] || seen[h.Snippet] {
			continue
		}
		seen[h.Label()] = true
		seen[h.Snippet] = true
		kept = append(kept, h)
	}
	return kept
}

// within returns the best passages that fit into budget, and always one.
func within(passages []search.Hit, budget int) (kept []search.Hit, spent int) {
	kept = []search.Hit{}
	for _, p := range passages {
		if size := passageOverhead + cost(p.Label()+p.Session+p.Snippet); spent+size <= budget || len(kept) == 0 {
			kept = append(kept, p)
			spent += size
		}
	}
	return kept, spent
}
