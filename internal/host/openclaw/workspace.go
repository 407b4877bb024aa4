package openclaw

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// containerStateDir is where OpenClaw's Docker and Podman set-ups mount the state folder.
const containerStateDir = "/home/node/.openclaw"

// Workspace is a folder in which a memory file may lie. The path need not exist on this side of a container.
type Workspace struct {
	// Agent is empty for a folder that OpenClaw's config does not name.
	Agent, Path string
}

// folder is a workspace as records and locks name it: by the digest of a path.
type folder struct {
	// key is that of the path that we see.
	key string
	// containerKey is that of its path in the usual container. Only a folder inside the state folder has one.
	containerKey string
	// hash is that of the file in question, if the folder has it.
	hash string
}

func (h Host) folderAt(realPath string) folder {
	f := folder{key: digest(realPath)}
	stateDir, err := recordedPath(h.StateDir)
	if err != nil {
		return f
	}
	if inner, err := filepath.Rel(stateDir, realPath); err == nil && filepath.IsLocal(inner) {
		f.containerKey = digest(filepath.Join(containerStateDir, inner))
	}
	return f
}

func (f folder) hasKey(key string) bool { return key == f.key || key == f.containerKey }

// accountsFor reports whether a record is this folder's, and so not that of another file with the given hash.
func (f folder) accountsFor(r record, hash string) bool {
	switch {
	case r.key == f.key:
		return true
	case f.hash == "":
		// It may be a mere mount point, over which the container sees the other folder.
		return false
	case r.key == f.containerKey:
		return r.FileHash == f.hash || r.FileHash != hash
	}
	return r.FileHash == f.hash && r.FileHash != hash
}

// neighbours returns the other workspaces that can be seen from here.
// Those of removed agents and of sandboxes count, as their records outlive them.
func (h Host) neighbours(realPath, name string) (others []folder) {
	var paths []string
	for _, w := range h.Workspaces {
		paths = append(paths, w.Path)
	}
	for _, pattern := range []string{"workspace*", "sandboxes/*"} {
		names, _ := fs.Glob(os.DirFS(h.StateDir), pattern) // the patterns are valid
		for _, found := range names {
			paths = append(paths, filepath.Join(h.StateDir, found))
		}
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		path, err := recordedPath(path)
		if err == nil && path != realPath && isFolder(path) {
			other := h.folderAt(path)
			other.hash = hashOf(filepath.Join(path, name))
			others = append(others, other)
		}
	}
	return others
}

// hashOf returns nothing for what is not a plain file that can be read.
func hashOf(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	return digest(string(content))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// agentOf finds the agent of a workspace that the user has named by its path on this side of a container.
func (h Host) agentOf(key string) string {
	for _, w := range h.Workspaces {
		path, err := recordedPath(w.Path)
		if err == nil && w.Agent != "" && h.folderAt(path).hasKey(key) {
			return w.Agent
		}
	}
	return ""
}

// FindMounted finds the file in the state folder whose path ends most like this one, as a mount would have it. There may be none.
func (h Host) FindMounted(path string) string {
	parts := strings.Split(path, string(filepath.Separator))
	for ; len(parts) > 1; parts = parts[1:] {
		candidate := filepath.Join(h.StateDir, filepath.Join(parts...))
		if _, err := os.Stat(candidate); err == nil {
			return candidate
		}
	}
	return ""
}
