package main

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"lcmd/internal/sample"
	"lcmd/internal/sqlite"
	"lcmd/internal/testkit"
)

var forgetSeeds = flag.Int("forget.seeds", 8, "how many histories the test of forgetting makes")

func (m *machine) home() string { return strings.TrimPrefix(m.env[0], "HOME=") }

// must runs lcmd, and returns its output if it ends with the given status.
func (m *machine) must(status int, args ...string) string {
	m.t.Helper()
	p := m.start(append([]string{"lcmd"}, args...)...)
	if got := p.status(); got != status {
		m.t.Fatalf("lcmd %v: exit status %d, want %d\n%s%s", args, got, status, &p.stdout, &p.stderr)
	}
	return p.stdout.String()
}

// holders lists the files of the home and the database that have a word, in any case. Compressed records are unpacked.
func (m *machine) holders(word string) []string {
	m.t.Helper()
	return m.holdersIn(word, m.home(), filepath.Dir(m.Path))
}

func (m *machine) holdersIn(word string, paths ...string) (found []string) {
	m.t.Helper()
	// Another process copies them: closing the database here would drop this process's locks.
	copies := m.t.TempDir()
	testkit.Must(m.t, exec.Command("cp", slices.Concat([]string{"-R"}, paths, []string{copies})...).Run())
	testkit.Must(m.t, filepath.WalkDir(copies, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if entry.Name() == "state.db" {
			content = append(content, unpackedRecords(m.t, path)...)
		}
		content = bytes.ToLower(content)
		if at := bytes.Index(content, []byte(word)); at >= 0 {
			found = append(found, fmt.Sprintf("%s: %q", strings.TrimPrefix(path, copies), content[max(at-60, 0):at+len(word)]))
		}
		return err
	}))
	return found
}

var base64String = regexp.MustCompile(`"[A-Za-z0-9+/]+=*"`)

func unpackedRecords(t testing.TB, path string) (all []byte) {
	db, err := sqlite.Open(path, sqlite.Read)
	testkit.Must(t, err)
	defer db.Close()
	records, err := sqlite.Column[[]byte](db, `SELECT record FROM edits UNION ALL SELECT report FROM runs WHERE report IS NOT NULL`)
	testkit.Must(t, err)
	for _, record := range records {
		r, err := zlib.NewReader(bytes.NewReader(record))
		testkit.Must(t, err)
		text, err := io.ReadAll(r)
		testkit.Must(t, err)
		all = append(all, text...)
		for _, quoted := range base64String.FindAll(text, -1) {
			all, _ = base64.StdEncoding.AppendDecode(all, bytes.Trim(quoted, `"`)) // most are plain words
		}
	}
	return all
}

// The planted text has what JSON escapes. Its trace is a piece that any form of it has, and that an index would store whole.
const (
	planted = `Vex"wqk/jzzqvxw é7`
	trace   = "zzqvxw"
)

// plantedForms are the spellings that a history may have.
var plantedForms = []string{planted, strings.ToUpper(planted), strings.Replace(planted, " ", "\n  ", 1)}

// history is a home with imported sessions and a conversation of the gateway's, after a night.
type history struct {
	*machine
	random      *rand.Rand
	transcripts string
	sessions    []string
	gateways    int64
}

