package recall

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"lcmd/store"
	"lcmd/store/history"
)

// The modes, scopes and orders of a search.
const (
	ModeRegex    = "regex"
	ModeFullText = "full_text"

	ScopeAll       = "all"
	ScopeBoth      = "both"
	ScopeMessages  = "messages"
	ScopeSummaries = "summaries"
	ScopeFiles     = "files"
	ScopeMemory    = "memory"

	SortRecency   = "recency"
	SortRelevance = "relevance"
	SortHybrid    = "hybrid"
)

// The number of hits.
const (
	DefaultLimit = 50
	MostHits     = 50_000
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

// Hit is something that matched.
type Hit struct {
	Type string `json:"type"`
	// ID is a note's path, or else what describe and expand take.
	ID        string `json:"id"`
	MessageID int64  `json:"message_id,omitempty"`
	// Line is set for a file or note.
	Line int `json:"line,omitempty"`
	Place
	Role string `json:"role,omitempty"`
	// Kind is that of the summary or of the block of the message. Name is the tool's or the file's.
	Kind    string    `json:"kind,omitempty"`
	Name    string    `json:"name,omitempty"`
	At      time.Time `json:"created_at,omitzero"`
	Snippet string    `json:"snippet"`
	// Start and End bound the match in Snippet.
	Start, End int `json:"-"`
	// Summary absorbed it, and CoveredBy is the highest summary above it: the one that a session sees.
	Summary   string  `json:"summary_id,omitempty"`
	CoveredBy string  `json:"covered_by,omitempty"`
	Score     float64 `json:"score,omitempty"`

	file *history.File
}

// Hits is the result of a search.
type Hits struct {
	Hits []Hit `json:"hits"`
	// More is set if the limit left some out.
	More bool `json:"more"`
	// Skipped says what could not be read.
	Skipped []string `json:"skipped,omitempty"`
}

// choose returns the choice that value spells, in any case and with any separator.
func choose(name, value string, choices []string, others map[string]string) (string, error) {
	spelt := strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(value)))
	if spelt = cmp.Or(others[spelt], spelt); slices.Contains(choices, spelt) {
		return spelt, nil
	}
	return "", badRequest("%s is %q, but must be one of %s", name, head(value, 80), strings.Join(choices, ", "))
}

func (q Query) parse() (p pattern, sort string, err error) {
	mode, err := choose("mode", cmp.Or(q.Mode, ModeRegex), []string{ModeRegex, ModeFullText},
		map[string]string{"regexp": ModeRegex, "fulltext": ModeFullText, "fts": ModeFullText, "text": ModeFullText})
	if err != nil {
		return nil, "", err
	}
	if sort, err = choose("sort", cmp.Or(q.Sort, SortRelevance), []string{SortRelevance, SortRecency, SortHybrid}, nil); err != nil {
		return nil, "", err
	}
	switch {
	case q.Pattern == "":
		return nil, "", badRequest("the pattern is empty")
	case len(q.Pattern) > longestPattern:
		return nil, "", badRequest("the pattern has %d bytes, and %d are allowed", len(q.Pattern), longestPattern)
	case q.Limit < 0:
		return nil, "", badRequest("limit is %d, but cannot be negative", q.Limit)
	case mode == ModeFullText:
		p, err = parseFullText(q.Pattern)
		return p, sort, err
	case q.IgnoreCase:
		q.Pattern = "(?i)" + q.Pattern
	}
	p, err = parseRegex(q.Pattern)
	return p, SortRecency, err
}

// types returns the types of things that q asks for.
func (q Query) types() (types []string, err error) {
	if q.Scope == "" && len(q.FileIDs) > 0 {
		q.Scope = ScopeFiles
	}
	for scope := range strings.SplitSeq(cmp.Or(q.Scope, ScopeAll), ",") {
		scope, err := choose("scope", scope, []string{ScopeAll, ScopeMessages, ScopeSummaries, ScopeBoth, ScopeFiles, ScopeMemory},
			map[string]string{TypeMessage: ScopeMessages, TypeSummary: ScopeSummaries, TypeFile: ScopeFiles, TypeNote: ScopeMemory, "notes": ScopeMemory})
		if err != nil {
			return nil, err
		}
		types = append(types, map[string][]string{
			ScopeAll: {TypeMessage, TypeSummary, TypeFile}, ScopeBoth: {TypeMessage, TypeSummary},
			ScopeMessages: {TypeMessage}, ScopeSummaries: {TypeSummary}, ScopeFiles: {TypeFile}, ScopeMemory: {TypeNote},
		}[scope]...)
		// Notes belong to no session.
		if scope == ScopeAll && !q.namesSessions() {
			types = append(types, TypeNote)
		}
	}
	return types, nil
}

