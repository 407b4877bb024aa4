package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

const shortSoak = 6

var (
	soakNights = flag.Int("soak.nights", shortSoak, "how many nights each seed of the soak lasts")
	soakSeeds  = flag.String("soak.seeds", "1,2,3", "the seeds of the soak, with commas between them")
)

// A seed fixes the database's release and what is tried, but not how the two processes interleave.
func TestSoak(t *testing.T) {
	for name := range strings.SplitSeq(*soakSeeds, ",") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			seed, err := strconv.ParseUint(name, 10, 64)
			testkit.Must(t, err)
			s := newSoak(t, seed)
			for s.night = 1; s.night <= *soakNights; s.night++ {
				s.day()
				s.nightOf(s.weather())
				s.morning()
			}
			s.forget()
			s.release()
			s.nightOf(calm)
			s.checkSummaries()
			s.checkRepositories()
			t.Logf("%d messages, up to depth %d: %v", len(s.texts), s.Int(`SELECT max(depth) FROM summaries`), s.tally)
		})
	}
}

type weather string

const (
	calm     weather = "calm"
	noModel  weather = "no model"
	flaky    weather = "flaky model"
	killed   weather = "killed"
	fullDisk weather = "full disk"
)

// Small sizes give a deep graph within days.
var soakSettings = []string{
	"LCM_LEAF_CHUNK_TOKENS=2000", "LCM_LEAF_TARGET_TOKENS=300", "LCM_CONDENSED_TARGET_TOKENS=300", "LCM_LEAF_MIN_FANOUT=3",
	"LCM_FRESH_TAIL_COUNT=6", "LCM_SUMMARY_PREFIX_TARGET_TOKENS=1500", "LCMD_MIN_BACKLOG=1500",
}

// soak is a home in which a gateway works by day and by night, and lcmd by night.
type soak struct {
	*machine
	*oracle
	t       *testing.T
	random  *rand.Rand
	gateway func(string, testkit.Act) testkit.Effect
	model   *testkit.Ollama

	night int
	// clock is the simulated time, which lies in the past.
	clock time.Time
	// retainDepth and finishPass are the gateway's setting for /new, and its release's way to store a summary.
	retainDepth int
	finishPass  string
	active      []int64
	// passing are the conversations whose pass waits for its model, held those perhaps undone, and disturbed those used tonight.
	passing, held, disturbed map[int64]bool
	// unsound are the runs whose undoing would bring damage back.
	unsound map[string]bool
	// stopped are the summaries of the passes that the guard stopped.
	stopped []string
	// runTime is how long the last whole run took, which is the span for kills.
	runTime time.Duration
	diary   []string
	tally   map[string]int
}

func newSoak(t *testing.T, seed uint64) *soak {
	release := testkit.Releases[1+seed%3]
	memory := filepath.Join(t.TempDir(), "MEMORY.md")
	testkit.Must(t, os.WriteFile(memory, []byte(memoryHeading), 0o600))
	s := &soak{
		machine: newMachine(t, testkit.NewDB(t, release), append(soakSettings, "LCMD_MEMORY_FILES="+memory)...), t: t,
		random: rand.New(rand.NewPCG(seed, 0)), model: testkit.NewOllama(t, 32768, nil), clock: time.Now().AddDate(0, 0, -*soakNights-9),
		retainDepth: []int{2, 1, 2, 0}[seed%4], finishPass: "FinishPass", runTime: 200 * time.Millisecond,
		passing: map[int64]bool{}, held: map[int64]bool{}, disturbed: map[int64]bool{}, unsound: map[string]bool{}, tally: map[string]int{},
	}
	s.oracle, s.gateway = newOracle(s.DB, memory), testkit.StartGateway(t, s.Path, memory)
	if release == "0.9" {
		s.finishPass, s.retainDepth = "FinishPassInSteps", 2
	}
	if seed%2 == 1 {
		s.git(filepath.Dir(memory), "init", "--quiet")
	}
	for i := range 4 {
		s.active = append(s.active, s.gateway("Reset", testkit.Act{Text: fmt.Sprint("agent:a:", i)}).IDs[0])
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("under %s, with /new keeping depth %d:\n%s", release, s.retainDepth, strings.Join(s.diary, "\n"))
		}
	})
	return s
}

