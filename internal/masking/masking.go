// Package masking finds the secrets that a stored conversation names, so that they can be masked throughout it.
package masking

import (
	"context"
	"math"
	"slices"
	"sync"

	"lcmd/internal/content"
	"lcmd/internal/secrets"
	"lcmd/store"
	"lcmd/store/history"
)

const unlimited = math.MaxInt

// Finder searches the conversations of one database.
type Finder struct {
	Content content.Reader
	Cache   *Cache
}

// SecretsOf returns the secrets of a conversation as it stands now.
func (f Finder) SecretsOf(ctx context.Context, conversation int64) (*secrets.Known, error) {
	return f.gather(ctx, []int64{conversation}, unlimited)
}

// SecretsOfAll returns the secrets of the conversations together.
func (f Finder) SecretsOfAll(ctx context.Context, conversations []int64) (*secrets.Known, error) {
	return f.gather(ctx, conversations, unlimited)
}

// SecretsAtOnce is SecretsOfAll for a caller that cannot wait.
// If they are too long to be searched now, whatever looks like a password counts as one.
func (f Finder) SecretsAtOnce(ctx context.Context, conversations []int64) (*secrets.Known, error) {
	const budget = 1 << 20
	return f.gather(ctx, conversations, budget)
}

// gather searches about budget bytes at most.
func (f Finder) gather(ctx context.Context, conversations []int64, budget int) (*secrets.Known, error) {
	var all []string
	for _, id := range conversations {
		values, left, err := f.newScan(id, budget).run(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, values...)
		budget = left
	}
	known := new(secrets.Known).With(all)
	if budget < 0 {
		return known.Wary(), nil
	}
	return known, nil
}

// Tend searches those of the conversations that have grown by more than SecretsAtOnce should have to read.
func (f Finder) Tend(ctx context.Context, conversations []int64) error {
	for _, id := range conversations {
		s := f.newScan(id, unlimited)
		isBehind, err := s.isBehind(ctx)
		if err == nil && isBehind {
			_, _, err = s.run(ctx)
			// However short it is, the next night is not to search it again.
			f.Cache.keep(s.path, s.findings)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// NoConversation is that of a note.
const NoConversation = 0

// Masker hides secrets and private text for one request, and searches each conversation once.
// A nil Masker stands for a caller who is shown everything.
type Masker struct {
	finder  Finder
	visible history.Filter

	mu    sync.Mutex
	known map[int64]*secrets.Known
}

// NewMasker returns a Masker for a caller who sees the conversations in visible.
func (f Finder) NewMasker(visible history.Filter) *Masker {
	return &Masker{finder: f, visible: visible, known: map[int64]*secrets.Known{}}
}

// SecretsOf returns the secrets to mask in a conversation, or nil if m is nil.
func (m *Masker) SecretsOf(ctx context.Context, conversation int64) (*secrets.Known, error) {
	if m == nil {
		return nil, nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if known := m.known[conversation]; known != nil {
		return known, nil
	}
	conversations, err := m.conversationsFor(ctx, conversation)
	if err != nil {
		return nil, err
	}
	m.known[conversation], err = m.finder.gather(ctx, conversations, unlimited)
	return m.known[conversation], err
}

// SecretsAmong returns the secrets of some conversations together, or nil if m is nil.
func (m *Masker) SecretsAmong(ctx context.Context, conversations []int64) (*secrets.Known, error) {
	if m == nil {
		return nil, nil
	}
	var all []string
	for _, id := range slices.Compact(slices.Sorted(slices.Values(conversations))) {
		known, err := m.SecretsOf(ctx, id)
		if err != nil {
			return nil, err
		}
		all = append(all, known.Values()...)
	}
	return new(secrets.Known).With(all), nil
}

// conversationsFor returns the one given, or for a note those last used, from which it may have been written.
func (m *Masker) conversationsFor(ctx context.Context, conversation int64) ([]int64, error) {
	const mostRecent = 8
	if conversation != NoConversation {
		return []int64{conversation}, nil
	}
	db := m.finder.Content.DB
	if db == nil {
		return nil, nil
	}
	all, err := db.Activities(ctx, m.visible)
	var ids []int64
	for _, a := range all[:min(len(all), mostRecent)] {
		ids = append(ids, a.ID)
	}
	return ids, err
}

// Text returns a text of a conversation as it may be shown.
func (m *Masker) Text(ctx context.Context, conversation int64, text string) (string, error) {
	known, err := m.SecretsOf(ctx, conversation)
	if err != nil {
		return "", err
	}
	return content.Hide(known, text), nil
}

// Blocks returns the blocks of a message as they may be shown.
func (m *Masker) Blocks(ctx context.Context, message store.Message) ([]content.Block, error) {
	if m == nil {
		return content.BlocksOf(message), nil
	}
	known, err := m.SecretsOf(ctx, message.Conversation)
	if err != nil {
		return nil, err
	}
	return m.finder.Content.HiddenBlocks(ctx, known, message)
}
