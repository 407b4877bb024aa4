package store_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"lcmd/internal/testkit"
	"lcmd/store"
	"lcmd/store/repair"
)

// findings names what an audit of the whole database finds.
func (j *journalled) findings() (string, []*repair.Audit) {
	audits, _, err := j.FullAudit(j.t.Context())
	testkit.Must(j.t, err)
	var faults []string
	for _, a := range audits {
		for _, f := range a.Findings {
			name := string(f.Fault)
			if f.IsWarning {
				name += "?"
			}
			faults = append(faults, name)
		}
	}
	return strings.Join(slices.Compact(faults), " "), audits
}

// audited is a conversation of 30 messages that a night has compacted to a summary, a leaf and 18 raw items.
func audited(t *testing.T, release string) (*testkit.DB, *journalled, []store.NewSummary) {
	db := testkit.NewDB(t, release)
	id, j := chat(db, "agent:main:main", 30), openJournalled(t, db)
	ours := j.night(id)
	testkit.Must(t, j.compactor.DropGuards(t.Context()))
	j.edits = nil
	return db, j, ours
}

// mendAndUndo checks that mending leaves nothing to find and leads to the wanted messages, and that undo takes it back.
func mendAndUndo(t *testing.T, db *testkit.DB, j *journalled, audits []*repair.Audit, want []int64) {
	t.Helper()
	db.Do(`PRAGMA foreign_keys = 1`)
	damaged, dangles := db.Content(), db.Rows(`SELECT * FROM pragma_foreign_key_check`) != nil
	testkit.Must(t, j.Mend(t.Context(), j.seen(1), audits[0]))
	if left, _ := j.findings(); left != "" {
		t.Errorf("after mending there is still: %s", left)
	}
	if got := db.History().Reachable(1); !slices.Equal(got, want) {
		t.Errorf("the context leads to %v, and should lead to %v", got, want)
	}
	testkit.Must(t, j.undo(1))
	if !dangles {
		wantContent(t, db, damaged)
	}
}

func TestDamageIsFoundMendedAndUnmended(t *testing.T) {
	for _, c := range []struct{ damage, want string }{
		{`DELETE FROM context_items WHERE ordinal BETWEEN 5 AND 8`, "dropped_messages"},
		{`DELETE FROM context_items WHERE ordinal > 15`, "dropped_messages"},
		{`INSERT INTO context_items (conversation_id, ordinal, item_type, message_id) VALUES (1, 20, 'message', 2)`, "repeated"},
		{`INSERT INTO context_items (conversation_id, ordinal, item_type, summary_id) VALUES (1, 20, 'summary', :third)`, "repeated"},
		{`INSERT INTO context_items (conversation_id, ordinal, item_type, message_id) VALUES (1, 20, 'message', 999)`, "missing_row"},
		{`UPDATE context_items SET ordinal = ordinal + 100 WHERE ordinal > 6`, "ordinals"},
		{`UPDATE context_items SET ordinal = ordinal - 100`, "ordinals"},
		{`UPDATE summaries SET token_count = 500 WHERE summary_id = :first`, "counters"},
		{`UPDATE summaries SET descendant_count = 9, depth = 3, earliest_at = NULL WHERE kind = 'condensed'`, "counters"},
		{`UPDATE summaries SET source_message_token_count = source_message_token_count + 1`, "counters"},
		{`DELETE FROM summaries_fts WHERE summary_id = :first`, "search_rows"},
		{`UPDATE summaries_fts_cjk SET content = 'stale' WHERE summary_id = :third`, "search_rows"},
		{`INSERT INTO summaries_fts SELECT summary_id, content FROM summaries`, "search_rows"},
	} {
		t.Run(c.damage, func(t *testing.T) {
			db, j, ours := audited(t, "0.15")
			want := db.History().Reachable(1)
			db.Do(`PRAGMA foreign_keys = 0`)
			db.Do(strings.NewReplacer(":first", "'"+ours[0].ID+"'", ":third", "'"+ours[2].ID+"'").Replace(c.damage))
			got, audits := j.findings()
			if got != c.want {
				t.Fatalf("found %q", got)
			}
			mendAndUndo(t, db, j, audits, want)
		})
	}
}

