// Package chatrules finds the standing rules that an agent's owner gave in chat, and offers them for its memory file.
// Once a conversation is compacted, its host no longer lets them bind.
//
// It keeps no text, only the ids of the messages that matter. So a rule goes with its message.
package chatrules

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lcmd/internal/content"
	"lcmd/internal/host/openclaw"
	"lcmd/internal/masking"
	"lcmd/internal/message"
	"lcmd/internal/secrets"
	"lcmd/internal/sessionkey"
	"lcmd/store"
	"lcmd/store/history"
)

// Options say where the conversations are, and which to read.
type Options struct {
	Database, FilesDir, StateDir, Home string
	Zone                               *time.Location
	InjectedTags                       []string
	// Skip has the sessions that are to leave no trace.
	Skip   []sessionkey.Pattern
	Owners openclaw.Owners
	// AgentFiles has the memory file of each OpenClaw agent. Indexes are Claude Code's.
	AgentFiles map[string]string
	Indexes    []string
	// KeepMasking saves how far the search for secrets has got.
	KeepMasking bool
}

// Bookmark is how far the conversations have been read. Its JSON form is stored.
type Bookmark struct {
	// Chats have been read up to the message Last.
	Chats []string `json:"chats,omitempty"`
	Last  int64    `json:"last,omitempty"`
	// Owners are those who were taken for the owner. With others, all is read again.
	Owners openclaw.Owners `json:"owners,omitempty"`
	// Noted are the messages that give a rule or withdraw one.
	Noted []int64 `json:"noted,omitempty"`
}

// Rule is a sentence of the owner's.
type Rule struct {
	Text    string
	Message int64
	At      time.Time
	// WithdrawnBy is the later message that took it back or replaced it, or 0.
	WithdrawnBy int64

	conversation int64
	subject      subject
}

// Book is the rules for one memory file, the oldest first.
type Book struct {
	Rules []*Rule
	// others lists the other files that the host loads.
	others func() []string
}

// Read returns the book of each memory file that has one, by path.
// It reads only what the bookmark has noted or not reached, and moves it on.
func Read(ctx context.Context, opts Options, mark *Bookmark) (map[string]*Book, error) {
	if len(opts.AgentFiles)+len(opts.Indexes) == 0 {
		return nil, nil
	}
	db, err := history.Open(ctx, opts.Database, history.Options{})
	if store.IsAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer db.Close()
	r := reader{Options: opts, db: db, passages: message.NewReader(opts.Zone, opts.InjectedTags), senders: map[int64]int{}}
	books, err := r.read(ctx, mark)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", opts.Database, err)
	}
	return books, nil
}

type reader struct {
	Options
	db       *history.Reader
	passages message.Reader
	// chats are the owner's conversations, by id.
	chats map[int64]chat
	// senders counts those of each conversation, once that is needed.
	senders map[int64]int
}

func (r *reader) read(ctx context.Context, mark *Bookmark) (map[string]*Book, error) {
	// What arrives from here on is read again next time.
	last, err := r.db.LastMessage(ctx)
	if err != nil {
		return nil, err
	}
	r.chats, err = r.ownersChats(ctx)
	if err != nil {
		return nil, err
	}
	ids, err := r.unread(ctx, *mark)
	if err != nil {
		return nil, err
	}
	turns, err := r.turnsOfNote(ctx, ids)
	if err != nil {
		return nil, err
	}
	books := map[string]*Book{}
	next := Bookmark{Last: last, Owners: r.Owners}
	for _, t := range turns {
		c := r.chats[t.Conversation]
		if books[c.file] == nil {
			books[c.file] = &Book{others: c.others}
		}
		if matters := books[c.file].Add(t); matters {
			next.Noted = append(next.Noted, t.Message)
		}
	}
	// If a noted message has gone, it may have another id now, as after an import into a restored backup.
	if slices.ContainsFunc(mark.Noted, func(id int64) bool { return !slices.Contains(next.Noted, id) }) {
		*mark = Bookmark{}
		return r.read(ctx, mark)
	}
	for _, c := range r.chats {
		next.Chats = append(next.Chats, c.name)
	}
	slices.Sort(next.Chats)
	*mark = next
	return books, r.dropSecrets(ctx, books)
}

// unread returns the noted messages and the new ones.
func (r *reader) unread(ctx context.Context, mark Bookmark) ([]int64, error) {
	ids := slices.Clone(mark.Noted)
	for id, c := range r.chats {
		var after int64
		if _, isKnown := slices.BinarySearch(mark.Chats, c.name); isKnown && slices.Equal(mark.Owners, r.Owners) {
			after = mark.Last
		}
		more, err := r.db.UserMessages(ctx, id, after)
		if err != nil {
			return nil, err
		}
		ids = append(ids, more...)
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// dropSecrets drops each rule that holds a secret, or a value that its conversation names as one.
func (r *reader) dropSecrets(ctx context.Context, books map[string]*Book) error {
	finder := masking.Finder{
		Content: content.Reader{DB: r.db, FilesDir: r.FilesDir},
		Cache:   &masking.Cache{StateDir: r.StateDir, Save: r.KeepMasking},
	}
	masker := finder.NewMasker(history.Filter{})
	for _, book := range books {
		var safe []*Rule
		for _, rule := range book.Rules {
			shown, err := masker.Text(ctx, rule.conversation, rule.Text)
			if err != nil {
				return err
			}
			if shown == rule.Text && !secrets.MayBeIn(rule.Text) {
				safe = append(safe, rule)
			}
		}
		book.Rules = safe
	}
	return nil
}
