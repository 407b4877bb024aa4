// Package ingest imports into the store what package transcript reads, in whichever format.
//
// Each message has an identity that follows from the message alone, and the
// store refuses one that it has. So any file can be imported again at any time,
// by any number of processes. docs/capture.md states the rules.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"lcmd/internal/gitdir"
	"lcmd/internal/host/claudecode"
	"lcmd/internal/ingest/transcript"
	"lcmd/internal/sessionkey"
	"lcmd/store"
	"lcmd/store/history"
	"lcmd/store/intake"
)

// Options say where messages go.
type Options struct {
	Database string
	// FilesDir holds the payloads of more than LargeTokens.
	FilesDir    string
	LargeTokens int
	StateDir    string
	// Ignore matches the keys of sessions that are not to be stored.
	Ignore []sessionkey.Pattern
	DryRun bool
	// Resume passes over what bookmarks show to have been imported.
	Resume bool
	// LockWait is how long to wait for the database; 0 is the store's default.
	LockWait time.Duration
	// Progress, if set, is told how many of the sessions have been read.
	Progress func(done, total int)
}

// run is an import under way.
type run struct {
	Options
	queue
	report Report
	// db is nil until there is a database, and appender until there is something to store.
	db       *intake.DB
	appender *intake.Appender
	// turn is held by one bulk import at a time. Two would fill each other's pauses, and starve the gateway.
	turn *flock.Flock

	projects projects
	// catalog has the projects that were stored when the run began, and visited the roots that its transcripts name.
	catalog claudecode.Catalog
	disk    claudecode.Disk
	visited map[string]bool
	// redacted are the conversations from whose titles `lcmd forget` has taken a text.
	redacted []int64
	// sites are those of the sources, and repositories has that of each removed directory, or "".
	sites        []site
	repositories map[string]string
	// checkouts has those of each directory.
	checkouts map[string]gitdir.Checkouts
	// listings has what a host says of its sessions, by folder and session id.
	listings map[string]map[string]transcript.Listing
	// done and total count sessions. A database counts as one until it is opened.
	done, total int
	holders     []intake.Holder
	storedFiles map[string]history.File
}

func newRun(opts Options) *run {
	return &run{
		Options:      opts,
		queue:        queue{wouldAdd: map[string]bool{}, taken: map[hash]bool{}},
		report:       newReport(opts),
		projects:     projects{},
		disk:         claudecode.Disk{},
		visited:      map[string]bool{},
		repositories: map[string]string{},
		checkouts:    map[string]gitdir.Checkouts{},
		listings:     map[string]map[string]transcript.Listing{},
	}
}

// Import stores the new messages in the given files and folders. Faults in
// those are in the report; an error means that the import could not go on.
func Import(ctx context.Context, opts Options, paths []string) (Report, error) {
	return importAll(ctx, opts, paths, nil)
}

// Nightly is Import for a run that comes again. It passes over what is
// unchanged, and also does the captures that hooks could not finish.
func Nightly(ctx context.Context, opts Options, paths []string) (Report, error) {
	opts.Resume = true
	return importAll(ctx, opts, paths, Pending(opts))
}

// Upgrade readies what earlier imports stored for lossless-claw 1.0. Each import does so first.
func Upgrade(ctx context.Context, opts Options) error {
	if opts.DryRun {
		return nil
	}
	err := intake.Vouch(ctx, opts.Database, store.Options{LockWait: opts.LockWait})
	if store.IsAbsent(err) {
		return nil
	}
	return err
}

func importAll(ctx context.Context, opts Options, paths []string, pending []Session) (Report, error) {
	r := newRun(opts)
	r.turn = flock.New(filepath.Join(opts.StateDir, "import.lock"), flock.SetPermissions(0o600))
	defer r.turn.Close()
	if err := Upgrade(ctx, opts); err != nil {
		return r.report, err
	}
	f := r.finder()
	for _, s := range pending {
		f.addSession(s)
	}
	for _, path := range paths {
		f.addNamed(path)
	}
	err := r.importSources(ctx, f.sources)
	if err == nil && opts.Resume && !opts.DryRun {
		r.dropPending(pending)
		r.dropBookmarks(f.sources)
	}
	return r.report, err
}

