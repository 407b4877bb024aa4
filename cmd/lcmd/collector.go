package main

import (
	"os"
	"runtime/debug"
)

// heapLimit leaves room, within 100 MB, for the program itself and for SQLite.
const heapLimit = 46 << 20

// tuneCollector trades memory that is to spare for CPU time: a run keeps little,
// and would otherwise collect every few megabytes. Go's own variables still win.
func tuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(600)
		debug.SetMemoryLimit(heapLimit)
	}
}
