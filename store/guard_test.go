package store_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"lcmd/internal/testkit"
	"lcmd/store"
)

const countGuards = `SELECT count(*) FROM sqlite_schema WHERE type = 'trigger'`

// absorb commits one leaf for each range of context indexes.
func absorb(t *testing.T, s *store.Store, id int64, ranges ...[2]int) (leaves []store.NewSummary) {
	t.Helper()
	snap := snapshot(t, s, id)
	for _, r := range ranges {
		leaves = append(leaves, leaf(snap.Items[r[0]:r[1]], "Our summary."))
	}
	testkit.Must(t, commit(t, s, snap, leaves...))
	return leaves
}

func wantStopped(t *testing.T, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), "lcmd guard") {
		t.Fatalf("the stale pass gave %v, want the guard to stop it", err)
	}
}

func TestTheGuardStopsAStaleLeafPass(t *testing.T) {
	for _, release := range testkit.Releases {
		for name, ours := range map[string][][2]int{
			"the same range": {{0, 10}}, "a wider range": {{0, 20}, {20, 40}},
			"a narrower range": {{0, 3}}, "an overlapping range": {{8, 30}},
		} {
			t.Run(release+" "+name, func(t *testing.T) {
				db := testkit.NewDB(t, release)
				id := chat(db, "agent:main:main", 48)
				before, stale := db.History(), db.StartPass(id, "message", 10)
				absorb(t, open(t, db), id, ours...)
				wantStopped(t, stale.Finish())
				db.Check(before)
			})
		}
	}
}

// This shows that the other tests' stale passes do harm.
func TestWithoutTheGuardAStalePassLosesHistory(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	id := chat(db, "agent:main:main", 48)
	stale, s := db.StartPass(id, "message", 10), open(t, db)
	absorb(t, s, id, [2]int{0, 40})
	testkit.Must(t, s.DropExpiredGuards(t.Context(), time.Now().Add(61*time.Minute)))
	testkit.Must(t, stale.Finish())
	if left := len(db.History().Reachable(id)); left != 10 {
		t.Errorf("%d messages are reachable, want only the stale summary's 10", left)
	}
}

func TestTheGuardStopsAStaleCondensationAndAMovedRange(t *testing.T) {
	for _, itemType := range []string{"summary", "message"} {
		db := testkit.NewDB(t, "0.15")
		id := chat(db, "agent:main:main", 48)
		s := open(t, db)
		leaves := absorb(t, s, id, [2]int{0, 5}, [2]int{5, 10}, [2]int{10, 15})
		before, stale := db.History(), db.StartPass(id, itemType, 3)
		testkit.Must(t, commit(t, s, snapshot(t, s, id), condensed("All three.", leaves...)))
		wantStopped(t, stale.Finish())
		db.Check(before)
	}
}

func TestTheGuardStopsACondensationThatAClosedGapHasWidened(t *testing.T) {
	for _, release := range testkit.Releases {
		for name, gap := range map[string]int64{"by our leaf": 1, "by raw messages too": 4, "by all that follows": 900} {
			t.Run(release+" "+name, func(t *testing.T) {
				db := testkit.NewDB(t, release)
				id := chat(db, "agent:main:main", 60)
				for range 3 {
					testkit.Must(t, db.StartPass(id, "message", 5).Finish())
				}
				shiftOrdinals(db, 1, gap)
				before, stale := db.History(), db.StartPass(id, "summary", 3)
				absorb(t, open(t, db), id, [2]int{3, 20})
				wantStopped(t, stale.Finish())
				testkit.Must(t, db.StartPass(id, "summary", 3).Finish())
				db.Check(before)
			})
		}
	}
}

func TestTheGuardStopsACondensationThatTheDoctorHasWidened(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	id, j := chat(db, "agent:main:main", 60), openJournalled(t, db)
	for range 3 {
		testkit.Must(t, db.StartPass(id, "message", 5).Finish())
	}
	shiftOrdinals(db, 1, 4)
	before, stale := db.History(), db.StartPass(id, "summary", 3)
	_, audits := j.findings()
	testkit.Must(t, j.Mend(t.Context(), j.seen(1), audits[0]))
	wantStopped(t, stale.Finish())
	testkit.Must(t, db.StartPass(id, "summary", 3).Finish())
	db.Check(before)
}

