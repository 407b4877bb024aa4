package compaction

import (
	"context"
	"slices"
)

// finishDeferred waits for batches, and takes up again each conversation that has asked for one, until none waits.
// Nothing of a summary stays in memory meanwhile, so a whole night's may be in flight.
func (r *run) finishDeferred(work context.Context, list *roster, repairAll func([]*candidate)) error {
	for {
		waiting := slices.DeleteFunc(list.all(), func(c *candidate) bool { return c.outcome.deferred == 0 })
		if len(waiting) == 0 {
			return nil
		}
		deferred := 0
		for _, c := range waiting {
			deferred += c.outcome.deferred
		}
		r.advance(-deferred, 0)
		if err := r.chain.Await(work); err != nil {
			return err
		}
		r.advance(0, -deferred)
		reused := map[*candidate]int{}
		for _, c := range waiting {
			reused[c] = c.outcome.Reused
			c.reopen()
		}
		r.compactAll(work, waiting)
		repairAll(waiting)
		for c, earlier := range reused {
			// What it has found among the drafts since is this run's own work.
			c.outcome.Reused = earlier
			c.outcome.dropRepeatedLeaves()
		}
	}
}

// reopen takes back all that an attempt has found, but for what it stored and cost. Hours may have passed.
func (c *candidate) reopen() {
	c.leaves = 0
	c.isSound = false
	c.hasWaited = false
	c.wasReopened = true
	o := &c.outcome
	o.deferred = 0
	o.Status, o.Reason, o.Detail = "", "", ""
	o.Steps = slices.DeleteFunc(o.Steps, func(s Step) bool { return s.Error != "" })
}

// dropRepeatedLeaves keeps one step for a leaf that had to wait for others, and so was written again.
func (o *Outcome) dropRepeatedLeaves() {
	last := map[int64]int{}
	for i, s := range o.Steps {
		last[s.start] = i
	}
	var steps []Step
	for i, s := range o.Steps {
		if s.Depth > 0 || last[s.start] == i {
			steps = append(steps, s)
		}
	}
	o.Steps = steps
}
