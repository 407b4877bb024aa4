package compaction

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"lcmd/internal/message"
	"lcmd/internal/model"
	"lcmd/internal/sample"
	"lcmd/internal/sessionkey"
	"lcmd/internal/state"
	"lcmd/internal/testkit"
	"lcmd/store"
	"lcmd/store/repair"
)

// scripted is a model whose answers a test writes.
type scripted struct {
	name   string
	window int
	answer func(ctx context.Context, n int, r model.Request) (model.Reply, error)

	mu       sync.Mutex
	requests []model.Request
}

func (m *scripted) Name() string { return cmp.Or(m.name, "scripted") }
func (m *scripted) Window() int  { return m.window }

func (m *scripted) Complete(ctx context.Context, r model.Request) (model.Reply, error) {
	m.mu.Lock()
	m.requests = append(m.requests, r)
	n := len(m.requests)
	m.mu.Unlock()
	return m.answer(ctx, n, r)
}

func sound(r model.Request) model.Reply {
	return model.Reply{Text: testkit.Paraphrase(r.User, r.MaxTokens/2), PromptTokens: r.Tokens(), ReplyTokens: r.MaxTokens / 2}
}

func answering(answer func(n int, r model.Request) model.Reply) *scripted {
	return &scripted{window: 32768,
		answer: func(_ context.Context, n int, r model.Request) (model.Reply, error) { return answer(n, r), nil }}
}

func soundModel() *scripted {
	return answering(func(_ int, r model.Request) model.Reply { return sound(r) })
}

func isCondensation(r model.Request) bool { return r.System != instructions[0] }

// night is a database with the job to run on it.
type night struct {
	*testkit.DB
	Job
	t         testkit.T
	fallbacks []model.Model
}

func newNight(t testkit.T, release string) *night {
	settings := defaults()
	settings.Zone, settings.IdleAfter = time.UTC, time.Hour
	return &night{DB: testkit.NewDB(t, release), t: t, Job: Job{
		Settings: settings, turnLimit: 2 * time.Second,
		Concurrency: 3, Log: slog.New(slog.DiscardHandler), Progress: func(int, int) {},
	}}
}

// try does one run, as a process of its own would. A nil model is builtin.
func (n *night) try(ctx context.Context, writer model.Model) (report Report, err error) {
	drafts, err := state.Open(ctx, filepath.Join(filepath.Dir(n.Path), "state"))
	testkit.Must(n.t, err)
	job := n.Job
	job.Store, err = store.Open(ctx, n.Path, store.Options{})
	testkit.Must(n.t, err)
	job.Auditor, err = repair.Open(ctx, n.Path, store.Options{ReadOnly: true})
	testkit.Must(n.t, err)
	var models []model.Model
	if writer != nil {
		models, job.ModelName = append([]model.Model{writer}, n.fallbacks...), writer.Name()
	}
	job.Drafts, job.Connect = drafts, func(context.Context) ([]model.Model, error) { return models, nil }
	report, err = job.Run(ctx)
	testkit.Must(n.t, errors.Join(drafts.Close(), job.Auditor.Close(), job.Store.Close()))
	return report, err
}

// run does one run, and checks that it kept history and the store's rules.
func (n *night) run(writer model.Model) Report {
	n.t.Helper()
	before := n.History()
	report, err := n.try(context.Background(), writer)
	testkit.Must(n.t, err)
	n.Check(before)
	return report
}

func (r Report) only() string {
	return strings.TrimSpace(fmt.Sprint(r.Conversations[0].Status, " ", r.Conversations[0].Reason))
}

