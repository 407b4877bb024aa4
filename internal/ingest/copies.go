package ingest

import (
	"context"
	"slices"
	"time"

	"lcmd/store/intake"
)

// An OpenClaw fork or rewind copies messages into a session with a new id, and does not say from which.
// The identity of a message includes its session, so copies are looked for by other means.

// noteCopies marks as stored the candidates that the database has, or is about to get, from another session.
// A copy whose original it lacks gets the identity by which that would find it.
func (r *run) noteCopies(ctx context.Context, candidates []candidate, isStored []bool) error {
	var open []int
	var shared []string
	for i := range candidates {
		if c := &candidates[i]; !isStored[i] && c.MayHaveCopies() {
			open = append(open, i)
			shared = append(shared, c.SharedIdentity())
		}
	}
	hasStoredCopy, err := r.areImported(ctx, shared)
	if err != nil {
		return err
	}
	originals, err := r.possibleOriginals(ctx, candidates, open)
	if err != nil {
		return err
	}
	for n, i := range open {
		c := &candidates[i]
		isQueued := r.noteTaken(shared[n], c.IsCopy)
		isStored[i] = isQueued || hasStoredCopy[n] || c.IsCopy && hasOriginal(originals, fingerprintOf(&c.Message))
		if c.IsCopy || hasStoredCopy[n] {
			c.Identity = shared[n]
		}
	}
	return nil
}

// noteTaken reports whether this run has taken the same message before. Two that are both no copies are only alike.
func (r *run) noteTaken(shared string, isCopy bool) bool {
	key := hashOf("shared", "", shared)
	wasCopy, wasTaken := r.taken[key]
	r.taken[key] = wasCopy || isCopy
	return wasTaken && (wasCopy || isCopy)
}

// possibleOriginals returns the stored messages that share a time or an entry id with a copy among some of the candidates.
func (r *run) possibleOriginals(ctx context.Context, candidates []candidate, among []int) (rows []row, err error) {
	var times, entries []string
	for _, i := range among {
		if c := &candidates[i]; c.IsCopy {
			times = append(times, c.IdentityStart())
			entries = append(entries, c.ID)
		}
	}
	if times == nil || r.db == nil {
		return nil, nil
	}
	err = r.db.EachAlike(ctx, times, entries, func(f intake.Foreign) { rows = append(rows, rowOf(f)) })
	return rows, err
}

func hasOriginal(rows []row, p fingerprint) bool {
	// The gateway may date a message by the end of its turn.
	const longestDelay = int64(24 * time.Hour / time.Second)
	return slices.ContainsFunc(rows, func(r row) bool {
		delay := r.second - p.second
		isSame := delay == 0 || r.id == p.id && delay >= -clockSlack && delay < longestDelay
		return isSame && r.resembles(p)
	})
}
