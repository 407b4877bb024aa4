package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"lcmd/internal/config"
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
// database, it also removes the guard and then the saved settings.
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
		case SystemUnits:
			r.Notes = append(r.Notes, fmt.Sprintf("A system unit still starts lcmd. Stop it with `sudo systemctl disable --now %s %s`.", systemd.Timer, systemd.ServeService))
		case Serve:
			r.Notes = append(r.Notes, "`lcmd serve` is still running, and will run again unless you stop it.")
		}
	}
	if _, err := removeFiles(string(Stamp(cfg.StateDir))); err != nil || !cfg.IsSaved() {
		return r, err
	}
	// A link's target holds the secrets.
	target, err := filepath.EvalSymlinks(cfg.EnvFile)
	if err != nil {
		return r, err
	}
	removed, err = removeFiles(target, cfg.EnvFile)
	r.Removed = append(r.Removed, removed...)
	if folder := filepath.Join(cfg.ConfigHome, "lcmd"); filepath.Dir(cfg.EnvFile) == folder {
		_ = os.Remove(folder) // it stays if it holds anything else
	}
	return r, err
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
