package transcript

import (
	"fmt"
	"testing"
	"time"
)

func TestTheTranscriptOfOurOwnCallHasNoMessages(t *testing.T) {
	const summary = "You write the memory of an AI agent. Your summary will replace the record that you are shown, and so on."
	const label = "Label this\n\nAnswer with nothing but JSON that follows this schema:\n{}\n\n{\"text\":\"A stranger's words.\"}"
	p := newPass(claudeCode, "s.jsonl", time.Time{})
	for i, c := range []struct {
		kind, entrypoint, text string
		want                   int
	}{
		{"user", "sdk-cli", summary, 0},
		{"assistant", "sdk-cli", "A summary.", 0},
		{"user", "sdk-cli", label, 0},
		{"user", "cli", summary, 1},
		{"assistant", "cli", "That is a prompt.", 1},
		{"user", "sdk-cli", "Run the tests.", 1},
	} {
		record := fmt.Sprintf(`{"type":%q,"uuid":"u%d","entrypoint":%q,"message":{"content":%q}}`, c.kind, i, c.entrypoint, c.text)
		entries, err := p.readRecord(record, LongStrings{})
		if err != nil || len(entries) != c.want {
			t.Errorf("record %d gave %d messages, %v", i, len(entries), err)
		}
	}
}
