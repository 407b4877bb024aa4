package admin

import (
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lcmd/internal/config"
	"lcmd/internal/nightly"
	"lcmd/internal/sample"
	"lcmd/internal/sessionkey"
	"lcmd/internal/state"
	"lcmd/internal/testkit"
)

// home is a database with two idle conversations, and the settings that name it.
type home struct {
	*testkit.DB
	t   *testing.T
	cfg config.Config
}

var quietLog = slog.New(slog.DiscardHandler)

func newHome(t *testing.T) *home {
	db := testkit.NewDB(t, "0.15")
	db.AddIdle("agent:first:main", 100)
	db.AddIdle("agent:second:main", 100)
	cfg, err := config.LoadScratch(nil, t.TempDir())
	testkit.Must(t, err)
	cfg.DatabasePath, cfg.StateDir = db.Path, filepath.Join(t.TempDir(), "state")
	return &home{DB: db, t: t, cfg: cfg}
}

func (h *home) night() {
	h.t.Helper()
	_, err := nightly.Run(h.t.Context(), h.cfg, nightly.Options{Log: quietLog, Progress: func(int, int) {}})
	testkit.Must(h.t, err)
}

// operate holds the run lock for as long as use takes.
func (h *home) operate(use func(Operator) error) {
	h.t.Helper()
	st, err := state.Open(h.t.Context(), h.cfg.StateDir)
	testkit.Must(h.t, err)
	err = use(Operator{Config: h.cfg, State: st, Log: quietLog})
	testkit.Must(h.t, errors.Join(err, st.Close()))
}

func (h *home) status(now time.Time) (status Status) {
	h.t.Helper()
	h.operate(func(o Operator) (err error) {
		status, err = o.Status(h.t.Context(), now)
		return err
	})
	return status
}

func (h *home) undo(sessions string, apply bool) (u Undoing) {
	h.t.Helper()
	pattern, err := sessionkey.ParseGlob(sessions)
	testkit.Must(h.t, err)
	h.operate(func(o Operator) (err error) {
		u, err = o.Undo(h.t.Context(), "", pattern, apply)
		return err
	})
	return u
}

func (h *home) doctor(fix bool) (c Checkup) {
	h.t.Helper()
	h.operate(func(o Operator) (err error) {
		c, err = o.Doctor(h.t.Context(), fix)
		return err
	})
	return c
}

func TestStatusCountsTheBacklogUntilARunHasTakenIt(t *testing.T) {
	h := newHome(t)
	before := h.status(time.Now())
	if before.LastRun != nil || before.Database.Backlogged != 2 || len(before.Warnings) > 0 {
		t.Errorf("before any run: %+v", before)
	}
	h.night()
	after := h.status(time.Now())
	if after.LastRun == nil || !after.LastRun.OK || after.Database.Backlog != 0 || len(after.Warnings) > 0 {
		t.Errorf("after a run: %+v", after)
	}
}

func TestStatusSeesNoBacklogInATailThatHoldsAWholeTurn(t *testing.T) {
	h := newHome(t)
	turn := []sample.Message{{Role: "user", Text: "Tidy the shed.", At: testkit.Yesterday}}
	for range h.cfg.Compaction.FreshTailCount + 30 {
		turn = append(turn, sample.Message{Role: "assistant", Text: strings.Repeat("Another shelf is done. ", 40), At: testkit.Yesterday})
	}
	id := h.Add("agent:third:main", turn)
	h.night()
	if d := h.status(time.Now()).Database; d.Backlog != 0 {
		t.Errorf("after a run that found no more to do: %+v", d)
	}
	testkit.Must(t, h.Append(id, sample.Conversation(1, 50, testkit.Yesterday)...))
	if d := h.status(time.Now()).Database; d.Backlogged != 1 {
		t.Errorf("after more was said: %+v", d)
	}
}

func TestStatusWarnsOnceRunsAndIngestionHaveStopped(t *testing.T) {
	h := newHome(t)
	h.night()
	warnings := strings.Join(h.status(time.Now().AddDate(0, 0, 5)).Warnings, "\n")
	for _, want := range []string{"nightly runs have stopped", "ingestion may have stopped"} {
		if !strings.Contains(warnings, want) {
			t.Errorf("no warning says %q:\n%s", want, warnings)
		}
	}
}