func expect[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestWhichConversationsAreDue(t *testing.T) {
	ago := func(d time.Duration) time.Time { return time.Now().Add(-d) }
	turn := func(d time.Duration, texts ...string) func(*night) {
		return func(n *night) {
			for i, text := range texts {
				role := "assistant"
				if i == 0 {
					role = "user"
				}
				testkit.Must(t, n.Append(1, sample.Message{Role: role, Text: text, At: ago(d)}))
			}
		}
	}
	sql := func(query string) func(*night) { return func(n *night) { n.Do(query) } }
	pattern := func(text string) []sessionkey.Pattern {
		p, err := sessionkey.ParsePattern(text)
		testkit.Must(t, err)
		return []sessionkey.Pattern{p}
	}
	const debt = `INSERT INTO conversation_compaction_maintenance (conversation_id, running, updated_at, last_started_at)
		VALUES (1, 1, '2020-01-01', `
	const lease = `INSERT INTO pending_compaction_batches VALUES ('b', 1, 'planning', '2020-01-01');
		INSERT INTO pending_summary_nodes (node_id, batch_id, conversation_id, status, lease_owner, lease_expires_at, updated_at)
		VALUES ('n', 'b', 1, 'running', 'w', strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '`
	for name, c := range map[string]struct {
		prepare func(*night)
		want    string
	}{
		"idle":                         {turn(61*time.Minute, "Good night."), "compacted"},
		"in use":                       {turn(59*time.Minute, "Good night."), "skipped active"},
		"just imported with old times": {sql(`UPDATE context_items SET created_at = datetime('now', '-20 minutes')`), "skipped active"},
		"a heartbeat poll":             {turn(11*time.Minute, " [OpenClaw Heartbeat Poll]\n", "HEARTBEAT_OK"), "compacted"},
		"a heartbeat prompt":           {turn(11*time.Minute, "Read HEARTBEAT.md.", "Looking.", "heartbeat_ok\n"), "compacted"},
		"a heartbeat just now":         {turn(0, "[OpenClaw heartbeat poll]", "HEARTBEAT_OK"), "compacted"},
		"a poll behind metadata": {turn(25*time.Minute,
			"Conversation info (untrusted metadata):\n```json\n{}\n```\n\n[OpenClaw heartbeat poll]", "NO_REPLY"), "compacted"},
		"a person who got no reply": {turn(25*time.Minute, "Lunch, anyone?", "NO_REPLY"), "skipped active"},
		"a heartbeat with news":     {turn(30*time.Minute, "Read HEARTBEAT.md.", "The disk is full."), "skipped active"},
		"an ack to a person":        {turn(30*time.Minute, "Are you there?", "HEARTBEAT_OK"), "skipped active"},
		"a person before a heartbeat": {func(n *night) {
			turn(40*time.Minute, "Thanks.")(n)
			turn(20*time.Minute, "[OpenClaw heartbeat poll]", "HEARTBEAT_OK")(n)
		}, "skipped active"},
		"the gateway has just compacted": {func(n *night) { testkit.Must(t, n.StartPass(1, "message", 1).Finish()) }, "skipped busy"},
		"a turn left telemetry":          {sql(`INSERT INTO conversation_compaction_telemetry (conversation_id) VALUES (1)`), "compacted"},
		"a turn recorded debt": {sql(`INSERT INTO conversation_compaction_maintenance (conversation_id, pending, requested_at)
			VALUES (1, 1, datetime('now', '-1 minute'))`), "compacted"},
		"a turn gave up a batch": {sql(`INSERT INTO pending_compaction_batches
			VALUES ('b', 1, 'stale', datetime('now', '-1 minute'))`), "compacted"},
		"in use, with no idle time": {func(n *night) { n.Settings.IdleAfter, n.turnLimit = 0, time.Minute; turn(0, "Well?")(n) },
			"skipped busy"},
		"a clock a little ahead":   {turn(-5*time.Minute, "Good night."), "skipped active"},
		"a message from next year": {turn(-365*24*time.Hour, "Good night."), "compacted"},
		"in use after a wrong clock": {func(n *night) {
			turn(-365*24*time.Hour, "Hello.")(n)
			turn(20*time.Minute, "Hello again.")(n)
		}, "skipped active"},
		"just stored with a wrong date": {func(n *night) {
			turn(-365*24*time.Hour, "Hello.")(n)
			n.Do(`UPDATE context_items SET created_at = datetime('now', '-5 minutes') WHERE created_at > datetime('now')`)
		}, "skipped active"},
		"a summary from next year": {func(n *night) {
			testkit.Must(t, n.StartPass(1, "message", 1).Finish())
			n.Do(`UPDATE summaries SET created_at = datetime('now', '+1 year');
				UPDATE context_items SET created_at = datetime('now', '+1 year') WHERE item_type = 'summary'`)
		}, "compacted"},
		"a drain from next year": {sql(debt + `datetime('now', '+1 year'))`), "compacted"},
		"a lease from next year": {sql(lease + `+1 year'), datetime('now', '+1 year'))`), "compacted"},
		"a hole in the context":  {sql(`DELETE FROM context_items WHERE ordinal BETWEEN 10 AND 19`), "skipped damaged"},
		"a leaf beside its messages": {func(n *night) {
			testkit.Must(t, n.StartPass(1, "message", 2).Finish())
			n.Age(time.Hour)
			n.Do(`INSERT INTO context_items SELECT 1, -message_id, 'message', message_id, NULL, '2020-01-01' FROM summary_messages`)
		}, "skipped damaged"},
		"a drain is running": {sql(debt + `datetime('now', '-20 minutes'))`), "skipped busy"},
		"a drain died":       {sql(debt + `datetime('now', '-2 hours'))`), "compacted"},
		"a live lease":       {sql(lease + `+5 minutes'), '2020-01-01')`), "skipped busy"},
		"a lease that a heartbeat set off": {func(n *night) {
			turn(time.Minute, "[OpenClaw heartbeat poll]", "NO_REPLY")(n)
			n.Do(lease + `+1 minute'), '2020-01-01')`)
		}, "compacted"},
		"an expired lease":   {sql(lease + `-5 minutes'), '2020-01-01')`), "compacted"},
		"a focus brief":      {sql(`INSERT INTO focus_briefs VALUES ('b', 1, 'active', '2020-01-01')`), "skipped focus_brief"},
		"an old focus brief": {sql(`INSERT INTO focus_briefs VALUES ('b', 1, 'inactive', '2020-01-01')`), "compacted"},
		"archived":           {sql(`UPDATE conversations SET active = 0`), "skipped archived"},
		"archived, on request": {func(n *night) { n.Do(`UPDATE conversations SET active = 0`); n.Settings.IncludeArchived = true },
			"compacted"},
		"ignored": {func(n *night) { n.Settings.Ignore = pattern("agent:*:cron:**") }, "skipped ignored"},
		"ignored by its id": {func(n *night) {
			n.Do(`UPDATE conversations SET session_key = NULL, session_id = 'abc'`)
			n.Settings.Ignore = pattern("a*")
		}, "skipped ignored"},
		"stateless":       {func(n *night) { n.Settings.Stateless = pattern("**") }, "skipped stateless"},
		"another session": {func(n *night) { n.Settings.Only = &pattern("agent:other:**")[0] }, "skipped not_selected"},
		"after /new":      {func(n *night) { n.NewSession(1) }, "skipped small_backlog"},
		"damaged":         {sql(`UPDATE context_items SET message_id = 1 WHERE ordinal = 9`), "failed fault"},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNight(t, "1.0")
			n.AddIdle("agent:main:cron:job", 60)
			c.prepare(n)
			before := n.Dump()
			report, err := n.try(t.Context(), nil)
			testkit.Must(t, err)
			expect(t, "outcome", report.only(), c.want)
			expect(t, "changed", n.Dump() != before, c.want == "compacted")
			expect(t, "explained", report.Conversations[0].Detail != "", c.want != "compacted")
		})
	}
}

