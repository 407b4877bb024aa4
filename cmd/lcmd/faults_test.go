package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"lcmd/compaction"
	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

// backlog makes a database whose small chunks take many calls and transactions.
func backlog(t *testing.T, conversations int) *machine {
	db := testkit.NewDB(t, "1.0")
	for i := range conversations {
		db.AddIdle(fmt.Sprint("agent:a:", i), 50)
	}
	return newMachine(t, db, "LCM_LEAF_CHUNK_TOKENS=2000", "LCM_FRESH_TAIL_COUNT=8", "LCM_SUMMARY_PREFIX_TARGET_TOKENS=2500")
}

// clone gives a new machine with a copy of the database.
func (m *machine) clone() *machine {
	path := filepath.Join(m.t.TempDir(), "lcm.db")
	m.Do(`VACUUM INTO ?`, path)
	db := testkit.OpenDB(m.t, path)
	db.Do(`PRAGMA journal_mode = WAL`)
	return &machine{DB: db, t: m.t, env: append(m.env[:len(m.env):len(m.env)], "HOME="+m.t.TempDir(), "LCM_DATABASE_PATH="+path)}
}

const allSummaries = `SELECT conversation_id, depth, earliest_at, content FROM summaries ORDER BY 1, 2, 3`

func TestAKillAtAnyPointLosesNothingAndTheNextRunFinishes(t *testing.T) {
	t.Parallel()
	original := backlog(t, 5)
	server := testkit.NewOllama(t, 32768, testkit.Sound)
	original.useModel(server.URL, "scripted")
	before, whole := original.History(), original.clone()
	start := time.Now()
	calls := whole.run(exitOK).Calls
	length := time.Since(start)

	const kills = 24
	random, midway := rand.New(rand.NewPCG(1, 1)), 0
	for i := range kills {
		m := original.clone()
		// Half the kills follow a certain call, and half fall anywhere in the run.
		reached, delay := make(chan struct{}), length*time.Duration(i)/kills
		// Small conversations share a transaction, so once the model stalls until the first are stored.
		stalls, killed := i == kills*3/4+1, make(chan struct{})
		server.Rescript(func(c testkit.Call) testkit.Answer {
			if c.N == 1+calls*i/kills {
				close(reached)
			}
			if stalls && c.N > calls*i/kills {
				<-killed
			}
			return testkit.Sound(c)
		})
		p := m.start()
		if i%2 == 1 {
			<-reached
			delay = time.Duration(random.IntN(8000)) * time.Microsecond
		}
		for deadline := time.Now().Add(time.Minute); stalls && m.Summaries() == 0 && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
		time.Sleep(delay)
		_ = p.Process.Kill() // it may have finished
		p.status()
		close(killed)
		m.Check(before)
		if n := m.Summaries(); 0 < n && n < whole.Summaries() {
			midway++
		}

		m.run(exitOK)
		m.Check(before)
		if m.Text(allSummaries) != whole.Text(allSummaries) {
			t.Errorf("after kill %d the summaries differ from those of an unbroken run", i)
		}
		if paid := len(server.Calls()); paid > calls+3 {
			t.Errorf("kill %d made %d calls of %d; only those in flight may be repeated", i, paid, calls)
		}
	}
	if midway == 0 {
		t.Error("no kill fell between two commits")
	}
}

func TestASecondProcessAppendsThroughout(t *testing.T) {
	t.Parallel()
	m := backlog(t, 6)
	const talking, waking = 1, 2
	before, started, stop := m.History(), make(chan struct{}), make(chan struct{})
	var once sync.Once
	m.useModel(testkit.NewOllama(t, 32768, func(c testkit.Call) testkit.Answer {
		once.Do(func() {
			if err := m.Append(waking, sample.Message{Role: "user", Text: "Back again.", At: time.Now()}); err != nil {
				t.Error(err)
			}
			close(started)
		})
		return testkit.Sound(c)
	}).URL, "scripted")
	m.Say(talking, "Still here.", time.Now())
	var gateway sync.WaitGroup
	gateway.Go(func() {
		for range 100_000 {
			select {
			case <-stop:
				return
			case <-time.After(2 * time.Millisecond):
				if err := m.Append(talking, sample.Message{Role: "user", Text: "And another thing.", At: time.Now()}); err != nil {
					t.Errorf("the gateway's write failed: %v", err)
				}
			}
		}
	})
	report := m.run(exitOK)
	close(stop)
	gateway.Wait()
	<-started

	m.Check(before)
	for _, o := range report.Conversations {
		if (o.Status == compaction.Compacted) != (o.ID > waking) {
			t.Errorf("conversation %d was %s: %s", o.ID, o.Status, o.Detail)
		}
		if got, want := len(m.History().Reachable(o.ID)),
			m.Int(`SELECT count(*) FROM messages WHERE conversation_id = ?`, o.ID); got != want {
			t.Errorf("conversation %d leads to %d of its %d messages", o.ID, got, want)
		}
	}
}

