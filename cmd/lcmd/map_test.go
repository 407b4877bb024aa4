package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"lcmd/internal/mapper"
	"lcmd/internal/testkit"
)

const numberSchema = `{"type":"object","required":["n"],"properties":{"n":{"type":"integer"}}}`

// mapping is a machine with an input, on which a scripted model answers each line with itself.
type mapping struct {
	*machine
	server        *testkit.Ollama
	input, output string
	prompt        string
	schema        string
}

func echo(c testkit.Call) testkit.Answer {
	line, _, _ := strings.Cut(c.Prompt(), "\n")
	return testkit.Answer{Text: line}
}

func numbered(from, to int) (lines []string) {
	for n := from; n <= to; n++ {
		lines = append(lines, fmt.Sprintf(`{"n":%d}`, n))
	}
	return lines
}

func newMapping(t testing.TB, lines []string) *mapping {
	dir := t.TempDir()
	m := &mapping{
		machine: newMachine(t, testkit.NewDB(t, "0.15")), server: testkit.NewOllama(t, 32768, echo),
		input: filepath.Join(dir, "in.jsonl"), output: filepath.Join(dir, "out.jsonl"), prompt: "Repeat it.", schema: numberSchema,
	}
	m.useModel(m.server.URL, "scripted")
	m.setInput(strings.Join(lines, "\n"))
	return m
}

func (m *mapping) setInput(text string) {
	testkit.Must(m.t, os.WriteFile(m.input, []byte(text), 0o600))
}

func (m *mapping) begin(flags ...string) *process {
	return m.start(append([]string{"lcmd", "map", "--json", "--input", m.input, "--output",
		m.output, "--prompt", m.prompt, "--schema", m.schema}, flags...)...)
}

// end checks the exit status, and returns the report and the rows of the output.
func (m *mapping) end(p *process, want int) (report mapper.Report, rows []mapper.Row) {
	m.t.Helper()
	if status := p.status(); status != want || json.Unmarshal(p.stdout.Bytes(), &report) != nil {
		m.t.Fatalf("exit status %d, want %d\n%s\n%s", status, want, &p.stdout, &p.stderr)
	}
	text, err := os.ReadFile(m.output)
	testkit.Must(m.t, err)
	for line := range strings.Lines(string(text)) {
		var row mapper.Row
		testkit.Must(m.t, json.Unmarshal([]byte(line), &row))
		rows = append(rows, row)
	}
	return report, rows
}

// expect does a run, which must give these results in this many calls.
func (m *mapping) expect(calls int, want []string, flags ...string) {
	m.t.Helper()
	report, rows := m.end(m.begin(flags...), exitOK)
	var got []string
	for _, row := range rows {
		got = append(got, string(row.Result))
	}
	if report.Calls != calls || !slices.Equal(got, want) {
		m.t.Errorf("made %d calls, want %d; got %v", report.Calls, calls, got)
	}
}

func TestMapKeepsTheOrderOfLinesThatFinishOutOfIt(t *testing.T) {
	t.Parallel()
	lines := numbered(1, 40)
	m, last := newMapping(t, lines), make(chan struct{})
	m.server.Rescript(func(c testkit.Call) testkit.Answer {
		switch c.Prompt() {
		case lines[0]:
			<-last
		case lines[39]:
			close(last)
		}
		return echo(c)
	})
	m.expect(40, lines, "--concurrency", "4")
	if c := m.server.Calls()[0]; string(c.Format) != numberSchema || len(c.Messages) != 2 ||
		!strings.HasPrefix(c.Messages[0].Content, m.prompt) {
		t.Errorf("sent %+v", c)
	}
}

func TestMapAsksOnlyWhatHasChanged(t *testing.T) {
	t.Parallel()
	lines := append(numbered(1, 9), `{"n":9}`)
	m := newMapping(t, lines)
	m.expect(10, lines, "--concurrency", "1")
	m.setInput("\ufeff" + strings.ReplaceAll(strings.Join(lines, "\r\n \r\n"), ":", ": ") + "\r\n")
	m.env = append(m.env, "LCMD_STATE_DIR="+t.TempDir())
	m.expect(0, lines)

	lines = slices.Concat(numbered(20, 21), lines[5:], lines[:3])
	m.setInput(strings.Join(lines, "\n"))
	m.expect(2, lines)

	// One result is spoilt, and the last row is cut short.
	text, err := os.ReadFile(m.output)
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(m.output, []byte(strings.Replace(string(text[:len(text)-9]), `{"n":20}`, `{"n":"20"}`, 1)), 0o600))
	m.expect(2, lines)

	m.prompt = "Say it again."
	m.expect(10, lines)
}

func TestMapRetriesWithTheFaultAndGivesUp(t *testing.T) {
	t.Parallel()
	m := newMapping(t, numbered(1, 3))
	m.server.Rescript(func(c testkit.Call) testkit.Answer {
		switch prompt := c.Prompt(); {
		case prompt == `{"n":1}`, strings.HasPrefix(prompt, `{"n":2}`):
			return testkit.Answer{Text: `{"n":"one"}`}
		case prompt == `{"n":3}` && c.Options.NumPredict < 4000:
			return testkit.Answer{Text: `{"n":`, DoneReason: "length"}
		case prompt != `{"n":3}` && !strings.Contains(prompt, "at '/n': got string, want integer"):
			t.Errorf("asked again with %q", prompt)
		}
		return echo(c)
	})
	report, rows := m.end(m.begin(), exitFailed)
	if report.Calls != 2+3+2 || report.Failed != 1 || string(rows[0].Result)+string(rows[2].Result) != `{"n":1}{"n":3}` ||
		!strings.Contains(rows[1].Error, "want integer") {
		t.Errorf("got %+v and %+v", report, rows)
	}
	m.server.Rescript(echo)
	m.expect(1, numbered(1, 3))
}

