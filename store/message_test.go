package store_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"lcmd/internal/testkit"
	"lcmd/store"
)

const addPart = `INSERT INTO message_parts (part_id, message_id, session_id, part_type, ordinal, text_content, tool_output)
	VALUES (?1 || '+' || ?2, ?1, '', ?3, ?2, ?4, ?5)`

func TestMessagesComeInOrderWithTheirParts(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	id, long := chat(db, "agent:main:main", 4), strings.Repeat("long ", 400)
	db.Do(`DELETE FROM message_parts WHERE message_id < 4; UPDATE messages SET content = '' WHERE message_id = 3`)
	db.Do(`UPDATE messages SET content = ? WHERE message_id = 2`, long)
	db.Do(addPart, 2, 7, "text", long, nil)
	db.Do(addPart, 2, 5, "tool", nil, "out")
	db.Do(addPart, 2, 6, "text", strings.ToUpper(long), nil)
	db.Do(addPart, 3, 0, "text", nil, nil)
	s := open(t, db)
	items := snapshot(t, s, id).Items
	messages, err := s.Messages(t.Context(), []store.Item{items[3], items[0], items[1], items[2]})
	testkit.Must(t, err)
	var got strings.Builder
	for _, m := range messages {
		fmt.Fprintf(&got, "%d %.20q", m.ID, m.Content.Head)
		for _, p := range m.Parts {
			fmt.Fprintf(&got, " %s:%.7s:%s", p.Type, p.Text.Head, p.ToolOutput.Head)
		}
		got.WriteString("\n")
	}
	want := `4 "message number 00003" text:message:
1 "message number 00000"
2 "long long long long " tool::out text:LONG LO: text:long lo:
3 "" text::
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
	if _, err := s.Messages(t.Context(), append(items, store.Item{Ref: store.Ref{MessageID: 9}})); !errors.Is(err, store.ErrChanged) {
		t.Errorf("a missing message gives %v", err)
	}
}

func TestOfHugeTextsOnlyTheEndsAreRead(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	id := chat(db, "agent:main:main", 2)
	huge := func(name string) string { return name + " starts" + strings.Repeat(" ", 7<<20) + name + " ends" }
	db.Do(`UPDATE messages SET content = ?, token_count = 0 WHERE message_id = 1`, huge("content"))
	db.Do(`UPDATE message_parts SET text_content = ? WHERE message_id = 1`, huge("content"))
	db.Do(addPart, 1, 1, "tool", huge("text"), huge("output"))
	for ordinal := range 12 {
		db.Do(addPart, 2, 1+ordinal, "text", strings.Repeat("x", 1<<20), nil)
	}
	s := open(t, db)
	items := snapshot(t, s, id).Items
	if want := len(huge("content")) / 4; items[0].Weight != want {
		t.Errorf("with no count of its own it weighs %d, want %d", items[0].Weight, want)
	}
	messages, err := s.Messages(t.Context(), items)
	testkit.Must(t, err)
	m := messages[0]
	for _, c := range [][2]string{{"content", m.Content.Head}, {"content", m.Parts[0].Text.Head},
		{"text", m.Parts[1].Text.Head}, {"output", m.Parts[1].ToolOutput.Head}} {
		got, want := strings.Join(strings.Fields(c[1]), " "), c[0]+" starts [a long stretch is left out here] "+c[0]+" ends"
		if got != want || len(c[1]) > 1<<20 {
			t.Errorf("got %q in %d bytes, want %q", got, len(c[1]), want)
		}
	}
	if parts := messages[1].Parts; len(parts) != 9 || !strings.Contains(parts[8].Text.Head, "left out") {
		t.Errorf("of 12 MB in parts it read %d parts, the last of them %.40q", len(parts), parts[len(parts)-1].Text.Head)
	}
}

func TestBothReadersFindTheSameMarksInAPart(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	id := chat(db, "agent:main:main", 1)
	s := open(t, db)
	for metadata, want := range map[string]string{
		`{"isError":true}`: "true ", `{"is_error": true}`: "true ", `{"raw":{"is_error":true}}`: "true ", `{"isError":false}`: "false ",
		`{"isError":false,"raw":{"output":{"isError":true}}}`: "false ", `{"isError":true`: "false ",
		`{"source":"bash-exec","command":"ls"}`: "false ls", `{"toolName":"bash-exec","command":"ls"}`: "false ",
	} {
		db.Do(`UPDATE message_parts SET metadata = ?`, metadata)
		messages, err := s.Messages(t.Context(), snapshot(t, s, id).Items)
		testkit.Must(t, err)
		records, err := openReader(t, db).Messages(t.Context(), []int64{1})
		testkit.Must(t, err)
		m, r := messages[0].Parts[0], records[0].Parts[0]
		if fmt.Sprintf("%t %s", m.Failed, m.Command) != want || r.Failed != m.Failed || r.Command != m.Command {
			t.Errorf("%s gave %+v and %+v", metadata, m, r)
		}
	}
}
