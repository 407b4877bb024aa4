package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"lcmd/compaction"
	"lcmd/internal/admin"
	"lcmd/internal/testkit"
)

// says runs lcmd, checks its exit status and that its output has each of some texts, and returns the output.
func (m *machine) says(command string, status int, texts ...string) string {
	m.t.Helper()
	p := m.start(strings.Fields("lcmd " + command)...)
	got := p.status()
	for _, text := range append(texts, "") {
		if got != status || !strings.Contains(p.stdout.String()+p.stderr.String(), text) {
			m.t.Fatalf("lcmd %s: want status %d and %q, got %d\n%s\n%s", command, status, text, got, &p.stdout, &p.stderr)
		}
	}
	return p.stdout.String()
}

func (m *machine) journal() *testkit.DB {
	return testkit.OpenDB(m.t, filepath.Join(strings.TrimPrefix(m.env[0], "HOME="), ".local/state/lcmd/state.db"))
}

func TestUndoRestoresEveryFixture(t *testing.T) {
	for _, fixture := range []string{"lossless-claw-0.4.0", "lossless-claw-0.15.3", "lossless-claw-1.0.0-beta.4", "public-conversations"} {
		t.Run(fixture, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, testkit.OpenDB(t, unpack(t, fixture)))
			original := m.Content()
			m.says("doctor", exitOK)
			m.says("--run-now --session agent:coder:*", exitOK)
			m.useMock("ok")
			m.says("--run-now", exitOK)
			m.says("doctor", exitOK)
			m.says("undo --yes", exitOK, "Run 2")
			m.says("undo --yes", exitOK, "Run 1")
			if m.Content() != original {
				t.Error("the database is not as it was")
			}
		})
	}
}

func TestUndoRefusesOneConversationAndRestoresTheOthers(t *testing.T) {
	t.Parallel()
	m := newMachine(t, testkit.NewDB(t, "0.15"))
	for _, key := range []string{"agent:built:on", "agent:awake:now", "agent:plain:one"} {
		m.AddIdle(key, 200)
	}
	before := m.History()
	m.run(exitOK)
	testkit.Must(t, m.StartPass(1, "summary", 2).Finish())
	m.Age(time.Hour)
	m.Say(2, "Good morning.", time.Now())
	m.says("undo --yes", exitFailed, "has been condensed into", "must be quiet for 10m")
	if got := m.Text(`SELECT DISTINCT conversation_id FROM summaries ORDER BY 1`); got != "1\n2" {
		t.Fatalf("summaries are left in conversations %q", got)
	}

	// With a shorter idle time the wait is shorter too.
	m.env = append(m.env, "LCMD_IDLE_AFTER=2s")
	m.Say(2, "Still here.", time.Now())
	m.says("undo --yes --wait 1m --session *awake*", exitOK, "waiting for conversations to be quiet")
	m.Check(before)
	if reason := m.run(exitOK).Conversations[2].Reason; reason != compaction.Held {
		t.Errorf("an undone conversation has the reason %q", reason)
	}
}

func TestAKilledRunIsReportedAndCanBeUndone(t *testing.T) {
	t.Parallel()
	m := newMachine(t, testkit.NewDB(t, "0.15"))
	m.AddIdle("agent:first:main", 200)
	m.AddIdle("agent:second:main", 100)
	m.Do(`UPDATE messages SET content = 'Hang here. ' || content WHERE conversation_id = 2`)
	original, hang := m.Content(), make(chan struct{})
	defer close(hang)
	m.useModel(testkit.NewOllama(t, 32768, func(c testkit.Call) testkit.Answer {
		if strings.Contains(c.Prompt(), "Hang here.") {
			<-hang
		}
		return testkit.Sound(c)
	}).URL, "scripted")
	p := m.start()
	for deadline := time.Now().Add(time.Minute); m.Summaries() == 0 && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	m.says("status", exitOK, "under way")
	m.says("undo --yes", exitRunning)
	testkit.Must(t, p.Process.Kill())
	p.status()
	m.says("status", exitOK, "run 1 was killed")
	m.says("report", exitOK, "unfinished")
	m.says("undo --yes", exitOK)
	if m.Content() != original {
		t.Error("the database is not as it was")
	}
}

func TestARaceIsFoundByTheNextRunAndMendedByTheDoctor(t *testing.T) {
	t.Parallel()
	m := newMachine(t, testkit.NewDB(t, "0.15"))
	id := m.AddIdle("agent:main:main", 100)
	before, waiting := m.History(), m.StartPass(id, "message", 30)
	m.run(exitOK)
	m.Do(`DROP TRIGGER lcmd_guard`)
	testkit.Must(t, waiting.Finish())
	m.says("doctor --fix", exitFailed, "not mended, as it is in use")
	m.Age(time.Hour)
	damaged := m.Content()
	for range 2 {
		m.says("--run-now", exitFailed, "Damage in agent:main:main", "lcmd doctor --fix")
	}
	m.says("status", exitOK, "agent:main:main is damaged")
	m.says("doctor", exitFailed, "dropped messages")
	if m.Content() != damaged {
		t.Fatal("a damaged conversation was written to")
	}
	m.says("doctor --fix", exitOK, "`lcmd undo 5` takes that back")
	m.says("report", exitOK, "fixed")
	m.says("undo --yes", exitOK)
	if m.Content() != damaged {
		t.Fatal("undo did not take the fix back")
	}
	m.says("doctor --fix", exitOK)
	m.says("--run-now", exitOK, "Removed 1 unused summary")
	m.Check(before)
}

