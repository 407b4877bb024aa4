package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lcmd/internal/env"
	"lcmd/internal/host/claudecode"
)

// HostHistories returns those of the places where the hosts keep their sessions that exist.
func (c Config) HostHistories() []string {
	place := func(variable string, usual ...string) string {
		return env.ExpandHome(cmp.Or(c.vars.Get(variable), filepath.Join(usual...)), c.Home)
	}
	codex := place("CODEX_HOME", c.Home, ".codex")
	var found []string
	for _, path := range []string{
		claudecode.ProjectsFolder(c.Home),
		filepath.Join(codex, "sessions"),
		filepath.Join(codex, "archived_sessions"),
		filepath.Join(place("GEMINI_CLI_HOME", c.Home), ".gemini", "tmp"),
		place("PI_CODING_AGENT_SESSION_DIR", place("PI_CODING_AGENT_DIR", c.Home, ".pi", "agent"), "sessions"),
		c.OpenClaw.AgentsFolder(),
	} {
		if _, err := os.Stat(path); err == nil {
			found = append(found, path)
		}
	}
	return found
}

// BetterImportPaths returns ImportPaths with the hosts' places that it lacks, or nil if it lacks none.
func (c Config) BetterImportPaths() []string {
	lacking := slices.DeleteFunc(c.HostHistories(), c.ImportsNightly)
	if len(lacking) == 0 {
		return nil
	}
	return slices.Concat(c.ImportPaths, lacking)
}

// ImportsNightly reports whether ImportPaths has a folder, something in it or a folder above it.
func (c Config) ImportsNightly(folder string) bool {
	return slices.ContainsFunc(c.ImportPaths, func(path string) bool {
		path = filepath.Clean(path)
		return strings.HasPrefix(path+"/", folder+"/") || strings.HasPrefix(folder, path+"/")
	})
}
