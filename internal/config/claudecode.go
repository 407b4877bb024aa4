package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"lcmd/internal/env"
	"lcmd/internal/host/claudecode"
	"lcmd/internal/memoryfolder"
)

const (
	importPathsVariable = "LCMD_IMPORT_PATHS"
	memoryFilesVariable = "LCMD_MEMORY_FILES"
)

// WithClaudeCode adds Claude Code's transcripts and memory files to the values from ValuesToSave. All that they covered stays covered.
func (c Config) WithClaudeCode(values map[string]string) (map[string]string, error) {
	values = maps.Clone(values)
	added := map[string]string{
		importPathsVariable: claudecode.ProjectsFolder(c.Home),
		memoryFilesVariable: filepath.Join(claudecode.MemoryFolders(c.Home), memoryfolder.IndexName),
	}
	for name, path := range added {
		if strings.Contains(path, ",") {
			return nil, fmt.Errorf("%s cannot hold Claude Code's path %q, as that has a comma in it", name, path)
		}
		var paths filePaths
		if err := paths.Decode(c.vars.Get(name)); err != nil {
			return nil, err
		}
		if name == memoryFilesVariable && len(paths) == 0 {
			paths = filePaths{agentsFiles}
		}
		isThere := slices.ContainsFunc(paths, func(given string) bool { return filepath.Clean(env.ExpandHome(given, c.Home)) == path })
		if isThere {
			continue
		}
		whole, err := c.absolute(name, strings.Join(append(paths, path), ","))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		values[name] = whole
	}
	return values, nil
}
