package config

import (
	"fmt"
	"path/filepath"

	"lcmd/internal/files"
)

// CheckOutput refuses a path, given by the named flag or setting, at which a report would replace data or settings.
func (c Config) CheckOutput(name, path string) error {
	for _, kept := range c.keptFiles() {
		if isSameFile(path, kept) {
			return fmt.Errorf("%s would overwrite %s; name another file", name, kept)
		}
	}
	return nil
}

func (c Config) keptFiles() []string {
	paths := []string{c.EnvFile, c.OpenClaw.Path}
	for _, database := range []string{c.DatabasePath, filepath.Join(c.StateDir, "state.db")} {
		database = files.Resolve(database)
		paths = append(paths, database, database+"-wal", database+"-shm")
	}
	for _, f := range c.Memory.Files {
		paths = append(paths, f.Path)
	}
	return paths
}
