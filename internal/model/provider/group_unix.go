//go:build unix

package provider

import (
	"os/exec"
	"syscall"
)

// cancelAsGroup makes a cancelled program take its children with it.
func cancelAsGroup(program *exec.Cmd) {
	program.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	program.Cancel = func() error { return syscall.Kill(-program.Process.Pid, syscall.SIGKILL) }
}
