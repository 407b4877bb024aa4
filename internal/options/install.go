package options

import (
	"lcmd/internal/config"
	"lcmd/internal/install"
)

// Install returns what is needed to find, set up or remove a timer.
func Install(cfg config.Config) install.Options {
	return install.Options{Places: cfg.Places, StateDir: cfg.StateDir, DatabasePath: cfg.DatabasePath, Schedule: cfg.Schedule}
}

// SettingsToSave returns what `lcmd install` writes to the settings file.
func SettingsToSave(cfg config.Config) (install.Settings, error) {
	values, err := cfg.ValuesToSave()
	return install.Settings{Values: values, Mask: config.Mask, Warnings: cfg.Warnings}, err
}
