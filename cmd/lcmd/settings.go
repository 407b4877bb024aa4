package main

import (
	"errors"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"lcmd/internal/config"
	"lcmd/internal/state"
)

// startEnvironment is the top layer of the settings. Loading them exports the lower layers, so os.Environ does not stay so.
var startEnvironment = os.Environ()

func loadSettings() (config.Config, error) {
	cfg, err := config.Load(startEnvironment)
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

func warnOfMisspelt(cfg config.Config, log *slog.Logger) {
	for _, warning := range cfg.Misspelt() {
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
