package ingest

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lcmd/internal/host/claudecode"
	"lcmd/internal/ingest/transcript"
	"lcmd/internal/text/redact"
	"lcmd/store"
	"lcmd/store/intake"
)

// readCatalog sorts the stored conversations into projects.
func (r *run) readCatalog(ctx context.Context) error {
	if r.db == nil {
		r.catalog = r.disk.Catalog(nil)
		return nil
	}
	known, err := r.db.Titles(ctx, claudecode.KeyPrefix)
	r.catalog = r.disk.Catalog(known)
	for _, c := range known {
		if strings.Contains(c.Title, redact.Mark) {
			r.redacted = append(r.redacted, c.ID)
		}
	}
	return err
}

// recordProjects notes where and what the projects of this run are now, so that each is known again after a move.
func (r *run) recordProjects(ctx context.Context) error {
	if r.db == nil || r.DryRun {
		return nil
	}
	if r.report.Imported > 0 {
		if err := r.readCatalog(ctx); err != nil {
			return err
		}
	}
	titles := r.catalog.Retitlings(slices.Sorted(maps.Keys(r.visited)))
	// Only new work in a project brings back a path that was forgotten.
	for _, id := range r.redacted {
		if !slices.Contains(r.report.GrownIDs(), id) {
			delete(titles, id)
		}
	}
	if len(titles) == 0 {
		return nil
	}
	if err := r.db.Retitle(ctx, titles); !errors.Is(err, store.ErrLocked) {
		return err
	}
	return nil // the next import does it
}

// NoteProject brings the record of a session's project up to date, as after a move. It seldom has to write.
func NoteProject(ctx context.Context, opts Options, s Session) error {
	r := newRun(opts)
	root := s.Project().Root
	r.visited[root] = true
	err := r.withDatabase(ctx, store.Options{ReadOnly: true}, r.readCatalog)
	if err != nil || !r.catalog.IsOutdated(root) {
		return err
	}
	return r.withDatabase(ctx, store.Options{}, r.recordProjects)
}

// NoteProjects records what lies at the path of each project that is known by nothing else.
// It is for a night with nothing to import.
func NoteProjects(ctx context.Context, opts Options) error {
	r := newRun(opts)
	err := r.withDatabase(ctx, store.Options{ReadOnly: true}, r.readCatalog)
	if err != nil || r.DryRun || len(r.catalog.Retitlings(nil)) == 0 {
		return err
	}
	return r.withDatabase(ctx, store.Options{}, r.recordProjects)
}

// withDatabase makes one try for a lock, as the record can wait and a session that is starting cannot.
func (r *run) withDatabase(ctx context.Context, opts store.Options, use func(context.Context) error) (err error) {
	opts.LockWait = time.Millisecond
	r.db, err = intake.Open(ctx, r.Database, opts)
	if err != nil {
		return err
	}
	return errors.Join(use(ctx), r.db.Close())
}

// sessionStart returns the key of the conversation that holds the first message of a source's session, if that is stored.
func (r *run) sessionStart(ctx context.Context, s *source) string {
	first := transcript.First(s.mainTranscript())
	key, _ := r.db.KeyOf(ctx, first.Identity) // storing the messages reports a fault of the database
	if key == "" {
		key, _ = r.db.KeyOf(ctx, store.Alias(first.Identity, first.ID))
	}
	return key
}

// projects remembers the project of each directory.
type projects map[string]claudecode.Project

func (known projects) find(dir string) claudecode.Project {
	p, ok := known[dir]
	if !ok {
		p = claudecode.Find(dir)
		known[dir] = p
	}
	return p
}

// of returns a session's project and branch. The transcript decides, so that a
// hook and a later import agree, unless it was plainly written somewhere else.
func (known projects) of(s Session, w workplace) claudecode.Project {
	if w.Dir != "" && !claudecode.IsAbsolute(w.Dir) {
		w.Dir = filepath.Join(cmp.Or(s.Dir, filepath.Dir(s.Transcript)), w.Dir)
	}
	p := known.find(cmp.Or(w.Dir, s.Dir, filepath.Dir(s.Transcript)))
	if s.Dir == "" {
		p.Branch = cmp.Or(w.Branch, claudecode.NoBranch)
		return p
	}
	if here := known.find(s.Dir); here.Root != p.Root && !claudecode.IsFiledUnder(s.Transcript, w.Dir) {
		p = here
		if here.Branch != claudecode.NoBranch {
			return here
		}
	}
	p.Branch = cmp.Or(w.Branch, p.Branch)
	return p
}