func TestTheBiggestGainGoesFirstAndOurOwnWritesDoNotHoldUpTheNextRun(t *testing.T) {
	n := newNight(t, "0.15")
	for i, turns := range []int{60, 200, 120} {
		n.AddIdle(fmt.Sprint("agent:a:", i), turns)
	}
	var order []int64
	for _, o := range n.run(soundModel()).Conversations {
		order = append(order, o.ID)
	}
	expect(t, "order", fmt.Sprint(order), "[2 3 1]")
	n.Settings.FreshTailCount, n.Settings.MinBacklog = 2, 0
	expect(t, "with a shorter tail", n.run(soundModel()).only(), "compacted")
}

func TestAnImportWithNoContextIsCompactedAndKeepsGrowing(t *testing.T) {
	n := newNight(t, "0.15")
	id := n.AddIdle("cc:shop:main", 100)
	for round := range 2 {
		n.Do(`DELETE FROM context_items WHERE message_id > ?`, round*n.Int(`SELECT max(message_id) - 300 FROM messages`))
		expect(t, "outcome", n.run(nil).only(), "compacted")
		expect(t, "reachable", len(n.History().Reachable(id)), n.Int(`SELECT count(*) FROM messages`))
		expect(t, "second run", n.run(nil).only(), "skipped small_backlog")
		testkit.Must(t, n.Append(id, sample.Conversation(uint64(7+round), 120, testkit.Yesterday)...))
	}
}

