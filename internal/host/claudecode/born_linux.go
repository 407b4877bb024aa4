package claudecode

import (
	"time"

	"golang.org/x/sys/unix"
)

// bornAt returns when a folder was created, or the zero time if its file system does not tell.
func bornAt(path string) time.Time {
	var info unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BTIME, &info) != nil || info.Mask&unix.STATX_BTIME == 0 {
		return time.Time{}
	}
	return time.Unix(info.Btime.Sec, int64(info.Btime.Nsec))
}
