package store_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"lcmd/internal/testkit"
	"lcmd/store"
	"lcmd/store/repair"
)

// journalled is a store that keeps its edits as JSON, as the state file does.
type journalled struct {
	*repair.DB
	compactor *store.Store
	t         *testing.T
	edits     []store.Edit
}

func openJournalled(t *testing.T, db *testkit.DB) *journalled {
	j := &journalled{t: t}
	opts := store.Options{Journal: func(_ string, _ store.Conversation, edit store.Edit) error {
		text, err := json.Marshal(edit)
		j.edits = append(j.edits, store.Edit{})
		return errors.Join(err, json.Unmarshal(text, &j.edits[len(j.edits)-1]))
	}}
	var err error
	j.compactor, err = store.Open(t.Context(), db.Path, opts)
	testkit.Must(t, err)
	j.DB, err = repair.Open(t.Context(), db.Path, opts)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = errors.Join(j.Close(), j.compactor.Close()) })
	return j
}

func (j *journalled) seen(id int64) store.Presence {
	p, err := j.Presence(j.t.Context(), id)
	testkit.Must(j.t, err)
	return p
}

func (j *journalled) undo(id int64) error {
	plan, err := j.PlanUndo(j.t.Context(), id, j.edits)
	if err != nil {
		return err
	}
	return j.Undo(j.t.Context(), j.seen(id), plan)
}

// night stores three leaves, and condenses the first two.
func (j *journalled) night(id int64) (all []store.NewSummary) {
	snap := snapshot(j.t, j.compactor, id)
	all = []store.NewSummary{leaf(snap.Items[:4], "First."), leaf(snap.Items[4:8], "Second."), leaf(snap.Items[8:12], "Third.")}
	all = append(all, condensed("Both.", all[0], all[1]))
	testkit.Must(j.t, commit(j.t, j.compactor, snap, all...))
	return all
}

func wantContent(t *testing.T, db *testkit.DB, want string) {
	t.Helper()
	if got := db.Content(); got != want {
		t.Fatalf("the database has\n%s\n\nand should have\n%s", got, want)
	}
}

func TestUndoRestoresEveryRow(t *testing.T) {
	for _, release := range testkit.Releases {
		t.Run(release, func(t *testing.T) {
			db := testkit.NewDB(t, release)
			id := chat(db, "agent:main:main", 24)
			db.Do(`DELETE FROM context_items WHERE ordinal IN (0, 5, 20); UPDATE context_items
				SET created_at = '2026-01-02T03:04:05Z' WHERE ordinal = 2`)
			if release != "0.4" {
				db.Do(`INSERT INTO conversation_compaction_maintenance (conversation_id, pending, last_failure_summary, updated_at)
					VALUES (1, 1, '', '2026-01-01 00:00:00')`)
			}
			before, j := db.Content(), openJournalled(t, db)
			j.night(id)
			absorb(t, j.compactor, id, [2]int{2, 5})
			testkit.Must(t, j.undo(id))
			wantContent(t, db, before)
			if plan, err := j.PlanUndo(t.Context(), id, j.edits); err != nil || !plan.IsEmpty() {
				t.Errorf("a second undo plans %+v, %v", plan, err)
			}
		})
	}
}

func TestUndoRestoresARewrittenSummaryByteForByte(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	id := chat(db, "agent:main:main", 20)
	first := db.StartPass(id, "message", 4)
	testkit.Must(t, errors.Join(first.Finish(), db.StartPass(id, "message", 4).Finish(), db.StartPass(id, "summary", 2).Finish()))
	const old = "cut \x00 off \xff"
	db.Do(`UPDATE summaries SET content = ? WHERE summary_id = ?`, old, first.ID)
	before, j := db.Content(), openJournalled(t, db)
	_, err := j.compactor.Rewrite(t.Context(), snapshot(t, j.compactor, id),
		[]store.Rewrite{{Old: store.Summary{ID: first.ID, Content: old}, Content: strings.Repeat("Whole. ", 30), Model: "m"}})
	testkit.Must(t, err)
	testkit.Must(t, j.undo(id))
	wantContent(t, db, before)
}

