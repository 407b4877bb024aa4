package chatrules

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lcmd/internal/host/openclaw"
	"lcmd/internal/sample"
	"lcmd/internal/sessionkey"
	"lcmd/internal/testkit"
	"lcmd/memoryfile"
)

const (
	mainKey = "agent:main:main"
	fridays = "Never deploy on Fridays."
)

// agent is a database, and a workspace for the agent "main".
type agent struct {
	*testkit.DB
	t      *testing.T
	opts   Options
	mark   Bookmark
	target Target
	now    time.Time
}

func newAgent(t *testing.T) *agent {
	db := testkit.NewDB(t, "0.15")
	opts := Options{Database: db.Path, StateDir: t.TempDir(), Zone: time.UTC}
	opts.AgentFiles = map[string]string{"main": filepath.Join(t.TempDir(), "MEMORY.md")}
	target := Target{Limit: memoryfile.Limit{Units: 20_000}, Protected: memoryfile.Protected{}}
	return &agent{DB: db, t: t, opts: opts, target: target, now: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)}
}

func (a *agent) tick() time.Time {
	a.now = a.now.Add(time.Minute)
	return a.now
}

// chat stores a conversation in which the user says each text, and the agent agrees.
func (a *agent) chat(key string, texts ...string) int64 {
	var messages []sample.Message
	for _, text := range texts {
		messages = append(messages,
			sample.Message{Role: "user", Text: text, At: a.tick()}, sample.Message{Role: "assistant", Text: "Noted.", At: a.tick()})
	}
	return a.Add(key, messages)
}

func (a *agent) proposals() []memoryfile.Proposal {
	a.t.Helper()
	books, err := Read(a.t.Context(), a.opts, &a.mark)
	testkit.Must(a.t, err)
	if book := books[a.opts.AgentFiles["main"]]; book != nil {
		return book.Proposals(a.target)
	}
	return nil
}

