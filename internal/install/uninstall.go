package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize/english"

	"lcmd/internal/env"
	"lcmd/internal/files"
	"lcmd/internal/state"
	"lcmd/store"
	"lcmd/systemd"
)

// Removal is what Uninstall did.
type Removal struct {
	Removed []string `json:"removed"`
	// Database is the one that is now free of guards, if there is one.
	Database string   `json:"database,omitempty"`
	StateDir string   `json:"state_dir"`
	Notes    []string `json:"notes,omitempty"`
}

// stillScheduled tells the user how to stop what Uninstall does not.
var stillScheduled = map[Method]string{
	Systemd: "A user timer that you wrote still starts lcmd. Stop it with `systemctl --user disable --now " + systemd.Timer + "`.",
	SystemUnits: "A system unit still starts lcmd. Stop it with `sudo systemctl disable --now " +
		systemd.Timer + " " + systemd.ServeService + "`.",
	Serve: "`lcmd serve` is still running, and will run again unless you stop it.",
}

// Uninstall removes the timer. If the settings are sound, and so lead to the right
// database, it also removes the guard and then the settings that install saved.
func Uninstall(ctx context.Context, opts Options, settingsAreSound bool) (Removal, error) {
	removed, err := removeTimers(ctx, opts.Places, "")
	r := Removal{Removed: append([]string{}, removed...), StateDir: opts.StateDir}
	if err != nil || !settingsAreSound {
		return r, err
	}
	r.Database, err = dropGuards(ctx, opts)
	if err != nil {
		return r, fmt.Errorf("cannot remove the guard, so the saved settings are kept: %w; run `lcmd uninstall` again", err)
	}
	if err := timerFor(Cron, opts.Places).check(ctx); err != nil && !errors.Is(err, errNoCommand) {
		r.Notes = append(r.Notes, fmt.Sprintf("The crontab was not looked at, as %v.", err))
	}
	for _, other := range Find(ctx, opts) {
		if note, ok := stillScheduled[other]; ok {
			r.Notes = append(r.Notes, note)
		}
	}
	if _, err := removeFiles(string(Stamp(opts.StateDir))); err != nil {
		return r, err
	}
	err = r.removeSavedSettings(opts.Places)
	return r, err
}

// removeSavedSettings leaves the user's own lines, which the hooks and the terminal go on reading.
func (r *Removal) removeSavedSettings(places env.Places) error {
	file, err := readSettingsFile(places.EnvFile)
	if err != nil || !file.isInstalled {
		return err
	}
	left := file.leftover()
	if left.content == "" && isInstallsOwn(places) {
		removed, err := removeFiles(places.EnvFile)
		r.Removed = append(r.Removed, removed...)
		_ = os.Remove(filepath.Dir(places.EnvFile)) // it stays if it holds anything else
		return err
	}
	if err := files.Replace(places.EnvFile, []byte(left.content), 0o600); err != nil {
		return err
	}
	if left.dropped != nil {
		r.Removed = append(r.Removed, fmt.Sprintf("the saved %s from %s", english.WordSeries(left.dropped, "and"), places.EnvFile))
	}
	if left.kept != nil {
		r.Notes = append(r.Notes, fmt.Sprintf("%s is kept with %s, as the hooks and other commands still read it.",
			places.EnvFile, english.WordSeries(left.kept, "and")))
	}
	return nil
}

// isInstallsOwn reports whether install can have made the settings file.
// A link is the user's, and so is a file that a variable names, which no command can do without.
func isInstallsOwn(places env.Places) bool {
	info, err := os.Lstat(places.EnvFile)
	return err == nil && info.Mode().IsRegular() && !places.EnvFileNamed
}

func dropGuards(ctx context.Context, opts Options) (database string, err error) {
	// A run in progress would set a new guard.
	if exists(opts.StateDir) {
		if st, err := state.Open(ctx, opts.StateDir); errors.Is(err, state.ErrRunning) {
			return "", err
		} else if err == nil {
			defer st.Close()
		}
	}
	db, err := store.Open(ctx, opts.DatabasePath, store.Options{})
	if store.IsAbsent(err) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if err := errors.Join(db.DropGuards(ctx), db.Close()); err != nil {
		return "", err
	}
	return opts.DatabasePath, nil
}