func TestUndoKeepsWhatHasComeSince(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	id, j := chat(db, "agent:main:main", 20), openJournalled(t, db)
	j.night(id)
	db.Say(id, "Later.", time.Now())
	theirs := db.StartPass(id, "message", 3)
	testkit.Must(t, theirs.Finish())
	before := db.History()
	testkit.Must(t, j.undo(id))
	db.Check(before)
	if got := db.Text(`SELECT summary_id, ordinal FROM summaries JOIN context_items USING (summary_id)`); got != theirs.ID+"|12" ||
		db.Summaries() != 1 {
		t.Errorf("the summaries left are %s", got)
	}
}

func TestUndoBringsNothingBackAfterNew(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	id, j := chat(db, "agent:main:main", 20), openJournalled(t, db)
	j.night(id)
	db.NewSession(id)
	db.Say(id, "A fresh start.", time.Now())
	testkit.Must(t, j.undo(id))
	if got := db.Text(`SELECT message_id FROM context_items`); got != "21" || db.Summaries() != 0 {
		t.Errorf("the context has %q, beside %d summaries", got, db.Summaries())
	}
}

func TestUndoRefusesWhereItWouldLoseLaterWork(t *testing.T) {
	for name, since := range map[string]func(*testkit.DB, []store.NewSummary){
		"condensed": func(db *testkit.DB, _ []store.NewSummary) { testkit.Must(t, db.StartPass(1, "summary", 2).Finish()) },
		"rewritten": func(db *testkit.DB, ours []store.NewSummary) {
			db.Do(`UPDATE summaries SET content = 'Edited in the TUI.' WHERE summary_id = ?`, ours[1].ID)
		},
		"cleared": func(db *testkit.DB, _ []store.NewSummary) { db.Do(`DELETE FROM context_items WHERE ordinal > 0`) },
		"focus brief": func(db *testkit.DB, ours []store.NewSummary) {
			db.Do(`CREATE TABLE IF NOT EXISTS focus_brief_sources (brief_id, summary_id, role); PRAGMA foreign_keys = 0`)
			db.Do(`INSERT INTO focus_brief_sources (brief_id, summary_id, role) VALUES ('b', ?, 'cited')`, ours[2].ID)
		},
	} {
		db := testkit.NewDB(t, "0.15")
		id, j := chat(db, "agent:main:main", 20), openJournalled(t, db)
		since(db, j.night(id))
		before, later := db.Dump(), openJournalled(t, db)
		later.edits = j.edits
		if err := later.undo(id); !errors.Is(err, repair.ErrBuiltOn) || !strings.Contains(err.Error(), name) || db.Dump() != before {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAnUndoThatIsCutShortIsValidAndGoesOn(t *testing.T) {
	for stop := range 4 {
		db := testkit.NewDB(t, "0.15")
		id := chat(db, "agent:main:main", 20)
		db.Do(`DELETE FROM context_items WHERE ordinal = 17`)
		content, history, j := db.Content(), db.History(), openJournalled(t, db)
		db.Do(`CREATE TRIGGER fault BEFORE DELETE ON summaries WHEN OLD.summary_id = '` + j.night(id)[stop].ID + `' BEGIN
			SELECT RAISE(ABORT, 'fault'); END`)
		if j.undo(id) == nil {
			t.Fatal("the fault went unnoticed")
		}
		db.Check(history)
		db.Do(`DROP TRIGGER fault`)
		testkit.Must(t, j.undo(id))
		wantContent(t, db, content)
	}
}

func TestTheCountersAreRightWhereverTheUndoOfARewriteStops(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	id := chat(db, "agent:main:main", 20)
	stored := openJournalled(t, db).night(id)
	content, j := db.Content(), openJournalled(t, db)
	var rewrites []store.Rewrite
	for _, s := range stored[:2] {
		rewrites = append(rewrites, store.Rewrite{Old: store.Summary{ID: s.ID, Content: s.Content}, Content: strings.Repeat("More. ", 30)})
	}
	_, err := j.compactor.Rewrite(t.Context(), snapshot(t, j.compactor, id), rewrites)
	testkit.Must(t, err)
	db.Do(`CREATE TRIGGER fault BEFORE UPDATE OF content ON summaries WHEN OLD.summary_id = '` + max(stored[0].ID, stored[1].ID) + `' BEGIN
		SELECT RAISE(ABORT, 'fault'); END`)
	if j.undo(id) == nil {
		t.Fatal("the fault went unnoticed")
	}
	counted := db.Int(`SELECT descendant_token_count FROM summaries WHERE depth = 1`)
	if sum := db.Int(`SELECT sum(token_count) FROM summaries WHERE summary_id IN (?, ?)`, stored[0].ID, stored[1].ID); counted != sum {
		t.Errorf("the summary above counts %d tokens, where its sources have %d", counted, sum)
	}
	db.Do(`DROP TRIGGER fault`)
	testkit.Must(t, j.undo(id))
	wantContent(t, db, content)
}

func TestUndoArmsTheGuardAndGivesWay(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	id, j := chat(db, "agent:main:main", 20), openJournalled(t, db)
	j.night(id)
	testkit.Must(t, j.compactor.DropGuards(t.Context()))
	plan, err := j.PlanUndo(t.Context(), id, j.edits)
	testkit.Must(t, err)
	seen := j.seen(id)
	db.Say(id, "Awake.", time.Now())
	if err := j.Undo(t.Context(), seen, plan); !errors.Is(err, store.ErrChanged) || db.Summaries() != 4 {
		t.Fatalf("got %v", err)
	}
	before, waiting := db.History(), db.StartPass(id, "message", 4)
	testkit.Must(t, j.undo(id))
	wantStopped(t, waiting.Finish())
	db.Check(before)
}

// This is how a released lcmd stored an edit. Later ones must still undo it.
const storedEdit = `{"context":[[3,1,"","2026-01-01 00:00:00"],[4,2,"","2026-01-01 00:00:01"],[5,3,"","2026-01-01 00:00:02"]],
	"added":["sum_000000000001c3d0"],"texts":{"sum_000000000001c3d0":"6ccbae3c549451073bfcd5d5"},
	"rows":[{"table":"conversation_compaction_maintenance","key":"1","values":{"pending":"MQ==","last_finished_at":null}}]}`

func TestAStoredEditIsStillUnderstood(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	id := chat(db, "agent:main:main", 3)
	db.Do(`INSERT INTO conversation_compaction_maintenance (conversation_id, pending) VALUES (1, 1)`)
	j := openJournalled(t, db)
	snap := snapshot(t, j.compactor, id)
	only := leaf(snap.Items[:1], "First.")
	only.ID = "sum_000000000001c3d0"
	testkit.Must(t, commit(t, j.compactor, snap, only))
	j.edits = make([]store.Edit, 1)
	testkit.Must(t, errors.Join(json.Unmarshal([]byte(storedEdit), &j.edits[0]), j.undo(id)))
	got := db.Text(`SELECT group_concat(ordinal ORDER BY message_id), min(created_at), pending, last_finished_at
		FROM context_items, conversation_compaction_maintenance`)
	if got != "3,4,5|2026-01-01 00:00:00|1|<nil>" {
		t.Errorf("got %s", got)
	}
}

func TestUndoHonoursEveryForeignKey(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	id, j := chat(db, "agent:main:main", 20), openJournalled(t, db)
	ours := j.night(id)
	db.Do(`CREATE TABLE later (kept REFERENCES summaries, cleared REFERENCES summaries ON DELETE SET NULL)`)
	db.Do(`INSERT INTO later VALUES (?, ?)`, ours[2].ID, ours[0].ID)
	before := db.History()
	if err := j.undo(id); !errors.Is(err, repair.ErrBuiltOn) || db.Text(`SELECT * FROM later`) != ours[2].ID+"|<nil>" {
		t.Errorf("got %v, and %s", err, db.Text(`SELECT * FROM later`))
	}
	db.Check(before)
}
