package openclaw

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
)

// place is a file as OpenClaw's record names it, with links resolved.
type place struct {
	workspace, name string
	outside         bool // a link leads out of the workspace, where no write is recorded
}

func (p place) path() string { return filepath.Join(p.workspace, filepath.FromSlash(p.name)) }

func locate(workspace, name string) (place, error) {
	if !fs.ValidPath(name) {
		return place{}, fmt.Errorf("%q is not a path inside the workspace", name)
	}
	workspace, err := recordedPath(workspace)
	if err != nil {
		return place{}, err
	}
	at := place{workspace: workspace, name: name}
	target, err := recordedPath(at.path())
	if err != nil {
		return place{}, err
	}
	inner, err := filepath.Rel(workspace, target)
	at.outside = !filepath.IsLocal(inner)
	if !at.outside {
		at.name = filepath.ToSlash(inner)
	}
	return at, err
}

// recordedPath resolves links as OpenClaw does for its records and locks: a missing path stands for itself.
func recordedPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return path, nil
	}
	return resolved, err
}
