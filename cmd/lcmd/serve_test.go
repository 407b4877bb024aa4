package main

import (
	"encoding/json"
	"encoding/xml"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"lcmd/internal/install"
	"lcmd/internal/nightly"
	"lcmd/internal/testkit"
)

// serving is a running `lcmd serve`.
type serving struct {
	*process
	reports *json.Decoder
}

func (m *machine) serve(env ...string) serving {
	m.t.Helper()
	m.env = append(m.env, env...)
	p := &process{Cmd: exec.CommandContext(m.t.Context(), "lcmd", "serve", "--json"), t: m.t}
	p.Env, p.Stderr = m.env, &p.stderr
	out, err := p.StdoutPipe()
	testkit.Must(m.t, err)
	testkit.Must(m.t, p.Start())
	limit := time.AfterFunc(time.Minute, func() { _ = p.Process.Kill() })
	m.t.Cleanup(func() { limit.Stop() })
	return serving{p, json.NewDecoder(out)}
}

func (s serving) next() (report nightly.Report) {
	s.t.Helper()
	if err := s.reports.Decode(&report); err != nil {
		s.t.Fatalf("%v; exit status %d\n%s", err, s.status(), &s.stderr)
	}
	return report
}

func (s serving) stop() {
	s.t.Helper()
	testkit.Must(s.t, s.Process.Signal(syscall.SIGTERM))
	if status := s.status(); status != exitOK {
		s.t.Errorf("exit status %d\n%s", status, &s.stderr)
	}
}

// missedRun gives the settings of a daily schedule whose last time was missed, and whose next is far off.
func missedRun(t *testing.T) []string {
	dir := t.TempDir()
	testkit.Must(t, install.Stamp(dir).Write(time.Now().AddDate(0, 0, -3)))
	return []string{"LCMD_STATE_DIR=" + dir, "LCMD_SCHEDULE=@every 24h"}
}

func TestServeSurvivesAFailedRunAndReadsItsSettingsAgain(t *testing.T) {
	t.Parallel()
	m, file := backlog(t, 1), filepath.Join(t.TempDir(), "lcmd.env")
	before := m.History()
	testkit.Must(t, os.WriteFile(file, []byte("LCM_SUMMARY_MODEL=command/false"), 0o600))
	s := m.serve("LCMD_SCHEDULE=@every 1s", "LCMD_ENV_FILE="+file)
	if s.next().OK {
		t.Error("the first run did not fail")
	}
	testkit.Must(t, os.WriteFile(file, nil, 0o600))
	for report := s.next(); !report.OK; report = s.next() {
		t.Log(report.Compaction.Detail)
	}
	s.stop()
	if m.Summaries() == 0 {
		t.Error("nothing was compacted")
	}
	m.Check(before)
}

func TestServeStoresWhatIsFinishedOnASignalAndGoesOnAtItsNextStart(t *testing.T) {
	t.Parallel()
	m := backlog(t, 1)
	before, waiting := m.History(), make(chan struct{})
	m.useModel(testkit.NewOllama(t, 32768, func(c testkit.Call) testkit.Answer {
		if c.N == 3 {
			waiting <- struct{}{}
			<-t.Context().Done()
		}
		return testkit.Sound(c)
	}).URL, "scripted")
	first := m.serve(append(missedRun(t), "LCMD_CONCURRENCY=1")...)
	<-waiting
	// A timer's call finds the run in progress, which is no failure.
	if call := m.start("lcmd", "--run-now", "--if-due", "--quiet"); call.status() != exitOK || call.stdout.Len()+call.stderr.Len() > 0 {
		t.Errorf("the timer's call said %s%s", &call.stdout, &call.stderr)
	}
	if status := m.start("lcmd", "status", "--json"); status.status() > exitFailed || !strings.Contains(status.stdout.String(), `"serve"`) {
		t.Errorf("status does not see it: %s", &status.stdout)
	}
	if early := m.start("lcmd", "uninstall"); early.status() != exitRunning {
		t.Errorf("uninstall said %s%s", &early.stdout, &early.stderr)
	}
	first.stop()
	if m.Summaries() != 2 {
		t.Errorf("%d summaries were stored", m.Summaries())
	}

	second := m.serve()
	if report := second.next(); !report.OK || m.Summaries() <= 2 {
		t.Errorf("the next start left %d summaries", m.Summaries())
	}
	second.stop()
	m.Check(before)
}

func TestServeComesBackToABusyConversation(t *testing.T) {
	t.Parallel()
	m := backlog(t, 1)
	// Its last word lies ahead, so that it is busy however slowly the process starts.
	m.Say(1, "One more thing about the boat.", time.Now().Add(time.Hour))
	s := m.serve(append(missedRun(t), "LCMD_IDLE_AFTER=1s")...)
	if report := s.next(); !report.Totals().InUse || m.Summaries() > 0 {
		t.Fatalf("the first run did not leave it: %+v", report.Compaction)
	}
	for _, table := range []string{"messages", "context_items"} {
		m.Do(`UPDATE ` + table + ` SET created_at = datetime('now', '-1 hour') WHERE created_at > datetime('now', '-1 hour')`)
	}
	for m.Summaries() == 0 {
		if report := s.next(); report.Memory != nil {
			t.Error("a further try did the memory job again")
		}
	}
	s.stop()
}