func TestLeavesRunInParallelWithinAndAcrossConversations(t *testing.T) {
	for _, turns := range [][]int{{500}, {60, 60, 60, 60}} {
		n := newNight(t, "0.15")
		for i, length := range turns {
			n.AddIdle(fmt.Sprint("agent:a:", i), length)
		}
		n.Concurrency = 4
		var inFlight, peak atomic.Int32
		full := make(chan struct{})
		n.run(answering(func(call int, r model.Request) model.Reply {
			peak.Store(max(peak.Load(), inFlight.Add(1)))
			defer inFlight.Add(-1)
			if call == 4 {
				close(full)
			}
			select {
			case <-full:
			case <-time.After(20 * time.Second):
				t.Error("four calls were never in flight together")
			}
			return sound(r)
		}))
		expect(t, "within the limit", peak.Load() <= 4, true)
	}
}

func TestACondensationDoesNotWaitForLaterLeaves(t *testing.T) {
	n := newNight(t, "0.15")
	n.AddIdle("agent:main:main", 1500)
	n.Concurrency, n.Settings.PrefixTargetTokens, n.Settings.LeafChunkTokens, n.Settings.LeafFanout = 2, 5000, 10_000, 4
	var kinds []bool
	writer := answering(func(_ int, r model.Request) model.Reply {
		return model.Reply{Text: testkit.Paraphrase(r.User, min(1000, r.MaxTokens/2))}
	})
	report := n.run(writer)
	for _, r := range writer.requests {
		kinds = append(kinds, isCondensation(r))
	}
	if first := slices.Index(kinds, true); first < 0 || !slices.Contains(kinds[first:], false) {
		t.Errorf("no leaf followed a condensation: %v", kinds)
	}
	expect(t, "calls", report.Calls, n.Summaries())
	expect(t, "tokens after", report.TokensAfter, n.Int(`SELECT total(coalesce(m.token_count, s.token_count)) + 0
		FROM context_items LEFT JOIN messages m USING (message_id) LEFT JOIN summaries s USING (summary_id)`))
}

func TestAMessageTooLargeForTheModelIsSplitWithoutLoss(t *testing.T) {
	n := newNight(t, "0.15")
	var lines []string
	for i := range 6000 {
		lines = append(lines, fmt.Sprintf("row %d of the export holds nothing unusual;", i))
	}
	id := n.Add("agent:main:main", []sample.Message{{Role: "user", Text: strings.Join(lines, " "), At: testkit.Yesterday}})
	n.Say(id, "Well?", testkit.Yesterday)
	n.Settings.FreshTailCount = 1
	// This model's tokenizer counts twice as much as the estimate.
	var seen sync.Map
	writer := answering(func(_ int, r model.Request) model.Reply {
		if r.Tokens()+r.MaxTokens > 8192 {
			t.Errorf("a call of %d + %d tokens exceeds the window", r.Tokens(), r.MaxTokens)
		}
		if 2*r.Tokens() > 8192 {
			return model.Reply{Overflow: true}
		}
		for word := range strings.FieldsSeq(r.User) {
			seen.Store(word, true)
		}
		return sound(r)
	})
	writer.window = 8192
	expect(t, "outcome", n.run(writer).only(), "compacted")
	for i := range lines {
		if _, ok := seen.Load(fmt.Sprint(i)); !ok {
			t.Fatalf("row %d reached no call", i)
		}
	}
	expect(t, "summaries", n.Text(`SELECT count(*), max(token_count) < 1000, model FROM summaries`), "1|1|scripted")
}

func TestASourceWithNothingToSummarizeCostsNoCall(t *testing.T) {
	n := newNight(t, "0.15")
	n.Add("agent:main:main", []sample.Message{
		{Role: "user", Text: "Use port 8443. data:image/png;base64," + strings.Repeat("iVBORw0K", 2000), At: testkit.Yesterday},
		{Role: "assistant", Reasoning: strings.Repeat("Private thoughts. ", 500), At: testkit.Yesterday},
	})
	n.Settings.FreshTailCount = 0
	expect(t, "calls", n.run(soundModel()).Calls, 0)
	_, text, _ := strings.Cut(n.Text(`SELECT content FROM summaries`), "\n")
	expect(t, "summary", text, "user: Use port 8443. data:image/png [binary data omitted]")
}

func TestADryRunCountsWhatARunDoesAndWritesNothing(t *testing.T) {
	n := newNight(t, "0.15")
	n.AddIdle("agent:main:main", 400)
	before, writer := n.Dump(), soundModel()
	n.DryRun = true
	planned := n.run(writer)
	expect(t, "unchanged", n.Dump() == before && writer.requests == nil, true)
	n.DryRun = false
	done := n.run(writer)
	expect(t, "status", planned.only(), "planned")
	expect(t, "calls", planned.Calls, done.Calls)
	expect(t, "prompt tokens", planned.PromptTokens, done.PromptTokens)
	expect(t, "tokens after are an upper bound", done.TokensAfter <= planned.TokensAfter && planned.TokensAfter < 2*done.TokensAfter, true)
}

