// Package admin is what the user does between runs: status, reports, the doctor and undo.
package admin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"lcmd/internal/config"
	"lcmd/internal/quiet"
	"lcmd/internal/state"
	"lcmd/store"
	"lcmd/store/repair"
)

// Operator works on the settings and the state folder in force.
type Operator struct {
	config.Config
	// State need only be peeked at, except for Fix, Undo and Release.
	State *state.State
	Log   *slog.Logger
	// Patience is how long Fix and Undo wait for conversations to be quiet.
	Patience time.Duration
}

// ErrNoRun means that the journal has no run of the kind that was asked for.
var ErrNoRun = errors.New("no run is on record")

// pick returns the run with the given number or, with none or "last", the newest that passes.
func pick(runs []state.Run, name string, passes func(state.Run) bool) (state.Run, error) {
	missing := ErrNoRun
	if name != "" && name != "last" {
		id, _ := strconv.ParseInt(strings.TrimPrefix(name, "#"), 10, 64)
		passes = func(r state.Run) bool { return r.ID == id }
		missing = fmt.Errorf("the journal has no run %q; `lcmd report --list` lists them", name)
	}
	if i := slices.IndexFunc(runs, passes); i >= 0 {
		return runs[i], nil
	}
	return state.Run{}, missing
}

func (o Operator) whenQuiet(ctx context.Context, db *repair.DB, ids []int64, change func(i int, seen store.Presence) error) []error {
	return quiet.Waiter{WhyBusy: o.Compaction.WhyBusy, Patience: o.Patience, Log: o.Log}.Each(ctx, db, ids, change)
}

// hasNoDatabase reports whether opening failed because nobody named a database and there is none.
func (o Operator) hasNoDatabase(err error) bool {
	return errors.Is(err, store.ErrNotFound) && !o.DatabaseNamed
}
