package ingest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lcmd/internal/host/openclaw"
	"lcmd/internal/ingest/transcript"
)

// Claude Code keeps the subagents of SESSION.jsonl in SESSION/subagents.
const subagentsFolder = "subagents"

// source is a file to import.
type source struct {
	// Session has a Dir if a hook asked for the file.
	Session
	info fs.FileInfo
	// isNamed is unset for a file that was met in a folder, which may hold other things too.
	isNamed bool
	mark    bookmark
	started time.Time
	// format is that of its messages, once one has been read.
	format *transcript.Format

	// sessions are those of a database, by their versions. Each is a source with a bookmark of its own.
	sessions map[string]*source

	problems int
	// isRead is set once all of it is in the queue, and isLeft if some of it is for a later run.
	isRead, isLeft bool
	hasForgotten   bool
	queued         int
}

func (s *source) isFromHook() bool { return s.Dir != "" }

// parentSession returns the folder of the session to which a subagent's transcript belongs.
func (s *source) parentSession() (folder string, isSubagent bool) {
	end := strings.LastIndex(s.Transcript, "/"+subagentsFolder+"/")
	if end < 0 {
		return "", false
	}
	return s.Transcript[:end], true
}

// mainTranscript is the source's own, or for a subagent that of its session.
func (s *source) mainTranscript() string {
	if parent, isSubagent := s.parentSession(); isSubagent {
		return parent + ".jsonl"
	}
	return s.Transcript
}

// finder lists the files under some paths, each once.
type finder struct {
	*run
	seen    map[string]bool
	sources []*source
}

func (r *run) finder() *finder { return &finder{run: r, seen: map[string]bool{}} }

// addNamed takes a path that the user gave, which may be a pattern.
func (f *finder) addNamed(path string) {
	if matches, _ := filepath.Glob(path); matches != nil && isGone(path) {
		for _, match := range matches {
			f.add(Session{Transcript: match}, false)
		}
		return
	}
	f.add(Session{Transcript: path}, true)
}

func (f *finder) add(s Session, isNamed bool) {
	if absolute, err := filepath.Abs(s.Transcript); err == nil {
		s.Transcript = absolute
	}
	info, err := os.Stat(s.Transcript)
	if err != nil {
		if isNamed || !errors.Is(err, fs.ErrNotExist) {
			f.fault(s.Transcript, err)
		}
		return
	}
	key := s.Transcript
	if info.IsDir() {
		key, _ = filepath.EvalSymlinks(key) // it has just been read
	}
	if f.seen[key] {
		return
	}
	f.seen[key] = true
	if info.IsDir() {
		f.addFolder(s)
	} else {
		f.addFile(&source{Session: s, info: info, isNamed: isNamed})
	}
}

func (f *finder) addFolder(s Session) {
	entries, err := os.ReadDir(s.Transcript)
	if err != nil {
		f.fault(s.Transcript, err)
	}
	only := onlyHistoryIn(s.Transcript)
	for _, entry := range entries {
		if mayBeWanted(entry) && (only == "" || entry.Name() == only) {
			f.add(Session{filepath.Join(s.Transcript, entry.Name()), s.Dir}, false)
		}
	}
}

func (f *finder) addFile(s *source) {
	isRegular := s.info.Mode().IsRegular()
	switch {
	case f.isOwnDatabase(s.info):
		if s.isNamed {
			f.fault(s.Transcript, errors.New("it belongs to the database that lcmd imports into"))
		}
	case s.isNamed, isRegular && mayHoldMessages(s.info.Name()), isRegular && isGeminiChat(s.Transcript):
		f.sources = append(f.sources, s)
	case !f.Resume && isRegular && isJSONName(s.info.Name()):
		if err := transcript.CheckDocument(s.Transcript); err != nil {
			f.fault(s.Transcript, err)
		}
	}
}

// onlyHistoryIn names the one entry of a host's folder that holds sessions, or is empty for any other folder.
// Beside it lie credentials, and logs that repeat the sessions.
func onlyHistoryIn(folder string) string {
	switch {
	case transcript.IsGeminiProject(folder):
		return transcript.GeminiChats
	case filepath.Base(folder) == "agent" && filepath.Base(filepath.Join(folder, "..", "..")) == "agents":
		return openclaw.HistoryName
	}
	return ""
}

func mayBeWanted(entry fs.DirEntry) bool {
	// What a tool printed is no transcript, whatever it looks like.
	if entry.Name() == transcript.ResultsFolder {
		return false
	}
	return entry.IsDir() || entry.Type() == fs.ModeSymlink || mayHoldMessages(entry.Name()) || isJSONName(entry.Name())
}

// isGeminiChat looks only into the files that are placed or named as such.
func isGeminiChat(path string) bool {
	mayBe := strings.Contains(path, "/"+transcript.GeminiChats+"/") || strings.HasPrefix(filepath.Base(path), "session")
	return mayBe && isJSONName(path) && transcript.IsGeminiDocument(path)
}

func isJSONName(name string) bool { return strings.EqualFold(filepath.Ext(name), ".json") }

// mayHoldMessages also takes the files that OpenClaw renames on a reset, such as ID.jsonl.reset.TIME.
func mayHoldMessages(name string) bool {
	name = strings.ToLower(name)
	isDatabase := strings.HasSuffix(name, ".db") || name == openclaw.HistoryName
	return !strings.HasPrefix(name, "._") && !strings.HasSuffix(name, ".lock") &&
		(strings.HasSuffix(name, ".jsonl") || strings.Contains(name, ".jsonl.") || isDatabase)
}

// isOwnDatabase guards the files that must not be opened: closing one would drop SQLite's locks.
func (r *run) isOwnDatabase(info fs.FileInfo) bool {
	path := r.Database
	if r.db != nil {
		path = r.db.Path()
	}
	return slices.ContainsFunc([]string{"", "-wal", "-shm"}, func(suffix string) bool {
		own, err := os.Stat(path + suffix)
		return err == nil && os.SameFile(own, info)
	})
}
