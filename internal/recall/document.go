package recall

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lcmd/internal/host/claudecode"
	"lcmd/internal/host/openclaw"
	"lcmd/internal/payloads"
	"lcmd/store/history"
)

func (l *Library) openFile(f history.File) (*os.File, error) {
	return payloads.FoldersOf(l.FilesDir, l.db.Path()).Open(f)
}

func isMedia(f history.File) bool {
	kind, _, _ := strings.Cut(f.Type, "/")
	return !strings.HasSuffix(f.Type, "+xml") && slices.Contains([]string{"image", "audio", "video"}, kind)
}

// slicesOf reads r to its end.
func slicesOf(r io.Reader) source {
	return func(visit func(string) bool) error {
		for buffer := make([]byte, 32<<10); ; {
			n, err := r.Read(buffer)
			if n > 0 && !visit(string(buffer[:n])) || errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
	}
}

// lineStart returns the offset of a line of r, counting from 1, or r's size if it has fewer.
func lineStart(r io.Reader, line int) (offset int, err error) {
	for lines := bufio.NewReader(r); line > 1; {
		slice, err := lines.ReadSlice('\n')
		switch offset += len(slice); {
		case err == nil:
			line--
		case errors.Is(err, io.EOF):
			return offset, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return 0, err
		}
	}
	return offset, nil
}

// note is a memory file.
type note struct {
	path string
	// at is the day in its name, or else when it was last changed.
	at time.Time
}

// decoded reads a note in whichever form of Unicode its editor marked.
func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// noteRoots are files, and folders of them. A project sees only what Claude Code remembers about it.
func (l *Library) noteRoots() (roots []string) {
	if l.Project != nil {
		return []string{l.Project.MemoryFolder(l.Home)}
	}
	for _, file := range l.MemoryFiles {
		dir := filepath.Dir(file)
		if !claudecode.IsMemoryIndex(file) {
			dir = filepath.Join(dir, openclaw.NotesFolder)
		}
		roots = append(roots, file, dir)
	}
	return roots
}

// notes lists each note once. Links are followed to a root, but not below it.
func (l *Library) notes() (all []note, unreadable []error) {
	seen := map[string]bool{}
	for _, root := range l.noteRoots() {
		resolved, err := filepath.EvalSymlinks(root)
		if err != nil {
			continue
		}
		_ = filepath.WalkDir(resolved, func(path string, entry fs.DirEntry, err error) error { // the function returns no error
			var info fs.FileInfo
			if err == nil {
				info, err = entry.Info()
			}
			isRoot := path == resolved
			switch {
			case err != nil:
				unreadable = append(unreadable, err)
			case !isRoot && strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
				return fs.SkipDir
			case info.Mode().IsRegular() && !seen[path] && (isRoot || isNoteName(entry.Name())):
				seen[path] = true
				at, err := time.ParseInLocation(time.DateOnly, head(entry.Name(), len(time.DateOnly)), l.zone())
				if err != nil {
					at = info.ModTime()
				}
				all = append(all, note{root + path[len(resolved):], at})
			}
			return nil
		})
	}
	return all, unreadable
}

func isNoteName(name string) bool {
	return slices.Contains([]string{".md", ".markdown", ".txt", ".json", ".jsonl", ".yaml", ".yml", ""}, strings.ToLower(filepath.Ext(name)))
}
