package ingest

import (
	"context"
	"fmt"

	"lcmd/internal/state"
	"lcmd/store"
)

// areForgotten reports which candidates have a tombstone, and which are stored under an alias. It must be asked after the
// database: `lcmd forget` writes the tombstones first, so a message that it has just removed has one by now.
func (r *run) areForgotten(ctx context.Context, candidates []candidate) (isBuried, isAliased []bool, err error) {
	names := make([]state.MessageName, len(candidates))
	aliases := make([]string, len(candidates))
	for i := range candidates {
		c := &candidates[i]
		aliases[i] = store.Alias(c.Identity, c.ID)
		names[i] = state.MessageName{Identities: []string{c.Identity, aliases[i]}, Session: c.Session, Entry: c.ID, At: c.At}
		if c.Format != nil && c.Format.OfGateway {
			names[i].Identities = append(names[i].Identities, store.Moment(c.Identity, c.Session, c.Role))
		}
	}
	isAliased = make([]bool, len(candidates))
	if r.db != nil {
		isAliased, err = r.db.Imported(ctx, aliases)
	}
	if err == nil {
		isBuried, err = state.Buried(r.StateDir, names)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot tell what has been forgotten: %w", err)
	}
	return isBuried, isAliased, nil
}

// passOver counts a forgotten message. One that has only lost a text is still stored, but must not get its payloads back.
func (r *run) passOver(c *candidate, isStored bool) {
	c.source.queued--
	c.source.hasForgotten = true
	if isStored {
		r.report.AlreadyStored++
	} else {
		r.report.Forgotten++
	}
}