func (s *soak) note(event string, details ...any) {
	s.tally[event]++
	s.diary = append(s.diary, fmt.Sprintf("%d: %s %v", s.night, event, details))
}

func (s *soak) oneIn(n int) bool { return s.random.IntN(n) == 0 }

func (s *soak) weather() weather {
	return []weather{calm, calm, noModel, flaky, flaky, killed, killed, fullDisk}[s.random.IntN(8)]
}

func (s *soak) git(dir string, args ...string) {
	s.t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = dir, s.env
	if output, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
}

// checkSummaries first clears away what does no harm: the rows of stopped passes, and counters that the doctor warns of.
func (s *soak) checkSummaries() {
	for _, id := range s.stopped {
		for _, table := range []string{"summaries", "summaries_fts", "summaries_fts_cjk"} {
			s.Do(`DELETE FROM `+table+` WHERE summary_id = ?`, id)
		}
	}
	s.hoursPass()
	s.lcmd("doctor", "--fix")
	s.CheckSummaries()
	testkit.Must(s.t, s.verify())
}

func (s *soak) checkRepositories() {
	for _, pattern := range []string{filepath.Dir(s.memory) + "/.git", s.home() + "/.local/state/lcmd/audit/*"} {
		found, _ := filepath.Glob(pattern) // the patterns are well-formed
		for _, dir := range found {
			s.git(dir, "fsck", "--strict")
		}
	}
}

// lcmd runs a command and returns its exit status and output.
func (s *soak) lcmd(args ...string) (int, string) {
	p := s.start(append([]string{"lcmd"}, args...)...)
	return p.status(), p.stdout.String() + p.stderr.String()
}

func (s *soak) say(id int64, messages ...sample.Message) {
	for i := range messages {
		s.clock = s.clock.Add(time.Second)
		messages[i].At = s.clock
		if messages[i].CallID != "" {
			messages[i].CallID += fmt.Sprint(".", len(s.texts))
		}
	}
	s.said(id, s.gateway("Append", testkit.Act{Conversation: id, Messages: messages}).IDs, messages)
}

// act has the gateway do one thing. Like the real one, it does nothing else to a context while its own pass is open.
func (s *soak) act() {
	i := s.random.IntN(len(s.active))
	id, roll := s.active[i], s.random.IntN(100)
	act := testkit.Act{Conversation: id}
	if roll < 20 {
		s.remember()
		return
	}
	s.disturbed[id] = true
	switch {
	case s.passing[id]:
		s.finish(id)
	case roll < 55:
		s.say(id, sample.Conversation(s.random.Uint64(), 1+s.random.IntN(12), s.clock)...)
		s.note("talk", id)
	case roll < 73:
		s.say(id, sample.Message{Role: "user", Text: "Read HEARTBEAT.md."}, sample.Message{Role: "assistant", Text: "HEARTBEAT_OK"})
		s.note("heartbeat", id)
	case roll < 83:
		act.Text = "HEARTBEAT"
		s.pruned(id, s.gateway("Prune", act).IDs)
		s.note("prune", id)
	case roll < 95 || i == 0: // the first conversation is never cleared, so that it grows deep
		if s.begin(id) {
			s.finish(id)
		}
	case roll < 99:
		act.Number = s.retainDepth
		effect := s.gateway("New", act)
		s.note("/new", id)
		testkit.Must(s.t, s.cleared(id, effect.Before, effect.IDs))
	default:
		s.replace(id)
	}
}

