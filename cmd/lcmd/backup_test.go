package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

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
