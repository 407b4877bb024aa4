package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"lcmd/internal/ingest"
	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

var shopSession = testkit.Session{ID: "s1", Dir: "/nowhere/shop", Branch: "main"}

// homeless is a machine that has no database yet.
func homeless(t testing.TB) *machine {
	return newMachine(t, &testkit.DB{Path: filepath.Join(t.TempDir(), "new", "lcm.db")})
}

func writeTranscript(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "s1.jsonl")
	testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// succeed waits for the process, and returns what it printed.
func (p *process) succeed() string {
	p.t.Helper()
	if p.status() != exitOK {
		p.t.Fatalf("%v failed:\n%s\n%s", p.Args, &p.stdout, &p.stderr)
	}
	return p.stdout.String()
}

func (m *machine) hook(name, transcript string) *process {
	input, err := json.Marshal(ingest.Session{Transcript: transcript, Dir: shopSession.Dir})
	testkit.Must(m.t, err)
	return m.start("sh", "-c", `printf %s "$1" | exec lcmd hook "$0"`, name, string(input))
}

// wantTexts checks that the contexts lead to these messages, in this order.
func (m *machine) wantTexts(messages []sample.Message) {
	m.t.Helper()
	got := m.Rows(`SELECT content FROM context_items JOIN messages USING (message_id) WHERE seq = ordinal + 1 ORDER BY ordinal`)
	if stored := m.Int(`SELECT count(*) FROM messages`); stored != len(messages) ||
		!slices.EqualFunc(got, messages, func(text string, want sample.Message) bool { return text == want.Text }) {
		m.t.Fatalf("%d messages are stored and %d in order, want %d", stored, len(got), len(messages))
	}
}

func TestImportsAtOnceIntoNoDatabase(t *testing.T) {
	t.Parallel()
	messages := sample.Conversation(1, 400, testkit.Yesterday)
	path, m := writeTranscript(t, shopSession.Transcript(0, messages)), homeless(t)
	var running []*process
	for range 4 {
		// With state folders of their own, nothing but the database keeps them apart.
		m.env = append(slices.Clip(m.env), "LCMD_STATE_DIR="+t.TempDir())
		running = append(running, m.start("lcmd", "import", "--json", path))
	}
	imported := 0
	for _, p := range running {
		imported += int(gjson.Get(p.succeed(), "imported").Int())
	}
	m.DB = testkit.OpenDB(t, m.Path)
	m.wantTexts(messages)
	if imported != len(messages) {
		t.Errorf("they report %d messages", imported)
	}
}

func TestAnImportThatIsKilledOrOutOfSpaceGoesOn(t *testing.T) {
	t.Parallel()
	messages := sample.Conversation(1, 1000, testkit.Yesterday)
	path, m := writeTranscript(t, shopSession.Transcript(0, messages)), newMachine(t, testkit.NewDB(t, "0.15"))
	m.Do(`PRAGMA wal_checkpoint(TRUNCATE)`)
	if p := m.start("sh", "-c", `ulimit -f 200 && exec lcmd import "$0"`, path); p.status() != exitFailed ||
		!strings.Contains(p.stderr.String(), "disk is full") {
		t.Fatalf("%s%s", &p.stdout, &p.stderr)
	}
	const count = `SELECT count(*) FROM messages`
	before := m.Int(count)
	p := m.start("lcmd", "import", path)
	for deadline := time.Now().Add(time.Minute); m.Int(count) == before && time.Now().Before(deadline); {
		time.Sleep(2 * time.Millisecond)
	}
	_ = p.Process.Kill()
	p.status()
	m.wantTexts(messages[:m.Int(count)])
	m.hook("session-end", path).succeed()
	m.wantTexts(messages)
	m.start("lcmd", "doctor").succeed()
}

func TestAHookLeavesALockedDatabaseToTheNext(t *testing.T) {
	t.Parallel()
	messages := sample.Conversation(1, 3, testkit.Yesterday)
	m := newMachine(t, testkit.NewDB(t, "0.15"))
	m.Do(`BEGIN IMMEDIATE`)
	m.hook("pre-compact", writeTranscript(t, shopSession.Transcript(0, messages))).succeed()
	m.hook("session-start", "").succeed()
	m.Do(`COMMIT`)
	m.wantTexts(nil)
	m.hook("session-end", writeTranscript(t, "")).succeed()
	m.wantTexts(messages)
}

