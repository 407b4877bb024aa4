package admin

import (
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"lcmd/compaction"
	"lcmd/internal/nightly"
	"lcmd/internal/state"
)

const (
	// A backlog that this many runs in a row have left is not likely to go by itself.
	tooManySkips = 3
	// A report may list thousands of conversations. This many cover three nights of `serve` with all their tries.
	mostReportsRead = 18
	mostSkipsNamed  = 5
)

// streak is the newest runs that have all left a conversation's backlog alone.
type streak struct {
	runs  int
	since time.Time
	// why is what the newest of them said.
	why    string
	isOver bool
	// settledAt is the size at which the newest run left the context, if that run found no more to compact.
	settledAt int
}

// add takes the outcome of the next older run.
func (s *streak) add(o compaction.Outcome, started time.Time) {
	switch {
	case o.Reason == compaction.NotSelected:
	case o.LeftBacklog():
		if s.runs == 0 {
			s.why = o.Detail
		}
		s.runs++
		s.since = started
		s.isOver = s.runs == tooManySkips
	case s.runs == 0 && (o.Status == compaction.Compacted || o.Reason == compaction.SmallBacklog):
		s.settledAt = o.TokensAfter
		s.isOver = true
	default:
		s.isOver = true
	}
}

// judgeBacklog warns of the backlogs that run after run has skipped, though each of those runs may have ended well.
// It drops those that are none: the survey takes the fresh tail by its count, while a run keeps whole turns in it.
func (o Operator) judgeBacklog(s *Status, runs []state.Run) error {
	streaks, err := o.skipStreaks(s.contexts, runs)
	if err != nil {
		return err
	}
	starved := 0
	for i, c := range s.contexts {
		skips := streaks[c.ID]
		if skips.settledAt == c.Tokens {
			s.contexts[i].Backlog = 0
		}
		if skips.runs < tooManySkips {
			continue
		}
		starved++
		if starved <= mostSkipsNamed {
			s.warn("%s has a backlog of %s tokens, and was skipped by the last %d runs, since %s: %s",
				c.Session, humanize.Comma(int64(c.Backlog)), skips.runs, skips.since.Format(time.DateOnly), skips.why)
		}
	}
	if starved > mostSkipsNamed {
		s.warn("%d more backlogs were skipped as often; see `lcmd report`", starved-mostSkipsNamed)
	}
	return nil
}

// skipStreaks reads the reports, newest first, until each backlog's streak is known.
func (o Operator) skipStreaks(contexts []Context, runs []state.Run) (map[int64]*streak, error) {
	streaks, open := map[int64]*streak{}, map[int64]string{}
	for _, c := range contexts {
		streaks[c.ID] = &streak{}
		if c.Backlog > 0 {
			open[c.ID] = c.Session
		}
	}
	for _, run := range recentNights(runs) {
		if len(open) == 0 {
			break
		}
		outcomes, err := o.outcomesOf(run)
		if err != nil {
			return nil, err
		}
		for _, outcome := range outcomes {
			// The further tries of one night count only if they succeed.
			isFurtherSkip := run.Kind == state.Retry && outcome.LeftBacklog()
			if open[outcome.ID] != outcome.Session || isFurtherSkip {
				continue
			}
			streaks[outcome.ID].add(outcome, run.StartedAt)
			if streaks[outcome.ID].isOver {
				delete(open, outcome.ID)
			}
		}
	}
	return streaks, nil
}

// recentNights returns the newest of the runs that may have compacted something.
func recentNights(runs []state.Run) []state.Run {
	runs = slices.DeleteFunc(slices.Clone(runs), func(r state.Run) bool { return !r.Finished || r.Kind == state.Fix })
	return runs[:min(len(runs), mostReportsRead)]
}

// outcomesOf returns what a run did to the conversations of this database.
func (o Operator) outcomesOf(run state.Run) ([]compaction.Outcome, error) {
	var report nightly.Report
	err := o.State.Report(run.ID, &report)
	if err != nil || report.Compaction == nil || report.Compaction.Database != o.DatabasePath {
		return nil, err
	}
	return report.Compaction.Conversations, nil
}