func TestServeRefusesAScheduleByName(t *testing.T) {
	for _, schedule := range []string{"CRON_TZ=UTC", "0 4 30 2 *", "@every -1h", "at four"} {
		m := &machine{t: t, env: []string{"HOME=" + t.TempDir(), "LCMD_SCHEDULE=" + schedule}}
		if p := m.start("lcmd", "serve"); p.status() != exitUsage || !strings.HasPrefix(p.stderr.String(), "lcmd: LCMD_SCHEDULE is") {
			t.Errorf("%s: %s", schedule, &p.stderr)
		}
	}
}

func TestOnlyAScheduledRunWaitsAllNightForAServer(t *testing.T) {
	t.Parallel()
	const short, long = "for_up_to=30s", "for_up_to=2h5"
	for command, want := range map[string]string{
		"lcmd --run-now":                          short,
		"SYSTEMD_EXEC_PID=1 lcmd --run-now":       short,
		"SYSTEMD_EXEC_PID=$$ exec lcmd --run-now": long,
		"lcmd --run-now --keep-trying":            long,
		"lcmd --run-now --if-due":                 long,
		"serve":                                   long,
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			m := backlog(t, 1)
			m.env = append(m.env, missedRun(t)...)
			m.useModel(testkit.NewOllama(t, 32768, func(c testkit.Call) testkit.Answer {
				if c.N == 1 {
					return testkit.Answer{Status: http.StatusServiceUnavailable}
				}
				return testkit.Sound(c)
			}).URL, "small")
			var p *process
			if command == "serve" {
				s := m.serve()
				s.next()
				s.stop()
				p = s.process
			} else {
				p = m.start("sh", "-c", command)
				p.status()
			}
			if !strings.Contains(p.stderr.String(), want) || m.Summaries() == 0 {
				t.Errorf("it wrote %d summaries, and said:\n%s", m.Summaries(), &p.stderr)
			}
		})
	}
}

// BenchmarkCallThatIsNotDue is what each of cron's calls between the runs costs.
func BenchmarkCallThatIsNotDue(b *testing.B) {
	m := &machine{t: b, env: []string{"HOME=" + b.TempDir(), "LCMD_SCHEDULE=@every 24h"}}
	var cpu time.Duration
	for b.Loop() {
		p := m.start("lcmd", "--run-now", "--if-due")
		if p.status() != exitOK || p.stdout.Len() > 0 {
			b.Fatalf("%s%s", &p.stdout, &p.stderr)
		}
		cpu += p.ProcessState.UserTime() + p.ProcessState.SystemTime()
	}
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
}

func TestUninstallDropsTheGuardAndKeepsTheData(t *testing.T) {
	t.Parallel()
	const guards = `SELECT count(*) FROM sqlite_schema WHERE name LIKE 'lcmd%'`
	m := backlog(t, 1)
	m.run(exitOK)
	armed, summaries := m.Int(guards), m.Text(allSummaries)
	if p := m.start("lcmd", "uninstall"); p.status() != exitOK || armed == 0 || m.Int(guards) > 0 || m.Text(allSummaries) != summaries {
		t.Errorf("%d of %d guards are left: %s%s", m.Int(guards), armed, &p.stdout, &p.stderr)
	}
}

func TestALaunchdAgentKeepsAwkwardPaths(t *testing.T) {
	t.Parallel()
	h := newHostHome(t)
	var plan install.Plan
	testkit.Must(t, json.Unmarshal([]byte(h.exec(h.program, "install", "--launchd", "--print", "--json")), &plan))
	var agent struct {
		Command []string `xml:"dict>array>string"`
		Minutes []int    `xml:"dict>array>dict>integer"`
	}
	testkit.Must(t, xml.Unmarshal([]byte(plan.Files[1].Content), &agent))
	if !strings.HasSuffix(agent.Command[0], awkward+"/lcmd") || len(agent.Minutes) != 4 {
		t.Errorf("got %+v", agent)
	}
}

func TestStatusGoesByTheScheduleOfARunningServe(t *testing.T) {
	t.Parallel()
	m := newMachine(t, testkit.NewDB(t, "0.15"))
	terminal := *m
	s := m.serve("LCMD_SCHEDULE=@every 1s")
	s.next()
	s.next()
	terminal.says("status --json", exitOK, `"schedule": "every`)
	testkit.Must(t, s.Process.Signal(syscall.SIGTERM))
	s.status()
	terminal.says("status --json", exitOK, "04:00 UTC")
}