func TestUndoPlansWithoutWritingAndHoldsOnlyWhatItUndid(t *testing.T) {
	h := newHome(t)
	h.night()
	compacted := h.Dump()
	if plan := h.undo("*", false); len(plan.Conversations) != 2 || !plan.HasWork() || h.Dump() != compacted {
		t.Fatalf("the plan is %+v, or it changed the database", plan)
	}
	if done := h.undo("*second*", true); !done.OK || done.Conversations[0].Status != Restored {
		t.Fatalf("got %+v", done)
	}
	if got := h.Text(`SELECT DISTINCT conversation_id FROM summaries`); got != "1" {
		t.Errorf("conversations %q have summaries", got)
	}
	if held := h.status(time.Now()).Held; len(held) != 1 || held[0].Session != "agent:second:main" {
		t.Errorf("held: %+v", held)
	}
}

func TestUndoAndReleaseTakeTheStartOfASessionsID(t *testing.T) {
	h := newHome(t)
	h.night()
	id := h.Text(`SELECT session_id FROM conversations WHERE conversation_id = 2`)[:8]
	if u := h.undo("nobody", true); u.Unmatched != "nobody" || len(u.Conversations) > 0 {
		t.Errorf("with a name that matches nothing: %+v", u)
	}
	if u := h.undo(id, true); len(u.Conversations) != 1 || u.Conversations[0].Session != "agent:second:main" {
		t.Fatalf("got %+v", u)
	}
	pattern, err := sessionkey.ParseGlob(id)
	testkit.Must(t, err)
	h.operate(func(o Operator) error {
		_, err := o.Release(t.Context(), pattern)
		return err
	})
	if held := h.status(time.Now()).Held; len(held) > 0 {
		t.Errorf("still held: %+v", held)
	}
}

func TestUndoRefusesAConversationInUse(t *testing.T) {
	h := newHome(t)
	h.night()
	h.Say(1, "Good morning.", time.Now())
	u := h.undo("*", true)
	if u.OK || u.Conversations[0].Status != Refused || u.Conversations[1].Status != Restored {
		t.Errorf("got %+v", u)
	}
}

func TestTheDoctorMendsOnlyWhenAsked(t *testing.T) {
	h := newHome(t)
	whole := h.History()
	h.Do(`DELETE FROM context_items WHERE conversation_id = 1 AND ordinal BETWEEN 10 AND 14`)
	damaged := h.Dump()
	isFixable := func(f Finding) bool { return f.Level == Damage && f.Fixable && f.Session == "agent:first:main" }
	if c := h.doctor(false); c.OK || !slices.ContainsFunc(c.Findings, isFixable) || h.Dump() != damaged {
		t.Fatalf("the doctor says %+v, or changed the database", c)
	}
	if c := h.doctor(true); !c.OK || c.Run == 0 || c.count(Mended) != 1 {
		t.Errorf("with fix it says %+v", c)
	}
	h.Check(whole)
}

func TestAnAccountMarksTheSummariesOfItsOwnRun(t *testing.T) {
	h := newHome(t)
	h.night()
	h.night()
	h.operate(func(o Operator) error {
		first, err := o.Account(t.Context(), "1")
		if len(first.Trees) != 2 || !first.Trees[0].Summaries[0].ByThisRun {
			t.Errorf("the first run has the trees %+v", first.Trees)
		}
		if opening := first.Trees[0].Summaries[0].Opening(); !strings.HasPrefix(opening, "[20") {
			t.Errorf("a summary opens with %q, not with its first day", opening)
		}
		last, lastErr := o.Account(t.Context(), "")
		if last.Run != 2 || len(last.Trees) > 0 || len(last.Trend) != 2 {
			t.Errorf("the last run is %+v", last)
		}
		if _, err := o.Account(t.Context(), "9"); err == nil || !strings.Contains(err.Error(), `no run "9"`) {
			t.Errorf("a run that is not on record gave %v", err)
		}
		return errors.Join(err, lastErr)
	})
}
