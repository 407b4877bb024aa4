package recall

import (
	"context"
	"fmt"
	"slices"

	"lcmd/internal/host/claudecode"
	"lcmd/store"
	"lcmd/store/history"
)

// Budget bounds the text of a context. MaxChars counts UTF-16 units. 0 sets no limit but MostTokens.
type Budget struct{ MaxTokens, MaxChars int }

// MostTokens is the size of the largest result.
const MostTokens = 1_000_000

// Context is what a session would start from: its summaries and its newest messages.
type Context struct {
	Conversation int64  `json:"conversation_id"`
	Session      string `json:"session"`
	// Text is empty if the context is, or if not even part of an item fits.
	Text             string        `json:"text"`
	Tokens           int           `json:"tokens"`
	Items            []ContextItem `json:"items"`
	OmittedSummaries int           `json:"omitted_summaries"`
	OmittedMessages  int           `json:"omitted_messages"`
}

// ContextItem names a summary or message in Text.
type ContextItem struct {
	Type      string `json:"type"`
	ID        string `json:"id"`
	Tokens    int    `json:"tokens"`
	Truncated bool   `json:"truncated,omitempty"`

	text string
}

// Context assembles the selected conversation that was last used, preferring one that is not archived.
// With no session named, a Claude Code project in dir comes first.
func (l *Library) Context(ctx context.Context, s Selection, dir string, budget Budget) (Context, error) {
	if min(budget.MaxTokens, budget.MaxChars) < 0 {
		return Context{}, badRequest("a budget cannot be negative")
	}
	f, err := l.filter(ctx, s)
	if err != nil {
		return Context{}, err
	}
	var all []history.Activity
	key := ""
	if s.namesSessions() {
		all, err = l.db.Activities(ctx, f)
	} else {
		all, key, err = l.activitiesAt(ctx, f, claudecode.Find(dir))
	}
	if err != nil {
		return Context{}, err
	}
	if len(all) == 0 {
		return Context{}, l.notFound("a conversation")
	}
	chosen := preferred(all, key)
	known, err := l.masker.SecretsOf(ctx, chosen.ID)
	if err != nil {
		return Context{}, err
	}
	as := assembler{content: l.content, zone: l.Zone, freshTail: l.FreshTail, known: known, only: f}
	c, err := as.assemble(ctx, chosen, budget)
	if err == nil && len(c.Items) == 0 && c.OmittedMessages+c.OmittedSummaries > 0 {
		err = badRequest("the budget is too small for even a part of the newest message")
	}
	return c, err
}

// preferred returns the open conversation with this key, or else the first that is open and no subagent's, or else the first.
func preferred(all []history.Activity, key string) store.Conversation {
	i := slices.IndexFunc(all, func(a history.Activity) bool { return !a.Archived && key != "" && a.SessionKey == key })
	if i < 0 {
		i = slices.IndexFunc(all, func(a history.Activity) bool { return !a.Archived && !a.IsOfSubagents() })
	}
	return all[max(i, 0)].Conversation
}

// activitiesAt lists a project's conversations with the key of its present branch or, outside a project, all of them.
func (l *Library) activitiesAt(
	ctx context.Context, f history.Filter, p claudecode.Project,
) (all []history.Activity, key string, err error) {
	own, err := p.History(ctx, l.db)
	if err != nil {
		return nil, "", err
	}
	if own.Conversations != nil {
		f.Conversations = idsOf(own.Conversations)
	} else if err := l.refuseInProject(ctx, p); err != nil {
		return nil, "", err
	}
	all, err = l.db.Activities(ctx, f)
	return all, own.Key, err
}

// refuseInProject returns an error if another conversation would pass for the history of a project that has none.
func (l *Library) refuseInProject(ctx context.Context, p claudecode.Project) error {
	isProject, err := p.IsEstablished(ctx, l.db)
	if err != nil || !isProject {
		return err
	}
	return fmt.Errorf("the project %s has no conversation yet; name one that `lcmd sessions` lists", p.Root)
}
