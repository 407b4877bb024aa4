package compaction

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"lcmd/internal/model"
	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

// drawTurns makes turns with text of many sizes and scripts, parallel tool
// calls, and results that arrive late or never.
func drawTurns(t *rapid.T, serial *int) (all []sample.Message) {
	text := func() string {
		*serial++
		phrase := rapid.SampledFrom([]string{"Port %d is open. ", "端口%d已经打开。", "line %d\n", "%d😀", "x%d\x00\xff "}).Draw(t, "phrase")
		return strings.Repeat(fmt.Sprintf(phrase, *serial), rapid.SampledFrom([]int{0, 1, 30, 90, 200, 900}).Draw(t, "length"))
	}
	for range rapid.IntRange(1, 10).Draw(t, "turns") {
		all = append(all, sample.Message{Role: "user", Text: text()})
		var results []sample.Message
		for range rapid.IntRange(0, 2).Draw(t, "calls") {
			all = append(all, sample.Message{Role: "assistant", Reasoning: text(),
				CallID: fmt.Sprint("call", *serial), Tool: "exec", Arguments: "{}"})
			if call := all[len(all)-1].CallID; rapid.IntRange(0, 5).Draw(t, "answered") > 0 {
				results = append(results, sample.Message{Role: "tool", CallID: call, Text: text()})
			}
		}
		if rapid.Bool().Draw(t, "interrupted") {
			all = append(all, sample.Message{Role: "user", Text: "Hurry."})
		}
		all = append(all, results...)
	}
	for i := range all {
		all[i].At = testkit.Yesterday.Add(-time.Duration(rapid.IntRange(0, 9999).Draw(t, "age")) * time.Minute)
	}
	return all
}

// night.run checks after every run that each context leads to the same messages
// in the same order. rapid prints the seed of a failure; -rapid.seed replays it.
func TestNoSequenceOfNightsChangesWhatAContextLeadsTo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, serial := newNight(t, rapid.SampledFrom(testkit.Releases).Draw(t, "release")), 0
		s := &n.Settings
		s.FreshTailCount, s.MinBacklog = rapid.IntRange(0, 6).Draw(t, "tail"), rapid.IntRange(0, 2000).Draw(t, "backlog")
		s.LeafChunkTokens, s.PrefixTargetTokens = rapid.IntRange(300, 3000).Draw(t, "chunk"), rapid.IntRange(1, 1500).Draw(t, "prefix")
		s.LeafFanout, s.MaxDepth, s.CondensedTargetTokens = rapid.IntRange(1, 4).Draw(t, "fanout"),
			rapid.IntRange(-1, 2).Draw(t, "depth"), 300
		id := n.Add("agent:main:main", drawTurns(t, &serial))

		for range rapid.IntRange(1, 3).Draw(t, "nights") {
			switch rapid.IntRange(0, 4).Draw(t, "daytime") {
			case 0:
				n.NewSession(id)
			case 1:
				n.Do(`DELETE FROM context_items WHERE message_id IN (SELECT message_id FROM messages WHERE content = 'Hurry.');
					DELETE FROM messages WHERE content = 'Hurry.' AND message_id NOT IN (SELECT message_id FROM summary_messages)`)
			}
			testkit.Must(t, n.Append(id, drawTurns(t, &serial)...))
			tail := `SELECT message_id FROM context_items WHERE message_id ORDER BY ordinal DESC LIMIT ?`
			tailBefore := n.Text(tail, s.FreshTailCount)

			var writer model.Model
			if failEvery := rapid.Uint32Range(0, 6).Draw(t, "failEvery"); failEvery > 0 {
				flaky := answering(func(_ int, r model.Request) model.Reply {
					reply := sound(r)
					reply.CutOff = failEvery < 4 && crc32.ChecksumIEEE([]byte(r.User))%failEvery == 0
					return reply
				})
				flaky.window, writer = rapid.IntRange(2048, 9000).Draw(t, "window"), flaky
			}
			report := n.run(writer)
			if got := n.Text(tail, s.FreshTailCount); got != tailBefore ||
				report.TokensAfter > report.TokensBefore && report.Conversations[0].Repaired == 0 {
				t.Fatalf("the tail went from %q to %q, and the tokens from %d to %d",
					tailBefore, got, report.TokensBefore, report.TokensAfter)
			}
			hasErrors := slices.ContainsFunc(report.Conversations[0].Steps, func(s Step) bool { return s.Error != "" })
			if hasErrors {
				continue
			}
			settled := n.Dump()
			if second := n.run(writer); second.Calls > 0 || n.Dump() != settled {
				t.Fatalf("a second run did more work:\n%+v\nafter\n%+v", second, report)
			}
		}
	})
}
