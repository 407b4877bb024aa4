package claudecode

import (
	"time"

	"golang.org/x/sys/unix"
)

// bornAt returns when a folder was created, or the zero time if its file system does not tell.
func bornAt(path string) time.Time {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil || info.Btim.Sec <= 0 {
		return time.Time{}
	}
	return time.Unix(info.Btim.Unix())
}
