package install

import (
	"context"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"lcmd/internal/state"
	"lcmd/scheduler"
	"lcmd/systemd"
)

// Find returns the ways in which lcmd is scheduled on this machine, usually one or none.
// It looks at a few files, runs `crontab -l`, and creates nothing.
func Find(ctx context.Context, opts Options) (found []Method) {
	for _, m := range Methods {
		if timerFor(m, opts.Places).isActive(ctx) {
			found = append(found, m)
		}
	}
	const system = "/etc/systemd/system/"
	if exists(system+"timers.target.wants/"+systemd.Timer) || exists(system+"multi-user.target.wants/"+systemd.ServeService) {
		found = append(found, SystemUnits)
	}
	if isServing(opts.StateDir) {
		found = append(found, Serve)
	}
	return found
}

// Stamp is the scheduler's record in the state folder.
func Stamp(stateDir string) scheduler.Stamp {
	return scheduler.Stamp(filepath.Join(stateDir, "schedule.stamp"))
}

// prepareState makes the state folder private, and finds now what would stop the first run from using it.
func prepareState(ctx context.Context, dir string) error {
	st, err := state.Share(context.WithoutCancel(ctx), dir)
	if err != nil {
		return err
	}
	return st.Close()
}

func serveLock(stateDir string, options ...flock.Option) *flock.Flock {
	return flock.New(filepath.Join(stateDir, "serve.lock"), options...)
}

// MarkServing lets Find see this process, until it ends or calls release.
func MarkServing(ctx context.Context, stateDir string) (release func() error, err error) {
	if err := prepareState(ctx, stateDir); err != nil {
		return nil, err
	}
	lock := serveLock(stateDir)
	return lock.Unlock, lock.RLock()
}

// NoteServed records the schedule of this `lcmd serve`, whose settings a terminal may not have.
func NoteServed(stateDir string, schedule scheduler.Schedule) error {
	return os.WriteFile(serveLock(stateDir).Path(), []byte(schedule.String()), 0o600)
}

// ScheduleInForce is that of a running `lcmd serve`, or else the configured one.
func ScheduleInForce(opts Options) scheduler.Schedule {
	text, _ := os.ReadFile(serveLock(opts.StateDir).Path()) // with no file there is no server
	if served, err := scheduler.Parse(string(text)); err == nil && isServing(opts.StateDir) {
		return served
	}
	return opts.Schedule
}

func isServing(stateDir string) bool {
	lock := serveLock(stateDir, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryLock()
	return err == nil && !free
}