// remember appends a new fact, or one that the file already has.
func (s *soak) remember() {
	n := len(s.facts)
	if n == 0 || s.oneIn(2) {
		s.facts = append(s.facts, fmt.Sprintf("- The label of shelf %d is %x.", n, s.random.Uint32()))
	} else {
		n = s.random.IntN(n)
	}
	s.gateway("Remember", testkit.Act{Text: s.facts[n] + "\n"})
	s.tally["remember"]++
}

func (s *soak) begin(id int64) bool {
	act := testkit.Act{Conversation: id, Text: []string{"message", "message", "summary"}[s.random.IntN(3)], Number: 2 + s.random.IntN(20)}
	s.passing[id] = s.gateway("StartPass", act).Refusal == ""
	if s.passing[id] {
		s.note("pass begun", id, act.Text, act.Number)
	}
	return s.passing[id]
}

func (s *soak) finish(id int64) {
	s.passing[id], s.disturbed[id] = false, true
	text := testkit.Paraphrase("", 60)
	if s.oneIn(3) {
		text = "The start of the source\n[Truncated from 900 tokens]"
	}
	effect := s.gateway(s.finishPass, testkit.Act{Conversation: id, Text: text})
	switch refusal := effect.Refusal; {
	case refusal == "":
		s.note("pass stored", id)
	case strings.Contains(refusal, "lcmd guard"), strings.Contains(refusal, "FOREIGN KEY"):
		s.note("pass stopped", id, refusal)
		s.stopped = append(s.stopped, effect.Summary)
	default:
		s.t.Fatalf("the gateway's pass failed: %s", refusal)
	}
}

// racing has the gateway wait for its model on some conversations while lcmd does something.
func (s *soak) racing(work func()) {
	for _, id := range s.active {
		if s.oneIn(2) {
			s.begin(id)
		}
	}
	work()
	for _, id := range s.active {
		if s.passing[id] {
			s.finish(id)
		}
	}
	testkit.Must(s.t, s.verify())
}

// hoursPass makes all that has been done so far old, and so ends the guard's hour.
func (s *soak) hoursPass() {
	s.Age(3 * time.Hour)
	s.Do(`UPDATE conversations SET updated_at = datetime(updated_at, '-3 hours'); DROP TRIGGER IF EXISTS lcmd_guard`)
	clear(s.disturbed)
}

func (s *soak) day() {
	s.clock = s.clock.Add(23 * time.Hour)
	for range 30 {
		s.act()
	}
}

var numberedLine = regexp.MustCompile(`(?m)^\[(\d+)\]`)

// script answers well, or badly at times. Of a memory file it always claims that lines are needless which are not.
func script(w weather, night int) testkit.Script {
	return func(c testkit.Call) testkit.Answer {
		hash := fnv.New64a()
		_, _ = hash.Write([]byte(c.Prompt())) // it never fails
		random := rand.New(rand.NewPCG(hash.Sum64(), uint64(night)))
		faults := []testkit.Answer{
			{Text: " "}, {Text: "I'm sorry, but I can't help with that."}, {Text: "The agent and", DoneReason: "length"},
			{Text: c.Prompt()}, {Status: 400, Text: `{"error":"scripted"}`},
		}
		// A broken reply is retried for seconds, so only the long form has it.
		if night > shortSoak {
			faults = append(faults, testkit.Answer{Status: 200, Text: `{"message":`})
		}
		if i := random.IntN(3 * len(faults)); w == flaky && i < len(faults) {
			return faults[i]
		}
		lines := numberedLine.FindAllStringSubmatch(c.Prompt(), -1)
		if c.Format == nil || lines == nil {
			return testkit.Sound(c)
		}
		return testkit.Answer{Text: fmt.Sprintf(`{"findings":[{"remove":%s,"keep":%s,"kind":%q}]}`,
			lines[random.IntN(len(lines))][1], lines[random.IntN(len(lines))][1],
			[]string{"paraphrase", "subsumed", "stale"}[random.IntN(3)])}
	}
}

