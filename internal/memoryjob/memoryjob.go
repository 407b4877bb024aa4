// Package memoryjob is the memory job. It takes memoryfile's plans to the disk, by
// the route that keeps OpenClaw's trust, with every rewrite a git commit.
package memoryjob

import (
	"path/filepath"
	"slices"

	"lcmd/internal/chatrules"
	"lcmd/internal/gitfile"
	"lcmd/internal/host/openclaw"
	"lcmd/internal/state"
)

// Settings say which memory files to look after, and where.
type Settings struct {
	// Files may name one file twice, and files that do not exist.
	Files []File
	// Host has the workspace of each OpenClaw agent, whether or not its file is among Files.
	Host openclaw.Host
	// MaxRemovals bounds the changes to one file in a night on a model's word.
	MaxRemovals int
	// Archive is set if lines may move to the archive unattended.
	Archive bool
	// AuditDir holds the private repositories.
	AuditDir string
	// Chat says where rules given in chat are to be found. The Keeper adds the files.
	Chat chatrules.Options
}

// File is a place where a memory file may be.
type File struct {
	Path string
	// Named is set if a setting gave this very path, so that a missing file is an error.
	Named bool
	// Agent is the OpenClaw agent whose workspace holds it, if any.
	Agent string
	// Configured is set if OpenClaw's settings give that workspace's path, so that a missing folder is worth a warning.
	Configured bool
	openclaw.Limits
}

// Keeper looks after the configured memory files.
type Keeper struct {
	settings Settings
	state    *state.State
	history  gitfile.Keeper
	host     openclaw.Host
	// chat is nil until it has been read.
	chat *chat
}

// New returns a Keeper. With a state that is only peeked at, it may only read.
func New(settings Settings, st *state.State) *Keeper {
	return &Keeper{settings: settings, state: st, host: hostOf(settings), history: gitfile.Keeper{AuditDir: settings.AuditDir}}
}

// Places lists where memory files were looked for.
func (k *Keeper) Places() (paths []string) {
	for _, f := range k.settings.Files {
		paths = append(paths, f.Path)
	}
	return slices.Compact(paths)
}

func hostOf(settings Settings) openclaw.Host {
	host := settings.Host
	host.Workspaces = slices.Clone(host.Workspaces)
	for _, f := range settings.Files {
		host.Workspaces = append(host.Workspaces, openclaw.Workspace{Agent: f.Agent, Path: filepath.Dir(f.Path)})
	}
	return host
}
