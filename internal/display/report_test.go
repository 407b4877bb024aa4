package display

import (
	"fmt"
	"strings"
	"testing"

	"lcmd/compaction"
	"lcmd/internal/job"
	"lcmd/internal/job/compactjob"
	"lcmd/internal/job/plugincheck"
	"lcmd/internal/nightly"
)

func TestTheReportAlignsWideTextDisarmsControlCodesAndFoldsLongLists(t *testing.T) {
	c := &compactjob.Report{Outcome: job.Outcome{Status: job.Done}, Database: "lcm.db", Provider: "builtin"}
	c.Conversations = []compaction.Outcome{
		{Session: "agent:主要", Status: compaction.Compacted, Measured: true, TokensBefore: 1200000, TokensAfter: 30000, Leaves: 60},
		{Session: "a\x1b[2J\n\u202eb", Status: compaction.Compacted, Measured: true, TokensBefore: 9000, TokensAfter: 4500, Leaves: 1},
	}
	for i := range 12 {
		c.Conversations = append(c.Conversations,
			compaction.Outcome{Session: fmt.Sprint("old", i), Status: compaction.Skipped, Reason: compaction.Archived, Detail: "archived"})
	}
	got := Style{}.Report(nightly.Report{Jobs: nightly.Jobs{Compaction: c}})
	for _, want := range []string{`
  Conversation       Tokens before   After  Saved  Leaves  Condensed  Repaired  Calls  Result
  agent:主要             1,200,000  30,000    97%      60          0         0      0  compacted
  a\x1b[2J\n\u202eb          9,000   4,500    50%       1          0         0      0  compacted
  Total                  1,209,000  34,500    97%      61          0         0      0
`, `
  old9        archived
  and 2 more  also archived; --json lists them all
`} {
		if !strings.Contains(got, want) {
			t.Errorf("got:\n%s\nwant in it:%s", got, want)
		}
	}
}

func TestOnlyTheGatewaysConversationsCountAsShorterPrompts(t *testing.T) {
	c := &compactjob.Report{}
	c.Conversations = []compaction.Outcome{
		{Session: "agent:main:main", TokensBefore: 900, TokensAfter: 200},
		{Session: "cc:shop:main", TokensBefore: 80, TokensAfter: 30},
	}
	r := nightly.Report{Jobs: nightly.Jobs{Compaction: c}}
	got := costAndGain(r)
	if len(got) != 2 || !strings.HasSuffix(got[0], " 700 tokens on each later turn.") || !strings.Contains(got[1], " 50 ") {
		t.Errorf("with the plugin: %q", got)
	}
	r.Plugin = &plugincheck.Absence{State: plugincheck.Missing}
	if got := costAndGain(r); len(got) != 1 || !strings.HasPrefix(got[0], "Outside lossless-claw, the summaries save 750 ") {
		t.Errorf("without it: %q", got)
	}
}
