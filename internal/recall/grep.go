package recall

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"lcmd/internal/content"
	"lcmd/internal/search"
	"lcmd/store"
	"lcmd/store/history"
)

// The modes and scopes of a search.
const (
	ModeRegex    = "regex"
	ModeFullText = "full_text"

	ScopeAll       = "all"
	ScopeBoth      = "both"
	ScopeMessages  = "messages"
	ScopeSummaries = "summaries"
	ScopeFiles     = "files"
	ScopeMemory    = "memory"
)

// The number of hits.
const (
	DefaultLimit = 50
	MostHits     = 50_000
)

const (
	longestPattern = 4000
	snippetBytes   = 240
)

// Query is a search. Only Pattern is required.
type Query struct {
	Selection
	Pattern, Mode, Sort string
	// Scope may name several, with commas between them.
	Scope      string
	IgnoreCase bool
	// FileIDs narrows the search to these files.
	FileIDs []string
	Limit   int
}

// choice is a setting with a few values.
type choice struct {
	name   string
	values []string
	// aliases are other words for them.
	aliases map[string]string
}

var (
	modes = choice{"mode", []string{ModeRegex, ModeFullText}, map[string]string{
		"regexp": ModeRegex, "fulltext": ModeFullText, "fts": ModeFullText, "text": ModeFullText,
	}}
	sorts  = choice{"sort", []string{search.SortRelevance, search.SortRecency, search.SortHybrid}, nil}
	scopes = choice{"scope", []string{ScopeAll, ScopeMessages, ScopeSummaries, ScopeBoth, ScopeFiles, ScopeMemory}, map[string]string{
		"message": ScopeMessages, "summary": ScopeSummaries, "file": ScopeFiles, "note": ScopeMemory, "notes": ScopeMemory,
	}}

	typesInScope = map[string][]string{
		ScopeAll:       {content.TypeMessage, content.TypeSummary, content.TypeFile},
		ScopeBoth:      {content.TypeMessage, content.TypeSummary},
		ScopeMessages:  {content.TypeMessage},
		ScopeSummaries: {content.TypeSummary},
		ScopeFiles:     {content.TypeFile},
		ScopeMemory:    {content.TypeNote},
	}
)

// parse returns the value that text spells, in any case and with any separator.
func (c choice) parse(text string) (string, error) {
	spelt := strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(text)))
	if value := cmp.Or(c.aliases[spelt], spelt); slices.Contains(c.values, value) {
		return value, nil
	}
	return "", badRequest("%s is %q, but must be one of %s", c.name, shortened(text), strings.Join(c.values, ", "))
}

// request returns all of the search but its filter and files.
func (q Query) request() (search.Request, error) {
	r := search.Request{Limit: min(cmp.Or(q.Limit, DefaultLimit), MostHits), Width: snippetBytes}
	mode, err := modes.parse(cmp.Or(q.Mode, ModeRegex))
	if err != nil {
		return r, err
	}
	r.Sort, err = sorts.parse(cmp.Or(q.Sort, search.SortRelevance))
	switch {
	case err != nil:
		return r, err
	case q.Pattern == "":
		return r, badRequest("the pattern is empty")
	case len(q.Pattern) > longestPattern:
		return r, badRequest("the pattern has %d bytes, and %d are allowed", len(q.Pattern), longestPattern)
	case q.Limit < 0:
		return r, badRequest("limit is %d, but cannot be negative", q.Limit)
	case mode == ModeFullText:
		r.Pattern, err = search.ParseFullText(q.Pattern)
	default:
		r.Sort = search.SortRecency
		r.Pattern, err = search.ParseRegex(q.Pattern, q.IgnoreCase)
	}
	if err != nil {
		return r, BadRequest{err}
	}
	r.Types, err = q.types()
	return r, err
}

// types returns the types of things that q asks for.
func (q Query) types() (types []string, err error) {
	if q.Scope == "" && len(q.FileIDs) > 0 {
		q.Scope = ScopeFiles
	}
	for text := range strings.SplitSeq(cmp.Or(q.Scope, ScopeAll), ",") {
		scope, err := scopes.parse(text)
		if err != nil {
			return nil, err
		}
		types = append(types, typesInScope[scope]...)
		// Notes belong to no session.
		if scope == ScopeAll && !q.namesSessions() {
			types = append(types, content.TypeNote)
		}
	}
	return types, nil
}

// Grep searches all of history.
func (l *Library) Grep(ctx context.Context, q Query) (search.Hits, error) {
	r, err := q.request()
	if err != nil {
		return search.Hits{}, err
	}
	if l.absent != nil && slices.Contains(r.Types, content.TypeNote) && !q.namesSessions() && q.FileIDs == nil {
		return l.grepNotes(ctx, r, q.Selection)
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
	found, err := l.corpus().Find(ctx, r)
	if err != nil {
		return found, err
	}
	return found, l.place(ctx, found.Hits)
}

// grepNotes is a search with no database. Unless the notes match, its absence is the result.
func (l *Library) grepNotes(ctx context.Context, r search.Request, during Selection) (found search.Hits, err error) {
	r.Filter, err = l.period(during)
	if err != nil {
		return found, err
	}
	wantsMore := len(r.Types) > 1
	r.Types = []string{content.TypeNote}
	found, err = l.corpus().Find(ctx, r)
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
