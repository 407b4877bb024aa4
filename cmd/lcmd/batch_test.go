package main

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"lcmd/internal/job/compactjob"
	"lcmd/internal/testkit"
)

// batchTest is a machine whose model has a price and a batch API.
type batchTest struct {
	*machine
	server *testkit.Batches
}

func newBatchTest(t *testing.T, provider string, script testkit.BatchScript) batchTest {
	b := batchTest{backlog(t, 3), testkit.NewBatches(t, script)}
	path := filepath.Join(t.TempDir(), "openclaw.json")
	entry := fmt.Sprintf(`{models: {providers: {%s: {baseUrl: %q, apiKey: %q, models: [{id: "m", cost: {input: 300, output: 1500}}]}}}}`,
		provider, b.server.URL+"/v1", testkit.BatchKey)
	testkit.Must(t, os.WriteFile(path, []byte(entry), 0o600))
	b.env = append(b.env, "OPENCLAW_CONFIG_PATH="+path, "LCM_SUMMARY_MODEL="+provider+"/m", "LCMD_BATCH=true")
	return b
}

// forEachBatchAPI runs its tests side by side, as they mostly wait.
func forEachBatchAPI(t *testing.T, script testkit.BatchScript, test func(*testing.T, batchTest)) {
	t.Parallel()
	for _, provider := range []string{"anthropic", "openai"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			test(t, newBatchTest(t, provider, script))
		})
	}
}

// wantPaidOnce checks that no request was sent twice or outside a batch, and that nothing is left. It returns their number.
func (b batchTest) wantPaidOnce() int {
	b.t.Helper()
	batches, ordinary, held := b.server.Seen()
	prompts := map[string]bool{}
	for _, item := range slices.Concat(batches...) {
		if prompts[item.Prompt] {
			b.t.Errorf("batch %d repeats a request", item.Batch)
		}
		prompts[item.Prompt] = true
	}
	if records := b.journal().Int(`SELECT (SELECT count(*) FROM batches) + (SELECT count(*) FROM batched)`); ordinary+held+records > 0 {
		b.t.Errorf("%d ordinary calls were made; the server holds %d things, and %d are on record", ordinary, held, records)
	}
	return len(prompts)
}

// startAndAwaitBatch returns a run that has a batch on record.
func (b batchTest) startAndAwaitBatch() *process {
	p := b.start()
	for start := time.Now(); !strings.Contains(b.says("status", exitOK), "in flight since"); time.Sleep(500 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			b.t.Fatal("status shows no batch")
		}
	}
	return p
}

// billedRun returns a run's report on compaction, and what all of it cost.
func (b batchTest) billedRun(flags ...string) (*compactjob.Report, float64) {
	p := b.start(append([]string{"lcmd", "--run-now", "--json"}, flags...)...)
	report := p.finish(exitOK)
	return report, gjson.Get(p.stdout.String(), "dollars").Num
}

func fullPrice(promptTokens, replyTokens int) float64 {
	return float64(300*promptTokens+1500*replyTokens) / 1e6
}

func TestBatchesCostHalfAndLeaveNothingBehind(t *testing.T) {
	forEachBatchAPI(t, testkit.BatchScript{}, func(t *testing.T, b batchTest) {
		before := b.History()
		planned, plannedDollars := b.billedRun("--dry-run")
		report, dollars := b.billedRun()
		if sent := b.wantPaidOnce(); sent == 0 || report.Calls != sent || report.Batched != sent {
			t.Errorf("%d requests were sent, and the report has %d calls with %d in batches", sent, report.Calls, report.Batched)
		}
		for _, r := range []struct{ got, full float64 }{
			{plannedDollars, fullPrice(planned.PromptTokens, planned.ReplyTokens)},
			{dollars, fullPrice(report.PromptTokens, report.ReplyTokens)},
		} {
			if r.got == 0 || math.Abs(r.got-r.full/2) > 1e-9 {
				t.Errorf("it costs $%f, where the full price is $%f", r.got, r.full)
			}
		}
		b.says("report", exitOK, "in batches, at half the price", "the run cost about $", "tokens on each later turn")
		b.says("report --html", exitOK, "in batches, at half the price", "the run cost about $", "tokens on each later turn")
		b.Check(before)
	})
}

