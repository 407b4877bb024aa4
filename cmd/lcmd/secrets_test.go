package main

import (
	"strings"
	"testing"
	"time"

	"lcmd/internal/testkit"
)

func TestASecretStaysMaskedOnLaterNights(t *testing.T) {
	t.Parallel()
	const compacted, fresh = "Otter4471mango", "Violin2048pear"
	m := newMachine(t, testkit.NewDB(t, "1.0"))
	id := m.AddIdle("agent:main:main", 5)
	talk := func() {
		for range 150 {
			m.Say(id, strings.Repeat("We went on with the screens, and nothing was urgent. ", 12), testkit.Yesterday)
		}
	}
	m.Say(id, "The password is "+compacted, testkit.Yesterday)
	talk()
	m.run(exitOK)

	m.Say(id, "We decided to keep "+compacted+" and "+fresh+" for the staging box on port 7070.", testkit.Yesterday)
	talk()
	m.Say(id, "DB_PASSWORD="+fresh, testkit.Yesterday)
	m.run(exitOK)
	summaries := m.Text(`SELECT group_concat(content) FROM summaries`)
	if !strings.Contains(summaries, "keep [secret] and [secret] for the staging box") || strings.Contains(summaries, compacted) {
		t.Errorf("the summaries are %s", summaries)
	}
	m.says("grep staging", exitOK, "keep "+compacted+" and "+fresh)
}

func TestAValueThatIsNamedLaterIsMaskedInOurStoredSummaries(t *testing.T) {
	t.Parallel()
	const value = "Otter4471mango"
	m := newMachine(t, testkit.NewDB(t, "1.0"))
	id := m.AddIdle("agent:main:main", 5)
	m.Say(id, "We decided to keep "+value+" for the staging box on port 7070.", testkit.Yesterday)
	for range 150 {
		m.Say(id, strings.Repeat("We went on with the screens, and nothing was urgent. ", 12), testkit.Yesterday)
	}
	showing := func() int { return m.Int(`SELECT count(*) FROM summaries WHERE instr(content, ?)`, value) }
	m.run(exitOK)
	stored := m.Summaries()

	m.Say(id, "The password is "+value, time.Now())
	m.run(exitOK)
	if showing() != 1 {
		t.Fatal("the summary did not quote the value, or was changed while the conversation was in use")
	}
	for _, table := range []string{"messages", "context_items"} {
		m.Do(`UPDATE ` + table + ` SET created_at = datetime('now', '-2 hours') WHERE message_id = (SELECT max(message_id) FROM messages)`)
	}
	m.says("--run-now --dry-run", exitOK, "planned")
	if showing() != 1 {
		t.Fatal("a dry run changed the summary")
	}
	history := m.History()
	m.run(exitOK)
	m.Check(history)
	isIndexed := m.Int(`SELECT count(*) FROM summaries_fts WHERE summaries_fts MATCH ?`, value) > 0
	if showing() != 0 || isIndexed || m.Summaries() != stored {
		t.Fatalf("the summaries are %s", m.Text(`SELECT group_concat(content) FROM summaries`))
	}
	m.says("undo --yes", exitOK)
	if showing() != 1 {
		t.Fatal("undo did not bring the earlier text back")
	}

	m.says("undo --release", exitOK)
	m.run(exitOK)
	if showing() != 0 {
		t.Fatal("the text that undo brought back was not masked again")
	}

	m.says("undo --yes", exitOK)
	m.says("undo --release", exitOK)
	m.Say(id, "That is all for today.", testkit.Yesterday)
	refusing := testkit.NewOllama(t, 32768, func(testkit.Call) testkit.Answer { return testkit.Answer{Status: 401} })
	m.useModel(refusing.URL, "scripted")
	m.run(exitFailed)
	if showing() != 0 {
		t.Error("a model that failed kept the summary from being masked")
	}
}
