package ingest

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lcmd/internal/host/claudecode"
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
		if s.Transcript, err = filepath.Abs(s.Transcript); err != nil {
			return s, err
		}
	}
	if s.Dir == "" {
		s.Dir = newRun(Options{}).firstDir(s.Transcript)
	}
	if !claudecode.IsAbsolute(s.Dir) {
		s.Dir, err = filepath.Abs(s.Dir)
	}
	return s, err
}

// debt is a capture that has not been finished. Projects may have databases of their own.
type debt struct {
	Session
	Database string `json:"database"`
}

func debtOf(opts Options, s Session) debt {
	database, _ := filepath.Abs(opts.Database) // if that fails, so does opening it
	return debt{s, database}
}

func debts(opts Options) notes { return notes(filepath.Join(opts.StateDir, "owed")) }

// Owed returns the sessions whose capture into this database has not been finished.
func Owed(opts Options) (sessions []Session) {
	for _, path := range debts(opts).all() {
		// A note that names no database is for any.
		if d := debtOf(opts, Session{}); readNote(path, &d) && d == debtOf(opts, d.Session) {
			sessions = append(sessions, d.Session)
		}
	}
	return sessions
}

// Capture stores the new messages of a session and its subagents in their
// project. It first notes the debt, so that the next hook or nightly run
// finishes the work if the database is locked or the host ends this process.
func Capture(ctx context.Context, opts Options, s Session) (Report, error) {
	opts.Resume, opts.LockWait = true, hookLockWait
	_ = debts(opts).save(s.Transcript, debtOf(opts, s)) // the capture itself needs no state folder
	owed := Owed(opts)
	r := newRun(opts)
	f := r.finder()
	for _, session := range append([]Session{s}, owed...) {
		f.addSession(session)
	}
	err := r.importSources(ctx, f.sources)
	if err == nil {
		r.settle(owed)
	}
	return r.report, err
}

// addSession passes over a transcript that does not exist, as that of a session with no messages does not.
func (f *finder) addSession(s Session) {
	if info, err := os.Stat(s.Transcript); err == nil && !info.Mode().IsRegular() {
		f.fault(s.Transcript, errNotTranscript)
	} else if !isGone(s.Transcript) {
		f.add(s, true)
	}
	f.add(Session{filepath.Join(strings.TrimSuffix(s.Transcript, ".jsonl"), subagentsFolder), s.Dir}, false)
}

func (r *run) settle(owed []Session) {
	for _, s := range owed {
		debts(r.Options).remove(s.Transcript)
	}
}

// Project returns the project of a session, with the branch that is checked out now.
func (s Session) Project() claudecode.Project {
	r := newRun(Options{})
	p, here := r.projects.of(s, workplace{Dir: r.firstDir(s.Transcript)}), r.projects.find(s.Dir)
	if here.Root == p.Root {
		return here
	}
	return p
}
