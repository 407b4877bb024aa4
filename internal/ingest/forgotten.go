package ingest

import (
	"fmt"

	"lcmd/internal/state"
)

// areForgotten reports which candidates have a tombstone. It must be asked after the database:
// `lcmd forget` writes the tombstones first, so a message that it has just removed has one by now.
func (r *run) areForgotten(candidates []candidate) ([]bool, error) {
	names := make([]state.MessageName, len(candidates))
	for i := range candidates {
		c := &candidates[i]
		names[i] = state.MessageName{Identity: c.Identity, Session: c.Session, Entry: c.ID, At: c.At}
	}
	forgotten, err := state.Buried(r.StateDir, names)
	if err != nil {
		return nil, fmt.Errorf("cannot tell what has been forgotten: %w", err)
	}
	return forgotten, nil
}

// passOver counts a forgotten message. One that has only lost a text is still stored, but must not get its payloads back.
func (r *run) passOver(c *candidate, isStored bool) {
	c.source.queued--
	c.source.hasForgotten = true
	if isStored {
		r.report.AlreadyStored++
		c.source.mark.Last = c.Identity
	} else {
		r.report.Forgotten++
	}
}
