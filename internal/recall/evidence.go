package recall

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"lcmd/internal/content"
	"lcmd/internal/search"
	"lcmd/internal/secrets"
	"lcmd/store/history"
)

const (
	passageOverhead = 24
	usualPassage    = 60
	mostPassages    = 300
	// This many bytes of passages are read for each token of the budget, which is more than will fit.
	bytesPerToken = 5
)

// findPassages returns the passages that bear on a question, the best first. l is masked.
func (l *Library) findPassages(ctx context.Context, q Question) (found search.Hits, err error) {
	r := search.Request{Limit: min(q.SourceTokens/usualPassage+1, mostPassages), Room: max(q.SourceTokens, 1000) * bytesPerToken}
	r.Role, err = parseRole(q.Role)
	if err != nil {
		return found, err
	}
	r.Filter, err = l.filter(ctx, q.Selection)
	if err != nil {
		return found, err
	}
	r.Types, _ = Query{Selection: q.Selection}.types() // it names no scope
	var named []search.Hit
	if len(q.SummaryIDs) > 0 {
		r.Types = typesInScope[ScopeBoth]
		r.Filter, named, err = l.below(ctx, r.Filter, q.SummaryIDs)
		if err != nil {
			return found, err
		}
	}
	found, err = l.rankByMeaning(ctx, r, cmp.Or(strings.TrimSpace(q.Query), q.Prompt), q.Prompt)
	if err != nil {
		return found, err
	}
	found.Hits, err = l.withNamed(ctx, found.Hits, named)
	if err != nil {
		return found, err
	}
	return found, l.place(ctx, found.Hits)
}

// withNamed adds the starts of the summaries that were asked for by name, which count even if they use other words.
func (l *Library) withNamed(ctx context.Context, hits, named []search.Hit) ([]search.Hit, error) {
	const ahead, startBytes = 5, 3600
	known, err := l.secretsAmong(ctx, slices.Concat(hits, named))
	if err != nil {
		return nil, err
	}
	var absent []search.Hit
	for _, h := range named {
		if !slices.ContainsFunc(slices.Concat(hits, absent), func(other search.Hit) bool { return other.ID == h.ID }) {
			h.Snippet, _, _ = content.Excerpt(strings.TrimSpace(known.Hide(h.Snippet)), 0, 0, startBytes)
			absent = append(absent, h)
		}
	}
	return slices.Insert(hits, min(len(hits), ahead), absent...), nil
}

// below narrows f to the given summaries and all that they stand for, and returns them as hits with their whole texts.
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
		s := it.summary
		roots = append(roots, search.Hit{
			Type: content.TypeSummary, ID: s.ID, Conversation: s.Conversation, Kind: s.Kind, At: s.Dated().Latest, Snippet: s.Content,
		})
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
	slices.Sort(f.Messages)
	return f, roots, err
}

// secretsAmong returns the secrets of the hits' conversations together.
func (l *Library) secretsAmong(ctx context.Context, hits []search.Hit) (*secrets.Known, error) {
	var conversations []int64
	for _, h := range hits {
		conversations = append(conversations, h.Conversation)
	}
	return l.masker.SecretsAmong(ctx, conversations)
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