func TestTheGuardLetsACondensationThroughAfterNewOrPruning(t *testing.T) {
	for _, removed := range []string{`item_type = 'message'`, `ordinal = 1`, `ordinal = 3`} {
		db := testkit.NewDB(t, "0.15")
		id := chat(db, "agent:main:main", 40)
		absorb(t, open(t, db), id, [2]int{0, 10}, [2]int{10, 20}, [2]int{20, 30})
		db.Do(`DELETE FROM context_items WHERE ` + removed)
		if err := db.StartPass(id, "summary", db.Int(`SELECT count(summary_id) FROM context_items`)).Finish(); err != nil {
			t.Errorf("without %s: %v", removed, err)
		}
	}
}

func TestTheGuardLetsAWholeContextBeCondensed(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	id := chat(db, "agent:main:main", 20)
	before, s := db.History(), open(t, db)
	snap := snapshot(t, s, id)
	_, err := s.Commit(t.Context(), snap,
		store.Change{Summaries: []store.NewSummary{leaf(snap.Items[:10], "One."), leaf(snap.Items[10:], "Two.")}})
	testkit.Must(t, err)
	testkit.Must(t, db.StartPass(id, "summary", 2).Finish())
	db.Check(before)
}

func TestGapsCloseOnlyWithTheOldestLeaf(t *testing.T) {
	const gaps = `SELECT max(ordinal) + 1 - count(*) FROM context_items`
	for name, c := range map[string]struct {
		fails, leavesOldestRaw bool
		gaps                   int
	}{
		"all are stored":       {gaps: 0},
		"the last step fails":  {fails: true, gaps: 2},
		"the oldest stays raw": {leavesOldestRaw: true, gaps: 2},
	} {
		t.Run(name, func(t *testing.T) {
			db := testkit.NewDB(t, "0.15")
			id := chat(db, "agent:main:main", 4200)
			db.Do(`DELETE FROM context_items WHERE ordinal IN (4, 5, 3000)`)
			// The gateway's range ends just before one of our leaves, which a wider range would take.
			before, waiting, s := db.History(), db.StartPass(id, "message", 10), open(t, db)
			snap := snapshot(t, s, id)
			leaves := []store.NewSummary{leaf(snap.Items[:10], "Oldest."),
				leaf(snap.Items[10:2100], "Next."), leaf(snap.Items[2100:4100], "Newest.")}
			if c.leavesOldestRaw {
				leaves = leaves[1:]
			}
			if c.fails {
				db.Do(`CREATE TRIGGER fail BEFORE INSERT ON summaries WHEN NEW.content = 'Oldest.' BEGIN
					SELECT RAISE(ABORT, 'scripted'); END`)
			}
			if _, err := s.Commit(t.Context(), snap,
				store.Change{Summaries: leaves, LeavesOldestRaw: c.leavesOldestRaw}); (err != nil) != c.fails {
				t.Fatalf("the commit gave %v", err)
			}
			if got := db.Int(gaps); got != c.gaps {
				t.Errorf("%d ordinals are unused, want %d", got, c.gaps)
			}
			if c.gaps == 0 {
				wantStopped(t, waiting.Finish())
			} else {
				testkit.Must(t, waiting.Finish())
			}
			db.Check(before)
		})
	}
}

func TestTheGuardLetsValidWorkThrough(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	id, other := chat(db, "agent:main:main", 48), chat(db, "agent:other:main", 20)
	before, elsewhere := db.History(), db.StartPass(other, "message", 10)
	absorb(t, open(t, db), id, [2]int{0, 10}, [2]int{10, 20})

	testkit.Must(t, elsewhere.Finish())
	db.Say(id, "Good morning.", time.Now())
	testkit.Must(t, db.StartPass(id, "message", 10).Finish())
	top := db.StartPass(id, "summary", 3)
	testkit.Must(t, top.Finish())
	db.Check(before)

	// lossless-claw's TUI dissolves the summary but keeps its row, and the gateway condenses again.
	db.Do(`UPDATE context_items SET ordinal = ordinal + 1000 WHERE conversation_id = ?`, id)
	db.Do(`DELETE FROM context_items WHERE summary_id = ?`, top.ID)
	db.Do(`INSERT INTO context_items (conversation_id, ordinal, item_type, summary_id)
		SELECT ?, ordinal, 'summary', parent_summary_id FROM summary_parents WHERE summary_id = ?`, id, top.ID)
	testkit.Must(t, db.StartPass(id, "summary", 3).Finish())
	db.Check(before)
	db.NewSession(id)
}

