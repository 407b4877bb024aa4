package memoryjob

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"lcmd/internal/host/claudecode"
	"lcmd/memoryfile"
)

// file is a memory file that exists, or that was named and so has an error.
type file struct {
	File
	// real is the path with symlinks resolved. Writes, commits and records use it.
	real string
	err  error
	// isAbsent is set for a file that does not exist, but has a rule waiting to be its first line.
	isAbsent bool
}

// files lists each memory file once.
func (k *Keeper) files() (all []file) {
	for _, candidate := range k.settings.Files {
		f := file{File: candidate}
		f.real, f.err = realPath(f.Path)
		f = k.orAwaited(f)
		isMissing := errors.Is(f.err, fs.ErrNotExist)
		isRepeat := f.err == nil && slices.ContainsFunc(all, func(other file) bool { return other.real == f.real })
		switch {
		case isMissing && f.Named:
			f.err = errors.New("there is no such file; correct LCMD_MEMORY_FILES")
		case isMissing, isRepeat:
			continue
		}
		all = append(all, f)
	}
	return all
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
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
	if err == nil && !f.isAbsent {
		o.content, err = memoryfile.Read(f.real)
	}
	if err == nil {
		err = k.state.MemoryRecord(f.real, &o.record)
	}
	return o, err
}

func (f file) workspace() string { return filepath.Dir(f.Path) }

func (f file) isClaudeCodes() bool { return f.Agent == "" && claudecode.IsMemoryIndex(f.Path) }

// limit returns the file's host, and how much of the file that loads.
func (f file) limit() (string, memoryfile.Limit) {
	if f.isClaudeCodes() {
		return "Claude Code", memoryfile.ClaudeCode
	}
	return "OpenClaw", f.LeftForMemory(f.workspace())
}
