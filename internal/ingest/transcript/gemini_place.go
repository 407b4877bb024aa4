package transcript

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/store"
)

// Gemini CLI keeps a project's sessions in tmp/PROJECT/chats, and their subagents in a folder there for each session.
const (
	GeminiChats  = "chats"
	geminiMarker = ".project_root"
)

// IsGeminiProject reports whether a folder is one in which Gemini CLI keeps a project's chats, beside its logs and checkpoints.
func IsGeminiProject(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, geminiMarker))
	return err == nil || filepath.Base(filepath.Dir(folder)) == "tmp" && hexDigest().MatchString(filepath.Base(folder))
}

var hexDigest = lazy.Compile(`^[0-9a-f]{64}$`)

// geminiSession returns what the messages of the chat at path share.
func geminiSession(path string, header object) Message {
	m := Message{Host: store.HostGemini, Session: header.name("sessionId"), BySubagent: isGeminiSubagent(path, header)}
	folder := filepath.Dir(path)
	if filepath.Base(filepath.Dir(folder)) == GeminiChats {
		m.Session = filepath.Base(folder)
		m.BySubagent = true
		folder = filepath.Dir(folder)
	}
	if filepath.Base(folder) == GeminiChats {
		folder = filepath.Dir(folder)
	}
	m.Dir = strings.Trim(startOf(filepath.Join(folder, geminiMarker), longestName), filler)
	if m.Dir != "" {
		return m
	}
	// Older releases kept only a hash of the directory. The registry, or the session's own calls, may name it.
	hash := header.name("projectHash")
	for _, file := range []string{filepath.Join(folder, "..", "..", "projects.json"), path} {
		m.Dir = DirWithHash(hash, quotedPath().FindAllString(startOf(file, LongString), -1))
		if m.Dir != "" {
			return m
		}
	}
	m.Dir = folder
	m.Checkout.DirHash = hash
	return m
}

// isGeminiSubagent also knows one of the releases that did not mark it: it began while another chat of its session went on.
func isGeminiSubagent(path string, header object) bool {
	if header.has("kind") || !header.has("messages") {
		return header.get("kind").Str == "subagent"
	}
	began := timeOf(header.get("startTime"))
	ending := path[strings.LastIndex(path, "-")+1:] // the start of the session's id
	chats, _ := os.ReadDir(filepath.Dir(path))      // a file by itself is a person's
	return slices.ContainsFunc(chats, func(chat os.DirEntry) bool {
		if !strings.HasSuffix(chat.Name(), ending) {
			return false
		}
		other := objectOf(parseStart(startOf(filepath.Join(filepath.Dir(path), chat.Name()), headSize)))
		wentOn := timeOf(other.get("startTime")).Before(began) && timeOf(other.get("lastUpdated")).After(began)
		return wentOn && other.name("sessionId") == header.name("sessionId")
	})
}

var quotedPath = lazy.Compile(`"/[^"\\]+`)

// DirWithHash returns the directory that Gemini CLI knows by a hash, if it is one of the paths or lies above one.
func DirWithHash(hash string, paths []string) string {
	tried := map[string]bool{}
	for _, path := range paths {
		for dir := strings.TrimPrefix(path, `"`); !tried[dir]; dir = filepath.Dir(dir) {
			tried[dir] = true
			if sum := sha256.Sum256([]byte(dir)); hex.EncodeToString(sum[:]) == hash {
				return strings.Clone(dir)
			}
		}
	}
	return ""
}

// IsGeminiDocument reports whether a .json file holds a whole chat, as older releases kept it.
func IsGeminiDocument(path string) bool {
	f, err := Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return hasGeminiHeader(f.content)
}

// geminiKey matches a key that only the header of a chat has. Inside a string, its quotes would be escaped.
var geminiKey = lazy.Compile(`"projectHash"\s*:`)

// hasGeminiHeader looks at both ends of a document, as its keys may have been sorted.
func hasGeminiHeader(document *io.SectionReader) bool {
	tail := io.NewSectionReader(document, max(document.Size()-headSize, 0), headSize)
	return geminiKey().MatchString(headOf(document) + headOf(tail))
}
