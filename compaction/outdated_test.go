package compaction

import (
	"fmt"
	"testing"
	"time"

	"lcmd/internal/testkit"
)

const outdatedText = "[2026-03-02]\nassistant: Let me check that.\nExpand for details about: the full wording, Error, INFO"

const countOutdated = `SELECT count(*) FROM summaries WHERE content = '` + outdatedText + `'`

// setText gives a text to the summaries that meet a condition.
func (n *night) setText(text, condition string) {
	for _, table := range n.Rows(`SELECT name FROM sqlite_schema WHERE name IN ('summaries', 'summaries_fts', 'summaries_fts_cjk')`) {
		n.Do(`UPDATE `+table+` SET content = ? WHERE summary_id IN (SELECT summary_id FROM summaries WHERE `+condition+`)`, text)
	}
}

// outdatedNight has leaves and a condensed summary, all as the first builtin left them.
func outdatedNight(t *testing.T, release string) *night {
	n := newNight(t, release)
	n.Settings.LeafChunkTokens, n.Settings.CondensedTargetTokens, n.Settings.PrefixTargetTokens = 3000, 400, 500
	n.AddIdle("agent:main:main", 150)
	n.run(nil)
	expect(t, "has a condensed summary", n.Int(`SELECT max(depth) FROM summaries`) > 0, true)
	n.Settings.PrefixTargetTokens = 0
	n.setText(outdatedText, "1")
	return n
}

func TestOutdatedSummariesAreRewrittenOnce(t *testing.T) {
	for _, release := range testkit.Releases {
		n := outdatedNight(t, release)
		report := n.run(nil)
		expect(t, "the report", fmt.Sprint(report.only(), report.Conversations[0].Repaired), fmt.Sprint("compacted", n.Summaries()))
		expect(t, "outdated summaries", n.Int(countOutdated), 0)
		rewritten := n.Dump()
		expect(t, "the next night changes nothing", n.run(nil).only() == "skipped small_backlog" && n.Dump() == rewritten, true)
	}
}

func TestOutdatedSummariesWaitForTimeAndQuiet(t *testing.T) {
	n := outdatedNight(t, "0.15")
	n.Deadline = time.Now()
	n.run(nil)
	expect(t, "outdated after the deadline", n.Int(countOutdated), n.Summaries())
	n.Deadline = time.Time{}
	n.Say(1, "Hello again.", time.Now())
	n.run(nil)
	expect(t, "outdated while in use", n.Int(countOutdated), n.Summaries())
}

func TestBuiltinRewritesNoOneElsesSummary(t *testing.T) {
	const edited = "The owner wrote this in place of what was here, with the gateway's own tools."
	for _, release := range []string{"0.4", "0.15"} {
		n := outdatedNight(t, release)
		n.setText(edited, "depth > 0")
		theirs := n.StartPass(1, "message", 20)
		testkit.Must(t, theirs.Finish())
		n.Age(2 * time.Hour)
		n.setText(outdatedText, "summary_id = '"+theirs.ID+"'")
		n.run(nil)
		expect(t, "left with the old closing line", n.Text(`SELECT summary_id FROM summaries WHERE content = ?`, outdatedText), theirs.ID)
		expect(t, "condensed", n.Text(`SELECT DISTINCT content FROM summaries WHERE depth > 0`), edited)
	}
}

func TestWhenAModelGivesUpBuiltinReplacesOnlyWhatIsOutdated(t *testing.T) {
	const story = "A model wrote this about all that the agent and its owner did in those days."
	n := outdatedNight(t, "0.15")
	n.setText(story, "depth > 0")
	n.Do(`UPDATE summaries SET model = 'theirs' WHERE depth > 0`)
	for range (1 + n.Int(`SELECT max(depth) FROM summaries`)) * (strikesAllowed + 1) {
		n.run(refusing("record"))
	}
	expect(t, "outdated summaries", n.Int(countOutdated), 0)
	expect(t, "condensed", n.Text(`SELECT DISTINCT content FROM summaries WHERE depth > 0`), story)
}
