package main

import (
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"lcmd/internal/config"
	"lcmd/internal/state"
)

func loadSettings() (config.Config, error) {
	cfg, err := config.Load()
	if err != nil {
		return cfg, usageError{err}
	}
	return cfg, nil
}

// configured makes a command's RunE of a function that needs the settings.
func configured(run func(*cobra.Command, []string, config.Config) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := loadSettings()
		if err != nil {
			return err
		}
		return run(cmd, args, cfg)
	}
}

func warnOfMisspelt(log *slog.Logger) {
	for _, warning := range config.Misspelt() {
		log.Warn(warning)
	}
}

// The two ways to open the state. A change takes the run lock.
const (
	toRead   = false
	toChange = true
)

func withState(cmd *cobra.Command, forChange bool, use func(config.Config, *state.State) error) error {
	cfg, err := loadSettings()
	if err != nil {
		return err
	}
	st, err := state.For(cmd.Context(), cfg.StateDir, forChange)
	if err != nil {
		return err
	}
	return errors.Join(use(cfg, st), st.Close())
}
