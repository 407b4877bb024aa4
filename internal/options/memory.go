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
		Files:    cfg.Memory.Files,
		Host:     openclaw.Host{StateDir: cfg.OpenClaw.StateDir, ConfigPath: cfg.OpenClaw.Path},
		Archive:  cfg.Memory.Archive,
		AuditDir: filepath.Join(cfg.StateDir, "audit"),
	}
	// With no model, an earlier model's findings stay proposals.
	if !cfg.Model.IsBuiltin() {
		settings.MaxRemovals = cfg.Memory.MaxRemovals
	}
	for _, agent := range cfg.Memory.Agents {
		settings.Host.Workspaces = append(settings.Host.Workspaces, openclaw.Workspace{Agent: agent.ID, Path: agent.Workspace})
	}
	return settings
}
