//go:build !unix

package provider

import "os/exec"

// cancelAsGroup leaves the default, which ends only the program itself.
func cancelAsGroup(*exec.Cmd) {}
