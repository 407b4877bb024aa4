package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"

	"lcmd/internal/config"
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

// Uninstall removes the timer. If the settings are sound, and so lead to the right
// database, it also removes the guard and then the settings that install saved.
func Uninstall(ctx context.Context, cfg config.Config, settingsAreSound bool) (Removal, error) {
	removed, err := removeTimers(ctx, cfg.Places)
	r := Removal{Removed: append([]string{}, removed...), StateDir: cfg.StateDir}
	if err != nil || !settingsAreSound {
		return r, err
	}
	if r.Database, err = dropGuards(ctx, cfg); err != nil {
		return r, fmt.Errorf("cannot remove the guard, so the saved settings are kept: %w; run `lcmd uninstall` again", err)
	}
	if err := timerFor(Cron, cfg.Places).check(ctx); err != nil && !errors.Is(err, errNoCommand) {
		r.Notes = append(r.Notes, fmt.Sprintf("The crontab was not looked at, as %v.", err))
	}
	for _, other := range Find(ctx, cfg) {
		switch other {
		case Systemd:
			r.Notes = append(r.Notes, fmt.Sprintf("A user timer that you wrote still starts lcmd. Stop it with `systemctl --user disable --now %s`.",
				systemd.Timer))
		case SystemUnits:
			r.Notes = append(r.Notes, fmt.Sprintf("A system unit still starts lcmd. Stop it with `sudo systemctl disable --now %s %s`.", systemd.Timer, systemd.ServeService))
		case Serve:
			r.Notes = append(r.Notes, "`lcmd serve` is still running, and will run again unless you stop it.")
		}
	}
	if _, err := removeFiles(string(Stamp(cfg.StateDir))); err != nil {
		return r, err
	}
	err = r.removeSavedSettings(cfg.Places)
	return r, err
}

// removeSavedSettings leaves the user's own lines, which the hooks and the terminal go on reading.
func (r *Removal) removeSavedSettings(places config.Places) error {
	left, err := places.Uninstalled()
	if err != nil || !left.IsInstalled {
		return err
	}
	if left.Content == "" && isInstallsOwn(places) {
		removed, err := removeFiles(places.EnvFile)
		r.Removed = append(r.Removed, removed...)
		_ = os.Remove(filepath.Dir(places.EnvFile)) // it stays if it holds anything else
		return err
	}
	if err := files.Replace(places.EnvFile, []byte(left.Content), 0o600); err != nil {
		return err
	}
	if left.Dropped != nil {
		r.Removed = append(r.Removed, fmt.Sprintf("the saved %s from %s", english.WordSeries(left.Dropped, "and"), places.EnvFile))
	}
	if left.Kept != nil {
		r.Notes = append(r.Notes, fmt.Sprintf("%s is kept with %s, as the hooks and other commands still read it.",
			places.EnvFile, english.WordSeries(left.Kept, "and")))
	}
	return nil
}

// isInstallsOwn reports whether install can have made the settings file.
// A link is the user's, and so is a file that a variable names, which no command can do without.
func isInstallsOwn(places config.Places) bool {
	info, err := os.Lstat(places.EnvFile)
	return err == nil && info.Mode().IsRegular() && strings.TrimSpace(os.Getenv(config.FileVariable)) == ""
}

func dropGuards(ctx context.Context, cfg config.Config) (database string, err error) {
	// A run in progress would set a new guard.
	if exists(cfg.StateDir) {
		if st, err := state.Open(ctx, cfg.StateDir); errors.Is(err, state.ErrRunning) {
			return "", err
		} else if err == nil {
			defer st.Close()
		}
	}
	db, err := store.Open(ctx, cfg.DatabasePath, store.Options{})
	if store.IsAbsent(err) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if err := errors.Join(db.DropGuards(ctx), db.Close()); err != nil {
		return "", err
	}
	return cfg.DatabasePath, nil
}
