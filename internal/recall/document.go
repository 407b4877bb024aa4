package recall

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lcmd/internal/project"
	"lcmd/store"
)

// A pipe in a file's place must not make us wait.
const readAtOnce = os.O_RDONLY | syscall.O_NONBLOCK

// openFile finds an externalized file, also after its folder has moved. The
// database says where it is, so that place is believed only if it lies in the
// folder of such files, or bears the file's id and is no link.
func (l *Library) openFile(f store.File) (*os.File, error) {
	path := strings.TrimPrefix(f.Location, "file://")
	for _, root := range l.fileRoots() {
		relative, err := filepath.Rel(root, path)
		if err != nil || !filepath.IsLocal(relative) {
			relative = filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path))
		}
		dir, err := os.OpenRoot(root)
		if err != nil {
			continue
		}
		file, err := regular(dir.OpenFile(relative, readAtOnce, 0))
		if dir.Close(); err == nil {
			return file, nil
		}
	}
	if strings.HasPrefix(f.ID, "file_") && strings.HasPrefix(filepath.Base(path), f.ID) {
		if file, err := regular(os.OpenFile(path, readAtOnce|syscall.O_NOFOLLOW, 0)); !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
	}
	return nil, fmt.Errorf("%s is not in %s (it was stored as %s); LCM_LARGE_FILES_DIR names that folder", f.ID, l.cfg.LargeFilesDir, f.Location)
}

func regular(file *os.File, err error) (*os.File, error) {
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(fmt.Errorf("%s is not a regular file", file.Name()), file.Close())
	}
	return file, nil
}

func isMedia(f store.File) bool {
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
		return []string{autoMemory(l.cfg.Home, *l.Project)}
	}
	for _, file := range l.cfg.Memory.Files {
		dir := filepath.Dir(file.Path)
		if filepath.Base(dir) != "memory" {
			dir = filepath.Join(dir, "memory")
		}
		roots = append(roots, file.Path, dir)
	}
	return roots
}

// autoMemory is the folder in which Claude Code keeps a project's notes.
func autoMemory(home string, p project.Project) string {
	name := strings.Map(func(r rune) rune {
		if r < 0x80 && isWordRune(r) {
			return r
		}
		return '-'
	}, p.Root)
	return filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "projects", name, "memory")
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
