package main

import (
	"os"
	"runtime/debug"

	"lcmd/internal/config"
)

const (
	// heapLimit leaves room, within 100 MB, for the program itself and for SQLite.
	heapLimit = 46 << 20
	// The summaries that wait for a batch would fill most of heapLimit.
	heapLimitWithBatches = 52 << 20
)

// tuneCollector trades memory that is to spare for CPU time: a run keeps little,
// and would otherwise collect every few megabytes. Go's own variables still win.
func tuneCollector(limit int64) {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(600)
		debug.SetMemoryLimit(limit)
	}
}

// tuneCollectorFor suits the collector to a command that makes many calls to the chosen model.
func tuneCollectorFor(cfg config.Config) {
	if cfg.UsesBatches() {
		tuneCollector(heapLimitWithBatches)
	}
}