func TestADryRunGivesThePriceOfWhatIsStillInUse(t *testing.T) {
	t.Parallel()
	b := newBatchTest(t, "anthropic", testkit.BatchScript{})
	idle, dollars := b.billedRun("--dry-run")
	b.env = append(b.env, "LCMD_IDLE_AFTER=30d")
	b.says("--run-now --dry-run", exitOK, "Once idle", humanize.Comma(int64(idle.PromptTokens))+" prompt",
		fmt.Sprintf("which would cost about $%.2f.", dollars))
}

func TestTheNextRunCollectsTheBatchOfOneThatWasEnded(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			forEachBatchAPI(t, testkit.BatchScript{IsHeld: true}, func(t *testing.T, b batchTest) {
				p := b.startAndAwaitBatch()
				testkit.Must(t, p.Process.Signal(signal))
				p.status()
				b.server.Rescript(testkit.BatchScript{})
				report := b.run(exitOK)
				if sent := b.wantPaidOnce(); report.Calls != sent || report.TokensAfter >= report.TokensBefore {
					t.Errorf("%d requests were sent, and the report has %+v", sent, report.Report)
				}
			})
		})
	}
}

func TestABatchIsFoundAgainIfTheCallThatCreatedItFailed(t *testing.T) {
	for name, status := range map[string]int{"broken connection": 0, "gateway timeout": http.StatusGatewayTimeout} {
		t.Run(name, func(t *testing.T) {
			script := testkit.BatchScript{Breaks: []testkit.Break{{IsCreated: true, Status: status}}}
			forEachBatchAPI(t, script, func(_ *testing.T, b batchTest) {
				b.run(exitOK)
				b.wantPaidOnce()
			})
		})
	}
}

// killWhileCreating kills a run during the call that creates its first batch.
func (b batchTest) killWhileCreating(isCreated bool) {
	started := make(chan *process, 1)
	kill := func() { _ = (<-started).Process.Kill() }
	b.server.Rescript(testkit.BatchScript{Breaks: []testkit.Break{{IsCreated: isCreated, Then: kill}}})
	p := b.start()
	started <- p
	p.status()
	b.says("status", exitOK, "unconfirmed")
}

func TestARunThatIsKilledWhileItCreatesABatchLeavesOnlyThatOneToTheNext(t *testing.T) {
	forEachBatchAPI(t, testkit.BatchScript{}, func(t *testing.T, b batchTest) {
		b.killWhileCreating(true)
		b.server.AddTwin()
		report := b.run(exitOK)
		batches, ordinary, held := b.server.Seen()
		if sent := len(slices.Concat(batches...)); report.Calls != sent || ordinary > 0 || held != 1 {
			t.Errorf("%d requests and %d ordinary calls gave %d answers; %d things are held, and not just the twin",
				sent, ordinary, report.Calls, held)
		}
	})
}

func TestABatchThatWasNeverCreatedIsSentAgain(t *testing.T) {
	forEachBatchAPI(t, testkit.BatchScript{}, func(_ *testing.T, b batchTest) {
		b.killWhileCreating(false)
		b.journal().Do(`UPDATE batches SET record = json_set(record, '$.sent_at', ?)`, time.Now().Add(-time.Minute).Format(time.RFC3339))
		b.run(exitOK)
		b.wantPaidOnce()
	})
}

func TestBatchesGiveTheSummariesAndCountsOfOrdinaryCalls(t *testing.T) {
	t.Parallel()
	const summaries = `SELECT sum(length(content)) FROM summaries`
	plain := newBatchTest(t, "anthropic", testkit.BatchScript{})
	plain.env = append(plain.env, "LCMD_BATCH=false")
	want := plain.run(exitOK)
	b := newBatchTest(t, "anthropic", testkit.BatchScript{})
	got := b.run(exitOK)
	if got.Reused > 0 || got.Calls > want.Calls || b.Int(summaries) != plain.Int(summaries) {
		t.Errorf("got %+v and %d tokens, want %+v and %d", got.Usage, got.TokensAfter, want.Usage, want.TokensAfter)
	}
	for _, o := range got.Conversations {
		if len(o.Steps) != o.Leaves+o.Condensed {
			t.Errorf("%d summaries took %d steps", o.Leaves+o.Condensed, len(o.Steps))
		}
	}
}

