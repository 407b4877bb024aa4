package claudecode

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

const longestClaudeName = 200

// ClaudeName is the name of the folder in which Claude Code keeps what belongs to a working directory.
// It counts UTF-16 units, as JavaScript does.
func ClaudeName(dir string) string {
	var name []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(dir)) {
		hash = 31*hash + int32(unit)
		isKept := '0' <= unit && unit <= '9' || 'A' <= unit && unit <= 'Z' || 'a' <= unit && unit <= 'z'
		if !isKept {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	if len(name) <= longestClaudeName {
		return string(name)
	}
	return string(name[:longestClaudeName]) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
}

// IsFiledUnder reports whether a transcript lies in that folder.
// The hash of a long name is not compared, as it is no promise of the host's.
func IsFiledUnder(transcript, dir string) bool {
	name := ClaudeName(dir)
	if len(name) > longestClaudeName {
		return strings.Contains(transcript, "/"+name[:longestClaudeName])
	}
	return strings.Contains(transcript, "/"+name+"/")
}

const memoryFolderName = "memory"

// MemoryFolder holds what Claude Code remembers about a project.
func (p Project) MemoryFolder(home string) string {
	return filepath.Join(ProjectsFolder(home), ClaudeName(p.Root), memoryFolderName)
}

// MemoryFolders is a glob for the memory folders of all projects.
func MemoryFolders(home string) string {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(ProjectsFolder(home))
	return filepath.Join(literal, "*", memoryFolderName)
}

// IsMemoryIndex reports whether a memory file lies where Claude Code keeps its own.
func IsMemoryIndex(path string) bool { return filepath.Base(filepath.Dir(path)) == memoryFolderName }

// ProjectsFolder has a folder for each project, with its transcripts and its memory.
func ProjectsFolder(home string) string {
	return filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "projects")
}

// lastWritten looks for a session's transcript in every folder, as it may have begun in a subfolder or a worktree.
func lastWritten(session string) (at time.Time, isThere bool) {
	home, _ := os.UserHomeDir() // with no home or no folder, no transcript is found
	folders, _ := os.ReadDir(ProjectsFolder(home))
	for _, folder := range folders {
		if info, err := os.Stat(filepath.Join(ProjectsFolder(home), folder.Name(), session+".jsonl")); err == nil {
			return info.ModTime(), true
		}
	}
	return time.Time{}, false
}
