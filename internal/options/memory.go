package options

import (
	"path/filepath"
	"slices"

	"lcmd/internal/chatrules"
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
		Chat: chatrules.Options{
			Database: cfg.DatabasePath, FilesDir: cfg.LargeFilesDir, StateDir: cfg.StateDir, Home: cfg.Home,
			Zone: cfg.Compaction.Zone, InjectedTags: cfg.Compaction.InjectedTags,
			Skip: slices.Concat(cfg.Compaction.Ignore, cfg.Compaction.Stateless), Owners: cfg.OpenClaw.Owners(),
		},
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
