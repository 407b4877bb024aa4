package scheduler

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// world is a machine whose clock moves only as the scheduler sleeps and the job works.
type world struct {
	*Scheduler
	now, end time.Time
	stop     func()
	// The wall clock jumps by jumpBy once it passes jumpAt, unknown to any timer.
	jumpAt time.Time
	jumpBy time.Duration

	lastRun       time.Time
	runs, retries []time.Time
	work          func() (Retry, error)
}

func newWorld(t *testing.T, schedule string) *world {
	w := &world{work: func() (Retry, error) { return Retry{}, nil }}
	w.Scheduler = &Scheduler{
		Schedule: mustParse(t, schedule), Stamp: Stamp(filepath.Join(t.TempDir(), "state", "stamp")),
		Clock: w, Log: slog.New(slog.DiscardHandler),
		LastRun: func() time.Time { return w.lastRun }, Waiting: func(time.Time) {},
		Job: func(_ context.Context, isRetry bool) (Retry, error) {
			if isRetry {
				w.retries = append(w.retries, w.now)
			} else {
				w.runs = append(w.runs, w.now)
			}
			return w.work()
		},
	}
	return w
}

func (w *world) Now() time.Time { return w.now }

func (w *world) Sleep(_ context.Context, d time.Duration) {
	w.now = w.now.Add(d)
	if w.jumpBy != 0 && w.now.After(w.jumpAt) {
		w.now, w.jumpBy = w.now.Add(w.jumpBy), 0
	}
	if !w.now.Before(w.end) {
		w.stop()
	}
}

func (w *world) serve(from, to string) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	w.now, w.end, w.stop = utc(from), utc(to), stop
	w.Serve(ctx)
}

// check plays a timer that is a little late for each of the schedule's minutes.
func (w *world) check(from, to string, hostOffset time.Duration) (failures int) {
	for at := utc(from); at.Before(utc(to)); at = at.Add(time.Minute) {
		if slices.Contains(w.Schedule.CheckMinutes(), at.Add(hostOffset).Minute()) {
			w.now = at.Add(time.Duration(3-at.Hour()%3) * time.Second)
			if w.RunIfDue(context.Background()) != nil {
				failures++
			}
		}
	}
	return failures
}

func expect(t *testing.T, got []time.Time, want string) {
	t.Helper()
	if inUTC(got) != want {
		t.Errorf("ran at %q, want %q", inUTC(got), want)
	}
}

func TestServeAcrossDaylightSaving(t *testing.T) {
	w := newWorld(t, "CRON_TZ=Europe/Berlin 30 2 * * *")
	w.serve("2027-03-26 12:00", "2027-03-29 12:00")
	expect(t, w.runs, "03-27 01:30, 03-28 01:00, 03-29 00:30")

	w = newWorld(t, "CRON_TZ=Europe/Berlin 30 2 * * *")
	w.serve("2027-10-29 12:00", "2027-10-31 01:10")
	w.serve("2027-10-31 01:20", "2027-11-01 12:00") // restarted within the repeated hour
	expect(t, w.runs, "10-30 00:30, 10-31 00:30, 11-01 01:30")
}

func TestJumpsOfTheWallClock(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		at       string
		by       time.Duration
		to, want string
	}{
		"a suspend that ends before the time": {"2027-01-01 13:00", 10 * time.Hour, "2027-01-02 12:00", "01-02 04:00"},
		"a suspend over three nights":         {"2027-01-01 13:00", 3 * day, "2027-01-05 12:00", "01-04 13:00, 01-05 04:00"},
		"a correction back over the time":     {"2027-01-02 04:10", -time.Hour, "2027-01-03 12:00", "01-02 04:00, 01-03 04:00"},
		"a clock that was days ahead":         {"2027-01-02 12:00", -2 * day, "2027-01-02 13:00", "01-02 04:00, 01-01 04:00, 01-02 04:00"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "0 4 * * *")
			w.jumpAt, w.jumpBy = utc(c.at), c.by
			w.serve("2027-01-01 12:00", c.to)
			expect(t, w.runs, c.want)
		})
	}
}

func TestDowntimeIsMadeUpForOnce(t *testing.T) {
	w := newWorld(t, "0 4 * * *")
	w.serve("2027-01-01 09:00", "2027-01-01 17:00") // it has never been up at 04:00
	w.serve("2027-01-05 09:00", "2027-01-05 10:00")
	w.serve("2027-01-05 11:00", "2027-01-06 05:00")
	expect(t, w.runs, "01-05 09:00, 01-06 04:00")
}

func TestARunStartedAnotherWayCounts(t *testing.T) {
	w := newWorld(t, "0 4 * * *")
	w.lastRun = utc("2026-12-30 04:00")
	w.serve("2027-01-01 09:00", "2027-01-01 10:00")
	w.lastRun = utc("2027-01-02 08:00")
	w.serve("2027-01-02 09:00", "2027-01-03 05:00")
	expect(t, w.runs, "01-01 09:00, 01-03 04:00")
}

