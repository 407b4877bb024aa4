package forget

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"lcmd/internal/host/openclaw"
	"lcmd/store"
	"lcmd/store/history"
)

// gateway is what is known of the gateway's hold on the conversations. It compares its own transcript of a session
// with the store at each turn, and imports all that follows the newest message which is the same in both.
type gateway struct {
	agentsDir string
	// assembled are the conversations from which it builds prompts.
	assembled map[int64]bool
	// current has, for each agent whose database could be read, the ids of the sessions that go on.
	current map[string][]string
}

func (w work) readGateway(ctx context.Context) (g gateway, err error) {
	g = gateway{agentsDir: w.AgentsDir, current: map[string][]string{}}
	agents, _ := os.ReadDir(w.AgentsDir) // it may run on another machine, or not at all
	for _, agent := range agents {
		sessions, err := openclaw.SessionsBeside(filepath.Join(w.AgentsDir, agent.Name(), "sessions"))
		if err != nil {
			continue
		}
		g.current[agent.Name()] = []string{}
		for _, s := range sessions {
			if s.IsCurrent {
				g.current[agent.Name()] = append(g.current[agent.Name()], s.ID)
			}
		}
	}
	g.assembled, err = w.db.Assembled(ctx)
	return g, err
}

// agentOf returns the agent that a key of the gateway's names, and the rest of the key.
func agentOf(c store.Conversation) (agent, rest string) {
	key, isGateways := strings.CutPrefix(c.SessionKey, "agent:")
	if !isGateways {
		return "", ""
	}
	agent, rest, _ = strings.Cut(key, ":")
	return agent, rest
}

// wouldImport reports whether the gateway would fill in what a conversation has lost.
// For one that it assembles that is assumed, unless its own records show that the session is over.
func (g gateway) wouldImport(c store.Conversation) bool {
	agent, _ := agentOf(c)
	current, hasDatabase := g.current[agent]
	switch {
	case hasDatabase:
		// A reset archives the conversation, but the session goes on, and its whole transcript goes into the next one.
		return len(g.assembled) > 0 && slices.Contains(current, c.SessionID)
	case !g.assembled[c.ID]:
		return false
	}
	transcripts := matching(filepath.Join(g.agentsDir, agent, "sessions"), "*.jsonl")
	isItsOwn := func(path string) bool { return strings.Contains(filepath.Base(path), c.SessionID) }
	return transcripts == nil || slices.ContainsFunc(transcripts, isItsOwn)
}

// checkRemoval refuses a conversation whose sessions would come back.
func (g gateway) checkRemoval(c *Change) {
	if g.wouldImport(c.conversation) {
		c.refuse("the gateway would import it again from its own transcript; " + g.howToEnd(c))
	}
}

func (g gateway) howToEnd(c *Change) string {
	agent, rest := agentOf(c.conversation)
	_, hasDatabase := g.current[agent]
	command := fmt.Sprintf("run `openclaw sessions delete %s` first", shellquote.Join(c.Session))
	switch {
	case !hasDatabase:
		return command + " or, before OpenClaw 2026.7.2, send /reset in that chat"
	case rest == "main":
		return "OpenClaw does not delete an agent's main session, but `lcmd forget --text` works in it"
	}
	return command
}

// checkRedaction refuses a conversation in which the text of some messages would come back, and a key that must stay.
func (o textOrder) checkRedaction(ctx context.Context, w work, c *Change, messages []int64) error {
	g := w.gateway
	if g.assembled[c.ID] && o.In(c.conversation.Name()) {
		c.Refused = "its key holds the text, and the gateway knows the session by that; " + g.howToEnd(c)
	}
	if messages == nil || !g.wouldImport(c.conversation) {
		return nil
	}
	var isAnchored bool
	var err error
	if g.assembled[c.ID] {
		isAnchored, err = w.db.HasTurnAfter(ctx, c.ID, messages)
	} else {
		isAnchored, err = w.hasSuccessor(ctx, c.conversation)
	}
	if err == nil && !isAnchored {
		c.refuse("the gateway would import the text again from its own transcript; send one more message in that chat first")
	}
	return err
}

// hasSuccessor reports whether the gateway has already filled the conversation that follows an archived one.
func (w work) hasSuccessor(ctx context.Context, archived store.Conversation) (bool, error) {
	all, err := w.db.Activities(ctx, history.Filter{})
	return slices.ContainsFunc(all, func(c history.Activity) bool {
		return w.gateway.assembled[c.ID] && c.SessionID == archived.SessionID && !c.Last.IsZero()
	}), err
}
