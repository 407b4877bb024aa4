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
		Host:     openclaw.Host{StateDir: cfg.Memory.StateDir, ConfigPath: cfg.Memory.ConfigPath},
		AuditDir: filepath.Join(cfg.StateDir, "audit"),
	}
	// With no model, an earlier model's findings stay proposals.
	if !cfg.Model.IsBuiltin() {
		settings.MaxRemovals = cfg.Memory.MaxRemovals
	}
	for _, f := range cfg.Memory.Files {
		settings.Files = append(settings.Files, memoryjob.File(f))
	}
	for _, f := range cfg.Memory.Agents {
		settings.Host.Workspaces = append(settings.Host.Workspaces, openclaw.Workspace{Agent: f.Agent, Path: filepath.Dir(f.Path)})
	}
	return settings
}
