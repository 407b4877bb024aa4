package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lcmd/internal/content"
	"lcmd/internal/display"
	"lcmd/internal/recall"
	"lcmd/internal/search"
)

const (
	// lossless-claw's limits.
	mostHits         = 200
	mostHitsBytes    = 40_000
	defaultFileBytes = 32 << 10
)

var plain display.Style

func (s *server) addTools() error {
	return errors.Join(
		addTool(s, "lcm_grep", "Search history",
			"Search all stored history: messages with their tool calls and results, summaries, large files and memory notes. "+
				"Each hit has an id for lcm_expand or lcm_describe, and names the summary that covers it.", s.grep),
		addTool(s, "lcm_describe", "Describe a message, summary or file",
			"Show one message, summary or file by its id, with the summaries above and below it as a tree.", reading(s, s.describe)),
		addTool(s, "lcm_expand", "Expand to the original messages",
			"Follow summaries down to their original messages, and return those word for word with their tool calls. "+
				"The id of a message or file returns that. A result that is cut ends with a cursor to go on with.", reading(s, s.expand)),
		addTool(s, "lcm_expand_query", "Ask history a question",
			"Answer a question from history, citing ids that have been checked. "+
				"If no model is configured, return the best passages.", s.ask),
		addTool(s, "lcm_sessions", "List the sessions",
			"List earlier sessions with their host, times, branches and first request, the newest first, or those that changed a file. "+
				"The other tools take a session's id as session.", reading(s, sessions)),
		addTool(s, "lcm_stats", "Count what is stored",
			"Tell how much history these tools can see, and list the conversations that were last used.", reading(s, stats)))
}

// longDescriptions are those of the arguments for which a tag has no room.
var longDescriptions = map[string]string{
	"session_key_prefix": "Only the sessions whose key starts with this, such as cc:shop:main or agent:main:",
	"pattern": "A regular expression (RE2; start with (?i) for any case), " +
		`or in full_text mode words and "quoted phrases" that must all occur; a sentence with no such hit gets the best partial matches`,
	"mode": "regex (default); full_text, which finds any inflection and ranks the hits; " +
		"or semantic, which ranks passages for a question in your own words",
	"role":            "Only what this role wrote: user (what the person typed), assistant, tool or system",
	"sort":            "For full_text and semantic: relevance (default), recency or hybrid. Regex hits come newest first",
	"includeMessages": "true by default; false returns the summaries on the way instead",
	"timeoutMs":       "How long to wait for the model before returning the passages: 50000 by default",
}

// Where holds the arguments that all tools have. They can only narrow what the server shows.
type Where struct {
	Session      string `json:"session,omitempty" jsonschema:"Only the session with this id, or this start of one"`
	Prefix       string `json:"session_key_prefix,omitempty"`
	Conversation int64  `json:"conversationId,omitempty" jsonschema:"Only the conversation with this number"`
	All          bool   `json:"allConversations,omitempty" jsonschema:"Not needed: every conversation that this server may see is included"`
}

func (w Where) during(p Period) recall.Selection {
	return recall.Selection{Session: w.Session, Prefix: w.Prefix, Conversation: w.Conversation, Since: p.Since, Before: p.Before}
}

// Period holds the arguments of the tools that search.
type Period struct {
	Since  string `json:"since,omitempty" jsonschema:"Only from this time on: an ISO date or time, or an age such as 7d"`
	Before string `json:"before,omitempty" jsonschema:"Only before this time"`
}

type grepArguments struct {
	Pattern string   `json:"pattern"`
	Mode    string   `json:"mode,omitempty"`
	Role    string   `json:"role,omitempty"`
	Scope   string   `json:"scope,omitempty" jsonschema:"all (default), messages, summaries, both (those two), files or memory"`
	Sort    string   `json:"sort,omitempty"`
	Limit   int      `json:"limit,omitempty" jsonschema:"The most hits: 50 by default, and at most 200"`
	FileIDs []string `json:"fileIds,omitempty" jsonschema:"Search only these files"`
	Period
	Where
}

func (s *server) grep(ctx context.Context, in grepArguments) (string, error) {
	q := recall.Query{
		Selection: in.during(in.Period), Pattern: in.Pattern, Mode: in.Mode, Scope: in.Scope, Role: in.Role, Sort: in.Sort,
		Limit: min(in.Limit, mostHits), FileIDs: in.FileIDs,
	}
	slot := s.quick
	if q.IsSemantic() {
		slot = s.slow
	}
	found, err := withLibrary(ctx, s, slot, func(l *recall.Library) (search.Hits, error) { return l.Grep(ctx, q) })
	for {
		text := plain.Hits(found, "Narrow the pattern, or set since, before or session_key_prefix.")
		if len(text) <= mostHitsBytes || len(found.Hits) == 0 {
			return text, err
		}
		found.Hits = found.Hits[:len(found.Hits)*9/10]
		found.More = true
	}
}

// tokenCap is the cap that was asked for or else configured, within the server's own.
func (s *server) tokenCap(asked int) int {
	return min(cmp.Or(asked, s.opts.MaxTokens), mostTokens)
}

// Lines holds the arguments that bound a file.
type Lines struct {
	StartLine int `json:"startLine,omitempty" jsonschema:"The first line of a file to return, counting from 1"`
	EndLine   int `json:"endLine,omitempty" jsonschema:"The last line of a file to return"`
}

