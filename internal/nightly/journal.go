package nightly

import (
	"errors"
	"slices"
	"time"

	"lcmd/internal/state"
)

// LastFullRun returns the start of the last run that did all jobs to their end, or the zero time.
func LastFullRun(stateDir string) (time.Time, error) {
	st, err := state.Peek(stateDir)
	if err != nil {
		return time.Time{}, err
	}
	runs, err := st.Runs()
	return LastNight(runs).StartedAt, errors.Join(err, st.Close())
}

// LastNight picks the newest run that did all jobs to their end, or returns the zero Run.
func LastNight(runs []state.Run) state.Run {
	if i := slices.IndexFunc(runs, func(r state.Run) bool { return r.Kind == state.Night && r.Finished && !r.Interrupted }); i >= 0 {
		return runs[i]
	}
	return state.Run{}
}
