package ingest

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"lcmd/internal/ingest/transcript"
	"lcmd/store"
	"lcmd/store/intake"
)

// A file's first problems tell what is wrong with it.
const problemsListedPerFile = 20

// Report is the result of an import. Its JSON form is a public interface.
type Report struct {
	Database string `json:"database"`
	// Created is set if there was no database before.
	Created bool `json:"created,omitempty"`
	DryRun  bool `json:"dry_run,omitempty"`
	// Files were read. Unchanged ones were not, as they had been imported before.
	Files     int `json:"files"`
	Unchanged int `json:"unchanged_files"`

	// Each message that was read counts in one of these. Waiting ones are of a
	// session that the gateway is still writing, and are left to it or a later run.
	Imported      int `json:"imported"`
	AlreadyStored int `json:"already_stored"`
	Ignored       int `json:"ignored,omitempty"`
	Forgotten     int `json:"forgotten,omitempty"`
	Waiting       int `json:"waiting,omitempty"`
	// Unknown records seem to hold a message, but have a type that lcmd does not know.
	Unknown int `json:"unknown_records,omitempty"`

	// Payloads were stored outside the database.
	Payloads int `json:"large_files"`
	// Restored payloads had been lost or damaged. MissingResults are tools' outputs of which only the preview is left.
	Restored       int `json:"restored_files,omitempty"`
	MissingResults int `json:"missing_tool_results,omitempty"`

	Hosts         []*Taken  `json:"hosts"`
	Conversations []Grown   `json:"conversations"`
	Problems      []Problem `json:"problems,omitempty"`
	// MoreProblems counts the damaged lines that Problems leaves out.
	MoreProblems int `json:"more_problems,omitempty"`

	grown map[int64]int
}

func newReport(opts Options) Report {
	return Report{Database: opts.Database, DryRun: opts.DryRun, Hosts: []*Taken{}, Conversations: []Grown{}, grown: map[int64]int{}}
}

// Taken is what came from one host: the sessions that were read, and how many of their messages were new.
type Taken struct {
	Host     string `json:"host"`
	Name     string `json:"name"`
	Sessions int    `json:"sessions"`
	Imported int    `json:"imported"`

	sessions map[string]bool
}

func (r *Report) takenFrom(f *transcript.Format) *Taken {
	i := slices.IndexFunc(r.Hosts, func(t *Taken) bool { return t.Host == f.Host })
	if i < 0 {
		i = len(r.Hosts)
		r.Hosts = append(r.Hosts, &Taken{Host: f.Host, Name: f.Name, sessions: map[string]bool{}})
	}
	return r.Hosts[i]
}

func (r *Report) noteSession(f *transcript.Format, id string) {
	taken := r.takenFrom(f)
	taken.sessions[id] = true
	taken.Sessions = len(taken.sessions)
}

// count notes a new message of a source.
func (r *Report) count(s *source) {
	r.Imported++
	r.takenFrom(s.format).Imported++
}

// Grown is a conversation that gained messages.
type Grown struct {
	ID       int64  `json:"id"`
	Session  string `json:"session"`
	Imported int    `json:"imported"`
}

// Problem is a file, or one line of it, that could not be imported.
type Problem struct {
	File  string `json:"file"`
	Line  int    `json:"line,omitempty"`
	Error string `json:"error"`
}

func (r *Report) add(c store.Conversation, m *intake.NewMessage) {
	i, known := r.grown[c.ID]
	if !known {
		i = len(r.Conversations)
		r.grown[c.ID] = i
		r.Conversations = append(r.Conversations, Grown{ID: c.ID, Session: c.Name()})
	}
	r.Conversations[i].Imported++
	r.Payloads += len(m.Files)
}

// fault reports a file that could not be read.
func (r *run) fault(path string, err error) {
	if named, ok := errors.AsType[*fs.PathError](err); ok && named.Path == path {
		err = named.Err
	}
	r.report.Problems = append(r.report.Problems, Problem{File: path, Error: err.Error()})
}

func (r *run) damaged(s *source, line int, err error) {
	s.problems++
	if s.problems > problemsListedPerFile {
		r.report.MoreProblems++
		return
	}
	r.report.Problems = append(r.report.Problems, Problem{File: s.Transcript, Line: line, Error: err.Error()})
}

func (p Problem) String() string {
	if p.Line == 0 {
		return p.File + ": " + p.Error
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Error)
}

// Faults returns the problems, and a count of those that are not listed.
func (r Report) Faults() (faults []error) {
	for _, problem := range r.Problems {
		faults = append(faults, errors.New(problem.String()))
	}
	if r.MoreProblems > 0 {
		faults = append(faults, fmt.Errorf("and %d more", r.MoreProblems))
	}
	return faults
}

// GrownIDs returns the conversations that gained messages, or nil if none did.
func (r Report) GrownIDs() (ids []int64) {
	if r.DryRun {
		return nil
	}
	for _, c := range r.Conversations {
		ids = append(ids, c.ID)
	}
	return ids
}
