package gitfile

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// longestRead bounds what is read of a file, so that the time taken does not follow the length of a history.
const longestRead = 256 << 10

// Traits tell one repository from another. They come from a few files of its own; no program runs, and no include is followed.
type Traits struct {
	// Made is when git set the repository up. A copy that keeps the times of files keeps it too.
	Made time.Time
	// Logged is the time of its first reflog entry, which any copy keeps.
	Logged time.Time
	// Tip is the commit that is checked out, and Own the first that was made here and not fetched. Either may be empty.
	Tip, Own string
	// IsBornHere is set unless the history came from another repository.
	IsBornHere bool
	// Origin is a hash of that remote's address, which may hold a password.
	Origin string
}

// TraitsOf reads the git folder that holds a repository's objects. What cannot be read stays empty.
func TraitsOf(common string) Traits {
	t := Traits{Made: madeAt(common), Tip: tipOf(common), Origin: originOf(common)}
	t.IsBornHere = t.Tip == "" && t.Origin == ""
	for line := range strings.Lines(ReadStart(filepath.Join(common, "logs", "HEAD"))) {
		// OLD NEW NAME <ADDRESS> SECONDS ZONE, a tab and the action.
		entry, action, _ := strings.Cut(line, "\t")
		fields := strings.Fields(entry)
		if len(fields) < 5 {
			continue
		}
		if t.Logged.IsZero() {
			seconds, _ := strconv.ParseInt(fields[len(fields)-2], 10, 64) // a damaged time is long ago
			t.Logged, t.IsBornHere = time.Unix(seconds, 0), strings.HasPrefix(action, "commit (initial)")
		}
		if strings.HasPrefix(action, "commit") {
			t.Own = objectName(fields[1])
			break
		}
	}
	return t
}

// madeAt looks at what git writes once. A repository that was made with no template has no description.
func madeAt(common string) time.Time {
	for _, name := range []string{"description", "objects/info"} {
		if info, err := os.Stat(filepath.Join(common, name)); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}

func tipOf(common string) string {
	head := strings.TrimSpace(ReadStart(filepath.Join(common, "HEAD")))
	branch, isSymbolic := strings.CutPrefix(head, "ref: ")
	if !isSymbolic || !filepath.IsLocal(branch) {
		return objectName(head)
	}
	if loose := ReadStart(filepath.Join(common, branch)); loose != "" {
		return objectName(strings.TrimSpace(loose))
	}
	// The refs are sorted, so branches come before remotes and tags.
	for line := range strings.Lines(ReadStart(filepath.Join(common, "packed-refs"))) {
		if id, name, _ := strings.Cut(strings.TrimSpace(line), " "); name == branch {
			return objectName(id)
		}
	}
	return ""
}

// objectName is empty for anything but a SHA-1 or SHA-256 name.
func objectName(text string) string {
	if id, err := hex.DecodeString(text); err != nil || len(id) != 20 && len(id) != sha256.Size {
		return ""
	}
	return text
}

func originOf(common string) string {
	settings, _ := parseConfig(ReadStart(filepath.Join(common, "config"))) // a config that git would refuse names no origin
	for _, s := range settings {
		if s.key == "remote.origin.url" {
			hash := sha256.Sum256([]byte(plainAddress(s.value)))
			return hex.EncodeToString(hash[:8])
		}
	}
	return ""
}

// plainAddress is the same for a remote's URL under any protocol, and for its short form user@host:path.
func plainAddress(address string) string {
	host, path, isShort := strings.Cut(address, ":")
	if parsed, err := url.Parse(address); err == nil && strings.Contains(address, "://") {
		host, path = parsed.Hostname(), parsed.Path
	} else if !isShort || strings.Contains(host, "/") {
		host, path = "", address
	}
	host = host[strings.LastIndex(host, "@")+1:]
	return strings.ToLower(host) + ":" + strings.Trim(strings.TrimSuffix(strings.TrimRight(path, "/"), ".git"), "/")
}

// ReadStart returns the start of a file in a git folder. It is empty for what cannot be read, and for a pipe or a device.
func ReadStart(path string) string {
	file := openPlain(path)
	if file == nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, longestRead))
	return string(text)
}

func openPlain(path string) *os.File {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, _ := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	return file
}
