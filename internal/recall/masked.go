package recall

import (
	"context"
	"math"
	"sync"

	"lcmd/internal/secrets"
	"lcmd/store"
	"lcmd/store/history"
)

const unlimited = math.MaxInt

// Masked is a Library as a model may see it: with no private text, and with each secret that a conversation
// names masked throughout it. Texts are masked first and cut afterwards. It serves one request.
type Masked struct {
	library  *Library
	findings *Findings

	mu sync.Mutex
	// budget is how many bytes may still be searched for secrets.
	budget int
	known  map[int64]*secrets.Known
}

// Masked returns l for a model's eyes. kept may be nil.
func (l *Library) Masked(kept *Findings) *Masked {
	if kept == nil {
		kept = &Findings{Save: l.KeepIndex}
	}
	return &Masked{library: l, findings: kept, budget: unlimited, known: map[int64]*secrets.Known{}}
}

// SecretsIn returns a function that gives the secrets of any conversation of db, as it stands then.
func SecretsIn(db *history.Reader, opts Options, kept *Findings) func(context.Context, int64) (*secrets.Known, error) {
	l := &Library{Options: opts, db: db}
	return func(ctx context.Context, conversation int64) (*secrets.Known, error) {
		return l.Masked(kept).secretsOf(ctx, conversation)
	}
}

// SecretsAtOnce returns the secrets of the conversations together, for a caller that cannot wait.
// If they are too long to be searched now, whatever looks like a password counts as one.
func SecretsAtOnce(ctx context.Context, db *history.Reader, opts Options, conversations []store.Conversation) (*secrets.Known, error) {
	const budget = 1 << 20
	m := (&Library{Options: opts, db: db}).Masked(&Findings{Save: true})
	m.budget = budget
	return m.gather(ctx, idsOf(conversations))
}

// secretsOf returns nil if m is nil, which stands for a caller who is shown everything.
func (m *Masked) secretsOf(ctx context.Context, conversation int64) (*secrets.Known, error) {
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
	m.known[conversation], err = m.gather(ctx, conversations)
	return m.known[conversation], err
}

// secretsAmong returns the secrets of the hits' conversations together.
func (m *Masked) secretsAmong(ctx context.Context, hits []Hit) (*secrets.Known, error) {
	all := new(secrets.Known)
	seen := map[int64]bool{}
	for _, h := range hits {
		if seen[h.Conversation] {
			continue
		}
		seen[h.Conversation] = true
		known, err := m.secretsOf(ctx, h.Conversation)
		if err != nil {
			return nil, err
		}
		all = all.With(known.Values())
	}
	return all, nil
}

// noConversation is that of a note.
const noConversation = 0

// conversationsFor returns the one given, or for a note those last used, from which it may have been written.
func (m *Masked) conversationsFor(ctx context.Context, conversation int64) ([]int64, error) {
	const mostRecent = 8
	if conversation != noConversation {
		return []int64{conversation}, nil
	}
	if m.library.db == nil {
		return nil, nil
	}
	all, err := m.library.db.Activities(ctx, m.library.visible)
	var ids []int64
	for _, a := range all[:min(len(all), mostRecent)] {
		ids = append(ids, a.ID)
	}
	return ids, err
}

func (m *Masked) gather(ctx context.Context, conversations []int64) (*secrets.Known, error) {
	var all []string
	for _, id := range conversations {
		values, left, err := m.library.secretsOf(ctx, m.findings, id, m.budget)
		if err != nil {
			return nil, err
		}
		all, m.budget = append(all, values...), left
	}
	known := new(secrets.Known).With(all)
	if m.budget < 0 {
		return known.Wary(), nil
	}
	return known, nil
}

// Grep is Library.Grep. It gives no hit for what is masked or private.
func (m *Masked) Grep(ctx context.Context, q Query) (Hits, error) { return m.library.grep(ctx, m, q) }

// Describe is Library.Describe.
func (m *Masked) Describe(ctx context.Context, s Selection, id string, maxTokens int) (Description, error) {
	return m.library.describe(ctx, m, s, id, maxTokens)
}

// Expand is Library.Expand. Its cursors count in the masked text.
func (m *Masked) Expand(ctx context.Context, e Expansion) (Page, error) {
	return m.library.expand(ctx, m, e)
}

// Context is Library.Context.
func (m *Masked) Context(ctx context.Context, s Selection, dir string, opts ContextOptions) (Context, error) {
	opts.masked = m
	return m.library.Context(ctx, s, dir, opts)
}

// Stats is Library.Stats, which quotes nothing.
func (m *Masked) Stats(ctx context.Context, s Selection) (Stats, error) {
	return m.library.Stats(ctx, s)
}

// text hides what must be hidden in a text of a conversation.
func (m *Masked) text(ctx context.Context, conversation int64, text string) (string, error) {
	known, err := m.secretsOf(ctx, conversation)
	return hidden(known, text), err
}

// blocks returns the blocks of r as they may be shown.
func (m *Masked) blocks(ctx context.Context, r store.Message) ([]block, error) {
	known, err := m.secretsOf(ctx, r.Conversation)
	if err != nil || known == nil {
		return blocksOf(r), err
	}
	return hiddenBlocks(ctx, m.library.db, known, blocksOf(r))
}

// hidden leaves text as it is if known is nil.
func hidden(known *secrets.Known, text string) string {
	if known == nil {
		return text
	}
	return known.Hide(text)
}

// hiddenBlocks masks the blocks of one message. Of a long one it masks the head, and leaves the rest to Library.source.
func hiddenBlocks(ctx context.Context, db *history.Reader, known *secrets.Known, blocks []block) ([]block, error) {
	if known == nil {
		return blocks, nil
	}
	open := 0
	for i, b := range blocks {
		stream := known.Stream(open)
		if b.text.IsWhole() {
			blocks[i].text = store.Literal(stream.Write(b.text.Head) + stream.Close())
			open = stream.Open()
			continue
		}
		blocks[i].long = &longText{b.text, known, open}
		start := stream.Write(b.text.Head) + stream.Certain()
		blocks[i].text = store.Text{Head: start, Size: max(b.text.Size, len(start)+1)}
		if i == len(blocks)-1 {
			break
		}
		// The rest may open a tag that hides the next block.
		err := db.Slices(ctx, b.text, len(b.text.Head), func(slice string) bool {
			stream.Write(slice)
			return true
		})
		if err != nil {
			return nil, err
		}
		stream.Close()
		open = stream.Open()
	}
	return blocks, nil
}

// longText is a text that is masked while it is read.
type longText struct {
	stored store.Text
	known  *secrets.Known
	// open counts the <private> tags around its start.
	open int
}

// source reads a block from an offset on.
func (l *Library) source(ctx context.Context, b block, from int) source {
	if b.long == nil {
		return func(visit func(string) bool) error { return l.db.Slices(ctx, b.text, from, visit) }
	}
	stored := l.source(ctx, block{text: b.long.stored}, 0)
	return stored.through(b.long.known.Stream(b.long.open)).from(from)
}