func TestABadAnswerGetsOneTerserRetry(t *testing.T) {
	n := newNight(t, "0.15")
	n.AddIdle("agent:main:main", 80)
	writer := answering(func(call int, r model.Request) model.Reply {
		reply := sound(r)
		reply.CutOff = call == 1
		return reply
	})
	expect(t, "outcome", n.run(writer).only(), "compacted")
	first, second := writer.requests[0], writer.requests[1]
	wanted := orders(first.MaxTokens / 2)
	expect(t, "orders", len(writer.requests) == 2 && strings.HasSuffix(first.User, wanted[0]) &&
		strings.HasSuffix(second.User, wanted[1]), true)
	body, _, _ := strings.Cut(sound(second).Text, "\n"+message.ExpandHint)
	expect(t, "stored", strings.HasPrefix(n.Text(`SELECT content FROM summaries`), body), true)
}

// refusing fails on any source that holds text.
func refusing(text string) *scripted {
	return answering(func(_ int, r model.Request) model.Reply {
		if strings.Contains(r.User, text) {
			return model.Reply{Text: "I'm sorry, I can't help with that."}
		}
		return sound(r)
	})
}

func TestAChunkStaysRawForThreeRunsAndThenGoesToBuiltin(t *testing.T) {
	n := newNight(t, "0.15")
	n.AddIdle("agent:main:main", 300)
	n.Do(`UPDATE messages SET content = 'Never touch the red switch on port 7070.' WHERE seq = 400`)
	for run, want := range []string{"partial fault", "failed fault", "failed fault"} {
		report := n.run(refusing("red switch"))
		expect(t, fmt.Sprint("run ", run), report.only(), want)
		expect(t, "failed", report.Failed(), true)
		expect(t, "still raw", n.Int(`SELECT count(*) FROM context_items WHERE message_id = 400`), 1)

		down := &scripted{window: 32768, answer: func(context.Context, int, model.Request) (model.Reply, error) {
			return model.Reply{}, errors.New("down")
		}}
		if _, err := n.try(t.Context(), down); err == nil {
			t.Error("an outage is no error")
		}
	}
	fourth := n.run(refusing("red switch"))
	expect(t, "fourth run", fmt.Sprint(fourth.only(), " ", fourth.StandIns()), "compacted 1")
	expect(t, "authors", n.Text(`SELECT model, count(*), sum(content LIKE '%port 7070%') FROM summaries GROUP BY 1`),
		"builtin|1|1\nscripted|3|0")
}

func TestGapsAreNotClosedWhileTheOldestChunkStaysRaw(t *testing.T) {
	n := newNight(t, "0.15")
	n.AddIdle("agent:main:main", 300)
	n.Do(`UPDATE messages SET content = 'red switch' WHERE seq = 1; UPDATE context_items SET ordinal = -ordinal - 1 WHERE ordinal > 5;
		UPDATE context_items SET ordinal = -ordinal WHERE ordinal < 0`)
	expect(t, "outcome", n.run(refusing("red switch")).only(), "failed fault")
	expect(t, "summaries", n.Summaries(), 0)
	expect(t, "calls once it answers", n.run(soundModel()).Calls, 1)
}

func TestALongContextWithAGapStoresItsNewerLeaves(t *testing.T) {
	n := newNight(t, "0.15")
	n.AddIdle("agent:main:main", 2600)
	n.Do(`UPDATE messages SET content = 'red switch' WHERE seq = 1; UPDATE context_items SET ordinal = -ordinal - 1 WHERE ordinal > 5;
		UPDATE context_items SET ordinal = -ordinal WHERE ordinal < 0`)
	const gaps = `SELECT max(ordinal) + 1 - count(*) FROM context_items`
	want := n.History().Reachable(1)
	report, err := n.try(t.Context(), refusing("red switch"))
	testkit.Must(t, err)
	expect(t, "outcome", report.Failed(), true)
	expect(t, "leaves alone are stored", n.Text(`SELECT count(*) > 10, max(depth) FROM summaries`), "1|0")
	expect(t, "gaps", n.Int(gaps), 1)
	expect(t, "outcome once it answers", n.run(soundModel()).only(), "compacted")
	expect(t, "gaps then", n.Int(gaps), 0)
	expect(t, "history is whole", slices.Equal(n.History().Reachable(1), want), true)
}