func (s *soak) nightOf(w weather) {
	s.hoursPass()
	command := []string{"env", "OLLAMA_HOST=" + s.model.URL, "LCM_SUMMARY_MODEL=ollama/scripted", "lcmd", "--run-now"}
	s.model.Rescript(script(w, s.night))
	switch w {
	case noModel:
		command = command[3:]
	case fullDisk:
		s.Do(`PRAGMA wal_checkpoint(TRUNCATE)`)
		command = append([]string{"sh", "-c", fmt.Sprintf(`ulimit -f %d && exec "$@"`, 1<<s.random.IntN(11)), "sh"}, command...)
	}
	facts := s.tally["remember"]
	var p *process
	s.racing(func() { p = s.run(w, command) })
	status := p.ProcessState.ExitCode()
	s.note(fmt.Sprintf("%s, exit status %d", w, status))
	isSound := w == calm || w == noModel
	if status != exitOK && (isSound || w == killed && status != -1) || status > exitFailed {
		s.t.Fatalf("exit status %d:\n%s%s", status, &p.stdout, &p.stderr)
	}
	s.wantCleanDoctor()
	for _, id := range s.active {
		if isSound && !s.held[id] && !s.disturbed[id] {
			testkit.Must(s.t, s.bounded(id))
			s.tally["bound checked"]++
		}
	}
	if isSound && facts == s.tally["remember"] {
		testkit.Must(s.t, s.tidy())
	}
}

// run keeps the gateway at work while a run lasts, except on the last night.
func (s *soak) run(w weather, command []string) *process {
	start, p, ended := time.Now(), s.start(command...), make(chan struct{})
	go func() {
		defer close(ended)
		_ = p.Wait() // the caller judges its status
	}()
	moment := func() time.Duration { return time.Duration(s.random.Float64() * float64(s.runTime)) }
	if w == killed {
		defer time.AfterFunc(moment(), func() { _ = p.Process.Kill() }).Stop() // it may have finished
	}
	if s.night <= *soakNights {
		acts := s.random.IntN(8)
		for range acts {
			time.Sleep(moment() / time.Duration(acts))
			s.act()
		}
	}
	<-ended
	if w == calm {
		s.runTime = min(time.Since(start), p.ProcessState.UserTime()+p.ProcessState.SystemTime()+s.runTime/2)
	}
	return p
}

func (s *soak) wantCleanDoctor() {
	s.t.Helper()
	if status, output := s.lcmd("doctor"); status != exitOK {
		s.t.Fatalf("the doctor says:\n%s", output)
	}
}

// morning is what the owner does now and then.
func (s *soak) morning() {
	roll := s.random.IntN(10)
	if roll > 7 {
		s.forget()
		return
	}
	for range s.random.IntN(2) * 15 {
		s.act()
	}
	s.hoursPass()
	switch roll {
	case 0, 1, 6, 7:
		s.racing(s.undo)
	case 2:
		s.racing(func() {
			status, output := s.lcmd("doctor", "--fix")
			s.note("doctor --fix", status, strings.Count(output, "fixed"))
		})
	case 3:
		s.raceUnguarded()
	default:
		s.release()
	}
	s.wantCleanDoctor()
	if roll >= 6 {
		s.release()
	}
}

// forget has a secret said and summarized, and then removes it or its whole conversation. It is at times killed first.
func (s *soak) forget() {
	secret := fmt.Sprintf("qx%x", s.random.Uint64())
	id := s.active[s.random.IntN(len(s.active))]
	s.say(id, sample.Message{Role: "user", Text: "Always use the key " + secret + "."})
	s.say(id, sample.Conversation(s.random.Uint64(), 12, s.clock)...)
	s.nightOf(noModel)
	order := []string{"lcmd", "forget", "--yes", "--text", secret}
	if !slices.Contains(s.active, id) || id != s.active[0] && s.oneIn(2) {
		s.replace(id)
		session := s.Text(`SELECT session_id FROM conversations WHERE conversation_id = ?`, id)
		order = []string{"lcmd", "forget", "--yes", "--session", session}
		s.forgotConversation(id)
	}
	s.forgotText(secret)
	s.hoursPass()
	s.racing(func() {
		if s.oneIn(2) {
			p := s.start(order...)
			time.Sleep(time.Duration(s.random.Float64() * float64(s.runTime)))
			_ = p.Process.Kill() // it may have finished
			s.note(fmt.Sprint("forget killed, exit status ", p.status()))
		}
		s.must(exitOK, order[1:]...)
	})
	s.note("forget "+order[3], id)
	if found := s.holders(secret[4:]); found != nil {
		s.t.Fatalf("the secret is in %v", found)
	}
	s.wantCleanDoctor()
}

