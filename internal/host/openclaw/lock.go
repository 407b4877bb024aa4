package openclaw

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	lockPrefix, lockSuffix = "memory-promotion-", ".lock"
	// longestPromotion is how long a lock counts whose process we cannot see. A promotion holds it for seconds.
	longestPromotion = 10 * time.Minute
)

// Promoting reports whether OpenClaw holds its lock for promoting memories into the workspace's MEMORY.md.
// A lock under a path that we cannot place may be this workspace's, as a gateway in a container sees it.
func (h Host) Promoting(workspace string) (bool, error) {
	workspace, err := recordedPath(workspace)
	if err != nil {
		return false, fmt.Errorf("find OpenClaw's promotion lock: %w", err)
	}
	dir := filepath.Join(h.StateDir, "locks")
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("find OpenClaw's promotion lock: %w", err)
	}
	for _, entry := range entries {
		held, err := h.holds(filepath.Join(dir, entry.Name()), workspace)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, fmt.Errorf("read OpenClaw's promotion lock: %w", err)
		}
		if held {
			return true, nil
		}
	}
	return false, nil
}

// holds reports whether the file at path is a live promotion lock that can be the workspace's.
func (h Host) holds(path, workspace string) (bool, error) {
	rest, hasPrefix := strings.CutPrefix(filepath.Base(path), lockPrefix)
	key, hasSuffix := strings.CutSuffix(rest, lockSuffix)
	if !hasPrefix || !hasSuffix {
		return false, nil
	}
	if key == digest(workspace) {
		return hasLiveHolder(path)
	}
	isTheirs := func(other folder) bool { return key == other.key || key == other.containerKey && other.hash != "" }
	if slices.ContainsFunc(h.neighbours(workspace, "MEMORY.md"), isTheirs) {
		return false, nil
	}
	// A container has process numbers of its own, so only age shows that its lock is dead.
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) < longestPromotion, err
}

func hasLiveHolder(path string) (bool, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	// A lock that does not parse may be half written, so it is held.
	var holder lockHolder
	isDead := json.Unmarshal(text, &holder) == nil && holder.dead()
	return !isDead, nil
}

type lockHolder struct {
	PID       int32
	StartTime json.Number // on Linux, as in /proc/PID/stat; may be absent
}

func (h lockHolder) dead() bool {
	if h.PID <= 0 {
		return false
	}
	if errors.Is(syscall.Kill(int(h.PID), 0), syscall.ESRCH) {
		return true
	}
	// The number may have gone to another process, as it does after a reboot.
	state, started := processStat(int(h.PID))
	return state == "Z" || started != "" && h.StartTime != "" && started != h.StartTime.String()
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