func TestTheGatewayBesideARun(t *testing.T) {
	t.Parallel()
	for _, release := range testkit.Releases {
		m := newMachine(t, testkit.NewDB(t, release))
		id := m.AddIdle("agent:main:main", 300)
		before, stale := m.History(), m.StartPass(id, "message", 200)
		m.run(exitOK)
		finish := stale.Finish
		if release == "0.4" {
			finish = stale.FinishInSteps
		}
		if finish() == nil {
			t.Fatalf("%s: the stale pass went through", release)
		}
		if removed := m.run(exitOK).Leftovers; (len(removed) == 1) != (release == "0.4") {
			t.Errorf("%s: the audit removed %v", release, removed)
		}
		m.Say(id, "Good morning.", time.Now())
		testkit.Must(t, m.StartPass(id, "message", 20).Finish())
		testkit.Must(t, m.StartPass(id, "summary", 4).Finish())
		m.Check(before)
	}
}

func TestALockedDatabase(t *testing.T) {
	t.Parallel()
	m := backlog(t, 2)
	server := testkit.NewOllama(t, 32768, testkit.Sound)
	m.useModel(server.URL, "scripted")
	before := m.History()
	lock, err := m.Begin()
	testkit.Must(t, err)
	if report := m.run(exitFailed); !strings.Contains(report.Detail, "locked by another program") {
		t.Errorf("got %q", report.Detail)
	}
	p := m.start()
	time.Sleep(time.Second)
	testkit.Must(t, lock.Rollback())
	if report := p.finish(exitOK); report.Calls > 0 || report.Reused == 0 || report.Reused != len(server.Calls()) {
		t.Errorf("the second run made %d calls and reused %d answers", report.Calls, report.Reused)
	}
	m.Check(before)
}

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	const report = " lcmd --run-now --json"
	for name, command := range map[string][]string{
		// Room for the log's index and a commit or two, in blocks of 512 bytes.
		"a limit on file size": {"sh", "-c", "ulimit -f 500 && exec" + report},
		"a small file system": {"unshare", "--map-root-user", "--mount", "sh", "-c", `
			db=$LCM_DATABASE_PATH && mkdir "$HOME/small" && mount -t tmpfs -o size=$(($(wc -c < "$db") + 250000)) tmpfs "$HOME/small" &&
			cp "$db" "$HOME/small" && LCM_DATABASE_PATH=$HOME/small/lcm.db` + report + `
			status=$? && cp "$HOME"/small/* "${db%/*}" && exit $status`},
	} {
		t.Run(name, func(t *testing.T) {
			if command[0] == "unshare" &&
				exec.Command(command[0], append(command[1:3:3], "mount", "-t", "tmpfs", "tmpfs", t.TempDir())...).Run() != nil {
				t.Skip("this user cannot mount a file system")
			}
			m := backlog(t, 12)
			before := m.History()
			testkit.Must(t, m.Close())
			if detail := m.start(command...).finish(exitFailed).Detail; !strings.Contains(detail, "lcm.db: the disk is full") {
				t.Errorf("got %q", detail)
			}
			m.DB = testkit.OpenDB(t, m.Path)
			m.Check(before)
			m.run(exitOK)
			m.Check(before)
			if n := m.Int(`SELECT count(DISTINCT conversation_id) FROM summaries`); n != 12 || m.Text(`PRAGMA integrity_check`) != "ok" {
				t.Errorf("%d conversations were compacted at last", n)
			}
		})
	}
}

func TestOneRunAtATimeAndASignalStoresWhatIsFinished(t *testing.T) {
	t.Parallel()
	m := backlog(t, 1)
	waiting, release := make(chan struct{}), make(chan struct{})
	m.useModel(testkit.NewOllama(t, 32768, func(c testkit.Call) testkit.Answer {
		if c.N == 3 {
			close(waiting)
			<-release
		}
		return testkit.Sound(c)
	}).URL, "scripted")
	defer close(release)
	m.env = append(m.env, "LCMD_CONCURRENCY=1")
	before, first := m.History(), m.start()
	<-waiting
	if second := m.start(); second.status() != exitRunning || !strings.Contains(second.stderr.String(), "another lcmd run") {
		t.Errorf("the second run said %q", &second.stderr)
	}
	testkit.Must(t, first.Process.Signal(syscall.SIGTERM))
	if report := first.finish(exitOK); report.Stopped == "" || m.Summaries() != 2 {
		t.Errorf("stopped by %q, with %d summaries", report.Stopped, m.Summaries())
	}
	m.Check(before)
}

func TestCorruptionInAnotherTableStopsAllWrites(t *testing.T) {
	t.Parallel()
	m := backlog(t, 2)
	page := m.Int(`SELECT rootpage FROM sqlite_schema WHERE name = 'summary_parents_parent_summary_idx'`)
	testkit.Must(t, m.Close())
	data, err := os.ReadFile(m.Path)
	testkit.Must(t, err)
	clear(data[(page-1)*4096:][:4096])
	testkit.Must(t, os.WriteFile(m.Path, data, 0o600))
	detail := m.run(exitFailed).Detail
	if after, _ := os.ReadFile(m.Path); !strings.Contains(detail, "corrupt") || string(after) != string(data) {
		t.Errorf("got %q; unchanged: %t", detail, string(after) == string(data))
	}
}