// newHistory plants the text in the sessions whose numbers pass a test. The gateway's conversation has the number -1.
func newHistory(t *testing.T, seed uint64, isPlanted func(session int) bool) *history {
	h := &history{random: rand.New(rand.NewPCG(seed, 1)), transcripts: t.TempDir()}
	settings := append([]string{"LCMD_IDLE_AFTER=0s", "LCM_LARGE_FILE_TOKEN_THRESHOLD=1000"}, soakSettings...)
	h.machine = newMachine(t, testkit.NewDB(t, testkit.Releases[1+seed/2%3]), settings...)
	project := t.TempDir()
	for i := range 5 {
		branch := []string{"main", "main", "fix"}[h.random.IntN(3)]
		session := testkit.Session{ID: fmt.Sprintf("session-%d-of-%d", i, seed), Dir: project, Branch: branch}
		h.sessions = append(h.sessions, session.ID)
		h.write(session.ID, session.Transcript(0, h.talk(i, isPlanted(i))))
	}
	said := h.talk(-1, isPlanted(-1))
	said = append(said, sample.Message{Role: "user", Text: "Thanks.", At: said[len(said)-1].At.Add(time.Minute)})
	h.gateways = h.Add("agent:a:main", said)
	session := h.Text(`SELECT session_id FROM conversations WHERE conversation_id = ?`, h.gateways)
	h.write("gateway", testkit.SessionFile(session, said))
	h.must(exitOK, "import", h.transcripts)
	h.must(exitOK, "--run-now")
	return h
}

func (h *history) write(name, transcript string) {
	testkit.Must(h.t, os.WriteFile(filepath.Join(h.transcripts, name+".jsonl"), []byte(transcript), 0o600))
}

// talk has a payload, and may have the text in words, reasoning, a call, a result and the payload.
func (h *history) talk(session int, isPlanted bool) []sample.Message {
	messages := sample.Conversation(h.random.Uint64(), 8+h.random.IntN(25), testkit.Yesterday.AddDate(0, 0, session-9))
	form := func() string {
		if !isPlanted {
			return "nothing"
		}
		return plantedForms[h.random.IntN(len(plantedForms))]
	}
	arguments, _ := json.Marshal(map[string]string{"command": "login " + form()})
	call := fmt.Sprint("planted_", session)
	turn := []sample.Message{
		{Role: "user", Text: "Always remember that the door code is " + form() + "."},
		{Role: "assistant", Reasoning: "So it is " + form(), CallID: call, Tool: "exec", Arguments: string(arguments)},
		{Role: "tool", CallID: call, Tool: "exec", Text: form() + strings.Repeat(fmt.Sprintln(" a line of", session), 500) + form()},
		{Role: "assistant", Text: "We decided to use " + form() + " for the door."},
	}
	at := h.random.IntN(len(messages))
	for messages[at].Role != "user" {
		at--
	}
	for i := range turn {
		turn[i].At = messages[at].At.Add(time.Duration(i-len(turn)) * time.Second)
	}
	messages = slices.Insert(messages, at, turn...)
	for i := range messages {
		if messages[i].CallID != "" {
			messages[i].CallID += fmt.Sprint(".", session)
		}
	}
	return messages
}

// forget runs the command, at times after one that was killed.
func (h *history) forget(args ...string) {
	args = append([]string{"forget", "--yes"}, args...)
	if h.holders(trace) == nil {
		h.t.Fatal("nothing was planted")
	}
	for range h.random.IntN(3) {
		p := h.start(append([]string{"lcmd"}, args...)...)
		time.Sleep(time.Duration(h.random.IntN(400)) * time.Millisecond)
		_ = p.Process.Kill() // it may have finished
		p.status()
	}
	h.must(exitOK, args...)
}

// wantGoneForGood checks the files and the rest of history now, and after each thing that might bring the text back.
func (h *history) wantGoneForGood(checkRest func()) {
	for _, args := range [][]string{{"status"}, {"import", h.transcripts}, {"--run-now"}, {"undo", "--yes"}, {"undo", "--yes"}} {
		h.start(append([]string{"lcmd"}, args...)...).status()
		if found := h.holders(trace); found != nil {
			h.t.Fatalf("after %v the text is in %v", args, found)
		}
		if output := h.must(exitOK, "doctor"); strings.Contains(output, "warning") {
			h.t.Fatalf("after %v the doctor says:\n%s", args, output)
		}
		checkRest()
	}
}

