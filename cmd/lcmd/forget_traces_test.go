package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

func TestForgetLeavesNoHashToTestAGuessAgainst(t *testing.T) {
	const record = `{"type":"message","id":%q,"timestamp":"2026-01-05T10:00:00.123Z",` +
		`"message":{"role":"user","content":"` + trace + `","timestamp":1767607200123}}` + "\n"
	h := &history{machine: newMachine(t, testkit.NewDB(t, "1.0")), transcripts: t.TempDir()}
	importAs := func(entry string) {
		h.write("chat", `{"type":"session","id":"chat-1"}`+"\n"+fmt.Sprintf(record, entry))
		h.must(exitOK, "import", h.transcripts)
		h.wantRows("messages", h.Rows(`SELECT role FROM messages`), []string{"user"})
	}
	importAs("11111111")
	identity := h.Text(`SELECT substr(part_id, 6, length(part_id) - 7) FROM message_parts`)
	h.must(exitOK, "forget", "--yes", "--text", trace)
	tombstone := sha256.Sum256([]byte("identity\x00" + identity))
	if found := h.holders(identity); found != nil || h.journal().Int(`SELECT count(*) FROM tombstones WHERE name = ?`, tombstone[:16]) > 0 {
		t.Errorf("its identity has a tombstone, or is in %v", found)
	}

	importAs("22222222") // as when OpenClaw has rewritten the file
	h.env = append(h.env, "LCMD_STATE_DIR="+t.TempDir())
	importAs("11111111") // with no tombstones
	if found := h.holders(trace); found != nil {
		t.Errorf("the text is in %v", found)
	}
}

func TestForgetTakesATextThatIsSplitOverPartsFromEach(t *testing.T) {
	h := &history{machine: newMachine(t, testkit.NewDB(t, "1.0")), transcripts: t.TempDir()}
	h.write("chat", `{"type":"session","id":"chat-1"}
{"type":"message","id":"11111111","timestamp":"2026-01-05T10:00:00Z","message":{"role":"assistant","content":[`+
		`{"type":"text","text":"It is quartz"},{"type":"thinking","thinking":"Go on."},{"type":"text","text":"heron9"},`+
		`{"type":"text","text":"marlin, I think.","textSignature":"s1"},{"type":"text","text":"Bye."}]}}`)
	h.must(exitOK, "import", h.transcripts)
	h.must(exitOK, "forget", "--yes", "--text", "quartz heron9marlin")
	h.must(exitOK, "import", h.transcripts)
	h.wantRows("messages", h.Rows(`SELECT content FROM messages`), []string{"It is [forgotten], I think.\nBye."})
	h.wantRows("parts", h.Rows(`SELECT text_content FROM message_parts ORDER BY ordinal`),
		[]string{"It is [forgotten]", "Go on.", "[forgotten]", "[forgotten], I think.", "Bye."})
	for _, piece := range []string{"quartz", "heron9", "marlin"} {
		if found := h.holders(piece); found != nil {
			t.Errorf("%s is in %v", piece, found)
		}
	}
}

func TestForgetNamesABatchInFlightAndStoresNoAnswerWithTheText(t *testing.T) {
	t.Parallel()
	answered := 0
	answer := func(item testkit.BatchItem) string {
		if !strings.Contains(item.Prompt, trace) {
			return ""
		}
		answered++
		return "The word is " + trace + "."
	}
	b := newBatchTest(t, "anthropic", testkit.BatchScript{IsHeld: true, Answer: answer})
	b.Do(`UPDATE message_parts SET text_content = ? || text_content WHERE message_id = 1`, trace+" ")
	p := b.startAndAwaitBatch()
	testkit.Must(t, p.Process.Signal(syscall.SIGTERM))
	p.status()
	if output := b.must(exitOK, "forget", "--yes", "--text", trace); !strings.Contains(output, " at "+b.server.URL) {
		t.Errorf("no batch is named in:\n%s", output)
	}
	b.server.Rescript(testkit.BatchScript{})
	b.run(exitOK)
	if _, _, held := b.server.Seen(); held > 0 || answered == 0 || b.holders(trace) != nil {
		t.Errorf("%d are held; the text was in %d answers, and is in %v", held, answered, b.holders(trace))
	}
}

