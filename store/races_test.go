package store_test

import (
	"errors"
	"slices"
	"testing"

	"lcmd/internal/testkit"
	"lcmd/store/repair"
)

func prune(db *testkit.DB, messages string) {
	db.Do(`DELETE FROM context_items WHERE message_id IN (` + messages + `); DELETE FROM messages WHERE message_id IN (` + messages + `)`)
}

func sayMore(db *testkit.DB, count int) {
	for range count {
		db.Say(1, "And on.", testkit.Yesterday)
	}
}

func wantHistory(t *testing.T, db *testkit.DB, want []int64) {
	t.Helper()
	if got := db.History().Reachable(1); !slices.Equal(got, want) {
		t.Errorf("the context leads to %v, and should lead to %v", got, want)
	}
}

// Closing a gap widens the range that the gateway has picked, while its sources all stay inside.
func TestNoEditWidensARangeUnnoticed(t *testing.T) {
	// Undo moves the range by one, so that with one gap closed it would lose only what stands before it.
	pruned := map[string]string{"undo": "4", "mend": "4, 5, 6"}
	for name, edit := range map[string]func(*journalled) error{
		"undo": func(j *journalled) error { return j.undo(1) },
		"mend": func(j *journalled) error {
			_, audits := j.findings()
			return j.Mend(t.Context(), j.seen(1), audits[0])
		},
	} {
		t.Run(name, func(t *testing.T) {
			db := testkit.NewDB(t, "1.0")
			id, j := chat(db, "agent:main:main", 20), openJournalled(t, db)
			absorb(t, j.compactor, id, [2]int{0, 2})
			prune(db, pruned[name])
			want, waiting := db.History().Reachable(id), db.StartPass(id, "message", 3)
			testkit.Must(t, edit(j))
			wantStopped(t, waiting.Finish())
			wantHistory(t, db, want)
			testkit.Must(t, db.StartPass(id, "message", 3).Finish())
		})
	}
}

func TestUndoSeesANewThatLeftNoTraceInTheRunsOwnMessages(t *testing.T) {
	db := testkit.NewDB(t, "1.0")
	id, j := chat(db, "agent:main:main", 14), openJournalled(t, db)
	j.night(id)
	prune(db, "13, 14")
	sayMore(db, 3)
	db.Do(`DELETE FROM context_items WHERE item_type = 'message'`)
	if err := j.undo(id); !errors.Is(err, repair.ErrBuiltOn) {
		t.Errorf("got %v", err)
	}
}

func TestMendingARaceLeavesOutWhatAnEarlierNewRemoved(t *testing.T) {
	for name, c := range map[string]struct {
		itemType string
		count    int
		absorbed [2]int
	}{"a leaf": {"message", 8, [2]int{2, 17}}, "a condensed summary": {"summary", 2, [2]int{2, 6}}} {
		t.Run(name, func(t *testing.T) {
			db := testkit.NewDB(t, "1.0")
			id, j := chat(db, "agent:main:main", 30), openJournalled(t, db)
			first := absorb(t, j.compactor, id, [2]int{0, 4}, [2]int{4, 8})
			db.Do(`DELETE FROM context_items WHERE item_type = 'message'`)
			sayMore(db, 20)
			want, waiting := db.History().Reachable(id), db.StartPass(id, c.itemType, c.count)
			absorb(t, j.compactor, id, c.absorbed)
			if snap := snapshot(t, j.compactor, id); c.itemType == "summary" {
				both := condensed("Both.", first...)
				testkit.Must(t, commit(t, j.compactor, snap, both))
			}
			testkit.Must(t, errors.Join(j.compactor.DropGuards(t.Context()), waiting.Finish()))
			j.edits = nil
			got, audits := j.findings()
			if got != "dropped_messages" {
				t.Fatalf("found %q", got)
			}
			mendAndUndo(t, db, j, audits, want)
		})
	}
}

func TestAPassThatUndoStoppedHalfWayIsNoDamage(t *testing.T) {
	db := testkit.NewDB(t, "0.9")
	id, j := chat(db, "agent:main:main", 20), openJournalled(t, db)
	absorb(t, j.compactor, id, [2]int{0, 4}, [2]int{4, 8})
	waiting := db.StartPass(id, "summary", 2)
	testkit.Must(t, j.undo(id))
	if waiting.FinishInSteps() == nil {
		t.Fatal("the pass went through")
	}
	if got, _ := j.findings(); got != "lineage?" {
		t.Errorf("found %q", got)
	}
	db.Do(`DELETE FROM context_items WHERE ordinal = 5`)
	if got, _ := j.findings(); got != "lineage? dropped_messages" {
		t.Errorf("beside real damage, found %q", got)
	}
}

func TestWhatTheGatewaysRepairLeavesBehindOnlyWarns(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	id, j := chat(db, "agent:main:main", 20), openJournalled(t, db)
	repaired := db.StartPass(id, "message", 4)
	testkit.Must(t, errors.Join(repaired.Finish(), db.StartPass(id, "message", 4).Finish(), db.StartPass(id, "summary", 2).Finish()))
	db.Do(`UPDATE summaries_fts_cjk SET content = 'Fir [Truncated from 900 tokens]' WHERE summary_id = ?`, repaired.ID)
	db.Do(`UPDATE summaries SET descendant_token_count = descendant_token_count + 6 WHERE depth`)
	got, audits := j.findings()
	if got != "counters? search_rows?" {
		t.Fatalf("found %q", got)
	}
	mendAndUndo(t, db, j, audits, db.History().Reachable(1))
}

func TestUndoOfOurLeafCondensedWithTheirsLeavesNoGap(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	id, j := chat(db, "agent:main:main", 20), openJournalled(t, db)
	earlier := absorb(t, j.compactor, id, [2]int{6, 10})
	before, snap := db.Content(), snapshot(t, j.compactor, id)
	j.edits = nil
	first := leaf(snap.Items[:6], "First.")
	testkit.Must(t, errors.Join(commit(t, j.compactor, snap, first, condensed("Both.", first, earlier[0])), j.undo(id)))
	wantContent(t, db, before)
}

func TestANewBeforeTheGatewayMergedTwoConversationsIsNoDamage(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	chat(db, "agent:main:main", 5)
	db.Do(`UPDATE conversations SET active = 0; UPDATE message_parts SET session_id = 'earlier'`)
	db.NewSession(chat(db, "agent:main:main", 5))
	db.Say(2, "After /new.", testkit.Yesterday)
	db.Do(`UPDATE messages SET seq = message_id + 100; UPDATE messages SET conversation_id = 2, seq = message_id;
		UPDATE context_items SET ordinal = 5 WHERE conversation_id = 2; UPDATE context_items SET conversation_id = 2`)
	j := openJournalled(t, db)
	if got, _ := j.findings(); got != "" {
		t.Errorf("found %q", got)
	}
	db.Do(`DELETE FROM context_items WHERE message_id = 3`)
	if got, _ := j.findings(); got != "dropped_messages" {
		t.Errorf("with a message dropped, found %q", got)
	}
}
