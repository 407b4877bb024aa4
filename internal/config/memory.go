package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"lcmd/internal/host/openclaw"
	"lcmd/internal/memoryjob"
)

// agentsFiles stands in LCMD_MEMORY_FILES for the file of each OpenClaw agent.
const agentsFiles = "openclaw"

// Memory says which memory files to look after.
type Memory struct {
	Files       []memoryjob.File
	MaxRemovals int
	Archive     bool
	// Agents are OpenClaw's, whether or not their files are among Files.
	Agents []openclaw.Agent
}

func (c *Config) setMemory(own ownSettings) error {
	c.Memory.MaxRemovals = int(own.MaxRemovals)
	c.Memory.Archive = bool(own.MemoryArchive)
	c.Memory.Agents = c.OpenClaw.Agents(c.vars.Get("OPENCLAW_WORKSPACE_DIR"))
	patterns := own.MemoryFiles
	if len(patterns) == 0 {
		patterns = filePaths{agentsFiles}
	}
	for _, pattern := range patterns {
		if pattern == agentsFiles {
			for _, agent := range c.Memory.Agents {
				c.Memory.Files = append(c.Memory.Files, memoryFileOf(agent))
			}
			continue
		}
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
	paths, err = globFolders(pattern)
	if err != nil {
		return nil, false, fmt.Errorf("LCMD_MEMORY_FILES has %q, which is neither a file nor a valid glob", pattern)
	}
	if paths == nil {
		paths = []string{pattern}
	}
	return paths, true, nil
}

// globFolders is filepath.Glob, but a plain name at the end need not exist yet in a folder that matches.
func globFolders(pattern string) (paths []string, err error) {
	name := filepath.Base(pattern)
	if strings.ContainsAny(name, `*?[\`) {
		return filepath.Glob(pattern)
	}
	matches, err := filepath.Glob(filepath.Dir(pattern))
	for _, match := range matches {
		if info, err := os.Stat(match); err == nil && info.IsDir() {
			paths = append(paths, filepath.Join(match, name))
		}
	}
	return paths, err
}

// memoryFileAt gives an agent's file the path by which OpenClaw knows it.
func (c Config) memoryFileAt(path string) memoryjob.File {
	for _, agent := range c.Memory.Agents {
		if isSameFile(agent.MemoryFile(), path) {
			return memoryFileOf(agent)
		}
	}
	return memoryjob.File{Path: path, Limits: c.OpenClaw.DefaultLimits()}
}

func memoryFileOf(agent openclaw.Agent) memoryjob.File {
	return memoryjob.File{Path: agent.MemoryFile(), Agent: agent.ID, Configured: agent.Configured, Limits: agent.Limits}
}

func isSameFile(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}