func (r *run) importSources(ctx context.Context, sources []*source) (err error) {
	if len(sources) == 0 {
		return nil
	}
	if err := r.open(ctx); err != nil && !store.IsAbsent(err) {
		return err
	}
	defer func() {
		if r.db != nil {
			err = errors.Join(err, r.db.Close())
		}
	}()
	if err := r.readCatalog(ctx); err != nil {
		return err
	}
	sources = r.changed(ctx, sources)
	err = r.readAll(ctx, sources)
	// What has been read is worth storing after an interrupt too.
	if !isFatal(err) {
		err = cmp.Or(r.drain(ctx), err)
	}
	if err == nil {
		err = r.recordProjects(ctx)
	}
	r.saveBookmarks(sources)
	return err
}

// changed returns the sources that may hold new messages, in the order in which their sessions began.
func (r *run) changed(ctx context.Context, all []*source) (sources []*source) {
	for _, s := range all {
		s.mark = r.bookmarkOf(ctx, s)
		if s.mark.isCurrent(s.info) {
			r.report.Unchanged++
		} else {
			sources = append(sources, s)
		}
	}
	for _, s := range sources {
		if len(sources) > 1 && ctx.Err() == nil {
			first := transcript.First(s.Transcript)
			s.started = cmp.Or(first.At, s.info.ModTime())
			if first.IsForked {
				// It starts as its parent does, which must come first to own what the two share.
				s.started = s.started.Add(time.Nanosecond)
			}
			r.sites = append(r.sites, siteOf(&first))
		}
	}
	slices.SortStableFunc(sources, func(a, b *source) int { return a.started.Compare(b.started) })
	return sources
}

func (r *run) readAll(ctx context.Context, sources []*source) error {
	r.total = len(sources)
	for _, s := range sources {
		r.advance()
		err := r.read(ctx, s)
		switch {
		case isFatal(err), ctx.Err() != nil:
			return cmp.Or(err, context.Cause(ctx))
		case err == nil:
			s.isRead = true
			r.report.Files++
		case s.isNamed || !transcript.IsOtherData(err):
			r.fault(s.Transcript, err)
		}
	}
	return r.sift(ctx)
}

// advance notes that one more session is begun.
func (r *run) advance() {
	if r.Progress != nil {
		r.Progress(r.done, r.total)
	}
	r.done++
}

func (r *run) open(ctx context.Context) (err error) {
	r.db, err = intake.Open(ctx, r.Database, store.Options{ReadOnly: r.DryRun, LockWait: r.LockWait})
	return err
}

// openForWriting creates the database if need be, and waits for this import's turn.
func (r *run) openForWriting(ctx context.Context) (err error) {
	if r.appender != nil {
		return nil
	}
	if r.db == nil {
		r.report.Created, err = intake.Create(ctx, r.Database, store.Options{LockWait: r.LockWait})
		if err != nil {
			return err
		}
		if err := r.open(ctx); err != nil {
			return err
		}
	}
	// Taking turns is a courtesy, which a state folder that cannot be written does not prevent.
	if r.turn != nil && os.MkdirAll(r.StateDir, 0o700) == nil {
		if _, err := r.turn.TryLockContext(ctx, 50*time.Millisecond); err != nil && ctx.Err() != nil {
			return fmt.Errorf("wait for another import: %w", context.Cause(ctx))
		}
	}
	r.appender = r.db.Appender()
	return nil
}

func (r *run) ignores(key string) bool {
	return slices.ContainsFunc(r.Ignore, func(p sessionkey.Pattern) bool { return p.Matches(key) })
}
