package recall

import (
	"cmp"
	"context"
	"slices"
	"time"

	"lcmd/internal/content"
	"lcmd/internal/search"
	"lcmd/store"
	"lcmd/store/history"
)

// Grep searches all of history.
func (l *Library) Grep(ctx context.Context, q Query) (search.Hits, error) {
	r, err := q.request()
	if err != nil {
		return search.Hits{}, err
	}
	if l.absent != nil && slices.Contains(r.Types, content.TypeNote) && !q.namesSessions() && q.FileIDs == nil {
		return l.grepNotes(ctx, r, q)
	}
	r.Filter, err = l.filter(ctx, q.Selection)
	if err != nil {
		return search.Hits{}, err
	}
	for _, id := range q.FileIDs {
		it, err := l.lookUp(ctx, r.Filter, id)
		if err != nil {
			return search.Hits{}, err
		}
		if it.file == nil {
			return search.Hits{}, badRequest("%q is not the id of a file", id)
		}
		r.FileIDs = append(r.FileIDs, it.file.ID)
	}
	found, err := l.find(ctx, r, q)
	if err != nil {
		return found, err
	}
	return found, l.place(ctx, found.Hits)
}

// find falls back on partial matches if nothing has all the words of a sentence.
func (l *Library) find(ctx context.Context, r search.Request, q Query) (found search.Hits, err error) {
	if r.Pattern == nil {
		found, err = l.rankByMeaning(ctx, r, q.Pattern, q.Pattern)
		if !l.Models.Embedding.IsSet() {
			found.Note = "The search went by words alone, as LCMD_EMBEDDING_MODEL is not set."
		}
		search.Reorder(found.Hits, r.Sort)
		return found, err
	}
	found, err = l.corpus().Find(ctx, r)
	_, isFullText := r.Pattern.(*search.FullText)
	if err != nil || len(found.Hits) > 0 || !isFullText || q.isStrict || !search.IsSentence(q.Pattern) {
		return found, err
	}
	return l.findPartial(ctx, r, q.Pattern)
}

func (l *Library) findPartial(ctx context.Context, r search.Request, sentence string) (search.Hits, error) {
	question, err := search.ParseQuestion(sentence, time.Now().In(l.Zone))
	if err != nil {
		return search.Hits{}, BadRequest{err}
	}
	r.NeedsWords = true
	found, err := l.corpus().Rank(ctx, r, question)
	if len(found.Hits) > 0 {
		found.Partial = true
		found.Note = "Nothing has all of these words, so these are the best partial matches."
	}
	search.Reorder(found.Hits, r.Sort)
	return found, err
}

// grepNotes is a search with no database. Unless the notes match, its absence is the result.
func (l *Library) grepNotes(ctx context.Context, r search.Request, q Query) (found search.Hits, err error) {
	r.Filter, err = l.period(q.Selection)
	if err != nil {
		return found, err
	}
	wantsMore := len(r.Types) > 1
	r.Types = []string{content.TypeNote}
	found, err = l.find(ctx, r, q)
	if err != nil || !wantsMore {
		return found, err
	}
	if len(found.Hits) == 0 {
		return found, l.absent
	}
	found.Skipped = append(found.Skipped, l.absent.Error())
	return found, nil
}

// place names each hit's session, and the summaries above it.
func (l *Library) place(ctx context.Context, hits []search.Hit) error {
	if len(hits) == 0 {
		return nil
	}
	refs, err := l.refsOf(ctx, hits)
	if err != nil {
		return err
	}
	above, err := l.db.Consumers(ctx, refs, l.visible)
	if err != nil {
		return err
	}
	var conversations, messages []int64
	for i, h := range hits {
		conversations = append(conversations, h.Conversation)
		messages = append(messages, refs[i].MessageID)
	}
	sessions, err := l.db.SessionsOf(ctx, messages)
	if err != nil {
		return err
	}
	names, err := l.sessionNames(ctx, conversations...)
	tops := map[string]string{}
	for i := range hits {
		h := &hits[i]
		h.Session = names[h.Conversation]
		h.SessionID = sessions[refs[i].MessageID].ID
		h.Host = sessions[refs[i].MessageID].Host
		h.At = h.At.In(l.Zone)
		h.Summary = above[refs[i]]
		if h.Summary != "" && tops[h.Summary] == "" {
			tops[h.Summary] = h.Summary
			if chain := ancestors(above, refs[i]); len(chain) > 0 {
				tops[h.Summary] = chain[len(chain)-1]
			}
		}
		h.CoveredBy = tops[h.Summary]
	}
	return err
}

// refsOf returns where each hit stands in the graph. A file stands with the message that names it.
func (l *Library) refsOf(ctx context.Context, hits []search.Hit) ([]store.Ref, error) {
	var files []history.File
	for _, h := range hits {
		if h.File != nil && !slices.Contains(files, *h.File) {
			files = append(files, *h.File)
		}
	}
	mentions, err := l.db.Mentions(ctx, files)
	refs := make([]store.Ref, len(hits))
	for i, h := range hits {
		refs[i].MessageID = cmp.Or(h.MessageID, mentions[h.ID])
		if h.Type == content.TypeSummary {
			refs[i].SummaryID = h.ID
		}
	}
	return refs, err
}