// replace archives a conversation, if it is active, and starts another under its key.
func (s *soak) replace(id int64) {
	if i := slices.Index(s.active, id); i >= 0 {
		s.active[i] = s.gateway("Reset", testkit.Act{Conversation: id, Text: fmt.Sprint("agent:a:", i)}).IDs[0]
		s.disturbed[s.active[i]] = true
		s.note("reset", id, s.active[i])
	}
}

func (s *soak) release() {
	s.lcmd("undo", "--release")
	clear(s.held)
	s.note("release")
}

// undo takes back the last run or a recent one, for one session or for all, and is at times killed.
func (s *soak) undo() {
	var runs []struct{ ID, Undoable int }
	_, listed := s.lcmd("report", "--list", "--json")
	testkit.Must(s.t, json.Unmarshal([]byte(listed), &runs))
	runs = slices.DeleteFunc(runs, func(r struct{ ID, Undoable int }) bool { return r.Undoable == 0 })
	if len(runs) == 0 {
		return
	}
	run := strconv.Itoa(runs[s.random.IntN(min(len(runs), 1+3*s.random.IntN(2)))].ID)
	if s.unsound[run] {
		return
	}
	if s.oneIn(3) {
		p := s.start("lcmd", "undo", run, "--yes")
		time.Sleep(time.Duration(s.random.Float64() * float64(s.runTime) / 2))
		_ = p.Process.Kill() // it may have finished
		s.note(fmt.Sprint("undo killed, exit status ", p.status()), run)
		for _, id := range s.active {
			s.held[id] = true
		}
		if s.oneIn(2) {
			return
		}
	}
	_, output := s.lcmd("undo", run, "--yes", "--json", "--session", []string{"*", "agent:a:0", "agent:a:1"}[s.random.IntN(3)])
	var report struct {
		Conversations []struct {
			ID             int64
			Status, Detail string
		}
	}
	testkit.Must(s.t, json.NewDecoder(strings.NewReader(output)).Decode(&report))
	for _, c := range report.Conversations {
		s.note("undo: "+c.Status, run, c.ID, c.Detail)
		s.held[c.ID] = s.held[c.ID] || c.Status == "undone"
		if c.Status == "refused" && !strings.Contains(c.Detail, "moved on") {
			s.t.Fatalf("undo failed: %s", c.Detail)
		}
	}
}

// raceUnguarded lets a stale write through. The doctor must see what the oracle sees, and mend it.
func (s *soak) raceUnguarded() {
	id := s.active[s.random.IntN(len(s.active))]
	s.say(id, sample.Conversation(s.random.Uint64(), 12, s.clock)...)
	if !s.begin(id) {
		return
	}
	s.lcmd("--run-now")
	s.hoursPass()
	s.finish(id)
	s.hoursPass()
	harm := s.verify()
	status, output := s.lcmd("doctor")
	s.note("unguarded race", id, harm)
	if (harm != nil) != (status != exitOK) {
		s.t.Fatalf("the oracle says %v, and the doctor:\n%s", harm, output)
	}
	if harm == nil {
		return
	}
	var fix struct{ Run int }
	_, output = s.lcmd("doctor", "--fix", "--json")
	testkit.Must(s.t, cmp.Or(json.NewDecoder(strings.NewReader(output)).Decode(&fix), s.verify()))
	s.unsound[strconv.Itoa(fix.Run)] = true
	s.note("mended", id)
}
