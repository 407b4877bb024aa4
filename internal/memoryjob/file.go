// Package memoryjob is the memory job. It takes memoryfile's plans to the disk, by
// the route that keeps OpenClaw's trust, with every rewrite a git commit.
package memoryjob

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lcmd/internal/files"
	"lcmd/internal/gitfile"
	"lcmd/internal/host/openclaw"
	"lcmd/internal/state"
	"lcmd/memoryfile"
)

// Settings say which memory files to look after, and where.
type Settings struct {
	// Files may name one file twice, and files that do not exist.
	Files []File
	// Host has the workspace of each OpenClaw agent, whether or not its file is among Files.
	Host openclaw.Host
	// MaxRemovals bounds the changes to one file in a night on a model's word.
	MaxRemovals int
	// AuditDir holds the private repositories.
	AuditDir string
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
	// MaxChars and TotalChars are OpenClaw's limits on one file and on all that start a session.
	MaxChars, TotalChars int
}

// Keeper looks after the configured memory files.
type Keeper struct {
	settings Settings
	state    *state.State
	history  gitfile.Keeper
	host     openclaw.Host
}

// New returns a Keeper. With a state that is only peeked at, it may only read.
func New(settings Settings, st *state.State) *Keeper {
	return &Keeper{settings: settings, state: st, host: hostOf(settings), history: gitfile.Keeper{AuditDir: settings.AuditDir}}
}

// file is a memory file that exists, or that was named and so has an error.
type file struct {
	File
	// real is the path with symlinks resolved. Writes, commits and records use it.
	real string
	err  error
}

// files lists each memory file once.
func (k *Keeper) files() (all []file) {
	for _, candidate := range k.settings.Files {
		f := file{File: candidate}
		if f.real, f.err = filepath.Abs(f.Path); f.err == nil {
			f.real, f.err = filepath.EvalSymlinks(f.real)
		}
		switch {
		case errors.Is(f.err, fs.ErrNotExist) && f.Named:
			f.err = errors.New("there is no such file; correct LCMD_MEMORY_FILES")
		case errors.Is(f.err, fs.ErrNotExist), f.err == nil && slices.ContainsFunc(all, func(other file) bool { return other.real == f.real }):
			continue
		}
		all = append(all, f)
	}
	return all
}

// Places lists where memory files were looked for.
func (k *Keeper) Places() (paths []string) {
	for _, f := range k.settings.Files {
		paths = append(paths, f.Path)
	}
	return slices.Compact(paths)
}

// record is what the state keeps about one file. Its JSON form is stored.
type record struct {
	// Reviewed identifies the model with the contents that it has seen.
	Reviewed  []string             `json:"reviewed,omitempty"`
	Findings  []memoryfile.Finding `json:"findings,omitempty"`
	Protected memoryfile.Protected `json:"protected,omitempty"`
	// Spent counts the changes made on a model's word in the night of SpentAt.
	Spent   int       `json:"spent,omitempty"`
	SpentAt time.Time `json:"spent_at,omitzero"`
	// Withheld has the digests of the lines that have been suspect at a rewrite.
	Withheld map[string]bool `json:"withheld,omitempty"`
	// Pending is a rewrite that has begun and is not yet committed.
	Pending *rewrite `json:"pending,omitempty"`
}

// opened is a file with its content and its record.
type opened struct {
	file
	*Keeper
	content []byte
	record  record
	// suspects has the suspect lines of each text that has been scanned.
	suspects map[string][]string
	// isReverting is set while a rewrite is taken back.
	isReverting bool
}

func (k *Keeper) open(f file) (*opened, error) {
	o := &opened{file: f, Keeper: k, suspects: map[string][]string{}}
	err := f.err
	if err == nil {
		o.content, err = memoryfile.Read(f.real)
	}
	if err == nil {
		err = k.state.MemoryRecord(f.real, &o.record)
	}
	return o, err
}

func (o *opened) save() error { return o.state.SaveMemoryRecord(o.real, o.record) }

func (o *opened) protect(ids []string) {
	if o.record.Protected == nil {
		o.record.Protected = memoryfile.Protected{}
	}
	for _, id := range ids {
		o.record.Protected[id] = true
	}
}

func (f file) workspace() string { return filepath.Dir(f.Path) }

// isClaudeCodes recognizes Claude Code's index, which lies in a folder named memory.
func (f file) isClaudeCodes() bool { return f.Agent == "" && filepath.Base(f.workspace()) == "memory" }

// archivePath is in the folder that the host's search covers. An archive that
// the agent has written is passed over: our edit would cost it OpenClaw's trust.
func (o *opened) archivePath() (string, error) {
	folder := "memory/"
	if o.isClaudeCodes() {
		folder = ""
	}
	name := folder + "MEMORY-archive.md"
	for n := 2; ; n++ {
		trust, err := o.host.Trust(o.workspace(), name, nil)
		if err != nil {
			return "", err
		}
		if trust == openclaw.NoRecord {
			break
		}
		name = fmt.Sprintf("%sMEMORY-archive-%d.md", folder, n)
	}
	return files.Resolve(filepath.Join(o.workspace(), name)), nil
}

// limit returns the file's host, and how much of the file that loads.
func (f file) limit() (string, memoryfile.Limit) {
	if f.isClaudeCodes() {
		return "Claude Code", memoryfile.ClaudeCode
	}
	const userFileChars, leastChars = 4000, 64
	left := f.TotalChars
	for _, name := range []string{"AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md"} {
		most := f.MaxChars
		if name == "USER.md" {
			most = min(most, userFileChars)
		}
		if content, err := os.ReadFile(filepath.Join(f.workspace(), name)); err == nil {
			left -= min(memoryfile.Units(content), most, left)
		}
	}
	if left < leastChars {
		left = 0
	}
	return "OpenClaw", memoryfile.Limit{Units: min(f.MaxChars, left)}
}