func TestAGapInAScrapCannotWidenTheGatewaysRange(t *testing.T) {
	n := newNight(t, "0.15")
	id := n.AddIdle("agent:main:main", 100)
	n.Do(`DELETE FROM context_items WHERE ordinal < 12`)
	testkit.Must(t, n.StartPass(id, "message", 9).Finish())
	n.Age(time.Hour)
	n.Do(`UPDATE context_items SET ordinal = -ordinal - 5; UPDATE context_items SET ordinal = -ordinal;
		INSERT INTO context_items SELECT 1, 4, 'message', message_id, NULL, created_at FROM messages WHERE message_id = 1;
		INSERT INTO context_items SELECT 1, 0, 'message', max(message_id), NULL, created_at
			FROM messages WHERE message_id < 12 AND role = 'user'`)
	n.Do(pruneUnlisted)
	stale := n.StartPass(id, "message", 2)
	expect(t, "outcome", n.run(nil).only(), "compacted")
	expect(t, "the stale pass is stopped", stale.Finish() != nil, true)
}

func TestFinishedAnswersAreNeverPaidForTwice(t *testing.T) {
	errDown := errors.New("down")
	for name, c := range map[string]struct {
		// third is what happens during the third call.
		third func(ctx context.Context, n *night, interrupt func()) error
		want  string
		err   error
	}{
		"an outage": {func(context.Context, *night, func()) error { return errDown }, "failed fault", errDown},
		"an interrupt": {func(ctx context.Context, _ *night, interrupt func()) error {
			interrupt()
			<-ctx.Done()
			return ctx.Err()
		}, "partial limit", nil},
		"a person writes": {func(_ context.Context, n *night, _ func()) error {
			return n.Append(1, sample.Conversation(9, 2, time.Now())...)
		}, "skipped woke", nil},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNight(t, "0.15")
			n.AddIdle("agent:main:main", 500)
			n.Concurrency = 1
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			answered := map[string]int{}
			writer := &scripted{window: 32768, answer: func(ctx context.Context, call int, r model.Request) (model.Reply, error) {
				if call == 3 {
					// Let the check of the file's pages finish, as it has long before a real model answers.
					time.Sleep(time.Second)
					if err := c.third(ctx, n, interrupt); err != nil {
						return model.Reply{}, err
					}
				}
				answered[r.User]++
				return sound(r), nil
			}}
			report, err := n.try(ctx, writer)
			expect(t, "error", errors.Is(err, c.err), true)
			expect(t, "first run", report.only(), c.want)
			expect(t, "stored", n.Summaries() > 0, c.want == "partial limit")

			n.Do(`UPDATE messages SET created_at = '2026-01-01 00:00:00' WHERE created_at > datetime('now', '-2 hours');
				UPDATE context_items SET created_at = '2026-01-01 00:00:00'`)
			expect(t, "second run", n.run(writer).only(), "compacted")
			expect(t, "distinct answers", len(answered), n.Summaries())
			for _, times := range answered {
				expect(t, "times paid", times, 1)
			}
		})
	}
}

func TestLimitsEndARunCleanlyAndTheNextGoesOn(t *testing.T) {
	n := newNight(t, "0.15")
	n.AddIdle("agent:main:main", 500)
	n.AddIdle("agent:other:main", 100)
	n.Concurrency = 1
	report := n.run(&scripted{window: 32768, answer: func(_ context.Context, call int, r model.Request) (model.Reply, error) {
		if call > 2 {
			return model.Reply{}, model.ErrTokenLimit
		}
		return sound(r), nil
	}})
	expect(t, "outcome", report.only(), "partial limit")
	expect(t, "calls", report.Calls, 2)
	expect(t, "stopped", report.Stopped, model.ErrTokenLimit.Error())

	n.Deadline = time.Now().Add(200 * time.Millisecond)
	hanging := &scripted{window: 32768, answer: func(ctx context.Context, _ int, _ model.Request) (model.Reply, error) {
		<-ctx.Done()
		return model.Reply{}, ctx.Err()
	}}
	report = n.run(hanging)
	expect(t, "stopped", report.Stopped, errDeadline.Error())
	expect(t, "failed", report.Failed(), false)

	n.Deadline = time.Time{}
	expect(t, "at last", n.run(soundModel()).only(), "compacted")
}