func TestBrokenLineageIsNamedAndNotGuessedAt(t *testing.T) {
	for damage, want := range map[string]string{
		`DELETE FROM summary_messages WHERE message_id <= 4`:                                      "has no sources",
		`DELETE FROM messages WHERE message_id = 2`:                                               "written from message 2",
		`INSERT INTO summary_parents SELECT summary_id, summary_id, 9 FROM summaries WHERE depth`: "among its own sources",
		`UPDATE summaries SET kind = 'leaf'`:                                                      "wrong kind",
	} {
		db, j, _ := audited(t, "0.15")
		db.Do(`PRAGMA foreign_keys = 0`)
		db.Do(damage)
		got, audits := j.findings()
		if f := audits[0].Findings[0]; got != "lineage" || f.Mendable || !strings.Contains(f.Detail, want) {
			t.Errorf("%s: found %s, %+v", damage, got, f)
		}
	}
}

func TestWhatTheGatewayDoesOnPurposeIsNoDamage(t *testing.T) {
	for name, c := range map[string]struct{ release, does, want string }{
		"nothing":                 {"0.4", `SELECT 1`, ""},
		"/new":                    {"0.15", `DELETE FROM context_items`, ""},
		"/new that keeps depth 1": {"0.15", `DELETE FROM context_items WHERE ordinal > 0`, ""},
		"/new that keeps all":     {"0.15", `DELETE FROM context_items WHERE item_type = 'message'`, ""},
		"pruning": {"0.15",
			`DELETE FROM context_items WHERE message_id IN (20, 21); DELETE FROM messages WHERE message_id IN (20, 21)`, ""},
		"pruning, which stalls 1.0": {"1.0",
			`DELETE FROM context_items WHERE message_id = 20; DELETE FROM messages WHERE message_id = 20`, "ordinals?"},
		"a speaker's label is added": {"0.15", `UPDATE messages SET openclaw_sender_metadata = '{}';
			UPDATE summaries SET source_message_token_count = source_message_token_count * 2`, ""},
		"a pass is logged": {"0.4",
			`DELETE FROM context_items WHERE message_id = 20; UPDATE messages SET role = 'system' WHERE message_id = 20;
			UPDATE message_parts SET part_type = 'compaction' WHERE message_id = 20`, ""},
	} {
		db, j, _ := audited(t, c.release)
		db.Do(c.does)
		db.Say(1, "And on.", time.Now())
		if got, _ := j.findings(); got != c.want {
			t.Errorf("%s: found %q", name, got)
		}
	}
}

// race has the gateway finish a pass over count raw items after we have absorbed a range of them, with no guard.
func race(t *testing.T, db *testkit.DB, j *journalled, count int, ranges ...[2]int) {
	waiting := db.StartPass(1, "message", count)
	absorb(t, j.compactor, 1, ranges...)
	testkit.Must(t, errors.Join(j.compactor.DropGuards(t.Context()), waiting.Finish()))
	j.edits = nil
}

func TestTheStaleWriteRaceIsMendedToWhatWeCommitted(t *testing.T) {
	for _, count := range []int{1, 3, 10, 18} {
		for _, ranges := range [][][2]int{{{2, 14}}, {{2, 5}, {5, 9}}, {{2, 4}, {8, 16}}} {
			t.Run(fmt.Sprint(count, ranges), func(t *testing.T) {
				db, j, _ := audited(t, "0.15")
				want := db.History().Reachable(1)
				race(t, db, j, count, ranges...)
				db.Say(1, "And on.", time.Now())
				got, audits := j.findings()
				if count == 18 && ranges[0][1] == 14 && got != "" {
					t.Fatalf("the gateway's summary covers all that it replaced, yet there is %s", got)
				}
				if slices.Equal(db.History().Reachable(1), append(want, 31)) {
					return
				}
				if quick, err := j.QuickAudit(t.Context(), store.Conversation{ID: 1}); err != nil || quick.Findings == nil || got == "" {
					t.Fatalf("the full audit found %q, and the quick one %v (%v)", got, quick.Findings, err)
				}
				mendAndUndo(t, db, j, audits, append(want, 31))
			})
		}
	}
}

func TestARaceAndNewAreToldApart(t *testing.T) {
	db, j, _ := audited(t, "0.15")
	db.NewSession(1)
	for range 20 {
		db.Say(1, "After /new.", testkit.Yesterday)
	}
	want := db.History().Reachable(1)
	race(t, db, j, 8, [2]int{0, 15})
	got, audits := j.findings()
	if got != "dropped_messages" {
		t.Fatalf("found %q", got)
	}
	mendAndUndo(t, db, j, audits, want)

	db.NewSession(1)
	db.Say(1, "After another.", time.Now())
	if got, _ := j.findings(); got != "" {
		t.Errorf("after a second /new there is %q", got)
	}
}