func TestTheGuardExpiresByItsOwnTextAndIsThenDropped(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	first, second := chat(db, "agent:a:main", 48), chat(db, "agent:b:main", 48)
	staleFirst, staleSecond, s := db.StartPass(first, "message", 10), db.StartPass(second, "message", 10), open(t, db)
	absorb(t, s, first, [2]int{0, 20})
	text := db.Text(`SELECT sql FROM sqlite_schema WHERE type = 'trigger'`)
	absorb(t, s, second, [2]int{0, 20})
	wantStopped(t, staleFirst.Finish())

	untouched := db.Dump()
	testkit.Must(t, s.DropExpiredGuards(t.Context(), time.Now().Add(58*time.Minute)))
	wantStopped(t, staleSecond.Finish())
	if db.Dump() != untouched {
		t.Error("a guard in force was changed")
	}
	testkit.Must(t, s.DropExpiredGuards(t.Context(), time.Now().Add(61*time.Minute)))
	if n := db.Int(countGuards); n != 0 {
		t.Errorf("%d triggers are left", n)
	}
	db.Do(strings.Replace(text, "','20", "','19", 1))
	testkit.Must(t, staleFirst.Finish())
}

func TestTheAuditRemovesWhatAnOldGatewayLeaves(t *testing.T) {
	db := testkit.NewDB(t, "0.4")
	id := chat(db, "agent:main:main", 60)
	s := open(t, db)
	before, overlapping := db.History(), db.StartPass(id, "message", 25)
	leaves := absorb(t, s, id, [2]int{0, 10}, [2]int{10, 20})
	moved := db.StartPass(id, "message", 5)
	testkit.Must(t, commit(t, s, snapshot(t, s, id), condensed("Both.", leaves...)))
	wantStopped(t, overlapping.FinishInSteps())
	wantStopped(t, moved.FinishInSteps())

	// The second could still be a valid pass that is about to place its summary.
	for _, step := range []struct {
		after time.Duration
		want  []string
	}{{0, []string{overlapping.ID}}, {2 * time.Minute, []string{moved.ID}}, {time.Hour, nil}} {
		if removed, err := s.RemoveLeftovers(t.Context(), time.Now().Add(step.after)); err != nil || !slices.Equal(removed, step.want) {
			t.Errorf("after %v it removed %v (%v), want %v", step.after, removed, err, step.want)
		}
	}
	db.Check(before)
}

func TestALeftoverBlocksNoValidPassAndNewLeavesNone(t *testing.T) {
	db := testkit.NewDB(t, "0.4")
	id := chat(db, "agent:main:main", 60)
	s, stale := open(t, db), db.StartPass(id, "message", 25)
	absorb(t, s, id, [2]int{0, 20})
	wantStopped(t, stale.FinishInSteps())
	testkit.Must(t, db.StartPass(id, "message", 10).FinishInSteps())
	db.NewSession(id)
	if removed, err := s.RemoveLeftovers(t.Context(), time.Now().Add(time.Hour)); err != nil || !slices.Equal(removed, []string{stale.ID}) {
		t.Errorf("it removed %v (%v), want only %s", removed, err, stale.ID)
	}
}

func TestAGuardWithARowForEachConversationIsCarriedOn(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	first, second := chat(db, "agent:a:main", 48), chat(db, "agent:b:main", 48)
	stale, s := db.StartPass(first, "message", 10), open(t, db)
	absorb(t, s, first, [2]int{0, 20})
	text := db.Text(`SELECT sql FROM sqlite_schema WHERE type = 'trigger'`)
	db.Do(`DROP TRIGGER lcmd_guard; ` + strings.Replace(text, "(VALUES ('1',", "(VALUES (7,'2999-01-01 00:00:00'),(1,", 1))
	absorb(t, s, second, [2]int{0, 20})
	wantStopped(t, stale.Finish())
}