func TestABatchIsCollectedAfterTheSettingIsTurnedOff(t *testing.T) {
	t.Parallel()
	b := newBatchTest(t, "anthropic", testkit.BatchScript{IsHeld: true})
	p := b.startAndAwaitBatch()
	testkit.Must(t, p.Process.Signal(syscall.SIGTERM))
	p.status()
	b.server.Rescript(testkit.BatchScript{})
	sent, _, _ := b.server.Seen()
	b.env = append(b.env, "LCMD_BATCH=false")
	report := b.run(exitOK)
	if batches, _, held := b.server.Seen(); len(batches) != len(sent) || held > 0 || report.Batched != len(slices.Concat(sent...)) {
		t.Errorf("%d batches became %d, %d are held, and %d answers were taken", len(sent), len(batches), held, report.Batched)
	}
}

func TestABatchIsCollectedOnlyWhileAModelUsesItsServer(t *testing.T) {
	t.Parallel()
	b := newBatchTest(t, "anthropic", testkit.BatchScript{IsHeld: true})
	p := b.startAndAwaitBatch()
	testkit.Must(t, p.Process.Signal(syscall.SIGTERM))
	p.status()
	b.server.Rescript(testkit.BatchScript{})
	other := testkit.NewBatches(t, testkit.BatchScript{})
	b.env = append(b.env, "LCM_SUMMARY_MODEL=openai/m", "OPENAI_BASE_URL="+other.URL+"/v1", "OPENAI_API_KEY="+testkit.BatchKey)
	if notes := fmt.Sprint(b.run(exitOK).Notes); strings.Contains(notes, "A later run") {
		t.Errorf("the run promises too much: %s", notes)
	}
	b.says("status", exitOK, "left with anthropic at "+b.server.URL)

	b.env = append(b.env, "LCM_FALLBACK_PROVIDERS=anthropic/m")
	report := b.run(exitOK)
	if _, _, held := b.server.Seen(); held > 0 || report.Batched == 0 {
		t.Errorf("the fallback's server holds %d things, and %d answers were counted", held, report.Batched)
	}
}

func TestABatchDoesNotCompactAConversationThatWokeMeanwhile(t *testing.T) {
	t.Parallel()
	b := newBatchTest(t, "anthropic", testkit.BatchScript{IsHeld: true})
	p := b.startAndAwaitBatch()
	b.Say(1, "Are you there?", time.Now())
	b.server.Rescript(testkit.BatchScript{})
	p.finish(exitOK)
	if b.Int(`SELECT count(*) FROM summaries WHERE conversation_id = 1`) > 0 || b.Int(`SELECT count(*) FROM summaries`) == 0 {
		t.Errorf("not just the idle conversations were compacted:\n%s", &p.stdout)
	}
	if _, _, held := b.server.Seen(); held > 0 || b.journal().Int(`SELECT count(text) FROM batched`) == 0 {
		t.Errorf("the server holds %d things, or the answers for the conversation that woke were not kept", held)
	}
}

func TestWhatABatchLeftUnansweredOrAnsweredBadlyIsAskedAgain(t *testing.T) {
	const refusal = "I'm sorry, but I can't help with that."
	forEachBatchAPI(t, testkit.BatchScript{}, func(t *testing.T, b batchTest) {
		fates := []string{refusal, testkit.Expired, testkit.Errored}
		b.server.Rescript(testkit.BatchScript{Answer: func(testkit.BatchItem) (fate string) {
			if len(fates) > 0 {
				fate, fates = fates[0], fates[1:]
			}
			return fate
		}})
		report := b.run(exitOK)
		_, ordinary, held := b.server.Seen()
		stored := b.Int(`SELECT count(*) FROM summaries WHERE content LIKE '%sorry%'`)
		if ordinary+held+stored > 0 || report.Rejected != 1 {
			t.Errorf("%d ordinary calls, %d held and %d refusals stored, with %+v", ordinary, held, stored, report.Report)
		}
	})
}

func TestTheKeyDoesNotFollowResultsToAnotherServer(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other server was called") }))
	defer other.Close()
	b := newBatchTest(t, "anthropic", testkit.BatchScript{ResultsAt: other.URL})
	b.run(exitOK)
	b.wantPaidOnce()
}

