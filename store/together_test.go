package store_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"lcmd/internal/testkit"
	"lcmd/store"
)

func TestCommitsThatShareATransactionFailAlone(t *testing.T) {
	const conversations, woken, faulty = 12, 3, 8
	db := testkit.NewDB(t, "0.15")
	for i := range conversations {
		chat(db, fmt.Sprint("agent:main:", i), 10)
	}
	s := open(t, db)
	var snaps []*store.Snapshot
	for id := range int64(conversations) {
		snaps = append(snaps, snapshot(t, s, id+1))
	}
	db.Do(`UPDATE conversations SET active = 0 WHERE conversation_id = ?`, woken)
	db.Do(fmt.Sprintf(`CREATE TRIGGER fail BEFORE INSERT ON context_items WHEN NEW.conversation_id = %d BEGIN
		SELECT RAISE(ABORT, 'scripted'); END`, faulty))
	before := db.History()
	var group sync.WaitGroup
	for _, snap := range snaps {
		group.Go(func() {
			done, err := s.Commit(t.Context(), snap,
				store.Change{Summaries: []store.NewSummary{leaf(snap.Items[:6], "Six.")}, OthersFollow: true})
			stored := snap.ID != woken && snap.ID != faulty
			if (err == nil) != stored || (done.Leaves == 1) != stored || errors.Is(err, store.ErrChanged) != (snap.ID == woken) {
				t.Errorf("conversation %d got %+v, %v", snap.ID, done, err)
			}
		})
	}
	group.Wait()
	if got := db.Summaries(); got != conversations-2 {
		t.Errorf("there are %d summaries, want %d", got, conversations-2)
	}
	db.Check(before)
}

func TestSmallCommitsShareATransactionAndAreEachGuarded(t *testing.T) {
	const conversations = 8
	db := testkit.NewDB(t, "0.15")
	for i := range conversations {
		chat(db, fmt.Sprint("agent:main:", i), 10)
	}
	before, version, s := db.History(), db.Int(`PRAGMA schema_version`), open(t, db)
	var snaps []*store.Snapshot
	var stale []func() error
	for id := range int64(conversations) {
		snaps, stale = append(snaps, snapshot(t, s, id+1)), append(stale, db.StartPass(id+1, "message", 4).Finish)
	}
	var group sync.WaitGroup
	for _, snap := range snaps {
		group.Go(func() {
			if _, err := s.Commit(t.Context(), snap,
				store.Change{Summaries: []store.NewSummary{leaf(snap.Items[:6], "Six.")}, OthersFollow: true}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	// Each transaction drops and makes the guard.
	if changes := db.Int(`PRAGMA schema_version`) - version; changes >= conversations {
		t.Errorf("the schema changed %d times", changes)
	}
	for _, finish := range stale {
		wantStopped(t, finish())
	}
	db.Check(before)
}
