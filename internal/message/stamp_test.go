package message

import (
	"testing"
	"time"

	"lcmd/store"
)

func TestATimeBeforeAUsersWordsStaysOnlyIfItTellsAnotherDay(t *testing.T) {
	at := time.Date(2026, 5, 5, 9, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"[Tue 2026-05-05 11:45 GMT+5:30] It is still broken": "It is still broken",
		"[Mon 2026-03-02 11:45 UTC] The party is tomorrow":   "[Mon 2026-03-02 11:45 UTC] The party is tomorrow",
		"[2026-05-05 08:59:01] worker stopped":               "[2026-05-05 08:59:01] worker stopped",
	} {
		got := NewReader(time.UTC, nil).Message(store.Message{Role: store.RoleUser, At: at, Content: store.Literal(text)})
		if len(got) != 1 || got[0].Text != want {
			t.Errorf("%q became %v", text, got)
		}
	}
}