func TestBatchesStayUnderTheCeiling(t *testing.T) {
	t.Parallel()
	const ceiling = 6000
	b := newBatchTest(t, "anthropic", testkit.BatchScript{})
	b.env = append(b.env, fmt.Sprint("LCMD_MAX_TOKENS=", ceiling))
	report := b.run(exitOK)
	used := report.PromptTokens + report.ReplyTokens
	if used == 0 || used > ceiling || !strings.Contains(report.Stopped, "LCMD_MAX_TOKENS") {
		t.Errorf("it used %d tokens, and stopped with %q", used, report.Stopped)
	}
	b.wantPaidOnce()
}

func TestAServerWithNoBatchesGetsOrdinaryCalls(t *testing.T) {
	forEachBatchAPI(t, testkit.BatchScript{HasNoBatches: true}, func(t *testing.T, b batchTest) {
		report, dollars := b.billedRun()
		_, _, held := b.server.Seen()
		isFullPrice := math.Abs(dollars-fullPrice(report.PromptTokens, report.ReplyTokens)) < 1e-9
		if held > 0 || report.Calls == 0 || !isFullPrice || !strings.Contains(fmt.Sprint(report.Notes), "has no batch API") {
			t.Errorf("%d files are held, and %d calls cost $%f, with %q", held, report.Calls, dollars, report.Notes)
		}
	})
}

func TestTheReportSaysWhereBatchesWouldHelpAndWhereNot(t *testing.T) {
	paid := newBatchTest(t, "anthropic", testkit.BatchScript{})
	paid.env = append(paid.env, "LCMD_BATCH=false")
	paid.says("--run-now", exitOK, "LCMD_BATCH=true asks for that")

	local := backlog(t, 1)
	local.useModel(testkit.NewOllama(t, 32_768, testkit.Sound).URL, "small")
	local.env = append(local.env, "LCMD_BATCH=true")
	local.says("--run-now", exitOK, "LCMD_BATCH does nothing for small, as it has no batch API")
}

func TestTheBillCoversEveryJobAndNamesAModelWithNoPrice(t *testing.T) {
	t.Parallel()
	b := newBatchTest(t, "anthropic", testkit.BatchScript{})
	memory := filepath.Join(t.TempDir(), "MEMORY.md")
	testkit.Must(t, os.WriteFile(memory, []byte("# Memory\n\n- The server is called box.\n- Its disk is new.\n"), 0o600))
	embedder := testkit.NewOllama(t, 8192, testkit.Sound)
	embedder.Embeds(testkit.BagOfWords(8))
	embedder.Show("remote_host", "https://a.example")
	b.env = append(b.env, "LCMD_MEMORY_FILES="+memory, "LCMD_EMBEDDING_MODEL=ollama/vectors", "OLLAMA_HOST="+embedder.URL)
	p := b.start()
	p.status()
	report := gjson.Parse(p.stdout.String())
	priceOf := func(job string) float64 {
		return fullPrice(int(report.Get(job+".prompt_tokens").Int()), int(report.Get(job+".reply_tokens").Int()))
	}
	want := priceOf("memory") + priceOf("compaction")/2
	if got := report.Get("dollars").Num; priceOf("memory") == 0 || math.Abs(got-want) > 1e-9 {
		t.Errorf("it cost $%f, want $%f:\n%s", got, want, report.Raw)
	}
	b.says("report", exitOK, "That leaves out vectors")
}

func TestRepairsShareABatchAndTheReportSaysIfTheyGainedNothing(t *testing.T) {
	t.Parallel()
	refuse := func(testkit.BatchItem) string { return "I'm sorry, but I can't help with that." }
	b := newBatchTest(t, "anthropic", testkit.BatchScript{Answer: refuse})
	b.env = append(b.env, "LCM_SUMMARY_MODEL=builtin")
	b.run(exitOK)
	b.env = append(b.env, "LCM_SUMMARY_MODEL=anthropic/m")
	b.says("--run-now", exitOK, "m was asked to better", "builtin's text stays")
	if batches, _, _ := b.server.Seen(); len(batches) != 2 {
		t.Errorf("the first and second tries took %d batches", len(batches))
	}
	b.wantPaidOnce()
}
