package ingest

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"lcmd/internal/ingest/transcript"
	"lcmd/store/intake"
)

// This many messages, or bytes of them, are looked up in the database at once.
const (
	siftCount = 256
	siftBytes = 2 << 20
)

// fatal is a fault of the database or the disk, which ends the run.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

func isFatal(err error) bool { return errors.As(err, new(fatal)) }

// candidate is a message that may be new.
type candidate struct {
	transcript.Message
	to     *intake.Destination
	source *source
}

// queue carries messages from their files to the database. Reading and looking
// up happen in the pauses that other writers are given anyway.
type queue struct {
	candidates     []candidate
	candidateBytes int

	// waiting are the new messages, each from the source at its index in sources.
	waiting []intake.NewMessage
	sources []*source
	weight  int
	// attachments are files of messages that are stored, each read for the source at its index in attachedFor.
	attachments []intake.Attachment
	attachedFor []*source
	// wouldAdd holds what a dry run has counted.
	wouldAdd map[string]bool
	// taken says of each new message of the gateway's, by its shared identity, whether it has come as a copy.
	taken map[hash]bool
}

func (r *run) offer(ctx context.Context, c candidate) error {
	r.candidates = append(r.candidates, c)
	c.source.queued++
	r.candidateBytes += c.RecordSize
	if len(r.candidates) < siftCount && r.candidateBytes < siftBytes {
		return nil
	}
	return r.sift(ctx)
}

// sift queues the candidates that are new, and stores as many as fill transactions.
func (r *run) sift(ctx context.Context) error {
	candidates := r.candidates
	defer clear(candidates)
	r.candidates = candidates[:0]
	r.candidateBytes = 0
	if ctx.Err() != nil || len(candidates) == 0 {
		return context.Cause(ctx)
	}
	isStored, err := r.areStored(ctx, candidates)
	if err != nil {
		return fatal{err}
	}
	isBuried, isAliased, err := r.areForgotten(ctx, candidates)
	if err != nil {
		return fatal{err}
	}
	for i := range candidates {
		if isBuried[i] || isAliased[i] {
			r.passOver(&candidates[i], isStored[i] || isAliased[i])
			continue
		}
		if err := r.settle(ctx, &candidates[i], isStored[i]); err != nil {
			return fatal{err}
		}
	}
	if err := r.commitAttachments(ctx); err != nil {
		return fatal{err}
	}
	return nil
}

func (r *run) areStored(ctx context.Context, candidates []candidate) ([]bool, error) {
	identities := make([]string, len(candidates))
	for i := range candidates {
		identities[i] = candidates[i].Identity
	}
	isStored, err := r.areImported(ctx, identities)
	if err != nil {
		return nil, err
	}
	return isStored, r.noteCopies(ctx, candidates, isStored)
}

func (r *run) areImported(ctx context.Context, identities []string) ([]bool, error) {
	if r.db == nil || identities == nil {
		return make([]bool, len(identities)), nil
	}
	return r.db.Imported(ctx, identities)
}

// settle queues a new message, or completes a stored one. A dry run only counts it.
func (r *run) settle(ctx context.Context, c *candidate, isStored bool) error {
	switch {
	case r.DryRun && (isStored || r.wouldAdd[c.Identity]):
		r.report.AlreadyStored++
	case r.DryRun:
		r.report.count(c.source)
		r.wouldAdd[c.Identity] = true
	case isStored:
		r.report.AlreadyStored++
		c.source.mark.Last = c.Identity
		if err := r.complete(ctx, c); err != nil {
			return err
		}
		c.source.queued--
	default:
		return r.enqueue(ctx, c)
	}
	return nil
}

func (r *run) enqueue(ctx context.Context, c *candidate) error {
	if err := r.openForWriting(ctx); err != nil {
		return err
	}
	results, err := r.storeResults(c)
	if err != nil {
		return err
	}
	m, err := payloadFolder{r.FilesDir, r.LargeTokens}.rows(&c.Message, results...)
	if err != nil {
		return err
	}
	m.To = c.to
	r.waiting = append(r.waiting, m)
	r.sources = append(r.sources, c.source)
	r.weight += m.Weight()
	if r.weight < r.appender.Capacity() {
		return nil
	}
	return r.commit(ctx)
}

// drain stores all that is in the queue.
func (r *run) drain(ctx context.Context) (err error) {
	for len(r.waiting) > 0 && err == nil {
		err = r.commit(ctx)
	}
	if err != nil {
		return err
	}
	return r.commitAttachments(ctx)
}

// commit does one transaction.
func (r *run) commit(ctx context.Context) error {
	receipts, err := r.appender.Append(ctx, r.waiting)
	for i, receipt := range receipts {
		m := &r.waiting[i]
		s := r.sources[i]
		r.weight -= m.Weight()
		s.queued--
		switch receipt.Fate {
		case intake.Added:
			s.mark.Last = m.Identity
			r.report.count(s)
			r.report.add(receipt.Conversation, m)
			for _, file := range m.Files {
				s.mark.notePayload(file.Path, file.Bytes)
			}
		case intake.AlreadyStored:
			// The copy that came first, in a forked session, may have had no results beside it.
			r.attach(s, m.Identity, m.Files)
			r.report.AlreadyStored++
			// With no message of its own in the database, a bookmark has no proof.
			s.mark.Last = cmp.Or(s.mark.Last, m.Identity)
		case intake.Overtaken:
			r.report.Waiting++
			s.isLeft = true
		}
	}
	r.waiting = slices.Delete(r.waiting, 0, len(receipts))
	r.sources = slices.Delete(r.sources, 0, len(receipts))
	return err
}
