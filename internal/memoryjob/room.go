package memoryjob

import (
	"os"
	"runtime/debug"
)

// makeRoomFor raises the heap's soft limit to what a large file needs once parsed.
// Under a lower one the collector would run without pause, and free nothing.
func makeRoomFor(path string) (restore func()) {
	const heapPerByte = 36
	limit := debug.SetMemoryLimit(-1)
	info, err := os.Stat(path)
	if err == nil && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(max(limit, info.Size()*heapPerByte))
	}
	return func() { debug.SetMemoryLimit(limit) }
}
