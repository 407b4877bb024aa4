package options

import (
	"path/filepath"

	"lcmd/internal/config"
	"lcmd/internal/host/openclaw"
	"lcmd/internal/memoryjob"
)

// Memory returns the settings of the memory job.
func Memory(cfg config.Config) memoryjob.Settings {
	settings := memoryjob.Settings{
		Host:     openclaw.Host{StateDir: cfg.OpenClaw.StateDir, ConfigPath: cfg.OpenClaw.Path},
		AuditDir: filepath.Join(cfg.StateDir, "audit"),
	}
	// With no model, an earlier model's findings stay proposals.
	if !cfg.Model.IsBuiltin() {
		settings.MaxRemovals = cfg.Memory.MaxRemovals
	}
	for _, f := range cfg.Memory.Files {
		settings.Files = append(settings.Files, memoryjob.File{
			Path: f.Path, Named: f.Named, Agent: f.Agent, Configured: f.Configured, MaxChars: f.MaxChars, TotalChars: f.TotalChars,
		})
	}
	for _, f := range cfg.Memory.Agents {
		settings.Host.Workspaces = append(settings.Host.Workspaces, openclaw.Workspace{Agent: f.Agent, Path: filepath.Dir(f.Path)})
	}
	return settings
}
