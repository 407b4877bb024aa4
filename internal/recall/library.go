// Package recall gets history back out of the store: it searches, describes,
// expands, answers questions and assembles contexts. It never writes to the store.
package recall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"lcmd/internal/content"
	"lcmd/internal/host/claudecode"
	"lcmd/internal/host/openclaw"
	"lcmd/internal/masking"
	"lcmd/internal/model"
	"lcmd/internal/search"
	"lcmd/internal/sessionkey"
	"lcmd/store"
	"lcmd/store/history"
)

// BadRequest is a mistake in what was asked for, such as a pattern or a time.
type BadRequest struct{ error }

func badRequest(format string, args ...any) error { return BadRequest{fmt.Errorf(format, args...)} }

// shortened is what an error repeats of a request.
func shortened(text string) string { return content.Head(text, 80) }

// Options say where history is, and what a Library shows of it.
type Options struct {
	Database string
	// DatabaseNamed makes a missing database an error. Otherwise the notes can still be searched.
	DatabaseNamed bool
	// FilesDir holds the large payloads, and StateDir the caches.
	FilesDir, StateDir string
	// Home is the user's folder, under which Claude Code keeps a project's notes.
	Home string
	// MemoryFiles are searched along with the notes beside them.
	MemoryFiles []string
	// Zone is that in which times are read and shown. nil is UTC.
	Zone *time.Location
	// InjectedTags enclose what memory plugins add to the user's messages.
	InjectedTags []string
	// FreshTail is the number of recent messages that a context keeps before any summary.
	FreshTail int
	// MaxTokens is the size of a result unless a request gives another.
	MaxTokens int
	// Models answer questions. Their ceiling holds for each question.
	Models model.Options

	// Project, if set, hides everything that is not that project's.
	Project *claudecode.Project
	// Ignore hides the sessions whose keys it matches.
	Ignore []sessionkey.Pattern
	// Unsent names the sessions that go to no model unless a question names them, though they may be shown.
	Unsent []sessionkey.Pattern
	// KeepIndex lets a search bring lcmd's own index up to date. Without it nothing at all is written.
	KeepIndex bool
}

// Library is the history that one caller may see.
type Library struct {
	Options
	// db is nil if there is no database yet. Only notes can then be searched, and all else fails with absent.
	db      *history.Reader
	absent  error
	content content.Reader
	// visible names the conversations, unless all may be seen. Everything that is read must pass it.
	visible history.Filter
	// masker is nil if the results are to be exact.
	masker *masking.Masker
}

// Open opens the database for reading.
func Open(ctx context.Context, opts Options) (*Library, error) {
	opts.Zone = cmp.Or(opts.Zone, time.UTC)
	db, err := history.Open(ctx, opts.Database, history.Options{})
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("%w; `lcmd import` creates one, and LCM_DATABASE_PATH names another", err)
		if !opts.DatabaseNamed {
			return &Library{Options: opts, absent: err}, nil
		}
	}
	if err != nil {
		return nil, err
	}
	l := &Library{Options: opts, db: db, content: content.Reader{DB: db, FilesDir: opts.FilesDir}}
	l.visible, err = l.findVisible(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return l, nil
}

// Close releases the database.
func (l *Library) Close() error {
	if l.db == nil {
		return nil
	}
	return l.db.Close()
}

// Masked returns l as a model may see it, for one request: with no private text, and with each secret that a
// conversation names masked throughout it. Texts are masked first and cut afterwards. cache may be nil.
func (l *Library) Masked(cache *masking.Cache) *Library {
	if cache == nil {
		cache = &masking.Cache{StateDir: l.StateDir, Save: l.KeepIndex}
	}
	masked := *l
	masked.masker = masking.Finder{Content: l.content, Cache: cache}.NewMasker(l.visible)
	return &masked
}

// TendIndex does for Claude Code's conversations what their MCP server and hook cannot: it searches them for secrets,
// and brings the search index up to date if they need one or it is in use. What it has done stands if ctx ends first.
func (l *Library) TendIndex(ctx context.Context) error {
	f, err := l.filter(ctx, Selection{Prefix: store.ImportedPrefix})
	if err != nil {
		return err
	}
	finder := masking.Finder{Content: l.content, Cache: &masking.Cache{StateDir: l.StateDir, Save: true}}
	if err := finder.Tend(ctx, f.Conversations); err != nil {
		return err
	}
	return l.corpus().Index().Tend(ctx, f)
}

func (l *Library) corpus() search.Corpus {
	return search.Corpus{
		Content:   l.content,
		Notes:     search.Notes{Roots: l.noteRoots(), Zone: l.Zone},
		Masker:    l.masker,
		StateDir:  l.StateDir,
		KeepIndex: l.KeepIndex,
	}
}

// noteRoots are files, and folders of them. A project sees only what Claude Code remembers about it.
func (l *Library) noteRoots() (roots []string) {
	if l.Project != nil {
		return []string{l.Project.MemoryFolder(l.Home)}
	}
	for _, file := range l.MemoryFiles {
		dir := filepath.Dir(file)
		if !claudecode.IsMemoryIndex(file) {
			dir = filepath.Join(dir, openclaw.NotesFolder)
		}
		roots = append(roots, file, dir)
	}
	return roots
}

// idsOf is never nil, which would mean all conversations.
func idsOf(conversations []store.Conversation) []int64 {
	ids := []int64{}
	for _, c := range conversations {
		ids = append(ids, c.ID)
	}
	return ids
}

// notFound is the same for what is hidden as for what does not exist.
func (l *Library) notFound(what string) error {
	if l.Project != nil {
		return fmt.Errorf("%s was not found among the conversations of the project %s", what, l.Project.Root)
	}
	return fmt.Errorf("%s was not found in %s", what, l.db.Path())
}

// sessionNames maps the given conversations to their names.
func (l *Library) sessionNames(ctx context.Context, ids ...int64) (map[int64]string, error) {
	all, err := l.db.Conversations(ctx, history.Filter{Conversations: append([]int64{}, ids...)})
	names := map[int64]string{}
	for _, c := range all {
		names[c.ID] = c.Name()
	}
	return names, err
}
