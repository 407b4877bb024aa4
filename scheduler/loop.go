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

// retries are the further tries after one scheduled run.
type retries struct {
	// next is zero if none is planned.
	next, deadline time.Time
	done           int
}

// plan takes a job's request at the end of its run.
func (r *retries) plan(request Retry, now time.Time) {
	const mostRetries = 5
	r.next = now.Add(request.After)
	if request.After <= 0 || r.done >= mostRetries || r.next.After(r.deadline) {
		r.next = time.Time{}
	}
}

// comeBefore reports whether a try is planned ahead of a scheduled run that is not yet due.
func (r *retries) comeBefore(scheduled, now time.Time) bool {
	return scheduled.After(now) && !r.next.IsZero() && r.next.Before(scheduled)
}

// Serve runs the job whenever it is due, until the context ends. However many
// times were missed, during downtime, suspend or a long run, one run makes up for them.
func (s *Scheduler) Serve(ctx context.Context) {
	var tries retries
	var announced time.Time
	served := s.resume(s.Clock.Now())
	for ctx.Err() == nil {
		now := s.Clock.Now()
		if isFromWrongClock(served, now) {
			served = now
			tries = retries{}
		}
		if s.isDue(served, now) {
			served = latest(now, served, s.LastRun())
		}
		if now.After(tries.deadline) {
			tries = retries{}
		}
		next := s.Schedule.Next(served)
		isRetry := tries.comeBefore(next, now)
		if isRetry {
			next = tries.next
		}
		if next.After(now) {
			if !next.Equal(announced) {
				announced = next
				s.Waiting(next)
			}
			s.Clock.Sleep(ctx, min(next.Sub(now), longestNap))
			continue
		}

		request, hasRun := s.runOrWait(ctx, isRetry, now)
		if !hasRun {
			continue
		}
		end := s.Clock.Now()
		if isRetry {
			tries.done++
		} else {
			served = now
			tries = retries{deadline: now.Add(request.Within)}
			s.record(ctx, now)
		}
		tries.plan(request, end)
	}
}

// runOrWait runs the job, and waits a while if that cannot start yet.
func (s *Scheduler) runOrWait(ctx context.Context, isRetry bool, now time.Time) (request Retry, hasRun bool) {
	request, err := s.run(ctx, isRetry)
	if errors.Is(err, ErrLater) {
		s.Log.Info("the run has to wait", "reason", err)
		s.Clock.Sleep(ctx, min(s.Schedule.Next(now).Sub(now), longestNap))
		return request, false
	}
	if err != nil {
		s.Log.Error("the run failed", "error", err)
	}
	return request, true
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
	if !served.IsZero() {
		return served
	}
	served = latest(now, s.LastRun())
	if served.IsZero() {
		served = now
	}
	s.record(context.Background(), served)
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
