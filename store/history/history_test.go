package history_test

import (
	"errors"
	"strings"
	"testing"

	"lcmd/internal/testkit"
	"lcmd/store"
	"lcmd/store/history"
	"lcmd/store/internal/conn"
)

func open(t *testing.T, db *testkit.DB) *history.Reader {
	t.Helper()
	h, err := history.Open(t.Context(), db.Path, history.Options{})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, h.Close()) })
	return h
}

func TestTheConnectionRefusesAWrite(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	db.AddIdle("agent:main:main", 3)
	before := db.Content()
	err := open(t, db).Conn().Read(t.Context(), func(tx conn.Tx) error {
		_, err := tx.Exec(`DELETE FROM context_items`)
		return err
	})
	if !errors.Is(err, store.ErrReadOnly) || db.Content() != before {
		t.Errorf("the write gave %v", err)
	}
}

func TestALongTextIsReadOnDemand(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	db.AddIdle("agent:main:main", 3)
	long := strings.Repeat("é\x00 and more ", history.HeadBytes/4)
	db.Do(`UPDATE messages SET content = ? WHERE message_id = 1`, long)
	db.Do(`UPDATE message_parts SET tool_output = ? WHERE message_id = 1`, "output "+long)
	h := open(t, db)
	messages, err := h.Messages(t.Context(), []int64{1, 9999, 1})
	testkit.Must(t, err)
	if len(messages) != 2 || messages[1].IsWhole() {
		t.Fatalf("got %d messages, or one that is whole", len(messages))
	}
	m := messages[1]
	read := func(text store.Text, from int) (string, error) {
		var all strings.Builder
		err := h.Slices(t.Context(), text, from, func(slice string) bool {
			all.WriteString(slice)
			return true
		})
		return all.String(), err
	}
	for want, text := range map[string]store.Text{long: m.Content, "output " + long: m.Parts[0].ToolOutput} {
		for _, from := range []int{0, 5, history.HeadBytes, history.HeadBytes + 5, len(want)} {
			got, err := read(text, from)
			if err != nil || got != want[from:] || len(text.Head) != history.HeadBytes {
				t.Errorf("from %d on it read %d of %d bytes (%v)", from, len(got), len(want), err)
			}
		}
	}
	db.Do(`UPDATE messages SET content = 'short' WHERE message_id = 1`)
	if _, err := read(m.Content, 0); !errors.Is(err, store.ErrChanged) {
		t.Errorf("a text that has shrunk gives %v", err)
	}
}
