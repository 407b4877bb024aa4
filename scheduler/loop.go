package scheduler

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"
)

// longestNap bounds each sleep, as timers stand still while the machine is suspended.
const longestNap = 30 * time.Second

// ErrLater is a job's way to say that it could not start yet, and is still due.
var ErrLater = errors.New("postponed")

// Clock is the wall clock.
type Clock interface {
	Now() time.Time
	// Sleep returns early if the context ends.
	Sleep(ctx context.Context, d time.Duration)
}

// SystemClock is the machine's own.
type SystemClock struct{}

// Now has no monotonic reading, which would hide a suspend from comparisons.
func (SystemClock) Now() time.Time { return time.Now().Round(0) }

// Sleep waits for d, or until the context ends.
func (SystemClock) Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// Retry is a job's request for another try. The zero Retry asks for none.
type Retry struct {
	// After is the wait. The try is dropped unless it can start Within that long of the scheduled run's start.
	After, Within time.Duration
}

// Scheduler runs one job on a schedule, never two at a time.
type Scheduler struct {
	Schedule Schedule
	// Job does a scheduled run, or a further try that it asked for.
	Job func(ctx context.Context, isRetry bool) (Retry, error)
	// Stamp remembers across restarts up to when the schedule has been served.
	Stamp Stamp
	// LastRun returns the start of the last run, however it was started, or zero.
	LastRun func() time.Time
	// Waiting is told each new time that Serve waits for.
	Waiting func(until time.Time)
	Clock   Clock
	Log     *slog.Logger
}

// Serve runs the job whenever it is due, until the context ends. However many
// times were missed, during downtime, suspend or a long run, one run makes up for them.
func (s *Scheduler) Serve(ctx context.Context) {
	const mostRetries = 5
	var (
		retryAt, retryUntil, announced time.Time
		retries                        int
	)
	served := s.resume(s.Clock.Now())
	for ctx.Err() == nil {
		now := s.Clock.Now()
		if isFromWrongClock(served, now) {
			served, retryAt = now, time.Time{}
		}
		if s.isDue(served, now) {
			served = latest(now, served, s.LastRun())
		}
		if now.After(retryUntil) {
			retryAt = time.Time{}
		}
		next := s.Schedule.Next(served)
		isRetry := next.After(now) && !retryAt.IsZero() && retryAt.Before(next)
		if isRetry {
			next = retryAt
		}
		if next.After(now) {
			if !next.Equal(announced) {
				announced = next
				s.Waiting(next)
			}
			s.Clock.Sleep(ctx, min(next.Sub(now), longestNap))
			continue
		}

		retry, err := s.run(ctx, isRetry)
		if errors.Is(err, ErrLater) {
			s.Log.Info("the run has to wait", "reason", err)
			s.Clock.Sleep(ctx, min(s.Schedule.Next(now).Sub(now), longestNap))
			continue
		}
		if err != nil {
			s.Log.Error("the run failed", "error", err)
		}
		end := s.Clock.Now()
		if retries++; !isRetry {
			served, retries, retryUntil = now, 0, now.Add(retry.Within)
			s.record(ctx, now)
		}
		if retryAt = end.Add(retry.After); retry.After <= 0 || retries >= mostRetries || retryAt.After(retryUntil) {
			retryAt = time.Time{}
		}
	}
}

// RunIfDue is one step of Serve, for a timer that calls at the minutes of
// CheckMinutes. It makes no further tries.
func (s *Scheduler) RunIfDue(ctx context.Context) error {
	// Such a timer is some seconds late, which must not add up or make it miss a time.
	now := s.Clock.Now().Truncate(time.Minute)
	served := s.resume(now.Add(-time.Second))
	if !s.isDue(served, now) || !s.isDue(latest(now, served, s.LastRun().Truncate(time.Minute)), now) {
		return nil
	}
	_, err := s.run(ctx, false)
	if errors.Is(err, ErrLater) {
		return nil
	}
	s.record(ctx, now)
	return err
}

func (s *Scheduler) isDue(served, now time.Time) bool { return !s.Schedule.Next(served).After(now) }

// resume returns the time up to which the schedule has been served. If nothing
// has ever run, nothing was missed, and the schedule begins now.
func (s *Scheduler) resume(now time.Time) time.Time {
	served := latest(now, s.Stamp.Read())
	if served.IsZero() {
		if served = latest(now, s.LastRun()); served.IsZero() {
			served = now
		}
		s.record(context.Background(), served)
	}
	return served
}

// record leaves a run that was interrupted to be made up for at the next start.
func (s *Scheduler) record(ctx context.Context, served time.Time) {
	if ctx.Err() != nil {
		return
	}
	if err := s.Stamp.Write(served); err != nil {
		s.Log.Error("cannot record the time of the run", "error", err)
	}
}

func (s *Scheduler) run(ctx context.Context, isRetry bool) (_ Retry, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return s.Job(ctx, isRetry)
}

// isFromWrongClock tells a time that would hold up runs for days from a small
// correction of the clock, across which nothing must run twice.
func isFromWrongClock(at, now time.Time) bool { return at.Sub(now) > 3*time.Hour }

func latest(now time.Time, times ...time.Time) (last time.Time) {
	for _, at := range times {
		if at.After(last) && !isFromWrongClock(at, now) {
			last = at
		}
	}
	return last
}
