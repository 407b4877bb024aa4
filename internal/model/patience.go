package model

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"
)

// ErrUnavailable marks an outage that may pass by itself, as a wrong key does not.
var ErrUnavailable = errors.New("the server is unavailable for now")

// ShortWait is how long in all a run waits for servers if somebody is watching it, or a fallback can take over.
const ShortWait = 30 * time.Second

// Patience is the time for which a run waits for servers that are down. Calls that wait side by
// side spend it once. A nil Patience waits for nothing. It is safe for concurrent use.
type Patience struct {
	until time.Time
	log   *slog.Logger

	mu   sync.Mutex
	left time.Duration
	// counted is the time up to which waiting has been taken off left.
	counted  time.Time
	loggedAt time.Time
}

// NewPatience waits for total. It gives up a little before deadline, so that
// the run can still do what needs no model, and fails with the cause.
func NewPatience(total time.Duration, deadline time.Time, log *slog.Logger) *Patience {
	margin := min(time.Until(deadline)/10, 2*time.Minute)
	return &Patience{left: total, until: deadline.Add(-margin), log: log}
}

// shortened is the patience with a model for which another can stand in.
func (p *Patience) shortened() *Patience {
	if p == nil || p.left <= ShortWait {
		return p
	}
	return &Patience{left: ShortWait, until: p.until, log: p.log}
}

// Setback is a failed attempt that is worth another.
type Setback struct {
	Err error
	// Took is the time of the attempt, and Pause the wait before the next.
	Took, Pause time.Duration
	// IsFirm is set if an attempt before the end of Pause would be in vain.
	IsFirm bool
}

// Grant takes a setback's time off what is left. It returns the pause to make, or false if the run must give up.
func (p *Patience) Grant(s Setback) (time.Duration, bool) {
	if p == nil {
		return 0, false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	p.spend(now.Add(-s.Took), now)
	paidFor := p.counted.Sub(now)
	// The next attempt may take as long as this one.
	pause := min(s.Pause, p.left+paidFor, p.until.Sub(now)-s.Took)
	if pause <= 0 || s.IsFirm && pause < s.Pause {
		return 0, false
	}
	p.spend(now, now.Add(pause))
	if now.Sub(p.loggedAt) > 10*time.Minute {
		p.loggedAt = now
		p.log.Warn("trying again", "for_up_to", min(p.left+pause, p.until.Sub(now)).Round(time.Second), "error", s.Err)
	}
	return pause, true
}

// HasTimeFor reports whether d would be over before the run's end is near.
func (p *Patience) HasTimeFor(d time.Duration) bool { return time.Until(p.until) > d }

func (p *Patience) spend(from, to time.Time) {
	if to.After(p.counted) {
		p.left -= min(to.Sub(from), to.Sub(p.counted))
		p.counted = to
	}
}

// PauseAfter is the wait between attempts at a server that has been down for so long.
func PauseAfter(downFor time.Duration) time.Duration { return min(downFor/8, time.Minute) }

// KeepTrying repeats attempt while it fails with ErrUnavailable and there is patience left.
func (p *Patience) KeepTrying(ctx context.Context, attempt func() error) error {
	first := time.Now()
	for {
		start := time.Now()
		err := attempt()
		if !errors.Is(err, ErrUnavailable) {
			return err
		}
		pause, isGranted := p.Grant(Setback{Err: err, Took: time.Since(start), Pause: max(PauseAfter(time.Since(first)), time.Second)})
		if !isGranted {
			return err
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Sleep waits for d, or returns the cause with which ctx ended.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
