package memoryjob

import (
	"strings"
	"testing"

	"lcmd/internal/testkit"
)

const password = "Otter77lantern"

func (h *home) commitAsUser() {
	h.git("add", ".")
	h.git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "--quiet", "--message", "mine")
}

// holds reports whether any object of the workspace's repository has the text, reachable or not.
func (h *home) holds(text string) bool {
	return strings.Contains(h.git("cat-file", "--batch-all-objects", "--batch"), text)
}

func (h *home) revert() {
	h.with(func(k *Keeper) {
		_, err := k.Revert(h.t.Context(), "")
		testkit.Must(h.t, err)
	})
}

func TestASuspectLineStaysOutOfTheWorkspacesHistory(t *testing.T) {
	for _, line := range []string{"- NAS password: " + password, "- MQ_PWD=" + password,
		"### Passwords\n- " + password, "<private>" + password + "</private>"} {
		for _, killedAt := range []string{"", "journal", "replace"} {
			h := newHome(t, clean)
			h.commitAsUser()
			h.put(h.path, rotten+"## Access\n"+line+"\n")
			h.killAt(killedAt, func() { h.night() })
			h.night()
			h.expect(line+": cleaned", strings.HasPrefix(h.read(h.path), clean), true)
			h.revert()
			h.expect(line+": in the history", h.holds(password), false)
		}
	}
}

func (h *home) killAt(step string, do func()) {
	afterStep = func(at string) {
		if at == step {
			panic(at)
		}
	}
	defer func() {
		afterStep = func(string) {}
		if cause := recover(); cause != nil && cause != step {
			panic(cause)
		}
	}()
	do()
}

func TestAValueThatHEADHasAsAPlainWordIsStillWithheld(t *testing.T) {
	h := newHome(t, clean+"## Boats\n- Sails "+password+"\n")
	h.commitAsUser()
	h.put(h.path, rotten+"## Boats\n- Sails "+password+"\n- NAS password: "+password+"\n")
	h.expect("status", h.night().Status, Cleaned)
	h.expect("in the history", h.holds("NAS password"), false)
}

func TestALineStaysWithheldWhenItsLabelHasGone(t *testing.T) {
	const value = "- purple tractor\n"
	h := newHome(t, rotten+"## Notes\n<private>\n"+value+"</private>\n")
	h.night()
	h.put(h.path, rotten+"## Notes\n"+value)
	h.expect("status", h.night().Status, Cleaned)
	h.expect("in the history", h.holds("tractor"), false)
}

func TestASecretIsNotMovedAndStaysOutOfTheWorkspacesHistory(t *testing.T) {
	h := newHome(t, clean)
	h.commitAsUser()
	h.settings.Files[0].MaxChars = 200
	h.put(h.path, clean+"## 2026-01-05\n- "+strings.Repeat("work ", 60)+"\n- Set the NAS password to "+password+"\n")
	id := h.proposals()[0].ID
	h.with(func(k *Keeper) {
		_, err := k.Accept(t.Context(), id)
		testkit.Must(t, err)
	})
	h.expect("its neighbour moved", strings.Contains(h.archive(), "work"), true)
	h.expect("moved", strings.Contains(h.archive(), password), false)
	h.revert()
	h.expect("in the history", h.holds(password), false)
}

func TestNoMessageQuotesACommittedSuspectLine(t *testing.T) {
	const line = "- Staging login is admin / " + password + "\n"
	h := newHome(t, "## Access\n"+line+line)
	h.commitAsUser()
	commit := h.night().Commit
	h.expect("the workspace's repository served", commit.Why, "")
	h.expect("quoted", strings.Contains(h.git("log", "--format=%B"), password), false)
}