type describeArguments struct {
	ID         string `json:"id" jsonschema:"An id such as sum_0123456789abcdef, msg#123 or file_0123456789abcdef"`
	TokenCap   int    `json:"tokenCap,omitempty" jsonschema:"The most tokens of its text"`
	ExpandFile bool   `json:"expandFile,omitempty" jsonschema:"For a file, add its content"`
	FileBytes  int    `json:"expandFileMaxBytes,omitempty" jsonschema:"About the most bytes of that content: 32768 by default"`
	Lines
	Where
}

func (s *server) describe(ctx context.Context, l *recall.Library, in describeArguments) (string, error) {
	return fitted(mostTokens, func(budget int) (string, error) { return s.describeWithin(ctx, l, in, budget) })
}

func (s *server) describeWithin(ctx context.Context, l *recall.Library, in describeArguments, budget int) (string, error) {
	// The tree and a file's content need room too.
	share := max(budget/3, 1)
	where := in.during(Period{})
	d, err := l.Describe(ctx, where, in.ID, min(s.tokenCap(in.TokenCap), share))
	if err != nil {
		return "", err
	}
	text := plain.Description(d)
	if d.Type != content.TypeFile || !in.ExpandFile && in.Lines == (Lines{}) {
		return text, nil
	}
	page, err := l.Expand(ctx, recall.Expansion{
		Selection: where, IDs: []string{d.ID}, StartLine: in.StartLine, EndLine: in.EndLine,
		MaxTokens: min(cmp.Or(in.FileBytes, defaultFileBytes)/4+1, 2*share),
	})
	return text + "\n" + paged(page, "call lcm_expand with this id, the same lines and"), err
}

func paged(page recall.Page, how string) string {
	if !page.Truncated {
		return plain.Expansion(page)
	}
	return fmt.Sprintf("%s\nTruncated. To continue, %s cursor: %q\n", plain.Expansion(page), how, page.Next)
}

type expandArguments struct {
	SummaryIDs      []string `json:"summaryIds,omitempty" jsonschema:"The summaries to expand. Ids of messages and files work too"`
	ID              string   `json:"id,omitempty" jsonschema:"One such id"`
	Query           string   `json:"query,omitempty" jsonschema:"Instead of ids, words: the summaries that match best are expanded"`
	MaxDepth        int      `json:"maxDepth,omitempty" jsonschema:"Stop this many levels down, at summaries. By default there is no limit"`
	IncludeMessages *bool    `json:"includeMessages,omitempty"`

	TokenCap int    `json:"tokenCap,omitempty" jsonschema:"The size of a page: 4000 tokens unless configured, and at most 50000 characters"`
	Cursor   string `json:"cursor,omitempty" jsonschema:"Where to go on, from the end of the result before"`
	Lines
	Where
}

func (s *server) expand(ctx context.Context, l *recall.Library, in expandArguments) (string, error) {
	ids := slices.DeleteFunc(append(in.SummaryIDs, in.ID), func(id string) bool { return id == "" })
	return fitted(s.tokenCap(in.TokenCap), func(budget int) (string, error) {
		page, err := l.Expand(ctx, recall.Expansion{
			Selection: in.during(Period{}), IDs: ids,
			Query: in.Query, MaxDepth: in.MaxDepth, SummariesOnly: in.IncludeMessages != nil && !*in.IncludeMessages,
			StartLine: in.StartLine, EndLine: in.EndLine, MaxTokens: budget, Cursor: in.Cursor,
		})
		return paged(page, "repeat this call with"), err
	})
}

type askArguments struct {
	Prompt     string   `json:"prompt" jsonschema:"The question"`
	Query      string   `json:"query,omitempty" jsonschema:"Words to search for, if not those of the question"`
	SummaryIDs []string `json:"summaryIds,omitempty" jsonschema:"Look only at what these summaries stand for"`
	MaxTokens  int      `json:"maxTokens,omitempty" jsonschema:"The longest answer: 2000 tokens by default"`
	TokenCap   int      `json:"tokenCap,omitempty" jsonschema:"How much history is read for it: 4000 tokens unless configured"`
	Role       string   `json:"role,omitempty"`
	TimeoutMs  int      `json:"timeoutMs,omitempty"`
	Period
	Where
}

// ask gives up its slot before it waits for the model that answers.
func (s *server) ask(ctx context.Context, in askArguments) (string, error) {
	// Clients commonly give up on a call after a minute.
	const patience = 50_000
	q := recall.Question{
		Selection: in.during(in.Period), Prompt: in.Prompt, Query: in.Query, Role: in.Role, SummaryIDs: in.SummaryIDs,
		SourceTokens: min(s.tokenCap(in.TokenCap), mostTokens*2/3), AnswerTokens: min(in.MaxTokens, mostTokens/3),
		Patience: time.Duration(min(cmp.Or(in.TimeoutMs, patience), int(longestCall.Milliseconds()))) * time.Millisecond,
	}
	evidence, err := withLibrary(ctx, s, s.slow, func(l *recall.Library) (recall.Evidence, error) { return l.Gather(ctx, q) })
	if err != nil {
		return "", err
	}
	a := evidence.Answer(ctx)
	if a.Failure != nil {
		a.Note += " (" + a.Failure.Error() + ")"
	}
	passages := a.Passages
	return fitted(len(passages), func(n int) (string, error) {
		a.Passages = passages[:n]
		return plain.Answer(a), nil
	})
}

func stats(ctx context.Context, l *recall.Library, in Where) (string, error) {
	counted, err := l.Stats(ctx, in.during(Period{}))
	return plain.Stats(counted), err
}
