package main

import (
	"strings"
	"testing"
	"time"

	"lcmd/compaction"
	"lcmd/internal/testkit"
)

func TestAHoldStaysWithItsConversation(t *testing.T) {
	const otherAge = `UPDATE conversations SET created_at = '2020-02-02 02:02:02'`
	const toFormat2 = `ALTER TABLE marks DROP COLUMN created_at; ALTER TABLE answers DROP COLUMN sources;
		DROP TABLE exams; DROP TABLE tombstones; DROP TABLE erasures; DROP TABLE batches; DROP TABLE batched; PRAGMA user_version = 2`
	for name, c := range map[string]struct {
		change func(*machine)
		isHeld bool
	}{
		"after /new":                       {func(m *machine) { m.Do(`UPDATE conversations SET session_id = 'next'`) }, true},
		"another session with its number":  {func(m *machine) { m.Do(`UPDATE conversations SET session_key = 'agent:other:main'`) }, false},
		"the same session in another file": {func(m *machine) { m.Do(otherAge) }, false},
		"from format 2":                    {func(m *machine) { m.journal().Do(toFormat2) }, true},
		"from format 2, and then another file": {func(m *machine) {
			m.journal().Do(toFormat2)
			m.run(exitOK)
			m.Do(otherAge)
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := backlog(t, 1)
			m.run(exitOK)
			m.says("undo --yes", exitOK)
			c.change(m)
			if listed := strings.Contains(m.says("status", exitOK), "held until"); listed != c.isHeld {
				t.Errorf("status lists a hold: %v", listed)
			}
			if o := m.run(exitOK).Conversations[0]; (o.Reason == compaction.Held) != c.isHeld || o.HasChanged() == c.isHeld {
				t.Errorf("the run says %s %s", o.Status, o.Reason)
			}
		})
	}
}

func TestADamagedContextIsLeftUntilItIsMended(t *testing.T) {
	t.Parallel()
	m := newMachine(t, testkit.NewDB(t, "0.15"))
	m.AddIdle("agent:hurt:main", 100)
	m.AddIdle("agent:sound:main", 100)
	before := m.History()
	m.Do(`DELETE FROM context_items WHERE conversation_id = 1 AND ordinal BETWEEN 20 AND 29`)
	m.says("--run-now --dry-run", exitFailed, "10 of its messages")
	for range 2 {
		m.says("--run-now", exitFailed, "10 of its messages", "doctor --fix")
		m.says("status", exitOK, "agent:hurt:main is damaged")
	}
	if got := m.Text(`SELECT DISTINCT conversation_id FROM summaries`); got != "2" {
		t.Fatalf("conversations %q have summaries", got)
	}
	m.says("doctor --fix", exitOK)
	if o := m.run(exitOK).Conversations[0]; o.ID != 1 || o.Status != compaction.Compacted {
		t.Errorf("after the fix: %+v", o)
	}
	m.Check(before)
}

func TestStatusWarnsOfABacklogThatThreeRunsSkipped(t *testing.T) {
	t.Parallel()
	m := newMachine(t, testkit.NewDB(t, "0.15"))
	m.AddIdle("agent:main:main", 100)
	m.Say(1, "Still up.", time.Now().Add(-5*time.Minute))
	for i, step := range []struct {
		command string
		warns   bool
	}{
		{"--run-now", false},
		{"--run-now --only compaction", false},
		{"--run-now --dry-run", false},
		{"--run-now --only memory", false},
		{"--run-now --session other", false},
		{"--run-now", true},
	} {
		m.says(step.command, exitOK)
		if got := m.says("status", exitOK); strings.Contains(got, "was skipped by the last 3 runs") != step.warns {
			t.Fatalf("after step %d:\n%s", i, got)
		}
	}
	m.says("status", exitOK, "agent:main:main has a backlog of", "in use 5m ago")
	m.env = append(m.env, "LCMD_IDLE_AFTER=1m")
	m.run(exitOK)
	if got := m.says("status", exitOK); strings.Contains(got, "skipped") {
		t.Errorf("after a run that compacted it:\n%s", got)
	}
}

func TestStatusMarksABudgetThatIsAGuess(t *testing.T) {
	t.Parallel()
	m := backlog(t, 1)
	m.says("status", exitOK, "of 128,000 (a guess)")
	m.says("status --json", exitOK, `"budget_is_guess": true`)
	m.Do(`INSERT INTO conversation_compaction_maintenance (conversation_id, token_budget) VALUES (1, 64000)`)
	if got := m.says("status", exitOK, "of 64,000"); strings.Contains(got, "guess") {
		t.Errorf("a recorded budget is marked:\n%s", got)
	}
}
