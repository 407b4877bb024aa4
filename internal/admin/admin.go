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

// errInUse wraps the reason why a conversation was not changed now.
var errInUse = errors.New("it is in use")

// whenQuiet calls change for each conversation once nothing else is at it, and returns each one's error.
// One that is in use does not hold up the others.
func (o Operator) whenQuiet(ctx context.Context, db *repair.DB, ids []int64, change func(i int, seen store.Presence) error) []error {
	try := func(i int) error {
		seen, err := db.Presence(ctx, ids[i])
		if err != nil {
			return err
		}
		if why := o.Compaction.WhyBusy(seen, time.Now()); why != "" {
			return fmt.Errorf("%w: %s", errInUse, why)
		}
		if err = change(i, seen); errors.Is(err, store.ErrChanged) {
			return fmt.Errorf("%w: it changed while lcmd was at work", errInUse)
		}
		return err
	}
	errs := make([]error, len(ids))
	deadline := time.Now().Add(o.Patience)
	for round := 0; ; round++ {
		waiting := 0
		for i := range ids {
			if round == 0 || errors.Is(errs[i], errInUse) {
				errs[i] = context.Cause(ctx)
				if errs[i] == nil {
					errs[i] = try(i)
				}
			}
			if errors.Is(errs[i], errInUse) {
				waiting++
			}
		}
		if waiting == 0 || time.Now().After(deadline) {
			return errs
		}
		if round == 0 {
			o.Log.Warn("waiting for conversations to be quiet", "conversations", waiting, "at_most", o.Patience)
		}
		select {
		case <-ctx.Done():
			return errs
		case <-time.After(time.Second):
		}
	}
}

// hasNoDatabase reports whether opening failed because nobody named a database and there is none.
func (o Operator) hasNoDatabase(err error) bool {
	return errors.Is(err, store.ErrNotFound) && !o.DatabaseNamed
}
