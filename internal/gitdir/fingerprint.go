package gitdir

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"lcmd/internal/text/lazy"

	"github.com/go-git/go-git/v5/plumbing/format/config"
)

// Fingerprint tells one repository from another.
type Fingerprint struct {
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

// FingerprintOf reads the git folder that holds a repository's objects. What cannot be read stays empty.
func FingerprintOf(common string) Fingerprint {
	f := Fingerprint{Made: madeAt(common), Tip: tipOf(common)}
	f.Origin = originIn(readStart(filepath.Join(common, "config")))
	f.IsBornHere = f.Tip == "" && f.Origin == ""
	for at, entry := range reflogEntries(readStart(filepath.Join(common, "logs", "HEAD"))) {
		if f.Logged.IsZero() {
			f.Logged = at
			f.IsBornHere = strings.HasPrefix(entry.action, "commit (initial)")
		}
		if strings.HasPrefix(entry.action, "commit") {
			f.Own = objectName(entry.commit)
			break
		}
	}
	return f
}

type reflogEntry struct{ commit, action string }

// reflogEntries yields the entries of a reflog with their times.
func reflogEntries(log string) iter.Seq2[time.Time, reflogEntry] {
	return func(yield func(time.Time, reflogEntry) bool) {
		for line := range strings.Lines(log) {
			// OLD NEW NAME <ADDRESS> SECONDS ZONE, a tab and the action.
			entry, action, _ := strings.Cut(line, "\t")
			fields := strings.Fields(entry)
			if len(fields) < 5 {
				continue
			}
			seconds, _ := strconv.ParseInt(fields[len(fields)-2], 10, 64) // a damaged time is long ago
			if !yield(time.Unix(seconds, 0), reflogEntry{fields[1], action}) {
				return
			}
		}
	}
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
	head := Head(common)
	branch, isSymbolic := strings.CutPrefix(head, "ref: ")
	if !isSymbolic || !filepath.IsLocal(branch) {
		return objectName(head)
	}
	tip, _, _ := Ref(common, branch) // what cannot be read stays empty
	return objectName(tip)
}

// objectName is empty for anything but a SHA-1 or SHA-256 name.
func objectName(text string) string {
	id, err := hex.DecodeString(text)
	if err == nil && (len(id) == sha1.Size || len(id) == sha256.Size) {
		return text
	}
	return ""
}

var originSection = lazy.Compile(`(?m)^[ \t]*\[(?i:remote)[ \t]+"origin"\]`)

// originIn follows no include. go-git stops at settings that git accepts, such as a
// name in Latin-1, so it starts at the remote's section, and what it has read by then counts.
func originIn(text string) string {
	start := originSection().FindStringIndex(text)
	if start == nil {
		return ""
	}
	settings := config.New()
	_ = config.NewDecoder(strings.NewReader(text[start[0]:])).Decode(settings)
	urls := settings.Section("remote").Subsection("origin").OptionAll("url")
	if len(urls) == 0 {
		return ""
	}
	return OriginOf(urls[0])
}

// OriginOf returns the Origin of a repository whose remote has an address, which may be empty.
func OriginOf(address string) string {
	if address == "" {
		return ""
	}
	hash := sha256.Sum256([]byte(plainAddress(address)))
	return hex.EncodeToString(hash[:8])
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
