package options

import (
	"cmp"
	"log/slog"
	"time"

	"lcmd/internal/config"
	"lcmd/internal/forget"
	"lcmd/internal/quiet"
)

// Forget returns the options of `lcmd forget` and of retention.
func Forget(cfg config.Config, patience time.Duration, log *slog.Logger) forget.Options {
	opts := forget.Options{
		Database: cfg.DatabasePath, FilesDir: cfg.LargeFilesDir, StateDir: cfg.StateDir, AgentsDir: cfg.OpenClaw.AgentsFolder(),
		// The default is lossless-claw's.
		ResetTokens: cmp.Or(cfg.BootstrapMaxTokens, max(6000, cfg.Compaction.LeafChunkTokens*3/10)),
		Quiet:       quiet.Waiter{WhyBusy: cfg.Compaction.WhyBusy, Patience: patience, Log: log},
	}
	for _, file := range cfg.Memory.Files {
		opts.MemoryFiles = append(opts.MemoryFiles, file.Path)
	}
	return opts
}
