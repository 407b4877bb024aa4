package admin

import (
	"io/fs"
	"path/filepath"

	"lcmd/internal/files"
)

// checkOwners warns of what an earlier or killed run by root has left in another user's folder.
func (o Operator) checkOwners(c *Checkup) {
	for _, place := range []string{o.DatabasePath, o.LargeFilesDir, o.StateDir} {
		place = files.Resolve(place)
		_ = filepath.WalkDir(place, func(path string, _ fs.DirEntry, err error) error {
			if !files.IsRoots(path) {
				return err
			}
			if folder := filepath.Dir(path); !files.IsRoots(folder) {
				c.add("permissions", Warning, "%s is root's, in another user's folder; unless the agent runs as root, "+
					"give %s to that user with `chown -R`", path, place)
			}
			return fs.SkipAll
		})
	}
}