func TestStatusWarnsOfWhatHasStopped(t *testing.T) {
	t.Parallel()
	m := newMachine(t, testkit.NewDB(t, "0.15"))
	m.AddIdle("agent:main:main", 100)
	status := func() (s admin.Status) {
		testkit.Must(t, json.Unmarshal([]byte(m.says("status --json", exitOK)), &s))
		return s
	}
	s := status()
	if report := m.run(exitOK); s.Database.Largest[0].Tokens != report.TokensBefore || s.Database.Backlog == 0 || s.LastRun != nil {
		t.Errorf("before the run: %+v", s)
	}
	s = status()
	if len(s.Warnings) > 0 || s.Database.Backlog > 0 || s.NextRun.Hour() != 4 {
		t.Errorf("after the run: %+v", s)
	}
	m.journal().Do(`UPDATE runs SET started_at = started_at - 2 * 86400`)
	m.Do(`UPDATE messages SET created_at = datetime(created_at, '-5 days')`)
	m.AddIdle("cc:project:main", 1) // an import is no sign of the gateway
	m.says("--run-now --only memory", exitOK)
	m.says("status", exitOK, "nightly runs have stopped", "ingestion may have stopped")
}

func TestAReportShowsTextAsText(t *testing.T) {
	t.Parallel()
	const hostile, secret = "<script>alert(1)</script>\x1b]0;owned\a\u202e", "sk-ant-api03-Zk3Jq8Lw0Xv5Bn7Rt2Yh9Ud4"
	m := newMachine(t, testkit.NewDB(t, "0.15"))
	m.AddIdle("agent:"+hostile, 100)
	m.run(exitOK)
	m.Do(`UPDATE summaries SET content = ?1, model = ?1`, hostile+" "+secret)
	for _, command := range []string{"report", "report --html", "status", "doctor", "undo --dry-run"} {
		p := m.start(strings.Fields("lcmd " + command)...)
		p.status()
		out := p.stdout.String()
		if !strings.Contains(out, "alert(1)") || strings.ContainsAny(out, "\x1b\a\u202e") || strings.Contains(out, secret[:20]) {
			t.Errorf("%s gave\n%q", command, out)
		}
		if strings.HasSuffix(command, "html") &&
			(strings.Contains(out, "<script") || strings.Contains(out, "://") || strings.Contains(out, "ZgotmplZ")) {
			t.Errorf("the page is not plain and whole:\n%s", out)
		}
	}
}

func TestABackupIsWholeAndPrivateBesideAWriter(t *testing.T) {
	t.Parallel()
	m := newMachine(t, testkit.NewDB(t, "0.15"))
	id := m.AddIdle("agent:main:main", 100)
	m.Say(id, "Only in the WAL.", time.Now())
	want, path := m.Content(), filepath.Join(t.TempDir(), "it's 100% a ?copy.db")
	m.Do(`BEGIN IMMEDIATE; DELETE FROM context_items`)
	if p := m.start("lcmd", "backup", path); p.status() != exitOK {
		t.Fatal(&p.stderr)
	}
	m.Do(`ROLLBACK`)
	files, _ := os.ReadDir(filepath.Dir(path))
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 || len(files) != 1 || testkit.OpenDB(t, path).Content() != want {
		t.Errorf("the copy is %v (%v), among %v", info, err, files)
	}
}

func TestMonitoringHearsOfEachRun(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	heard := map[string]string{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		heard[r.Method+" "+r.URL.String()] = string(body)
	}))
	metrics := filepath.Join(t.TempDir(), "lcmd.prom")
	m := newMachine(t, testkit.NewDB(t, "0.15"), "LCMD_METRICS_FILE="+metrics,
		"LCMD_WEBHOOK_URL="+server.URL+"/hook/private", "LCMD_HEALTHCHECK_URL="+server.URL+"/ping?k=v")
	m.AddIdle("agent:main:main", 100)
	told := func(texts ...string) {
		t.Helper()
		mu.Lock()
		defer mu.Unlock()
		file, _ := os.ReadFile(metrics)
		got := fmt.Sprint(heard, string(file))
		for _, text := range texts {
			if !strings.Contains(got, text) || strings.Contains(got, "agent:main") {
				t.Errorf("want %q and no session in %s", text, got)
			}
		}
		clear(heard)
	}
	m.says("--dry-run", exitOK)
	told("map[]")
	m.run(exitOK)
	told("GET /ping?k=v", `POST /hook/private:{"text":"lcmd: compacted 1 conversation`,
		"\nlcmd_last_run_success 1\n", "\nlcmd_last_run_conversations 1\n")
	m.env = append(m.env, "LCM_DATABASE_PATH=/missing.db")
	m.run(exitFailed)
	told("GET /ping/fail?k=v", `"ok":false`, "\nlcmd_last_run_success 0\n", "\nlcmd_last_success_timestamp_seconds 1")

	server.Close()
	if out := m.says("--run-now --only memory", exitFailed, "could not report to LCMD_WEBHOOK_URL"); strings.Contains(out, "private") {
		t.Errorf("the address is in %s", out)
	}
}
