package memoryjob

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lcmd/internal/testkit"
)

const (
	finished = "## Tasks (2025-01-05)\n- [x] Return the ladder\n"
	journal  = "## 2025-01-05\n- Swept the yard\n- Refunds go to Mira\n"
)

var readsJournal = testkit.MemoryReader{Past: []string{"Swept", "Refunds"}, Binding: []string{"Refunds"}}

func TestAMoveIsOneCommitAndARevertTakesBothFilesBack(t *testing.T) {
	h := newHome(t, clean+finished)
	h.expect("status", h.night().Status, Cleaned)
	h.expect("committed", h.git("show", "--name-only", "--format="), "MEMORY.md\nmemory/MEMORY-archive.md")
	h.expect("archived", strings.HasSuffix(h.archive(), finished+"\n"), true)
	h.expect("it points to the archive", strings.Contains(h.read(h.path), "`memory/MEMORY-archive.md`"), true)
	h.expect("a quiet night", h.night().Status, Unchanged)

	h.revert()
	h.expect("file", h.read(h.path), clean+finished)
	h.expect("files in git", h.git("ls-files")+h.git("status", "--porcelain"), "MEMORY.md")
	h.expect("the next night", h.night().Status, Unchanged)
}

func TestRevertingAnOlderMoveLeavesTheLaterOneAndItsPointer(t *testing.T) {
	h := newHome(t, clean+finished)
	first := h.night().Commit.ID
	h.put(h.path, h.read(h.path)+"## Done (2025-02-01)\n- [x] Post the charts\n")
	h.night()
	h.with(func(k *Keeper) {
		_, err := k.Revert(t.Context(), first)
		testkit.Must(t, err)
	})
	h.expect("in the file", strings.Contains(h.read(h.path), "ladder"), true)
	h.expect("pointers", strings.Count(h.read(h.path), "MEMORY-archive.md"), 1)
	h.expect("the archive", !strings.Contains(h.archive(), "ladder") && strings.Contains(h.archive(), "charts"), true)
}

func TestAKillDuringARevertLeavesEachLineInOneFile(t *testing.T) {
	for _, step := range []string{"preserve", "journal", "replace", "archive", "record"} {
		h := newHome(t, clean+finished)
		h.night()
		afterStep = func(at string) {
			if at == step {
				panic(at)
			}
		}
		func() {
			defer func() { h.expect("killed after", recover(), any(step)) }()
			h.revert()
		}()
		afterStep = func(string) {}
		h.expect(step+": at once", strings.Contains(h.read(h.path)+h.archive(), "ladder"), true)
		h.expect(step, h.night().Status, Unchanged)
		h.expect(step+": afterwards", strings.Count(h.read(h.path)+h.archive(), "ladder"), 1)
		h.expect(step+": status", h.git("status", "--porcelain"), "")
	}
}

func TestAnEditInTheMiddleOfAMoveDoublesNoLine(t *testing.T) {
	h := newHome(t, clean+finished)
	afterStep = func(at string) {
		if at == "archive" {
			h.put(h.path, "- Sells rope\n"+clean+finished)
			afterStep = func(string) {}
		}
	}
	h.expect("status", h.night().Status, Cleaned)
	h.expect("the agent's line", strings.Count(h.read(h.path), "Sells rope"), 1)
	h.expect("the moved line", strings.Count(h.read(h.path)+h.archive(), "ladder"), 1)
}

func TestAModelTakesTheExamOnceAndThenMovesHistory(t *testing.T) {
	h := newHome(t, clean+journal)
	h.model = testkit.NewOllama(t, 8192, readsJournal.Script)
	h.expect("status", h.night().Status, Cleaned)
	h.expect("left", strings.HasSuffix(h.read(h.path), "## 2025-01-05\n- Refunds go to Mira\n"), true)
	h.expect("calls, with the exam", len(h.model.Calls()), 4)
	second := h.model.Calls()[3].Prompt()
	h.expect("the second question has only what goes", strings.Contains(second, "Swept") && !strings.Contains(second, "tea"), true)
	h.night()
	h.expect("calls after a quiet night", len(h.model.Calls()), 4)
	h.put(h.path, h.read(h.path)+"## 2025-01-06\n- Swept the shed\n")
	h.expect("status", h.night().Status, Cleaned)
	h.expect("calls", len(h.model.Calls()), 6)
}

