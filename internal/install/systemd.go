package install

import (
	"context"
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"time"

	"lcmd/internal/env"
	"lcmd/systemd"
)

// userUnits are the user's own systemd units.
type userUnits struct{ env.Places }

func (u userUnits) path(name string) string {
	return filepath.Join(u.ConfigHome, "systemd", "user", name)
}

func (u userUnits) link() string { return u.path("timers.target.wants/" + systemd.Timer) }

func systemctl(ctx context.Context, args ...string) error {
	_, err := call(ctx, "", append([]string{"systemctl", "--user"}, args...)...)
	return err
}

func (userUnits) check(ctx context.Context) error { return systemctl(ctx, "show-environment") }

func (u userUnits) files(j job) ([]File, error) {
	command := []string{j.program, "--run-now", "--keep-trying"}
	events := j.Schedule.Calendar(time.Now())
	if events == nil {
		command = j.checking()
		events = []string{"*:" + minuteList(j.Schedule.CheckMinutes())}
	}
	return []File{
		{u.path(systemd.Service), systemd.UserService(command, j.variables())},
		{u.path(systemd.Timer), systemd.UserTimer(events)},
	}, nil
}

// handWritten returns the path of a unit that has one of our names and that install did not write, if there is one.
func (u userUnits) handWritten() string {
	for _, path := range []string{u.path(systemd.Service), u.path(systemd.Timer)} {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if text, err := os.ReadFile(path); err == nil && len(text) > 0 && !systemd.IsGenerated(string(text)) {
			return path
		}
	}
	return ""
}

func (userUnits) add(ctx context.Context, files []File) error {
	for _, f := range files {
		if err := write(f, 0o644); err != nil {
			return err
		}
	}
	// A timer that is already running takes its new times from the reload.
	if err := systemctl(ctx, "daemon-reload"); err != nil {
		return err
	}
	return systemctl(ctx, "enable", "--now", systemd.Timer)
}

func (u userUnits) remove(ctx context.Context) (removed []string, err error) {
	isAbsent := !exists(u.path(systemd.Timer)) && !exists(u.path(systemd.Service))
	if isAbsent || u.handWritten() != "" {
		return nil, nil
	}
	// With no manager running there is nothing to stop, and the files are all there is.
	isRunning := u.check(ctx) == nil
	if isRunning && exists(u.path(systemd.Timer)) {
		if err := systemctl(ctx, "disable", "--now", systemd.Timer); err != nil {
			return nil, err
		}
		// These fail if the unit is not loaded.
		_ = systemctl(ctx, "stop", systemd.Service)
		_ = systemctl(ctx, "reset-failed", systemd.Service)
	}
	// With its record of the last run, a timer that is installed later would fire at once.
	_ = os.Remove(filepath.Join(u.DataHome, "systemd", "timers", "stamp-"+systemd.Timer))
	removed, err = removeFiles(u.link(), u.path(systemd.Timer), u.path(systemd.Service))
	if isRunning {
		err = errors.Join(err, systemctl(ctx, "daemon-reload"))
	}
	return removed, err
}

func removeFiles(paths ...string) (removed []string, err error) {
	for _, path := range paths {
		if failure := os.Remove(path); failure == nil {
			removed = append(removed, path)
		} else if exists(path) {
			err = errors.Join(err, failure)
		}
	}
	return removed, err
}

func (u userUnits) isActive(context.Context) bool { return exists(u.link()) }

func (userUnits) advice() []string {
	name := "$USER"
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	if exists(filepath.Join("/var/lib/systemd/linger", name)) {
		return []string{"Lingering is on, so the timer also fires while you are logged out."}
	}
	return []string{"A user timer fires only while you are logged in, unless lingering is on. " +
		"Turn it on with `loginctl enable-linger " + name + "`."}
}