func TestMapGoesOnPastLinesThatTheServerRefuses(t *testing.T) {
	t.Parallel()
	m := newMapping(t, append(slices.Repeat([]string{`"refused"`}, 8), `"`+strings.Repeat("long ", 40000)+`"`, `{"n":1}`))
	m.server.Rescript(func(c testkit.Call) testkit.Answer {
		if c.Prompt() == `"refused"` {
			return testkit.Answer{Status: 400, Text: `{"error":"no"}`}
		}
		return echo(c)
	})
	if report, rows := m.end(m.begin(), exitFailed); report.Failed != 9 ||
		report.Succeeded != 1 || !strings.Contains(rows[8].Error, "too long") {
		t.Errorf("got %+v", report)
	}
}

func TestAStoppedMapResumes(t *testing.T) {
	t.Parallel()
	for _, stop := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGHUP} {
		if signal.Ignored(stop) {
			continue
		}
		const finished, concurrency = 30, 3
		lines := numbered(1, 50)
		m, stuck, release := newMapping(t, lines), make(chan struct{}), make(chan struct{})
		var others, held atomic.Int32
		m.server.Rescript(func(c testkit.Call) testkit.Answer {
			// The first line is among those in flight, so that no row can have been written in order.
			if c.Prompt() == lines[0] || others.Add(1) > finished {
				if held.Add(1) == concurrency {
					close(stuck)
				}
				<-release
			}
			return echo(c)
		})
		p := m.begin("--concurrency", fmt.Sprint(concurrency))
		<-stuck
		if second := m.begin(); second.status() != exitRunning {
			t.Errorf("a second map on the same output said %s", &second.stderr)
		}
		m.run(exitOK)
		testkit.Must(t, p.Process.Signal(stop))
		if stop == syscall.SIGKILL {
			p.status()
		} else if report, rows := m.end(p, exitFailed); report.Succeeded != finished ||
			len(rows) != len(lines) || !strings.Contains(rows[0].Error, "interrupted") {
			t.Errorf("%v gave %+v", stop, report)
		}
		close(release)
		m.server.Rescript(echo)
		m.expect(len(lines)-finished, lines)
		if left, _ := os.ReadDir(filepath.Dir(m.output)); len(left) != 2 {
			t.Errorf("%v left %v", stop, left)
		}
	}
}

func TestMapStopsAtTheTokenLimitOrAnOutageAndUsesAFallback(t *testing.T) {
	t.Parallel()
	lines := numbered(1, 120)
	m := newMapping(t, lines)
	m.env = append(m.env, "LCMD_MAX_TOKENS=1700")
	first, rows := m.end(m.begin(), exitFailed)
	if first.Succeeded == 0 || first.Failed != 0 || !strings.Contains(first.Stopped, "LCMD_MAX_TOKENS") ||
		!strings.HasPrefix(rows[119].Error, "not done") {
		t.Fatalf("got %+v", first)
	}

	m.env = append(m.env, "LCMD_MAX_TOKENS=0")
	m.server.Rescript(func(c testkit.Call) testkit.Answer {
		if c.Model == "scripted" {
			return testkit.Answer{Status: 401, Text: `{}`}
		}
		return echo(c)
	})
	if report, _ := m.end(m.begin(), exitFailed); report.Succeeded != first.Succeeded ||
		!strings.Contains(report.Stopped, "credentials") || len(m.server.Calls()) > 3 {
		t.Errorf("an outage gave %+v in %d calls", report, len(m.server.Calls()))
	}

	m.env = append(m.env, "LCM_FALLBACK_PROVIDERS=ollama/spare")
	report, lastRows := m.end(m.begin(), exitOK)
	if report.Calls != first.NotDone || len(report.Notes) != 1 {
		t.Errorf("a fallback gave %+v", report)
	}
	// Calls run side by side, so any line may be among those that the limit turned away.
	for i, row := range lastRows {
		if wasLeft := rows[i].Error != ""; wasLeft != (row.Fallback == "spare") {
			t.Errorf("line %d had the error %q, and now names the fallback %q", i+1, rows[i].Error, row.Fallback)
		}
	}
}

func TestRealOllamaMapsLines(t *testing.T) {
	opts := realOllama(t)
	m := newMapping(t, []string{`{"text":"Maria flew to Lisbon on Monday."}`, `{"text":"The office of Kenji is in Osaka."}`})
	m.useModel(opts.BaseURL, opts.Model)
	m.env = append(m.env, "LCMD_CONTEXT_WINDOW=4096")
	m.prompt = "Name the person and the city in the text."
	m.schema = `{"type":"object","required":["person","city"],"additionalProperties":false,
		"properties":{"person":{"type":"string","maxLength":40},"city":{"type":"string","maxLength":40}}}`
	_, rows := m.end(m.begin(), exitOK)
	for i, city := range []string{"Lisbon", "Osaka"} {
		var got struct{ Person, City string }
		t.Logf("%s", rows[i].Result)
		if json.Unmarshal(rows[i].Result, &got) != nil || !strings.Contains(got.City, city) {
			t.Errorf("line %d does not name %s", i+1, city)
		}
	}
}

// BenchmarkMap times lcmd's own share of a map, against a model that answers at once.
func BenchmarkMap(b *testing.B) {
	for _, lines := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			m := newMapping(b, numbered(1, lines))
			var cpu time.Duration
			for b.Loop() {
				m.server.Rescript(echo)
				p := m.begin("--concurrency", "16")
				m.end(p, exitOK)
				cpu += p.ProcessState.UserTime() + p.ProcessState.SystemTime()
				testkit.Must(b, os.Remove(m.output))
			}
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}