const snippetBytes = 240

// Grep searches all of history.
func (l *Library) Grep(ctx context.Context, q Query) (Hits, error) { return l.grep(ctx, nil, q) }

func (l *Library) grep(ctx context.Context, masked *Masked, q Query) (result Hits, err error) {
	s := search{Library: l, masked: masked, limit: min(cmp.Or(q.Limit, DefaultLimit), MostHits), width: snippetBytes}
	if s.pattern, s.sort, err = q.parse(); err != nil {
		return result, err
	}
	if s.types, err = q.types(); err != nil {
		return result, err
	}
	if l.absent != nil && slices.Contains(s.types, TypeNote) && !q.namesSessions() && q.FileIDs == nil {
		return s.notesAlone(ctx, q.Selection)
	}
	if s.filter, err = l.filter(ctx, q.Selection); err != nil {
		return result, err
	}
	for _, id := range q.FileIDs {
		it, err := l.lookUp(ctx, s.filter, id)
		if err != nil {
			return result, err
		}
		if it.file == nil {
			return result, badRequest("%q is not the id of a file", id)
		}
		s.fileIDs = append(s.fileIDs, it.file.ID)
	}
	return s.run(ctx)
}

// notesAlone is a search with no database. Unless the notes match, its absence is the result.
func (s *search) notesAlone(ctx context.Context, during Selection) (found Hits, err error) {
	if s.filter, err = s.period(during); err != nil {
		return found, err
	}
	wantsMore := len(s.types) > 1
	s.types = []string{TypeNote}
	if found, err = s.run(ctx); err != nil || !wantsMore {
		return found, err
	}
	if len(found.Hits) == 0 {
		return found, s.absent
	}
	found.Skipped = append(found.Skipped, s.absent.Error())
	return found, nil
}

// present fills in all that a search left out of its hits, and drops those that have since been deleted. It works in place.
func (s *search) present(ctx context.Context, hits []Hit) (shown []Hit, err error) {
	if len(hits) == 0 || s.absent != nil {
		return append([]Hit{}, hits...), nil
	}
	m := s.pattern.matcher(ctx)
	shown = hits[:0]
	for some := range slices.Chunk(hits, batch) {
		var messages []int64
		var summaries []string
		for _, h := range some {
			switch h.Type {
			case TypeMessage:
				messages = append(messages, h.MessageID)
			case TypeSummary:
				summaries = append(summaries, h.ID)
			}
		}
		records, err := s.records(ctx, s.filter, messages...)
		if err != nil {
			return nil, err
		}
		nodes, err := s.nodes(ctx, s.filter, summaries...)
		if err != nil {
			return nil, err
		}
		for _, h := range some {
			matches := true
			switch {
			case h.Type == TypeMessage && len(records) > 0 && records[0].ID == h.MessageID:
				matches, err = s.quote(ctx, m, records[0], &h)
				records = records[1:]
			case h.Type == TypeSummary && len(nodes) > 0 && nodes[0].ID == h.ID:
				matches, err = s.quoteSummary(ctx, m, nodes[0], &h)
				nodes = nodes[1:]
			case h.Type == TypeMessage, h.Type == TypeSummary:
				continue
			}
			if err != nil {
				return nil, err
			}
			// A question's passages include those around its hits, which need not match.
			if matches || s.masked == nil || s.isQuestion {
				shown = append(shown, h)
			}
		}
	}
	return shown, s.cover(ctx, shown)
}

// quoteSummary describes a summary, and reports whether what may be shown of it matches.
func (s *search) quoteSummary(ctx context.Context, m matcher, n store.Summary, h *Hit) (matches bool, err error) {
	text, err := s.masked.text(ctx, n.Conversation, n.Content)
	start, end, strength := m.locate(text)
	h.Snippet, h.Start, h.End = excerpt(text, start, end, s.width)
	h.Conversation, h.Kind = n.Conversation, n.Kind
	return strength > 0, err
}

