package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

// withPayloads is a machine with one large file of ours and one of the gateway's, in a folder of the user's choice.
func withPayloads(t *testing.T) (m *machine, folder, transcript string) {
	m, folder = newMachine(t, testkit.NewDB(t, "0.15")), t.TempDir()
	m.env = append(m.env, "LCM_LARGE_FILES_DIR="+folder)
	text := strings.Repeat("It rained.\n", 9000) + "needle ours\n" + strings.Repeat("It snowed.\n", 900)
	long := sample.Message{Role: "user", Text: text, At: testkit.Yesterday}
	transcript = writeTranscript(t, shopSession.Transcript(0, []sample.Message{long}))
	m.start("lcmd", "import", transcript).succeed()
	theirs := filepath.Join(folder, "1", "file_00000000000000aa.txt")
	testkit.Must(t, os.Mkdir(filepath.Dir(theirs), 0o700))
	testkit.Must(t, os.WriteFile(theirs, []byte("needle theirs"), 0o600))
	m.Do(`INSERT INTO large_files (file_id, conversation_id, byte_size, storage_uri) VALUES ('file_00000000000000aa', 1, 13, ?)`, theirs)
	return m, folder, transcript
}

func TestABackupIsRestoredIntoAnotherHome(t *testing.T) {
	t.Parallel()
	m, folder, _ := withPayloads(t)
	backup := filepath.Join(t.TempDir(), "copy.db")
	m.start("lcmd", "backup", backup).succeed()
	testkit.Must(t, os.RemoveAll(folder))

	database, files := filepath.Join(t.TempDir(), "lcm.db"), filepath.Join(t.TempDir(), "large")
	testkit.Must(t, os.Rename(backup, database))
	testkit.Must(t, os.Rename(backup+".lcm-files", files))
	restored := newMachine(t, &testkit.DB{Path: database})
	restored.env = append(restored.env, "LCM_LARGE_FILES_DIR="+files)
	found := restored.start("lcmd", "grep", "--scope", "files", "needle").succeed()
	if !strings.Contains(found, "needle ours") || !strings.Contains(found, "needle theirs") {
		t.Error(found)
	}
	if said := restored.start("lcmd", "doctor").succeed(); !strings.Contains(said, "gateway will look") {
		t.Error(said)
	}
	if mode := testkit.OpenDB(t, database).Text(`PRAGMA journal_mode`); mode != "wal" {
		t.Errorf("the journal mode is %s", mode)
	}
}

func TestTheDoctorNamesLostAndDamagedPayloads(t *testing.T) {
	t.Parallel()
	m, folder, transcript := withPayloads(t)
	id, path, _ := strings.Cut(m.Text(`SELECT file_id, storage_uri FROM large_files WHERE byte_size > 13`), "|")
	text, err := os.ReadFile(path)
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(path, []byte(strings.ToUpper(string(text))), 0o600))
	wantFailure := func(words []string, says ...string) {
		t.Helper()
		p := m.start(words...)
		status := p.status()
		for _, part := range says {
			if status != exitFailed || !strings.Contains(strings.Join(strings.Fields(p.stdout.String()), " "), part) {
				t.Errorf("status %d, want %q in %s", status, part, &p.stdout)
			}
		}
	}
	wantFailure([]string{"lcmd", "doctor"}, id+" is damaged", "`lcmd import`", "Found 1 fault.")
	m.start("lcmd", "import", transcript).succeed()
	m.start("lcmd", "doctor").succeed()

	testkit.Must(t, os.RemoveAll(filepath.Join(folder, "1")))
	wantFailure([]string{"lcmd", "doctor"}, "file_00000000000000aa is lost", "; restore it from a backup")
	wantFailure([]string{"lcmd", "backup", t.TempDir()}, "Copied 1 large file", "not whole")
}

func TestTheCachesFollowMessagesThatAnImportIntoABackupGivesOtherIDs(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{"a night": {"--run-now"}, "forget": {"forget", "--yes", "--session", "second"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testkit.NewOllama(t, 8192, testkit.Sound)
			server.Embeds(testkit.BagOfWords(8))
			h := &history{machine: newMachine(t, testkit.NewDB(t, "1.0")), transcripts: t.TempDir()}
			h.env = append(h.env, "LCMD_EMBEDDING_MODEL=ollama/vectors", "OLLAMA_HOST="+server.URL)
			project, said := t.TempDir(), map[string][]sample.Message{}
			say := func(session, text string) {
				at := testkit.Yesterday.Add(time.Duration(h.Int(`SELECT count(*) FROM messages`)) * time.Minute)
				said[session] = append(said[session], sample.Message{Role: "user", Text: text, At: at})
				h.write(session, testkit.Session{ID: session, Dir: project, Branch: "main"}.Transcript(0, said[session]))
				h.must(exitOK, "import", h.transcripts)
			}
			say("first", "Good morning.")
			say("second", "The word is "+trace+".")
			say("first", "Feed the heron.")
			say("third", "Good night.")
			h.must(exitOK, "--run-now")

			// This is what a backup from after the first message has.
			h.Do(`DELETE FROM context_items WHERE message_id > 1; DELETE FROM message_parts WHERE message_id > 1;
				DELETE FROM messages WHERE message_id > 1; DELETE FROM messages_fts WHERE rowid > 1;
				UPDATE sqlite_sequence SET seq = 1 WHERE name = 'messages'`)
			h.must(exitOK, "import", h.transcripts)
			h.wantRows("moved messages", h.Rows(`SELECT content FROM messages WHERE message_id = 2`), []string{"Feed the heron."})
			h.must(exitOK, args...)
			h.says("grep --mode full_text heron", exitOK, "Feed the")
			if found := h.holders(trace); name == "forget" && found != nil {
				t.Errorf("the text is in %v", found)
			}
		})
	}
}
