package memoryjob

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"lcmd/internal/chatrules"
	"lcmd/internal/files"
	"lcmd/memoryfile"
)

// chat is what the conversations hold for the memory files. One command reads it once.
type chat struct {
	books    map[string]*chatrules.Book
	bookmark chatrules.Bookmark
	err      error
}

// bookmarkKey stands among the paths of the memory files' records.
func (k *Keeper) bookmarkKey() string { return "rules given in " + k.settings.Chat.Database }

func (k *Keeper) readChat(ctx context.Context, mayWrite bool) *chat {
	opts := k.settings.Chat
	opts.AgentFiles = k.agentFiles()
	opts.KeepMasking = mayWrite
	for _, f := range k.settings.Files {
		if (file{File: f}).isIndex() {
			opts.Indexes = append(opts.Indexes, f.Path)
		}
	}
	c := &chat{}
	c.err = k.state.MemoryRecord(k.bookmarkKey(), &c.bookmark)
	if c.err == nil && opts.Database != "" {
		c.books, c.err = chatrules.Read(ctx, opts, &c.bookmark)
	}
	return c
}

// agentFiles gives a lone agent whose workspace cannot be found, as in a container, the lone file that the settings name.
func (k *Keeper) agentFiles() map[string]string {
	byAgent := map[string]string{}
	var others []string
	for _, f := range k.settings.Files {
		if f.Agent != "" {
			byAgent[f.Agent] = f.Path
		} else if !(file{File: f}).isClaudeCodes() {
			others = append(others, f.Path)
		}
	}
	if agents := k.settings.Host.Workspaces; len(agents) == 1 && len(others) == 1 {
		if _, err := os.Stat(agents[0].Path); errors.Is(err, fs.ErrNotExist) {
			byAgent[agents[0].Agent] = others[0]
		}
	}
	return byAgent
}

// catchUpWithChat reads the new messages, so that no later command has to.
func (n *night) catchUpWithChat(ctx context.Context) error {
	n.chat = n.readChat(ctx, !n.DryRun)
	if n.chat.err != nil || n.DryRun || n.chat.bookmark.Last == 0 {
		return n.chat.err
	}
	return n.state.SaveMemoryRecord(n.bookmarkKey(), n.chat.bookmark)
}

// bookOf returns nil if no rule was given for a file. It is a night that reports a database that cannot be read.
func (k *Keeper) bookOf(f file) *chatrules.Book {
	if k.chat == nil {
		k.chat = k.readChat(context.Background(), false)
	}
	return k.chat.books[f.Path]
}

func (o *opened) ruleProposals() []memoryfile.Proposal {
	book := o.bookOf(o.file)
	if book == nil {
		return nil
	}
	_, limit := o.limit()
	target := chatrules.Target{Content: o.content, Limit: limit, Protected: o.record.Protected}
	if folder, _ := o.folderWith(o.content); folder != nil { // the standing has the error
		target.Topics = folder.Listed()
	}
	return book.Proposals(target)
}

func countRules(proposals []memoryfile.Proposal) (count int) {
	for _, p := range proposals {
		if len(p.Changes) == 1 && p.Changes[0].Reason == chatrules.Given {
			count++
		}
	}
	return count
}

// protectRules keeps a rule that is taken back from being offered again.
func (o *opened) protectRules(before, after []byte) {
	if book := o.bookOf(o.file); book != nil {
		o.protect(book.Undone(before, after))
	}
}

// orAwaited returns a missing file as an empty one, if its folder exists and a rule waits for it.
func (k *Keeper) orAwaited(f file) file {
	if !errors.Is(f.err, fs.ErrNotExist) || f.Named || k.bookOf(f) == nil {
		return f
	}
	folder, err := realPath(f.workspace())
	awaited := file{File: f.File, real: filepath.Join(folder, filepath.Base(f.Path)), err: err, isAbsent: true}
	if o, err := k.open(awaited); err != nil || o.ruleProposals() == nil {
		return f
	}
	return awaited
}

func (o *opened) createIfAbsent() error {
	if !o.isAbsent {
		return nil
	}
	// To git, nil would be a file that does not exist.
	o.content = []byte{}
	handover := files.Watch(o.real)
	created, err := os.OpenFile(o.real, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = created.Close()
	}
	return errors.Join(err, handover.Close())
}
