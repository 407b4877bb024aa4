package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"lcmd/internal/host/openclaw/openclawtest"
	"lcmd/internal/testkit"
)

const mainKey = "agent:main:main"

func TestForgetRefusesWhatAResetWouldImportAgain(t *testing.T) {
	const cuts, afresh = ", which deletes that transcript up to the text", ". The chat may then start afresh"
	long := strings.Repeat("word ", 5000)
	for _, c := range []struct {
		name string
		// said are the turns of the transcript. One that starts with "^" begins a new branch.
		said   []string
		advice string
	}{
		{"two turns ago", []string{long, trace, "one", "two"}, "compact agent:main:main --max-lines 5` first" + cuts + ".\n"},
		{"one turn ago", []string{trace, "one"}, "--max-lines 3` first" + cuts + afresh},
		{"in the last turn", []string{trace, long, trace}, "--max-lines 1` first" + cuts + afresh},
		{"beyond the limit", []string{trace, long, "one"}, ""},
		{"beyond it by the last turn", []string{trace, long}, "send one more message"},
		{"beyond it by a branch that was left", []string{trace, long, "^one"}, "--max-lines 5`"},
		{"cut off", []string{"one"}, ""},
		{"in a cold archive", nil, "send one more message"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, testkit.NewDB(t, "1.0"), "LCMD_IDLE_AFTER=0s")
			id := m.AddIdle(mainKey, 1)
			m.Say(id, trace, testkit.Yesterday)
			m.Say(id, "Thanks.", testkit.Yesterday)
			// The plugin vouches for the entries of a turn at the next one.
			m.Do(`INSERT INTO message_transcript_anchor_trust (message_id, conversation_id, transcript_entry_id, trust_state, source)
				SELECT max(message_id), conversation_id, ?, 'verified', 'test' FROM messages`, fmt.Sprint("e", 2*len(c.said)-2))
			agent := testkit.NewAgent(t, filepath.Join(m.home(), ".openclaw"))
			agent.Record(m.Text(`SELECT session_id FROM conversations`), mainKey, eventsOf(c.said)...)
			p := m.start("lcmd", "forget", "--yes", "--text", trace)
			isRefused := p.status() == exitFailed
			isKept := m.Int(`SELECT count(*) FROM messages WHERE content = ?`, trace) > 0
			if isRefused != (c.advice != "") || isKept != isRefused || !strings.Contains(p.stdout.String(), c.advice) {
				t.Errorf("the text is kept: %t; it printed:\n%s%s", isKept, &p.stdout, &p.stderr)
			}
		})
	}
}

// eventsOf returns a header, and a message and a reply for each turn. With no turn it returns nothing.
func eventsOf(turns []string) (events []string) {
	for _, said := range turns {
		if events == nil {
			events = []string{`{"type":"session"}`}
		}
		said, isBranch := strings.CutPrefix(said, "^")
		id := len(events)
		parent := id - 1
		if isBranch {
			parent -= 2
		}
		const event = `{"type":"message","id":"e%d","parentId":"e%d","message":{"role":%q,"content":[{"type":"text","text":%q}]}}`
		events = append(events, fmt.Sprintf(event, id, parent, "user", said), fmt.Sprintf(event, id+1, id, "assistant", "Done."))
	}
	return events
}

// pluginHome is a machine with a real gateway and the real lossless-claw.
type pluginHome struct {
	*machine
	gateway *openclawtest.Gateway
}

var hostCommand = regexp.MustCompile("`openclaw (.*?)`")

// forgetAsAdvised expects a refusal, runs the command that it names, and then expects success.
func (h pluginHome) forgetAsAdvised(order ...string) {
	h.t.Helper()
	order = append([]string{"forget", "--yes"}, order...)
	command := hostCommand.FindStringSubmatch(h.must(exitFailed, order...))
	if command == nil {
		h.t.Fatalf("lcmd %v names no command", order)
	}
	words := strings.Fields(command[1])
	if words[1] == "delete" {
		words = append(words, "--yes")
	}
	h.gateway.Run(h.t, words...)
	h.must(exitOK, order...)
}

func (h pluginHome) reset(key string) {
	h.gateway.Run(h.t, "gateway", "call", "sessions.reset", "--params", fmt.Sprintf(`{"key":%q}`, key))
}

// wantSaid checks how each of the user's messages in a session's active conversation ends, and that each has one reply.
func (h pluginHome) wantSaid(key string, want ...string) {
	h.t.Helper()
	const messages = `FROM messages JOIN conversations USING (conversation_id) WHERE session_key = ? AND active`
	got := h.Rows(`SELECT content `+messages+` AND role = 'user' ORDER BY seq`, key)
	isAsWanted := len(got) == len(want) && h.Int(`SELECT count(*) `+messages, key) == 2*len(want)
	for i := 0; isAsWanted && i < len(want); i++ {
		isAsWanted = strings.HasSuffix(got[i], want[i])
	}
	if !isAsWanted {
		h.t.Fatalf("%s has %.100q, and should have %.100q, each with a reply", key, got, want)
	}
}

func TestRealOpenClawWithThePluginBringsNothingForgottenBack(t *testing.T) {
	g := openclawtest.StartWithPlugin(t)
	const otherKey = "agent:main:other"
	long := strings.Repeat("word ", 5000) + "end"
	for _, said := range []string{"one", "code " + trace, "three", "four"} {
		g.Say(t, mainKey, said)
	}
	g.Say(t, otherKey, "older "+trace)
	g.Say(t, otherKey, long)
	g.Say(t, otherKey, "later")
	database := testkit.OpenDB(t, filepath.Join(g.StateDir, "lcm.db"))
	h := pluginHome{newMachine(t, database, "LCMD_IDLE_AFTER=0s", "LCM_SUMMARY_PROVIDER=builtin", "OPENCLAW_STATE_DIR="+g.StateDir), g}
	wantGone := func() {
		t.Helper()
		h.must(exitOK, "import")
		h.must(exitOK, "doctor")
		if found := h.holdersIn(trace, h.home(), h.Path, h.Path+"-wal"); found != nil {
			t.Fatalf("the text is in %v", found)
		}
	}

	// In the other session, the text lies beyond what a reset imports.
	h.forgetAsAdvised("--text", trace)
	if prompt := g.Say(t, mainKey, "five"); strings.Contains(prompt, trace) || !strings.Contains(prompt, "code [forgotten]") {
		t.Fatalf("the prompt ends in %s", prompt[max(len(prompt)-2000, 0):])
	}
	g.Restart(t)
	g.Say(t, mainKey, "six")
	g.Say(t, otherKey, "last")
	wantGone()
	h.wantSaid(mainKey, "one", "code [forgotten]", "three", "four", "five", "six")
	h.wantSaid(otherKey, "older [forgotten]", long, "later", "last")
	for _, key := range []string{mainKey, otherKey} {
		h.reset(key)
		g.Say(t, key, "anew")
	}
	wantGone()
	h.wantSaid(mainKey, "three", "four", "five", "six", "anew")

	// With the text in the last turn, the whole transcript goes, and the chat starts afresh.
	g.Say(t, mainKey, "again "+trace)
	h.forgetAsAdvised("--text", trace)
	g.Say(t, mainKey, "seven")
	g.Say(t, mainKey, "eight")
	wantGone()
	h.wantSaid(mainKey, "seven", "eight")

	for _, key := range []string{mainKey, otherKey} {
		g.Say(t, key, trace)
		h.forgetAsAdvised("--session", key)
		g.Say(t, key, "first")
		g.Say(t, key, "second")
		wantGone()
		h.wantSaid(key, "first", "second")
	}
}