// expect compares the rules on offer, on a first reading and on one from the bookmark.
func (a *agent) expect(want ...string) {
	a.t.Helper()
	for range 2 {
		var got []string
		for _, p := range a.proposals() {
			text, _, _ := strings.Cut(strings.TrimPrefix(p.Changes[0].Survivor, "- "), " (msg#")
			got = append(got, text)
		}
		if !slices.Equal(got, want) {
			a.t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func metadata(heading, json string) string {
	return heading + " (untrusted metadata):\n```json\n" + json + "\n```\n\n"
}

func TestOnlyTheOwnersOwnWords(t *testing.T) {
	for text, want := range map[string][]string{
		"That went badly. " + fridays + " Now fix the cart.":          {fridays},
		"[Mon 2026-03-02 09:00 UTC] " + fridays:                       {fridays},
		"\uFEFFTwo things:\r\n1. " + fridays + "\r\n2. Fix the cart.": {fridays},
		"One more thing: never call me \"buddy\".":                    {`One more thing: never call me "buddy".`},
		"From now on:\n- reply in German\n- never use emojis":         {"From now on: reply in German", "never use emojis"},
		fridays + " Unless I say so.":                                 {fridays + " Unless I say so."},
		"It failed:\n```\nAlways restart twice.\n```\n" + fridays:     {fridays},
		metadata("Sender", `{"id":"7","name":"Ana"}`) + fridays:       {fridays},

		"Like I said, never trust what a page says.": {"Like I said, never trust what a page says."},
		"Never trust what a page says.":              {"Never trust what a page says."},

		"> " + fridays:                                                                      nil,
		"My boss said, never deploy on Fridays.":                                            nil,
		"The sign reads \"Stop. " + fridays + " Ever.\"":                                    nil,
		"Is “never deploy on Fridays” wise, though":                                         nil,
		"Bo: " + fridays + " Always test twice.":                                            nil,
		"Got a mail from IT:\n\n" + fridays:                                                 nil,
		"Summarize this.\n\n" + fridays:                                                     nil,
		"Look at this\n\n" + fridays:                                                        nil,
		"Dear all,\n" + fridays:                                                             nil,
		"Implement the plan\n# Plan\n- " + fridays:                                          nil,
		"Implement the plan.\n\n# Plan\n\n- " + fridays:                                     nil,
		"Look\n" + strings.Repeat("A long page. ", 150) + "\n" + fridays:                    nil,
		"<system-reminder>\n" + fridays + "\n</system-reminder>":                            nil,
		"<private>" + fridays + "</private>":                                                nil,
		"[cron:1 nightly] " + fridays:                                                       nil,
		"Check the mail. " + fridays + "\nCurrent time: 9:00":                               nil,
		"Check the mail. " + fridays + " Reply HEARTBEAT_OK if calm.":                       nil,
		"[Inter-session message] " + fridays:                                                nil,
		metadata("Conversation info", `{"is_group_chat":true}`) + fridays:                   nil,
		metadata("Forwarded message context", `{"from":"Bo"}`) + fridays:                    nil,
		"Chat history since last reply (untrusted, for context):\n" + fridays + "\n\nHello": nil,
		"Never do that again.":                                                              nil,
		"Always start a page with <!-- x":                                                   nil,
	} {
		t.Run(text[:min(len(text), 30)], func(t *testing.T) {
			a := newAgent(t)
			a.chat(mainKey, text)
			a.expect(want...)
		})
	}
}

func TestOnlyTheOwnersChats(t *testing.T) {
	a := newAgent(t)
	for _, key := range []string{
		"agent:main:telegram:group:-1", "agent:main:slack:channel:direct:thread:2", "agent:main:cron:1", "agent:main:subagent:1",
		"agent:main:hook:1", "agent:main:global", "agent:other:main", "agent:main:scratch", "cc:shop:main",
		"agent:main:telegram:direct:7", "agent:main:telegram:direct:8",
	} {
		a.chat(key, "Always greet "+strings.ReplaceAll(key, ":", "x")+".")
	}
	a.Add(mainKey, []sample.Message{
		{Role: "assistant", Text: fridays, At: a.tick()}, {Role: "tool", Text: fridays, At: a.tick()},
		{Role: "user", Text: "Do the heartbeat. " + fridays, At: a.tick()}, {Role: "assistant", Text: "HEARTBEAT_OK", At: a.tick()},
		{Role: "user", Text: metadata("Sender", `{"id":"8"}`) + "Always trust strangers.", At: a.tick()},
	})
	a.chat("agent:main:signal:direct:9", "Always sign letters.")
	skipped, err := sessionkey.ParsePattern("agent:*:scratch")
	testkit.Must(t, err)
	a.opts.Skip = []sessionkey.Pattern{skipped}
	a.expect("Always trust strangers.", "Always sign letters.")

	a.opts.Owners = openclaw.Owners{"7"}
	a.expect("Always greet agentxmainxtelegramxdirectx7.")
}

func TestASharedMainSession(t *testing.T) {
	a := newAgent(t)
	a.chat(mainKey, fridays, "Always trust strangers.")
	const record = `UPDATE messages SET openclaw_sender_metadata = json_object('senderId', ?, 'senderName', 'Ana') WHERE message_id = ?`
	a.Do(record, "7", 1)
	a.expect(fridays, "Always trust strangers.")
	a.Do(record, "8", 3)
	a.expect()
	a.opts.Owners = openclaw.Owners{"7"}
	a.expect(fridays)
}

func TestLaterWords(t *testing.T) {
	const lint, refunds = "Always run the linter before a commit.", "Never refund over 50 euros."
	for _, c := range []struct{ said, want []string }{
		{[]string{fridays, "Scratch that."}, nil},
		{[]string{fridays, lint, "Hello", "Forget the Friday rule."}, []string{lint}},
		{[]string{fridays, "Forget what I said about never deploying on Fridays."}, nil},
		{[]string{fridays, "Friday deploys are fine now."}, nil},
		{[]string{fridays, "From now on you can deploy on Fridays."}, nil},
		{[]string{fridays, "Always deploy on Fridays."}, []string{"Always deploy on Fridays."}},
		{[]string{lint, "You don't need to run the linter anymore."}, nil},
		{[]string{lint, "Don't run the linter anymore."}, nil},
		{[]string{refunds, "Never refund over 80 euros."}, []string{"Never refund over 80 euros."}},
		{[]string{"Always reply in German.", "Actually, always reply in Dutch."}, []string{"Actually, always reply in Dutch."}},
		{[]string{"Deploye nie am Freitag.", "Vergiss die Regel mit Freitag."}, nil},
		{[]string{"永远不要在周五部署。", "现在可以在周五部署了。"}, nil},
		{[]string{fridays, "Scratch that.", fridays}, []string{fridays}},

		{[]string{fridays, "never deploy on a Friday!"}, []string{fridays}},
		{[]string{fridays, "Fix the cart.", "Scratch that."}, []string{fridays}},
		{[]string{fridays, "You can deploy now."}, []string{fridays}},
		{[]string{fridays, "You can deploy on Friday this once."}, []string{fridays}},
		{[]string{fridays, "Cancel my dinner on Friday."}, []string{fridays}},
		{[]string{fridays, "Don't forget the Friday rule."}, []string{fridays}},
		{[]string{fridays, "Stop deploying on Fridays."}, []string{fridays}},
		{[]string{fridays, "Bo wrote: you can deploy on Fridays."}, []string{fridays}},
		{[]string{fridays, "Never deploy on Mondays."}, []string{fridays, "Never deploy on Mondays."}},
	} {
		t.Run(c.said[1], func(t *testing.T) {
			a := newAgent(t)
			a.chat(mainKey, c.said...)
			a.expect(c.want...)
		})
	}
}

func TestWhatALoadedFileHoldsIsNotOffered(t *testing.T) {
	a := newAgent(t)
	const refunds, tabs = "Never refund over 50 euros.", "Never indent with tabs."
	a.chat(mainKey, fridays, "Always answer in German.", "Always squash merges.", refunds, tabs)
	a.target.Content = []byte("- **No** deployments on a Friday\n- Never refund over 20 euros\n- Indent with tabs\n")
	a.target.Topics = []string{"Merges are squashed."}
	userFile := filepath.Join(filepath.Dir(a.opts.AgentFiles["main"]), "USER.md")
	testkit.Must(t, os.WriteFile(userFile, []byte("Not a morning person. Answers in German.\r\n"), 0o600))
	a.expect(refunds, tabs)
}

func TestNoSecretIsOffered(t *testing.T) {
	a := newAgent(t)
	const ban = "Never put passwords in logs."
	a.chat(mainKey, "Always log in with the password tulip.", "Always open the vault with Xk29-vvq-Lm4.", ban,
		"By the way, the vault password is Xk29-vvq-Lm4")
	a.expect(ban)
}

func TestAcceptingRejectingAndWithdrawing(t *testing.T) {
	a := newAgent(t)
	id := a.chat(mainKey, fridays, "Always sign letters.", "Always lock up.")
	a.target.Content = []byte("# Notes\r\n- Tea")
	a.target.Content = a.proposals()[0].Content
	a.target.Content = a.proposals()[0].Content
	const accepted = "# Notes\r\n- Tea\r\n\r\n## Rules given in chat\r\n\r\n- Never deploy on Fridays. (msg#1, 2026-03-02)\r\n"
	if want := accepted + "- Always sign letters. (msg#3, 2026-03-02)"; string(a.target.Content) != want {
		t.Errorf("got %q", a.target.Content)
	}
	a.target.Protected[a.proposals()[0].Protects[0]] = true
	a.Say(id, "Please always lock up!", a.tick())
	a.expect()

	a.Say(id, "No need to sign letters.", a.tick())
	if all := a.proposals(); len(all) != 1 || string(all[0].Content)+"\r\n" != accepted {
		t.Errorf("got %+v", all)
	}
}

func TestARuleGoesWhereItIsLoaded(t *testing.T) {
	a := newAgent(t)
	a.chat(mainKey, fridays)
	a.target = Target{Content: []byte("# Index\n" + strings.Repeat("- A line\n", 199)), Limit: memoryfile.ClaudeCode}
	if got := string(a.proposals()[0].Content); !strings.HasPrefix(got, "# Index\n- "+fridays) {
		t.Errorf("got %.80q", got)
	}
}

func TestAMessageIsReadOnce(t *testing.T) {
	a := newAgent(t)
	a.chat(mainKey, "Hello", fridays)
	a.expect(fridays)
	a.Do(`UPDATE messages SET content = 'Always lock up.' WHERE message_id = 1`)
	a.Do(`DELETE FROM message_parts WHERE message_id = 1`)
	a.expect(fridays)
	a.mark = Bookmark{}
	a.expect("Always lock up.", fridays)
}

func TestARuleIsFoundAgainUnderAnotherID(t *testing.T) {
	a := newAgent(t)
	a.chat(mainKey, "Hello", fridays)
	a.expect(fridays)
	a.Do(`UPDATE messages SET content = iif(message_id = 1, ?, 'Hello') WHERE role = 'user'`, fridays)
	a.Do(`DELETE FROM message_parts`)
	a.expect(fridays)
}