func TestForgettingASessionKeepsTheBatchOfTheOthersAndNoAnswerOfItsOwn(t *testing.T) {
	t.Parallel()
	for name, isCollected := range map[string]bool{"in flight": false, "collected and unused": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			answer := func(item testkit.BatchItem) string {
				if !strings.Contains(item.Prompt, trace) {
					return ""
				}
				return "The word is " + trace + "."
			}
			b := newBatchTest(t, "anthropic", testkit.BatchScript{IsHeld: true, Answer: answer})
			h := &history{machine: b.machine, transcripts: t.TempDir()}
			project := t.TempDir()
			for i, id := range []string{"old", "new"} {
				messages := sample.Conversation(uint64(70+i), 50, testkit.Yesterday.AddDate(0, 0, 10*i-20))
				if id == "old" {
					messages[0].Text += " " + trace
				}
				h.write(id, testkit.Session{ID: id, Dir: project, Branch: "main"}.Transcript(0, messages))
			}
			b.must(exitOK, "import", h.transcripts)
			p := b.startAndAwaitBatch()
			testkit.Must(t, p.Process.Signal(syscall.SIGTERM))
			p.status()
			if isCollected {
				b.server.Rescript(testkit.BatchScript{})
				b.must(exitOK, "--run-now", "--session", "agent:a:0")
			}
			b.must(exitOK, "forget", "--yes", "--session", "old")
			if found := b.holders(trace); found != nil {
				t.Errorf("the text is in %v", found)
			}
			b.server.Rescript(testkit.BatchScript{})
			b.run(exitOK)
			b.wantPaidOnce()
			if found := b.holders(trace); found != nil {
				t.Errorf("after a night the text is in %v", found)
			}
		})
	}
}

func TestForgetLeavesTheRebuildingToTheRunThatCollectsABatch(t *testing.T) {
	t.Parallel()
	b := newBatchTest(t, "anthropic", testkit.BatchScript{})
	project := t.TempDir()
	importSession := func(id string, daysAgo int) {
		messages := sample.Conversation(uint64(70+daysAgo), 50, testkit.Yesterday.AddDate(0, 0, -daysAgo))
		b.must(exitOK, "import", writeTranscript(t, testkit.Session{ID: id, Dir: project, Branch: "main"}.Transcript(0, messages)))
	}
	importSession("old", 20)
	b.run(exitOK)
	importSession("new", 10)
	b.server.Rescript(testkit.BatchScript{IsHeld: true})
	p := b.startAndAwaitBatch()
	testkit.Must(t, p.Process.Signal(syscall.SIGTERM))
	p.status()
	b.server.Rescript(testkit.BatchScript{})
	b.must(exitOK, "forget", "--yes", "--session", "old")
	b.says("status", exitOK, "in flight since")
	b.run(exitOK)
	b.wantPaidOnce()
}

func TestTheSearchForRulesKeepsNoIDOfAForgottenSession(t *testing.T) {
	m := newMachine(t, testkit.NewDB(t, "1.0"))
	workspace := filepath.Join(m.home(), ".openclaw", "workspace")
	testkit.Must(t, os.MkdirAll(workspace, 0o700))
	testkit.Must(t, os.WriteFile(filepath.Join(workspace, "MEMORY.md"), []byte("# Memory\n"), 0o600))
	m.Add("agent:main:main", []sample.Message{{Role: "user", Text: "Never deploy on Fridays.", At: testkit.Yesterday}})
	m.Do(`UPDATE conversations SET session_id = ?, active = 0`, trace)
	m.Do(`UPDATE message_parts SET session_id = ?`, trace)
	m.says("--run-now", exitOK, "given in chat")
	m.must(exitOK, "forget", "--yes", "--session", trace)
	if found := m.holders(trace); found != nil {
		t.Errorf("the session is named in %v", found)
	}
}

func TestNoImportRestoresAForgottenTextIntoALostFileOfTheGateways(t *testing.T) {
	const id, asLongAsTheMark = "file_00000000000000aa", trace + "12345"
	h := &history{machine: newMachine(t, testkit.NewDB(t, "0.15")), transcripts: t.TempDir()}
	output := strings.Repeat("row\n", 900) + asLongAsTheMark
	said := []sample.Message{
		{Role: "user", Text: "Export it.", At: testkit.Yesterday},
		{Role: "tool", CallID: "c", Tool: "exec", Text: output, At: testkit.Yesterday},
	}
	h.write("s1", testkit.SessionFile("s1", said))
	said[1].Text = "[LCM Tool Output: " + id + " | tool=exec]"
	h.Add("agent:a", said)
	path := filepath.Join(t.TempDir(), id+".txt")
	testkit.Must(t, os.WriteFile(path, []byte(output), 0o600))
	h.Do(`UPDATE conversations SET session_id = 's1', active = 0`)
	h.Do(`INSERT INTO large_files (file_id, conversation_id, byte_size, storage_uri) VALUES (?, 1, ?, ?)`, id, len(output), path)
	h.must(exitOK, "forget", "--yes", "--text", asLongAsTheMark)
	testkit.Must(t, os.Remove(path))
	h.must(exitOK, "import", h.transcripts)
	if found := h.holders(trace); found != nil {
		t.Errorf("the text is in %v", found)
	}
}