func TestAHookWithNoDirectoryTakesTheTranscripts(t *testing.T) {
	t.Parallel()
	m := newMachine(t, testkit.NewDB(t, "0.15"))
	path := writeTranscript(t, shopSession.Transcript(0, sample.Conversation(1, 1, testkit.Yesterday)))
	m.start("sh", "-c", `printf '{"transcript_path":"%s"}' "$0" | lcmd hook session-end`, path).succeed()
	if got := m.Text(`SELECT session_key, title FROM conversations`); got != "cc:shop:main|/nowhere/shop" {
		t.Errorf("it went to %s", got)
	}
}

func TestTheHooksOfOurOwnAgentDoNothing(t *testing.T) {
	t.Parallel()
	m, messages := newMachine(t, testkit.NewDB(t, "0.15")), sample.Conversation(1, 2, testkit.Yesterday)
	m.hook("session-end", writeTranscript(t, shopSession.Transcript(0, messages[:2]))).succeed()
	line, err := json.Marshal(ingest.Session{Transcript: writeTranscript(t, shopSession.Transcript(0, messages)), Dir: shopSession.Dir})
	testkit.Must(t, err)
	for _, name := range []string{"session-start", "session-end"} {
		output := filepath.Join(t.TempDir(), "out.jsonl")
		m.start("lcmd", "map", "-i", writeTranscript(t, string(line)), "-o", output,
			"--agent", `sh -c "lcmd hook `+name+` && echo done"`).succeed()
		if row, _ := os.ReadFile(output); gjson.GetBytes(row, "result").Str != "done" {
			t.Errorf("%s: %s", name, row)
		}
	}
	m.wantTexts(messages[:2])
}

func TestAPanicInAHookIsAPlainFailure(t *testing.T) {
	defer debug.SetTraceback("single")
	err := withoutStatus2(func() error { panic("boom") })
	if _, isUsage := errors.AsType[usageError](err); err == nil || isUsage || !strings.Contains(err.Error(), "boom") {
		t.Errorf("got %v", err)
	}
}

func TestThePluginRunsOurCommands(t *testing.T) {
	t.Parallel()
	read := func(name, path string) gjson.Result {
		text, err := os.ReadFile(filepath.Join(testkit.Root(), "plugin", name))
		testkit.Must(t, err)
		return gjson.GetBytes(text, path)
	}
	commands := []string{read(".mcp.json", "mcpServers.lcmd.command").Str + " " + read(".mcp.json", "mcpServers.lcmd.args.0").Str}
	for _, event := range []string{"SessionStart", "Stop", "PreCompact", "SessionEnd"} {
		commands = append(commands, read("hooks/hooks.json", "hooks."+event+".0.hooks.0.command").Str)
	}
	for i, want := range []string{"mcp", "session-start", "session-end", "pre-compact", "session-end"} {
		words := strings.Fields(commands[i])
		if found, rest, err := newRootCommand().Find(words[1:]); err != nil || len(rest) > 0 || words[0] != "lcmd" || found.Name() != want {
			t.Errorf("%q is not the command %s", commands[i], want)
		}
	}
}

// roundTrip imports and compacts a session file in one night, and compares what expand gives back with the file.
func roundTrip(t *testing.T, path, text string) {
	var want []string
	for line := range strings.Lines(text) {
		if m := gjson.Get(line, "message"); m.Get("content.#").Int() > 0 {
			var texts []string
			for _, text := range m.Get(`content.#(type=="text")#.text`).Array() {
				texts = append(texts, text.Str)
			}
			want = append(want, fmt.Sprint(strings.TrimSuffix(m.Get("role").Str, "Result"), strings.Join(texts, "\n"),
				m.Get(`content.#(type=="thinking")#.thinking`).Array(), m.Get(`content.#(type=="toolCall")#.arguments`).Array()))
		}
	}
	m := homeless(t)
	m.env = append(m.env, "LCMD_IMPORT_PATHS="+path)
	m.run(exitOK)
	m.DB = testkit.OpenDB(t, m.Path)
	if m.Summaries() == 0 {
		t.Fatal("the same night did not compact it")
	}
	ids := m.Rows(`SELECT coalesce(summary_id, message_id) FROM context_items ORDER BY ordinal`)
	expanded := m.start(append([]string{"lcmd", "expand", "--json", "--max-tokens", "1000000"}, ids...)...).succeed()
	got := gjson.Get(expanded, `items.#(type=="message")#`).Array()
	if len(got) != len(want) {
		t.Fatalf("%d messages came back, want %d", len(got), len(want))
	}
	for i, item := range got {
		if back := fmt.Sprint(item.Get("role").Str, item.Get("content").Str,
			item.Get(`parts.#(kind=="reasoning")#.text`).Array(), item.Get(`parts.#(kind=="tool_call")#.text`).Array()); back != want[i] {
			t.Fatalf("message %d came back as %q, want %q", i, back, want[i])
		}
	}
}

