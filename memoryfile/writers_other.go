//go:build !linux

package memoryfile

import "os"

// hasWriter has no way to know here.
func hasWriter(*os.File) bool { return false }
