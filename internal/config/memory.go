package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"lcmd/internal/host/openclaw"
)

// Memory says which memory files to look after.
type Memory struct {
	// Files may name one file twice, and files that do not exist.
	Files       []MemoryFile
	MaxRemovals int
	// Agents has the file of each OpenClaw agent, whether or not it is among Files.
	Agents []MemoryFile
}

// MemoryFile is a place where a memory file may be.
type MemoryFile struct {
	Path string
	// Named is set if a setting gave this very path, so that a missing file is an error.
	Named bool
	// Agent is the OpenClaw agent whose workspace holds it, if any.
	Agent string
	// Configured is set if OpenClaw's settings give that workspace's path, so that a missing folder is worth a warning.
	Configured bool
	openclaw.Limits
}

func (c *Config) setMemory(own ownSettings) error {
	c.Memory.MaxRemovals = int(own.MaxRemovals)
	for _, agent := range c.OpenClaw.Agents(c.vars.Get("OPENCLAW_WORKSPACE_DIR")) {
		file := MemoryFile{Path: agent.MemoryFile(), Agent: agent.ID, Configured: agent.Configured, Limits: agent.Limits}
		c.Memory.Agents = append(c.Memory.Agents, file)
	}
	if len(own.MemoryFiles) == 0 {
		c.Memory.Files = c.Memory.Agents
	}
	for _, pattern := range own.MemoryFiles {
		paths, isGlob, err := expandGlob(c.OpenClaw.ExpandHome(pattern))
		if err != nil {
			return err
		}
		for _, path := range paths {
			file := c.memoryFileAt(path)
			file.Named = !isGlob
			c.Memory.Files = append(c.Memory.Files, file)
		}
	}
	return nil
}

// expandGlob returns the pattern itself if it is a file's name or matches nothing.
func expandGlob(pattern string) (paths []string, isGlob bool, err error) {
	pattern, err = filepath.Abs(pattern)
	if err != nil {
		return nil, false, err
	}
	if _, err := os.Lstat(pattern); err == nil || !strings.ContainsAny(pattern, "*?[") {
		return []string{pattern}, false, nil
	}
	paths, err = filepath.Glob(pattern)
	if err != nil {
		return nil, false, fmt.Errorf("LCMD_MEMORY_FILES has %q, which is neither a file nor a valid glob", pattern)
	}
	if paths == nil {
		paths = []string{pattern}
	}
	return paths, true, nil
}

// memoryFileAt gives an agent's file the path by which OpenClaw knows it.
func (c Config) memoryFileAt(path string) MemoryFile {
	for _, file := range c.Memory.Agents {
		if isSameFile(file.Path, path) {
			return file
		}
	}
	return MemoryFile{Path: path, Limits: c.OpenClaw.DefaultLimits()}
}

func isSameFile(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}
