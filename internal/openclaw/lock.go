package openclaw

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// Promoting reports whether OpenClaw holds its lock for promoting memories into
// the workspace's MEMORY.md. A lock whose process is provably dead does not count.
func (h Host) Promoting(workspace string) (bool, error) {
	workspace, err := recordedPath(workspace)
	if err != nil {
		return false, fmt.Errorf("find OpenClaw's promotion lock: %w", err)
	}
	text, err := os.ReadFile(filepath.Join(h.StateDir, "locks", "memory-promotion-"+digest(workspace)+".lock"))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("read OpenClaw's promotion lock: %w", err)
	}
	// A lock that does not parse may be half written, so it is held.
	var owner lockOwner
	dead := json.Unmarshal(text, &owner) == nil && owner.dead()
	return !dead, nil
}

type lockOwner struct {
	PID       int32
	StartTime json.Number // on Linux, as in /proc/PID/stat; may be absent
}

func (o lockOwner) dead() bool {
	if o.PID <= 0 {
		return false
	}
	if errors.Is(syscall.Kill(int(o.PID), 0), syscall.ESRCH) {
		return true
	}
	// The number may have gone to another process, as it does after a reboot.
	state, started := processStat(int(o.PID))
	return state == "Z" || started != "" && o.StartTime != "" && started != o.StartTime.String()
}

// processStat returns a process's state and start time, or nothing without Linux's /proc.
func processStat(pid int) (state, started string) {
	stat, err := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), "stat"))
	// The program's name, in brackets, may hold spaces and brackets itself.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if err != nil || len(fields) < 20 {
		return "", ""
	}
	return string(fields[0]), string(fields[19])
}
