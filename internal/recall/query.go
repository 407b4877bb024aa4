package recall

import (
	"cmp"
	"slices"
	"strings"

	"lcmd/internal/content"
	"lcmd/internal/search"
	"lcmd/store"
)

// The modes and scopes of a search.
const (
	ModeRegex    = "regex"
	ModeFullText = "full_text"
	ModeSemantic = "semantic"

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
	Scope string
	// Role, if set, leaves only what that role wrote in messages.
	Role       string
	IgnoreCase bool
	// FileIDs narrows the search to these files.
	FileIDs []string
	Limit   int

	// isStrict rules out partial matches.
	isStrict bool
}

// choice is a setting with a few values.
type choice struct {
	name   string
	values []string
	// aliases are other words for them.
	aliases map[string]string
}

var (
	modes = choice{"mode", []string{ModeRegex, ModeFullText, ModeSemantic}, map[string]string{
		"regexp": ModeRegex, "fulltext": ModeFullText, "fts": ModeFullText, "text": ModeFullText,
		"meaning": ModeSemantic, "hybrid": ModeSemantic,
	}}
	roles = choice{"role", []string{store.RoleUser, store.RoleAssistant, store.RoleTool, search.RoleSystem}, map[string]string{
		content.KindHost: search.RoleSystem,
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

// IsSemantic reports whether the search may wait for an embedding model.
func (q Query) IsSemantic() bool {
	mode, _ := modes.parse(q.Mode)
	return mode == ModeSemantic
}

func parseRole(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	return roles.parse(text)
}

// request returns all of the search but its filter and files. A search by meaning has no Pattern.
func (q Query) request() (r search.Request, err error) {
	switch {
	case q.Pattern == "":
		return r, badRequest("the pattern is empty")
	case len(q.Pattern) > longestPattern:
		return r, badRequest("the pattern has %d bytes, and %d are allowed", len(q.Pattern), longestPattern)
	case q.Limit < 0:
		return r, badRequest("limit is %d, but cannot be negative", q.Limit)
	}
	r = search.Request{Limit: min(cmp.Or(q.Limit, DefaultLimit), MostHits), Width: snippetBytes, Distinct: true}
	mode, modeErr := modes.parse(cmp.Or(q.Mode, ModeRegex))
	var sortErr, roleErr, typesErr error
	r.Sort, sortErr = sorts.parse(cmp.Or(q.Sort, search.SortRelevance))
	r.Role, roleErr = parseRole(q.Role)
	r.Types, typesErr = q.types()
	if err := cmp.Or(modeErr, sortErr, roleErr, typesErr); err != nil {
		return r, err
	}
	switch mode {
	case ModeFullText:
		r.Pattern, err = search.ParseFullText(q.Pattern)
	case ModeRegex:
		r.Sort = search.SortRecency
		r.Pattern, err = search.ParseRegex(q.Pattern, q.IgnoreCase)
	}
	if err != nil {
		return r, BadRequest{err}
	}
	return r, nil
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