// rows returns the messages that meet a condition with their parts. One that has or had the text may get new ids for these.
func (h *history) rows(condition string, args ...any) []string {
	return h.Rows(`WITH planted AS (
			SELECT message_id FROM (SELECT message_id, concat(text_content, tool_input, tool_output, metadata) AS text FROM message_parts)
			WHERE text LIKE '%`+trace+`%' OR text LIKE '%[forgotten]%')
		SELECT message_id, conversation_id, seq, role, content, created_at,
			iif(message_id IN planted, '', part_id), text_content, tool_input, tool_output, metadata
		FROM messages JOIN message_parts USING (message_id) WHERE `+condition+` ORDER BY message_id, ordinal`, args...)
}

func (h *history) payloads() (all []string) {
	for _, path := range h.Rows(`SELECT storage_uri FROM large_files ORDER BY file_id`) {
		content, err := os.ReadFile(path)
		testkit.Must(h.t, err)
		all = append(all, string(content))
	}
	return all
}

func (h *history) wantRows(what string, got, want []string) {
	h.t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			h.t.Fatalf("of the %s, one is\n%.900s\nand should be\n%.900s", what, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		h.t.Fatalf("there are %d %s, and should be %d", len(got), what, len(want))
	}
}

// wantReachable checks that each context leads to what it did before, but for the messages that no longer exist.
func (h *history) wantReachable(before testkit.History, conversations int) {
	now := h.History()
	for id := range int64(conversations + 1) {
		want := slices.DeleteFunc(slices.Clone(before.Reachable(id)), func(message int64) bool {
			return h.Int(`SELECT count(*) FROM messages WHERE message_id = ?`, message) == 0
		})
		if !slices.Equal(now.Reachable(id), want) {
			h.t.Fatalf("conversation %d leads to %v, and should lead to %v", id, now.Reachable(id), want)
		}
	}
}

// anyForm matches the planted text however it was stored, by rules of its own.
var anyForm = regexp.MustCompile(`(?i)vex\\*"wqk/jzzqvxw(\s|\\+n)+é7`)

func withoutPlanted(rows []string) []string {
	for i, row := range rows {
		rows[i] = anyForm.ReplaceAllString(row, "[forgotten]")
	}
	return rows
}

func TestForgetLeavesNoByteAndChangesNothingElse(t *testing.T) {
	for seed := range uint64(*forgetSeeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			if seed%2 == 0 {
				forgetAText(t, seed)
			} else {
				forgetASession(t, seed)
			}
		})
	}
}

func forgetAText(t *testing.T, seed uint64) {
	h := newHistory(t, seed, func(session int) bool { return session != int(seed%5) })
	before, conversations := h.History(), h.Int(`SELECT count(*) FROM conversations`)
	rows, payloads := withoutPlanted(h.rows("1")), withoutPlanted(h.payloads())
	h.forget("--text", planted)
	h.wantGoneForGood(func() {
		h.wantRows("parts", h.rows("1"), rows)
		h.wantRows("payloads", h.payloads(), payloads)
		h.wantReachable(before, conversations)
	})
}

func forgetASession(t *testing.T, seed uint64) {
	doomed := int(seed/2%6) - 1
	h := newHistory(t, seed, func(session int) bool { return session == doomed })
	session := h.Text(`SELECT session_id FROM conversations WHERE conversation_id = ?`, h.gateways)
	if doomed >= 0 {
		session = h.sessions[doomed]
	} else {
		h.must(exitFailed, "forget", "--yes", "--session", session)
		h.Do(`UPDATE conversations SET active = 0 WHERE conversation_id = ?`, h.gateways)
	}
	before, conversations := h.History(), h.Int(`SELECT count(*) FROM conversations`)
	rows := h.rows(`session_id <> ?1 AND NOT (?2 AND conversation_id = ?3)`, session, doomed < 0, h.gateways)
	payloads := slices.DeleteFunc(h.payloads(), anyForm.MatchString)
	h.forget("--session", session)
	h.wantGoneForGood(func() {
		h.wantRows("parts", h.rows("1"), rows)
		h.wantRows("payloads", h.payloads(), payloads)
		h.wantReachable(before, conversations)
		if found := h.holders(session); found != nil {
			t.Fatalf("the session is named in %v", found)
		}
	})
}
