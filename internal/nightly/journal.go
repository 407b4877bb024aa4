package nightly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"lcmd/compaction"
	"lcmd/internal/config"
	"lcmd/internal/memoryjob"
	"lcmd/internal/state"
	"lcmd/store"
)

// OpenJournalled opens a database so that each change is first entered in the journal under run. With run 0 it is read-only.
func OpenJournalled(ctx context.Context, path string, st *state.State, run int64) (db *store.Store, err error) {
	return store.Open(ctx, path, store.Options{ReadOnly: run == 0, Journal: func(c store.Conversation, edit store.Edit) error {
		return st.SaveEdit(run, state.Subject{Database: db.Path(), Conversation: c.ID, Session: c.Name()}, edit)
	}})
}

func (r *run) kind() state.Kind {
	switch {
	case r.Retry:
		return state.Retry
	case r.Only != "" || r.Compaction.Only != nil:
		return state.Part
	}
	return state.Night
}

// LastFullRun returns the start of the last run that did both jobs to their end, or the zero time.
func LastFullRun(cfg config.Config) (time.Time, error) {
	st, err := state.Peek(cfg.StateDir)
	if err != nil {
		return time.Time{}, err
	}
	runs, err := st.Runs()
	return LastNight(runs).StartedAt, errors.Join(err, st.Close())
}

// LastNight picks the newest run that did both jobs to their end, or returns the zero Run.
func LastNight(runs []state.Run) state.Run {
	if i := slices.IndexFunc(runs, func(r state.Run) bool { return r.Kind == state.Night && r.Finished && !r.Interrupted }); i >= 0 {
		return runs[i]
	}
	return state.Run{}
}

// Busy reports whether a conversation was left because it was in use, so that a later try may succeed.
func (r Report) Busy() bool {
	return r.Compaction != nil && slices.ContainsFunc(r.Compaction.Conversations, func(o compaction.Outcome) bool {
		return o.Reason == compaction.Active || o.Reason == compaction.Busy || o.Reason == compaction.Woke
	})
}

// Changed lists the conversations that the run changed.
func (r Report) Changed() (changed []compaction.Outcome) {
	if r.Compaction != nil {
		for _, o := range r.Compaction.Conversations {
			if o.HasChanged() {
				changed = append(changed, o)
			}
		}
	}
	return changed
}

// MemoryFiles lists what became of each memory file.
func (r Report) MemoryFiles() []memoryjob.Outcome {
	if r.Memory == nil {
		return nil
	}
	return r.Memory.Files
}

// brief sums up a run. Its headline quotes no conversation and no memory file.
func (r Report) brief() state.Result {
	result := state.Result{OK: r.OK, Seconds: r.Seconds}
	var said, failures []string
	if i := r.Import; i != nil && i.Imported > 0 {
		said = append(said, "imported "+english.Plural(i.Imported, "message", ""))
	}
	if i := r.Import; i != nil && i.Status == Failed {
		failures = append(failures, "import failed: "+i.Detail)
	}
	changed := r.Changed()
	for _, o := range changed {
		result.TokensBefore, result.TokensAfter = result.TokensBefore+o.TokensBefore, result.TokensAfter+o.TokensAfter
	}
	if changed != nil {
		said = append(said, fmt.Sprintf("compacted %s from %s to %s tokens", english.Plural(len(changed), "conversation", ""),
			humanize.Comma(int64(result.TokensBefore)), humanize.Comma(int64(result.TokensAfter))))
	}
	var changes, proposals int
	for _, f := range r.MemoryFiles() {
		if proposals += f.Proposals; f.Status == memoryjob.Cleaned {
			changes += len(f.Changes)
		}
	}
	if changes > 0 {
		said = append(said, "made "+english.Plural(changes, "change", "")+" to memory files")
	}
	if proposals > 0 {
		said = append(said, english.Plural(proposals, "proposal waits", "proposals wait")+" for review")
	}
	if c := r.Compaction; c != nil {
		if result.Calls += c.Calls; c.Status == Failed {
			failures = append(failures, "compaction failed: "+c.Detail)
		}
		if c.Stopped != "" {
			said = append(said, "stopped early, as "+c.Stopped)
		} else if r.Busy() {
			said = append(said, "left what was in use for later")
		}
	}
	if m := r.Memory; m != nil {
		if result.Calls += m.Calls; m.Status == Failed {
			failures = append(failures, m.Detail)
		}
	}
	if failures = append(failures, r.Errors...); !r.OK && failures == nil {
		failures = []string{"not all of the work could be done"}
	}
	result.Headline = cmp.Or(strings.Join(append(failures, said...), "; "), "nothing to do")
	return result
}
