package main

import (
	"strings"
	"testing"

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
