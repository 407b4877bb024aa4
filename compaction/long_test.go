package compaction

import (
	"fmt"
	"strings"
	"testing"

	"lcmd/internal/model"
	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

func longNight(t *testing.T) *night {
	n := newNight(t, "0.15")
	n.itemsPerPass, n.Settings.LeafChunkTokens = 240, 2000
	n.AddIdle("agent:main:main", 300)
	n.Do(`INSERT INTO conversation_compaction_maintenance (conversation_id, pending, updated_at) VALUES (1, 1, '2026-01-01 00:00:00')`)
	return n
}

// pruneUnlisted deletes the messages that the context does not lead to, as the pruning of heartbeats does.
const pruneUnlisted = `DELETE FROM messages WHERE message_id NOT IN (
	SELECT message_id FROM context_items WHERE message_id NOT NULL UNION SELECT message_id FROM summary_messages)`

const contextTokens = `SELECT sum(coalesce(m.token_count, s.token_count)) FROM context_items LEFT
	JOIN messages m USING (message_id) LEFT JOIN summaries s USING (summary_id)`

func TestALongConversationIsCompactedInPasses(t *testing.T) {
	n := longNight(t)
	n.Do(`DELETE FROM context_items WHERE message_id IN (SELECT message_id FROM messages WHERE role = 'user' AND seq % 50 = 1)`)
	n.Do(pruneUnlisted)
	before := n.Int(contextTokens)
	report := n.run(soundModel())
	expect(t, "the report", fmt.Sprint(report.only(), report.TokensBefore, report.TokensAfter),
		fmt.Sprint("compacted", before, n.Int(contextTokens)))
	expect(t, "raw items before a summary", n.Int(`SELECT count(*) FROM context_items WHERE message_id
		AND ordinal < (SELECT max(ordinal) FROM context_items WHERE summary_id NOT NULL)`) < 20, true)
	expect(t, "debt", n.Int(`SELECT pending FROM conversation_compaction_maintenance`), 0)
	expect(t, "calls the next night", n.run(soundModel()).Calls, 0)
}

func TestAPassThatFailsLeavesTheOldestRawAndTheDebtOpen(t *testing.T) {
	n := longNight(t)
	stale := n.StartPass(1, "message", 20)
	report := n.run(answering(func(call int, r model.Request) model.Reply {
		reply := sound(r)
		reply.CutOff = call > 3
		return reply
	}))
	expect(t, "the report", fmt.Sprint(report.only(), report.TokensAfter), fmt.Sprint("partial fault", n.Int(contextTokens)))
	expect(t, "debt", n.Int(`SELECT pending FROM conversation_compaction_maintenance`), 1)

	// The range that the gateway had picked has not moved, so its work is valid.
	before := n.History()
	testkit.Must(t, stale.Finish())
	n.Check(before)
}

func TestOfAHugeMessageTheEndsAreSummarized(t *testing.T) {
	n := newNight(t, "0.15")
	messages := sample.Conversation(1, 40, testkit.Yesterday)
	messages[0].Text = "We decided on port 41871.\x00\n" + strings.Repeat("Some filler.\n", 600_000) + "We decided on version 7.31.4."
	n.Add("agent:main:main", messages)
	n.run(nil)
	all := n.Text(`SELECT content FROM summaries`)
	expect(t, "both ends", strings.Contains(all, "41871") && strings.Contains(all, "7.31.4"), true)
}