func TestAStampThatIsDamagedOrFromTheFutureHoldsUpNothing(t *testing.T) {
	for _, text := range []string{"", "junk", "2099-01-01T00:00:00Z"} {
		w := newWorld(t, "0 4 * * *")
		w.Stamp = Stamp(filepath.Join(t.TempDir(), "stamp"))
		if err := os.WriteFile(string(w.Stamp), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		w.check("2027-01-01 12:00", "2027-01-02 12:00", 0)
		expect(t, w.runs, "01-02 04:00")
	}
}

func TestALongRunIsFollowedByOnlyOneAtOnce(t *testing.T) {
	w := newWorld(t, "@hourly")
	w.work = func() (Retry, error) {
		if len(w.runs) == 1 {
			w.now = w.now.Add(200 * time.Minute)
		}
		return Retry{}, nil
	}
	w.serve("2027-01-01 00:30", "2027-01-01 05:30")
	expect(t, w.runs, "01-01 01:00, 01-01 04:20, 01-01 05:00")
}

func TestFailuresAndPanicsAreSurvived(t *testing.T) {
	w := newWorld(t, "0 4 * * *")
	w.work = func() (Retry, error) {
		if len(w.runs) == 1 {
			panic("scripted")
		}
		return Retry{}, errors.New("scripted")
	}
	w.serve("2027-01-01 12:00", "2027-01-04 12:00")
	expect(t, w.runs, "01-02 04:00, 01-03 04:00, 01-04 04:00")
}

func TestAPostponedRunStaysDue(t *testing.T) {
	w := newWorld(t, "0 4 * * *")
	w.work = func() (Retry, error) {
		if w.now.Before(utc("2027-01-02 04:20")) {
			w.runs = nil
			return Retry{}, ErrLater
		}
		return Retry{}, nil
	}
	w.serve("2027-01-01 12:00", "2027-01-02 12:00")
	expect(t, w.runs, "01-02 04:20")
}

func TestAnInterruptedRunIsMadeUpFor(t *testing.T) {
	w := newWorld(t, "0 4 * * *")
	finish := w.work
	w.work = func() (Retry, error) { w.stop(); return finish() }
	w.serve("2027-01-01 12:00", "2027-01-02 12:00")
	w.work = finish
	w.serve("2027-01-02 04:05", "2027-01-02 12:00")
	expect(t, w.runs, "01-02 04:00, 01-02 04:05")
}

func TestRetries(t *testing.T) {
	for name, c := range map[string]struct {
		asks    int
		after   time.Duration
		suspend time.Duration
		want    string
	}{
		"until it is content":       {1, time.Hour, 0, "01-02 05:10"},
		"within the window":         {9, time.Hour, 0, "01-02 05:10, 01-02 06:20"},
		"not without end":           {9, time.Minute, 0, "01-02 04:11, 01-02 04:22, 01-02 04:33, 01-02 04:44, 01-02 04:55"},
		"not after the night slept": {9, time.Hour, 5 * time.Hour, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "0 4 * * *")
			w.jumpAt, w.jumpBy = utc("2027-01-02 04:30"), c.suspend
			w.work = func() (Retry, error) {
				w.now = w.now.Add(10 * time.Minute)
				if len(w.retries) >= c.asks {
					return Retry{}, nil
				}
				return Retry{After: c.after, Within: 3 * time.Hour}, nil
			}
			w.serve("2027-01-01 12:00", "2027-01-02 23:00")
			expect(t, w.runs, "01-02 04:00")
			expect(t, w.retries, c.want)
		})
	}
}

func TestATimerInAnyZoneRunsItOnTime(t *testing.T) {
	for _, offset := range []time.Duration{0, -8 * time.Hour, 330 * time.Minute, 345 * time.Minute} {
		w := newWorld(t, "0 4 * * *")
		w.check("2027-01-01 04:00", "2027-01-02 12:00", offset)
		w.check("2027-01-05 09:07", "2027-01-06 12:00", offset)
		expect(t, w.runs, "01-01 04:00, 01-02 04:00, 01-05 09:15, 01-06 04:00")
	}
}

func TestATimerKeepsThePaceAndReportsAFailureOnce(t *testing.T) {
	w := newWorld(t, "@every 2h")
	w.work = func() (Retry, error) {
		w.lastRun = w.now
		return Retry{}, errors.New("scripted")
	}
	if failures := w.check("2027-01-01 00:00", "2027-01-01 07:00", 0); failures != 3 {
		t.Errorf("%d failures were reported", failures)
	}
	expect(t, w.runs, "01-01 02:00, 01-01 04:00, 01-01 06:00")
}
