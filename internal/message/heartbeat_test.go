package message

import (
	"strings"
	"testing"

	"lcmd/store"
)

const (
	poll     = "[OpenClaw heartbeat poll]"
	metadata = "Conversation info (untrusted metadata):\n```json\n{\"chat_id\": \"c9\"}\n```\n\n"
	counted  = "system: Heartbeat checks with nothing to report: "
)

// turnOf makes a turn from a prompt and replies. One that starts with "$ " is a call, and "> " its result.
func turnOf(prompt string, replies ...string) []store.Message {
	turn := []store.Message{{Role: "user", Content: store.Literal(prompt)}}
	for _, reply := range replies {
		m := store.Message{Role: "assistant", Content: store.Literal(reply)}
		if call, isCall := strings.CutPrefix(reply, "$ "); isCall {
			name, input, _ := strings.Cut(call, " ")
			m.Content, m.Parts = store.Literal(""), []store.Part{{Type: "tool", ToolName: name, ToolInput: store.Literal(input)}}
		}
		if result, isResult := strings.CutPrefix(reply, "> "); isResult {
			m = store.Message{Role: "tool", Content: store.Literal(result)}
		}
		turn = append(turn, m)
	}
	return turn
}

func digestOf(turns ...[]store.Message) string {
	var passages []Passage
	for _, turn := range turns {
		for _, m := range turn {
			passages = append(passages, reader.Message(m)...)
		}
	}
	return strings.TrimSpace(Format(WithoutHeartbeats(passages)))
}

func TestQuietHeartbeatsAreCounted(t *testing.T) {
	for _, prompt := range []string{
		poll, "\uFEFF [openclaw HEARTBEAT poll]\r\n", metadata + poll, strings.ReplaceAll(metadata, "\n", "\r\n") + poll,
		"[Tue 2026-03-03 03:30 GMT+1] " + poll, metadata + "[Tue 2026-03-03 03:30 UTC] " + poll,
		"[Tue 2026-03-03 03:30 UTC] " + metadata + poll,
		"Sender: ⟦openclaw:ctx⟧\n```json\n{}\n```\n\n" + poll, "Delivery: to send a message, use the `message` tool.\n\n" + poll,
		poll + "\nCurrent time: Tuesday, 3:30 AM (UTC)\nReference UTC: 2026-03-03 03:30 UTC", "[OpenClaw cron wake]",
		"Read HEARTBEAT.md if it exists (workspace context). Follow it strictly.\nCurrent time: Tuesday",
		"Follow the heartbeat monitor scratch context when provided. If nothing needs attention, reply NO_REPLY.",
	} {
		for _, reply := range []string{
			"NO_REPLY", "HEARTBEAT_OK", "no_reply.\n", "**HEARTBEAT_OK**", "<b>HEARTBEAT_OK</b> 🦞", `{"action":"NO_REPLY"}`,
			"<think>Calm.</think>NO_REPLY",
		} {
			turn := turnOf(prompt, reply)
			got := digestOf(turn)
			if !IsHeartbeat(turn) || !strings.HasSuffix(got, counted+"1.") || strings.Contains(strings.ToLower(got), "openclaw") {
				t.Errorf("%q answered by %q: heartbeat %t, digest %q", prompt, reply, IsHeartbeat(turn), got)
			}
		}
	}
}

func TestWhatAHeartbeatTurnKeeps(t *testing.T) {
	const read, own = `$ read {"path":"HEARTBEAT.md"}`, "Look at the inbox, or say HEARTBEAT_OK."
	for name, c := range map[string]struct {
		turn []store.Message

		// want is the digest of the turn taken twice.
		want string
	}{
		"tools": {turnOf(poll, read, "> - mail",
			"NO_REPLY"), "tool call (read): path: HEARTBEAT.md\ntool result: - mail\n" + counted + "2."},
		"the response tool": {
			turnOf(poll, `$ heartbeat_respond {"notify":false}`, "> ok"),
			"tool call (heartbeat_respond): notify: false\ntool result: ok\n" + counted + "2.",
		},
		"a report before silence": {turnOf(poll, "Disk 3 is full.", "NO_REPLY"), "assistant: Disk 3 is full.\n" + counted + "1."},
		"an event before the poll": {
			turnOf("System: [2026-03-03 03:29:00 UTC] Exec failed (ab, code 2)\n\n"+poll, "NO_REPLY"),
			"host (event): System: [2026-03-03 03:29:00 UTC] Exec failed (ab, code 2)\n" + counted + "2.",
		},
		"a configured prompt": {turnOf(own, "HEARTBEAT_OK"), "user: " + own + "\n" + counted + "1."},
	} {
		if got := digestOf(c.turn, c.turn); got != c.want || !IsHeartbeat(c.turn) {
			t.Errorf("%s: heartbeat %t, digest:\n%s", name, IsHeartbeat(c.turn), got)
		}
	}
	for _, report := range []string{"Disk 3 is full.", "HEARTBEAT_OK, but disk 3 is full.", "磁盘已满 NO_REPLY"} {
		if got := digestOf(turnOf(poll, report)); got != "host (heartbeat): "+poll+"\nassistant: "+report {
			t.Errorf("a report became %q", got)
		}
	}
}

func TestAPersonWhoGetsNoReplyIsNoHeartbeat(t *testing.T) {
	for _, said := range []string{
		"The van comes at 14:30.", "I put the dentist into HEARTBEAT.md.", poll + " keeps showing up. Why?", poll + "\nWhat is this?",
		"Read HEARTBEAT.md if it exists and add the dentist.", "Say NO_REPLY to Bo from now on.",
	} {
		turn := turnOf(metadata+said, "NO_REPLY")
		if got := digestOf(turn, turn); IsHeartbeat(turn) || strings.Count(got, "user: "+strings.ReplaceAll(said, "\n", "\n\t")) != 2 {
			t.Errorf("%q: heartbeat %t, digest %q", said, IsHeartbeat(turn), got)
		}
	}
}
