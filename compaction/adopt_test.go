package compaction

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"lcmd/internal/model"
	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

const preparedText = "The user moved the mailer to port 8443, and had the services checked one by one. The agent ran their suites, " +
	"and reported what it found in each of them before going on to the next."

// preparedNight has a conversation with a backlog of about three leaves. opening is its first message.
func preparedNight(t *testing.T, opening string) *night {
	n := newNight(t, "1.0")
	n.Settings.LeafChunkTokens = 6000
	messages := sample.Conversation(1, 90, testkit.Yesterday)
	messages[0].Text = "Move the mailer to port 8443. " + opening
	n.Add("agent:main:main", messages)
	n.Do(`INSERT INTO pending_compaction_batches VALUES ('b', 1, 'planning', '2020-01-01')`)
	return n
}

// prepare stores a ready leaf of the messages up to last, as the gateway does.
func (n *night) prepare(last int, text string) {
	digest := func(parts ...string) string {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
	}
	parts := []string{"pending-node-source"}
	for id := 1; id <= last; id++ {
		fields := n.Text(`SELECT message_id - 1, message_id, seq, role, token_count, strftime('%Y-%m-%dT%H:%M:%fZ', created_at)
			FROM messages WHERE message_id = ?`, id)
		content := digest("message-content", n.Text(`SELECT content FROM messages WHERE message_id = ?`, id))
		parts = append(parts, digest("pending-message-item", strings.ReplaceAll(fields, "|", "\x00"), content))
	}
	n.Do(`INSERT INTO pending_summary_nodes (node_id, batch_id, conversation_id, status, updated_at, source_fingerprint, content, model)
		VALUES (?, 'b', 1, 'ready', '2020-01-01', ?, ?, 'theirs')`, last, digest(parts...), text)
	n.Do(`INSERT INTO pending_summary_node_messages SELECT ?1, message_id, message_id - 1 FROM messages WHERE message_id <= ?1`, last)
}

// messageBefore returns the id of the message before the first of a role that follows the hundredth.
func (n *night) messageBefore(role string) int {
	return n.Int(`SELECT min(message_id) - 1 FROM messages WHERE message_id > 100 AND role = ?`, role)
}

const adoptedLeaves = `SELECT count(*) FROM summaries WHERE model = 'theirs'`

func TestAPreparedLeafIsStoredWithNoCall(t *testing.T) {
	for _, status := range []string{"ready", "stale"} {
		n := preparedNight(t, "")
		last := n.messageBefore("user")
		n.prepare(last, preparedText)
		n.Do(`UPDATE pending_summary_nodes SET status = ?`, status)
		report := n.run(soundModel())
		expect(t, "its text and sources", n.Text(`SELECT instr(content, ?), count(*) FROM summaries JOIN summary_messages USING (summary_id)
			WHERE model = 'theirs'`, preparedText), fmt.Sprint("1|", last))
		expect(t, "the report", fmt.Sprint(report.only(), report.Adopted(), report.Calls), fmt.Sprint("compacted", 1, n.Summaries()-1))
		expect(t, "calls the next night", n.run(soundModel()).Calls, 0)
	}
}

func TestAPreparedLeafThatFailsACheckIsLeft(t *testing.T) {
	for name, c := range map[string]struct{ opening, text, change string }{
		"a stub":            {text: preparedText + "\n[Truncated from 7000 tokens]"},
		"a refusal":         {text: "I'm sorry, but I can't help with that request."},
		"reasoning":         {text: "<think>Ports, mostly.</think>\n" + preparedText},
		"JSON":              {text: `{"summary": "The user moved the mailer to port 8443, and had the services checked one by one."}`},
		"an invented value": {text: "The proxy is on port 58211. " + preparedText},
		"a secret":          {opening: "The password is Vq7mZ2xLp9Rt.", text: "They log in with Vq7mZ2xLp9Rt. " + preparedText},
		"private text":      {opening: "<private>I want a new job.</private>", text: "The user may resign. " + preparedText},
		"a fallback":        {text: preparedText, change: `UPDATE pending_summary_nodes SET model = 'emergency-fallback'`},
		"an edited message": {text: preparedText, change: `UPDATE messages SET content = 'Never mind.' WHERE message_id = 1`},
		"a failed node":     {text: preparedText, change: `UPDATE pending_summary_nodes SET status = 'failed'`},
	} {
		t.Run(name, func(t *testing.T) {
			n := preparedNight(t, c.opening)
			n.prepare(n.messageBefore("user"), c.text)
			if c.change != "" {
				n.Do(c.change)
			}
			report, err := n.try(t.Context(), nil)
			testkit.Must(t, err)
			expect(t, "the report", fmt.Sprint(report.only(), report.Adopted()), "compacted0")
		})
	}
}

func TestOfPreparedLeavesThatOverlapTheNewestIsAdopted(t *testing.T) {
	n := preparedNight(t, "")
	n.prepare(60, "Earlier. "+preparedText)
	n.prepare(n.messageBefore("user"), preparedText)
	n.run(nil)
	expect(t, "where its text starts", n.Text(`SELECT instr(content, ?) FROM summaries WHERE model = 'theirs'`, preparedText), "1")
}

func TestAPreparedLeafWaitsForTheResultOfItsLastCall(t *testing.T) {
	n := preparedNight(t, "")
	n.prepare(n.messageBefore("tool"), preparedText)
	n.Do(`UPDATE message_parts SET text_content = 'Marked.' WHERE message_id = ?`, n.messageBefore("tool")+2)
	n.run(answering(func(_ int, r model.Request) model.Reply {
		reply := sound(r)
		reply.CutOff = strings.Contains(r.User, "Marked.")
		return reply
	}))
	expect(t, "adopted while the next leaf fails", n.Int(adoptedLeaves), 0)
	expect(t, "others stored", n.Summaries() > 0, true)

	slow := newDeferring()
	slow.outlastsRuns = true
	n.run(slow)
	expect(t, "adopted while the next leaf waits for a batch", n.Int(adoptedLeaves), 0)

	_, err := n.try(t.Context(), soundModel())
	testkit.Must(t, err)
	expect(t, "adopted the night after", n.Int(adoptedLeaves), 1)
}