func TestASessionExpandsBackExactly(t *testing.T) {
	t.Parallel()
	text := testkit.SessionFile("s1", sample.Conversation(1, 150, testkit.Yesterday))
	roundTrip(t, writeTranscript(t, text), text)
}

func TestTheFixturesImport(t *testing.T) {
	t.Parallel()
	path := shared(t, "fixtures", "openclaw-session.jsonl.xz")
	text, err := exec.Command("xz", "-dc", path).Output()
	testkit.Must(t, err)
	roundTrip(t, path, string(text))

	theirs, m := testkit.OpenDB(t, unpack(t, "claude-lcm")), homeless(t)
	m.start("lcmd", "import", theirs.Path).succeed()
	const all = `SELECT created_at, role, content FROM messages WHERE length(content) < 100000
		AND content NOT GLOB '[[]LCM*' ORDER BY 1, 2, 3`
	m.DB = testkit.OpenDB(t, m.Path)
	if m.Text(all) != theirs.Text(all) || m.Int(`SELECT count(*) FROM messages`) != theirs.Int(`SELECT count(*) FROM messages`) {
		t.Error("claude-lcm's messages differ")
	}

	// The gateway has stored that session, under another name.
	m = newMachine(t, testkit.OpenDB(t, unpack(t, "public-conversations")))
	if report := m.start("lcmd", "import", "--json", writeTranscript(t, string(text))).succeed(); gjson.Get(report,
		"[imported,already_stored]").Raw != "[0,900]" {
		t.Error(report)
	}
}

// BenchmarkImport times whole imports beside a second writer. A turn has about 3.3 messages.
func BenchmarkImport(b *testing.B) {
	for _, shape := range []struct{ files, turns int }{{1, 3000}, {1, 30000}, {5000, 2}} {
		b.Run(fmt.Sprintf("%dx%d", shape.files, shape.turns*10/3), func(b *testing.B) {
			dir, count := b.TempDir(), 0
			for i := range shape.files {
				session := testkit.Session{ID: fmt.Sprint("s", i), Dir: fmt.Sprint("/nowhere/project", i%50), Branch: "main"}
				messages := sample.Conversation(uint64(i), shape.turns, testkit.Yesterday)
				count += len(messages)
				testkit.Must(b, os.WriteFile(filepath.Join(dir, session.ID+".jsonl"), []byte(session.Transcript(0, messages)), 0o600))
			}
			var cpu, longestWait time.Duration
			for b.Loop() {
				b.StopTimer()
				m := newMachine(b, testkit.NewDB(b, "0.15"))
				talking := m.Add("agent:talking:main", sample.Heartbeat(time.Now()))
				// The time of its own upkeep is no wait for our lock.
				m.Do(`PRAGMA wal_autocheckpoint = 0`)
				b.StartTimer()
				p := m.start("lcmd", "import", dir)
				longestWait = max(longestWait, m.longestWaitBeside(p, talking))
				cpu += p.ProcessState.UserTime() + p.ProcessState.SystemTime()
			}
			b.ReportMetric(float64(count*b.N)/b.Elapsed().Seconds(), "messages/s")
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
			b.ReportMetric(float64(longestWait.Milliseconds()), "longest-wait-ms")
		})
	}
}

// longestWaitBeside writes to a conversation until the process has ended.
func (m *machine) longestWaitBeside(p *process, conversation int64) (longest time.Duration) {
	done := make(chan error)
	go func() { done <- p.Wait() }()
	for {
		select {
		case err := <-done:
			testkit.Must(m.t, err)
			return longest
		case <-time.After(50 * time.Millisecond):
			start := time.Now()
			m.Say(conversation, "Still here.", start)
			longest = max(longest, time.Since(start))
		}
	}
}
