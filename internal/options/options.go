// Package options turns the settings into the options of the packages that do the work.
package options

import (
	"lcmd/internal/brief"
	"lcmd/internal/config"
	"lcmd/internal/ingest"
	"lcmd/internal/recall"
)

// Ingest returns the options of an import or a capture.
func Ingest(cfg config.Config) ingest.Options {
	return ingest.Options{
		Database:    cfg.DatabasePath,
		FilesDir:    cfg.LargeFilesDir,
		LargeTokens: cfg.LargeFileTokens,
		StateDir:    cfg.StateDir,
		Ignore:      cfg.Compaction.Ignore,
	}
}

// Recall returns the options of a reader that sees the whole store and writes nothing.
func Recall(cfg config.Config) recall.Options {
	opts := recall.Options{
		Database:      cfg.DatabasePath,
		DatabaseNamed: cfg.DatabaseNamed,
		FilesDir:      cfg.LargeFilesDir,
		StateDir:      cfg.StateDir,
		Home:          cfg.Home,
		Zone:          cfg.Compaction.Zone,
		InjectedTags:  cfg.Compaction.InjectedTags,
		FreshTail:     cfg.Compaction.FreshTailCount,
		MaxTokens:     cfg.MaxExpandTokens,
		Models:        Models(cfg),
		Unsent:        cfg.Compaction.Ignore,
	}
	for _, file := range cfg.Memory.Files {
		opts.MemoryFiles = append(opts.MemoryFiles, file.Path)
	}
	return opts
}

// Brief returns the options of a briefing.
func Brief(cfg config.Config) brief.Options {
	return brief.Options{
		Database:     cfg.DatabasePath,
		FilesDir:     cfg.LargeFilesDir,
		StateDir:     cfg.StateDir,
		Zone:         cfg.Compaction.Zone,
		InjectedTags: cfg.Compaction.InjectedTags,
		Ignore:       cfg.Compaction.Ignore,
	}
}
