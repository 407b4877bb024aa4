package memoryfile

import (
	"os"
	"syscall"
)

// hasWriter reports whether any process has a file open for writing: just then is a read lease refused with EAGAIN.
// The lease ends when the file is closed. Until then it would hold up a writer, so the file must have lost its name.
func hasWriter(file *os.File) bool {
	_, _, errno := syscall.Syscall(syscall.SYS_FCNTL, file.Fd(), syscall.F_SETLEASE, syscall.F_RDLCK)
	return errno == syscall.EAGAIN
}
