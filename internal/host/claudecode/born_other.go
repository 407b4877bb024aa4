//go:build !linux && !darwin

package claudecode

import "time"

// bornAt returns the zero time, which stands for unknown.
func bornAt(string) time.Time { return time.Time{} }