func TestMarksOfAnEarlierVersionMoveNothing(t *testing.T) {
	h := newHome(t, clean+journal)
	h.model = testkit.NewOllama(t, 8192, readsJournal.Script)
	h.settings.Archive = false
	h.night()
	h.settings.Archive = true
	h.put(h.path, clean+journal+"- The yard is to be swept again\n")
	h.model.Rescript(func(testkit.Call) testkit.Answer { return testkit.Answer{Text: "No."} })
	h.expect("status", h.night().Status, Unchanged)
}

func TestWhatMayNotMoveUnattendedIsProposed(t *testing.T) {
	fails := readsJournal
	fails.FailsExam = true
	for name, c := range map[string]struct {
		content string
		reader  testkit.MemoryReader
		prepare func(*Settings)
	}{
		"a failed exam":                  {journal, fails, func(*Settings) {}},
		"history with the archive off":   {journal, readsJournal, func(s *Settings) { s.Archive = false }},
		"a task with the archive off":    {finished, readsJournal, func(s *Settings) { s.Archive = false }},
		"no removals on a model's word ": {journal, readsJournal, func(s *Settings) { s.MaxRemovals = 0 }},
	} {
		h := newHome(t, clean+c.content)
		h.model = testkit.NewOllama(t, 8192, c.reader.Script)
		c.prepare(&h.settings)
		outcome := h.night()
		h.expect(name+": file", h.read(h.path), clean+c.content)
		h.expect(name+": proposals", outcome.Proposals, 1)
		h.expect(name+": told of the exam", outcome.Marks.FailedExam, c.reader.FailsExam)
		id := h.proposals()[0].ID
		h.with(func(k *Keeper) {
			_, err := k.Accept(t.Context(), id)
			testkit.Must(t, err)
		})
		h.expect(name+": archived", h.archive() != "" && !strings.Contains(h.archive(), "Refunds"), true)
	}
}

func TestNothingMovesOutOfAnUntrustedFile(t *testing.T) {
	h := newHome(t, clean+finished+journal)
	h.model = testkit.NewOllama(t, 8192, readsJournal.Script)
	h.setRecord("MEMORY.md", "untrusted", "")
	outcome := h.night()
	h.expect("file", h.read(h.path)+h.archive(), clean+finished+journal)
	h.expect("proposals", outcome.Proposals, 0)
	h.expect("the reason", strings.Contains(string(outcome.Marks.Kept[0].Why), "trust"), true)
}

func TestAMoveThatTheGatewayRefusesLeavesNoArchive(t *testing.T) {
	h := newHome(t, clean+finished)
	h.setRecord("MEMORY.md", "agent", clean+finished)
	h.expect("status", h.night().Status, Proposed)
	h.expect("files", h.read(h.path)+h.archive(), clean+finished)
}

func TestAnEntrysNoteIsReadOnlyFromTheNotesFolder(t *testing.T) {
	for source, want := range map[string]Status{"memory/2025-01-02.md": Cleaned, "memory/../../outside.md": Unchanged} {
		h := newHome(t, clean+"## Promoted From Short-Term Memory (2025-01-05)\n<!-- openclaw-memory-promotion:k -->\n"+
			"- Raked the yard [score=0.8 recalls=0 avg=0.6 source="+source+":1-1]\n")
		h.put(filepath.Join(h.workspace, source), "- Raked the yard\n")
		h.expect(source, h.night().Status, want)
	}
}

func TestAReadOnlyArchiveStopsTheMove(t *testing.T) {
	h := newHome(t, clean+finished)
	path := filepath.Join(h.workspace, "memory", "MEMORY-archive.md")
	h.put(path, "Mine\n")
	testkit.Must(t, os.Chmod(path, 0o444))
	h.expect("the cause", strings.Contains(h.night().Detail, "MEMORY-archive.md: the file is read-only"), true)
	h.expect("files", h.read(h.path)+h.archive(), clean+finished+"Mine\n")
}

func TestASecretAndWhatNeedsAModelAreReported(t *testing.T) {
	outcome := newHome(t, clean+"- NAS password: hunter2-9f3c\n"+journal).night()
	if len(outcome.SecretLines) != 1 || outcome.SecretLines[0] != 4 || outcome.NeedsModel.History != 2 {
		t.Errorf("secrets in lines %v, and for a model %+v", outcome.SecretLines, outcome.NeedsModel)
	}
}
