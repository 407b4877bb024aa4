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
	"lcmd/internal/text/redact"
	"lcmd/store"
)

// gateway is what is known of the gateway's hold on the conversations. The plugin imports from OpenClaw's own transcript:
// at each turn, all that follows the newest message which is the same in the store; and after a /reset, the newest messages
// up to its bootstrap limit. Since OpenClaw 2026.7.2 a session keeps its transcript through a reset.
type gateway struct {
	agentsDir string
	// assembled are the conversations from which it builds prompts.
	assembled map[int64]bool
	// hasDatabase names the agents whose sessions could be read, and live has those that go on, by id.
	hasDatabase map[string]bool
	live        map[string]liveSession
}

func (w work) readGateway(ctx context.Context) (g gateway, err error) {
	g = gateway{agentsDir: w.AgentsDir, hasDatabase: map[string]bool{}, live: map[string]liveSession{}}
	g.assembled, err = w.db.Assembled(ctx)
	if isPluginUnused := len(g.assembled) == 0; isPluginUnused {
		return g, err
	}
	agents, _ := os.ReadDir(w.AgentsDir) // it may run on another machine, or not at all
	for _, agent := range agents {
		folder := filepath.Join(w.AgentsDir, agent.Name())
		sessions, err := openclaw.SessionsBeside(filepath.Join(folder, "sessions"))
		g.hasDatabase[agent.Name()] = err == nil
		for _, s := range sessions {
			if s.IsCurrent {
				g.live[s.ID] = liveSession{s, filepath.Join(folder, "agent", openclaw.HistoryName)}
			}
		}
	}
	return g, err
}

// agentOf returns the agent that a key of the gateway's names, and the rest of the key.
func agentOf(key string) (agent, rest string) {
	key, isGateways := strings.CutPrefix(key, "agent:")
	if !isGateways {
		return "", ""
	}
	agent, rest, _ = strings.Cut(key, ":")
	return agent, rest
}

// mayGoOnUnseen reports whether the gateway assembles a conversation from a transcript that lcmd does not read:
// a file, as before OpenClaw 2026.7.2, or one on another machine.
func (g gateway) mayGoOnUnseen(c store.Conversation) bool {
	agent, _ := agentOf(c.SessionKey)
	_, isLive := g.live[c.SessionID]
	if !g.assembled[c.ID] || isLive || g.hasDatabase[agent] {
		return false
	}
	transcripts := matching(filepath.Join(g.agentsDir, agent, "sessions"), "*.jsonl")
	isItsOwn := func(path string) bool { return strings.Contains(filepath.Base(path), c.SessionID) }
	return transcripts == nil || slices.ContainsFunc(transcripts, isItsOwn)
}

// wouldImport reports whether the gateway would fill in the messages that a conversation has lost.
func (g gateway) wouldImport(c store.Conversation) bool {
	if s, isLive := g.live[c.SessionID]; isLive {
		return !s.isEmpty()
	}
	return g.mayGoOnUnseen(c)
}

// checkRemoval refuses a conversation whose sessions would come back.
func (g gateway) checkRemoval(c *Change) {
	if g.wouldImport(c.conversation) {
		c.refuse("the gateway would import it again from its own transcript; " + g.howToEnd(c))
	}
}

// howToEnd names the command after which the gateway has nothing of a session to import.
func (g gateway) howToEnd(c *Change) string {
	deletion := fmt.Sprintf("run `openclaw sessions delete %s` first", shellquote.Join(c.Session))
	_, name := agentOf(c.conversation.SessionKey)
	switch {
	case g.mayGoOnUnseen(c.conversation):
		return deletion + " (before OpenClaw 2026.7.2, send /reset in that chat)"
	case name == "main": // OpenClaw does not delete it
		return howToCut(c, 0) + ", which empties that transcript"
	}
	return deletion
}

// howToCut names the command that leaves a transcript its header and its last records.
func howToCut(c *Change, records int) string {
	return fmt.Sprintf("run `openclaw sessions compact %s --max-lines %d` first", shellquote.Join(c.Session), records+1)
}

const needsTurn = "the gateway would import the text again from its own transcript; send one more message in that chat"

// checkKey notes a key that holds the text, and must stay.
func (g gateway) checkKey(c *Change, text redact.Text) {
	if g.assembled[c.ID] && text.In(c.conversation.Name()) {
		c.Refused = "its key holds the text, and the gateway knows the session by that; " + g.howToEnd(c)
	}
}

// checkRedaction refuses a conversation into which the text would come back.
func (o textOrder) checkRedaction(ctx context.Context, w work, c *Change, messages []int64) error {
	if session, isLive := w.gateway.live[c.conversation.SessionID]; isLive {
		return o.checkTranscript(ctx, w, c, session)
	}
	if messages == nil || !w.gateway.mayGoOnUnseen(c.conversation) {
		return nil
	}
	isAnchored, err := w.db.HasTurnAfter(ctx, c.ID, messages)
	if !isAnchored {
		// Nobody can write to a finished job or subagent.
		c.refuse(needsTurn + ", or " + w.gateway.howToEnd(c))
	}
	return err
}

func (o textOrder) checkTranscript(ctx context.Context, w work, c *Change, session liveSession) error {
	if session.isCold() {
		c.refuse(needsTurn + " first")
		return nil
	}
	after, err := session.after(o.Text)
	if err != nil || !after.hasText {
		return err
	}
	isAnchored, err := w.db.HasAnchor(ctx, session.ID, after.entries)
	isInReach := after.tokens < w.ResetTokens
	cut := "at a /reset the gateway would import the text again from its own transcript; " +
		howToCut(c, len(after.entries)) + ", which deletes that transcript up to the text"
	switch {
	case isInReach && isAnchored:
		c.refuse(cut)
	case isInReach:
		c.refuse(cut + ". The chat may then start afresh; to keep its context, send two more messages there and ask lcmd again")
	case !isAnchored:
		c.refuse(needsTurn + " first")
	}
	return err
}