// quote does so for a message, and takes its snippet from the block that matches best.
func (s *search) quote(ctx context.Context, m matcher, r store.Message, h *Hit) (matches bool, err error) {
	h.ID, h.MessageID, h.Conversation, h.Role, h.At = messageID(r.ID), r.ID, r.Conversation, r.Role, r.At
	blocks, err := s.masked.blocks(ctx, r)
	if err != nil {
		return false, err
	}
	blocks = s.searchable(blocks)
	divided := attributed(r, blocks)
	matches, err = s.quoteBest(ctx, m, divided, r.Sender, h)
	if matches || err != nil || !slices.ContainsFunc(divided, isByHost) {
		return matches, err
	}
	// A pattern may run from the user's words into the host's.
	across := *h
	matches, err = s.quoteBest(ctx, m, blocks, r.Sender, &across)
	if matches {
		*h = across
	}
	return matches, err
}

func (s *search) quoteBest(ctx context.Context, m matcher, blocks []block, sender string, h *Hit) (matches bool, err error) {
	// What was said is a better witness than what the host added, or what was thought.
	slices.SortStableFunc(blocks, func(a, b block) int {
		return cmp.Compare(witnessRank(a), witnessRank(b))
	})
	best := -1.0
	for _, b := range blocks {
		err := s.eachText(ctx, b, func(text string) bool {
			if start, end, strength := m.locate(text); strength > best {
				h.Snippet, h.Start, h.End = excerpt(text, start, end, s.width)
				best, h.Kind, h.Name = strength, b.kind, cmp.Or(b.tool, sender)
			}
			return best < 1
		})
		if err != nil || best >= 1 {
			return best > 0, err
		}
	}
	return best > 0, nil
}

func witnessRank(b block) int {
	switch {
	case b.kind == KindReasoning:
		return 2
	case b.byHost:
		return 1
	}
	return 0
}

// cover names each hit's session, and the summaries above it.
func (l *Library) cover(ctx context.Context, hits []Hit) error {
	var files []history.File
	var conversations []int64
	for _, h := range hits {
		if conversations = append(conversations, h.Conversation); h.file != nil && !slices.Contains(files, *h.file) {
			files = append(files, *h.file)
		}
	}
	mentions, err := l.db.Mentions(ctx, files)
	if err != nil {
		return err
	}
	refs := make([]store.Ref, len(hits))
	for i, h := range hits {
		if refs[i].MessageID = cmp.Or(h.MessageID, mentions[h.ID]); h.Type == TypeSummary {
			refs[i].SummaryID = h.ID
		}
	}
	above, err := l.db.Consumers(ctx, refs, l.visible)
	if err != nil {
		return err
	}
	names, err := l.sessionNames(ctx, conversations...)
	tops := map[string]string{}
	for i := range hits {
		h := &hits[i]
		h.Session, h.At = names[h.Conversation], h.At.In(l.zone())
		if h.Summary = above[refs[i]]; h.Summary != "" && tops[h.Summary] == "" {
			tops[h.Summary] = h.Summary
			if chain := ancestors(above, refs[i]); len(chain) > 0 {
				tops[h.Summary] = chain[len(chain)-1]
			}
		}
		h.CoveredBy = tops[h.Summary]
	}
	return err
}

// ancestors returns the summaries above an item, the nearest first. It stops where a lineage leads in a circle.
func ancestors(above map[store.Ref]string, ref store.Ref) (chain []string) {
	seen := map[string]bool{"": true, ref.SummaryID: true}
	for id := above[ref]; !seen[id]; id = above[store.Ref{SummaryID: id}] {
		chain, seen[id] = append(chain, id), true
	}
	return chain
}

// Label is the id, with the line of a file or note.
func (h Hit) Label() string {
	if h.Line == 0 {
		return h.ID
	}
	return fmt.Sprint(h.ID, ":", h.Line)
}

// Origin says who or what a hit comes from, as in "user (Ann)", "tool call (exec)" or "leaf summary".
func (h Hit) Origin() string {
	origin := h.Type
	switch {
	case h.Type == TypeSummary:
		origin = h.Kind + " summary"
	case h.Type == TypeMessage && (h.Kind == KindText || h.Kind == ""):
		origin = h.Role
	case h.Type == TypeMessage:
		origin = strings.ReplaceAll(h.Kind, "_", " ")
	}
	if h.Name != "" {
		origin += " (" + head(h.Name, longestName) + ")"
	}
	return origin
}
