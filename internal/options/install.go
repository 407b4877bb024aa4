package options

import (
	"lcmd/internal/config"
	"lcmd/internal/host/claudecode"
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

// WithClaudeCode returns settings under which the nightly run also looks after Claude Code.
func WithClaudeCode(cfg config.Config, settings install.Settings) (_ install.Settings, err error) {
	projects := claudecode.ProjectsFolder(cfg.Home)
	settings.Values, err = cfg.WithClaudeCode(settings.Values)
	settings.Folders = []string{projects}
	settings.Notes = []string{
		"Each run imports Claude Code's transcripts from " + projects + ", and looks after the memory folders there. " +
			"To brief new sessions and let them search, also add the plugin (docs/capture.md).",
	}
	return settings, err
}
