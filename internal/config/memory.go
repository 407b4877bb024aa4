package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Memory says which memory files to look after.
type Memory struct {
	// Files may name one file twice, and files that do not exist.
	Files       []MemoryFile
	MaxRemovals int
	// Agents has the file of each OpenClaw agent, whether or not it is among Files.
	Agents []MemoryFile
	// OpenClaw's own files.
	StateDir, ConfigPath string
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
	// MaxChars and TotalChars are OpenClaw's limits on one file and on all that start a session.
	MaxChars, TotalChars int
}

func (h host) memory(v variables) (Memory, error) {
	m := Memory{MaxRemovals: int(v.MaxRemovals), StateDir: h.stateDir, ConfigPath: h.configPath}
	agents := h.agentFiles()
	m.Agents = agents
	if len(v.MemoryFiles) == 0 {
		m.Files = agents
	}
	for _, pattern := range v.MemoryFiles {
		pattern, err := filepath.Abs(expandHome(pattern, h.home))
		if err != nil {
			return m, err
		}
		paths, isGlob := []string{pattern}, false
		if _, err := os.Lstat(pattern); err != nil && strings.ContainsAny(pattern, "*?[") {
			matches, err := filepath.Glob(pattern)
			if err != nil {
				return m, fmt.Errorf("LCMD_MEMORY_FILES has %q, which is neither a file nor a valid glob", pattern)
			}
			if isGlob = true; matches != nil {
				paths = matches
			}
		}
		for _, path := range paths {
			file := h.withLimits(MemoryFile{Path: path}, nil)
			// An agent's file keeps the path by which OpenClaw knows it.
			if i := slices.IndexFunc(agents, func(a MemoryFile) bool { return isSameFile(a.Path, path) }); i >= 0 {
				file = agents[i]
			}
			file.Named = !isGlob
			m.Files = append(m.Files, file)
		}
	}
	return m, nil
}

func isSameFile(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// agentFiles lists MEMORY.md in each agent's workspace, by the rules of OpenClaw 2026.9.
func (h host) agentFiles() (files []MemoryFile) {
	roster := map[string]any{}
	for id, entry := range dig[object](h.config, "agents", "entries") {
		roster[strings.ToLower(id)] = entry
	}
	for _, entry := range dig[[]any](h.config, "agents", "list") {
		roster[strings.ToLower(cmp.Or(dig[string](entry, "id"), "main"))] = entry
	}
	if len(roster) == 0 {
		roster["main"] = nil
	}
	base := expandHome(strings.TrimSpace(dig[string](h.config, "agents", "defaults", "workspace")), h.home)
	given := cmp.Or(base, strings.TrimSpace(os.Getenv("OPENCLAW_WORKSPACE_DIR")))
	shared := cmp.Or(given, filepath.Join(h.stateDir, "workspace"))
	ids := slices.Sorted(maps.Keys(roster))
	// Older rosters give the shared workspace to the agent marked as default, or to the first.
	owner := "main"
	if list := dig[[]any](h.config, "agents", "list"); len(list) > 0 {
		owner = cmp.Or(strings.ToLower(dig[string](list[0], "id")), owner)
	}
	if i := slices.IndexFunc(ids, func(id string) bool { return dig[bool](roster[id], "default") }); i >= 0 {
		owner = ids[i]
	}
	for _, id := range ids {
		workspaces := []string{filepath.Join(h.stateDir, "workspace-"+id)}
		own := strings.TrimSpace(dig[string](roster[id], "workspace"))
		switch {
		case own != "":
			workspaces = []string{expandHome(own, h.home)}
		case len(ids) == 1:
			workspaces = []string{shared}
		default:
			if base != "" {
				workspaces = slices.Insert(workspaces, 0, filepath.Join(base, id))
			}
			if id == owner && dig[string](h.config, "agents", "ownership") != "explicit" {
				workspaces = slices.Insert(workspaces, 0, shared)
			}
		}
		// Releases differ, so the first of these that has the file is the one in use.
		workspace := workspaces[max(slices.IndexFunc(workspaces, func(dir string) bool {
			_, err := os.Lstat(filepath.Join(dir, "MEMORY.md"))
			return err == nil
		}), 0)]
		file := MemoryFile{Path: filepath.Join(workspace, "MEMORY.md"), Agent: id}
		// An agent that has never run has no folder under the base yet, which is no fault.
		isUnderLostBase := base != "" && workspace == filepath.Join(base, id) && !isFolder(base)
		file.Configured = own != "" || workspace == given || isUnderLostBase
		files = append(files, h.withLimits(file, roster[id]))
	}
	return files
}

func (h host) withLimits(file MemoryFile, agent any) MemoryFile {
	limit := func(key string, fallback float64) int {
		return int(cmp.Or(max(dig[float64](agent, key), 0), max(dig[float64](h.config, "agents", "defaults", key), 0), fallback))
	}
	file.MaxChars, file.TotalChars = limit("bootstrapMaxChars", 20_000), limit("bootstrapTotalMaxChars", 60_000)
	return file
}
