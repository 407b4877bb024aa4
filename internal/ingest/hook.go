package ingest

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lcmd/internal/host/claudecode"
	"lcmd/internal/ingest/transcript"
)

// hookLockWait outlasts other hooks' turns, and is well within the 1.5 seconds that the end of a session has.
const hookLockWait = 600 * time.Millisecond

// Session is a Claude Code session, as a hook is told of it.
type Session struct {
	Transcript string `json:"transcript_path"`
	Dir        string `json:"cwd"`
}

// Located returns the session with whole paths. One with no Dir is where its transcript began, or else here.
func (s Session) Located() (_ Session, err error) {
	if rest, ok := strings.CutPrefix(s.Transcript, "~/"); ok {
		s.Transcript = filepath.Join(os.Getenv("HOME"), rest)
	}
	if s.Transcript != "" {
		s.Transcript, err = filepath.Abs(s.Transcript)
		if err != nil {
			return s, err
		}
	}
	if s.Dir == "" {
		s.Dir = transcript.First(s.Transcript).Dir
	}
	if !claudecode.IsAbsolute(s.Dir) {
		s.Dir, err = filepath.Abs(s.Dir)
	}
	return s, err
}

// pendingCapture is one that has not been finished. Projects may have databases of their own.
type pendingCapture struct {
	Session
	Database string `json:"database"`
}

func pendingFolder(opts Options) noteFolder { return noteFolder(filepath.Join(opts.StateDir, "owed")) }

func pendingCaptureOf(opts Options, s Session) pendingCapture {
	database, _ := filepath.Abs(opts.Database) // if that fails, so does opening it
	return pendingCapture{s, database}
}

// Pending returns the sessions whose capture into this database has not been finished.
func Pending(opts Options) (sessions []Session) {
	own := pendingCaptureOf(opts, Session{})
	for _, path := range pendingFolder(opts).all() {
		// A note that names no database is for any.
		capture := own
		isRead := readNote(path, &capture)
		if isRead && capture.Database == own.Database {
			sessions = append(sessions, capture.Session)
		}
	}
	return sessions
}

// Capture stores the new messages of a session and its subagents in their
// project. It first notes the capture as pending, so that the next hook or nightly
// run finishes the work if the database is locked or the host ends this process.
func Capture(ctx context.Context, opts Options, s Session) (Report, error) {
	opts.Resume = true
	opts.LockWait = hookLockWait
	_ = pendingFolder(opts).save(s.Transcript, pendingCaptureOf(opts, s)) // the capture itself needs no state folder
	pending := Pending(opts)
	r := newRun(opts)
	f := r.finder()
	f.addSession(s)
	for _, other := range pending {
		f.addSession(other)
	}
	err := r.importSources(ctx, f.sources)
	if err == nil {
		r.dropPending(pending)
	}
	return r.report, err
}

// addSession passes over a transcript that does not exist, as that of a session with no messages does not.
func (f *finder) addSession(s Session) {
	if info, err := os.Stat(s.Transcript); err == nil && !info.Mode().IsRegular() {
		f.fault(s.Transcript, transcript.ErrNotTranscript)
	} else if !isGone(s.Transcript) {
		f.add(s, true)
	}
	f.add(Session{filepath.Join(strings.TrimSuffix(s.Transcript, ".jsonl"), subagentsFolder), s.Dir}, false)
}

func (r *run) dropPending(done []Session) {
	for _, s := range done {
		pendingFolder(r.Options).remove(s.Transcript)
	}
}

// Project returns the project of a session, with the branch that is checked out now.
func (s Session) Project() claudecode.Project {
	known := projects{}
	p := known.of(s, workplace{Dir: transcript.First(s.Transcript).Dir})
	if here := known.find(s.Dir); here.Root == p.Root {
		return here
	}
	return p
}
