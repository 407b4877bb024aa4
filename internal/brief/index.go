package brief

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lcmd/internal/content"
	"lcmd/internal/files"
	"lcmd/store"
	"lcmd/store/history"
)

// Folder is that of the indexes, in the state folder.
const Folder = "briefing"

// A change to what is marked, as by a new rule of the ledger, must raise this.
const indexFormat = 6

// index says which messages matter to a briefing, so that it need not read the rest.
// It holds no text: what is shown is read, and masked, as it stands in the database then.
type index struct {
	Format   int
	Outlines map[int64]*outline

	path      string
	isChanged bool
}

// outline is what is known of one conversation.
type outline struct {
	// Reached is the last message that has been read, and Messages counts those up to it.
	Reached  history.Position
	Messages int
	Visits   []*visit

	// hasGap is set if older messages were passed over for want of time. Such an outline is not saved.
	hasGap bool
}

// visit is what one session did in one conversation. Its lists are of message ids, oldest first.
type visit struct {
	store.Session
	First, Last time.Time
	// Reached is its last message.
	Reached history.Position
	// Opening is its first request, or 0.
	Opening int64
	// Talk is what was said. Work and Plans are the calls and results of which the ledger made something.
	Talk, Work, Plans []int64
	// BeforeCalls is the talk that a tool call followed.
	BeforeCalls []int64
	// Withdrawals have the form of taking a rule back, as many that do nothing of the kind have too.
	Rules, Withdrawals, Vetoes []source
	// LastSaid is the user's last message, or 0.
	LastSaid int64
	// Awaited are the calls whose results are still to come, and the starts of commands that still run.
	Awaited []int64
	// followsGap is set if its first messages may not have been read.
	followsGap bool
}

// source is a message, with the call that it answers, if any.
type source struct {
	Call, Message int64
	// Previous is set for a statement: the one that the user made before it.
	Previous int64
}

func (s source) ids() []int64 {
	if s.Call == 0 {
		return []int64{s.Message}
	}
	return []int64{s.Call, s.Message}
}

// loadIndex returns an empty index if that of the database is missing, damaged or of another format.
func loadIndex(stateDir, database string) *index {
	name := sha256.Sum256([]byte(database))
	path := filepath.Join(stateDir, Folder, fmt.Sprintf("%x.gob", name[:6]))
	encoded, _ := os.ReadFile(path) // without the file, all is read again
	ix := &index{path: path}
	err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(ix)
	if err != nil || ix.Format != indexFormat || ix.Outlines == nil {
		return &index{Format: indexFormat, Outlines: map[int64]*outline{}, path: path}
	}
	return ix
}

// save may undo what another process has saved meanwhile, which costs the next one only time.
func (ix *index) save() error {
	if !ix.isChanged {
		return nil
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(ix); err != nil {
		return err
	}
	return files.WriteCache(ix.path, encoded.Bytes())
}

// outlineOf returns what is known of a conversation, or an empty outline if that has lost messages or been replaced.
func (r *reader) outlineOf(ctx context.Context, conversation int64) (*outline, error) {
	known := r.index.Outlines[conversation]
	if known == nil {
		return new(outline), nil
	}
	// An import into a restored backup may give the same ids to the sessions in another order, so the end of each is checked.
	var ends []history.Position
	var ids []int64
	for _, v := range known.Visits {
		ends, ids = append(ends, v.Reached), append(ids, v.Reached.Message)
	}
	endsNow, err := r.content.DB.PositionsOf(ctx, conversation, ids)
	if err != nil {
		return nil, err
	}
	count, err := r.content.DB.CountThrough(ctx, conversation, known.Reached)
	if err != nil || slices.Equal(endsNow, ends) && count == known.Messages {
		return known, err
	}
	delete(r.index.Outlines, conversation)
	r.index.isChanged = true
	return new(outline), nil
}

// update brings the outline of a conversation up to date. Of its new messages it reads the newest most.
func (r *reader) update(ctx context.Context, conversation int64, most int) (*outline, error) {
	o, err := r.outlineOf(ctx, conversation)
	if err != nil {
		return nil, err
	}
	from, err := r.content.DB.PositionBefore(ctx, conversation, o.Reached, most)
	if err != nil {
		return nil, err
	}
	if from != o.Reached {
		o = o.withGap()
	}
	stretches, err := r.content.DB.Stretches(ctx, conversation, from)
	if err != nil {
		return nil, err
	}
	for _, stretch := range stretches {
		for ids := range slices.Chunk(stretch.Messages, 8*content.Batch) {
			if err := r.extend(ctx, o, stretch, ids); err != nil {
				return nil, err
			}
		}
	}
	return o, nil
}

// withGap returns a copy that can be extended with no effect on the index.
func (o *outline) withGap() *outline {
	copied := &outline{hasGap: true}
	for _, v := range o.Visits {
		copied.Visits = append(copied.Visits, new(*v))
	}
	return copied
}

// extend adds the next messages of a stretch, either all or none.
func (r *reader) extend(ctx context.Context, o *outline, stretch history.Stretch, ids []int64) error {
	at := slices.IndexFunc(o.Visits, func(v *visit) bool { return v.Session == stretch.Session })
	v := &visit{Session: stretch.Session, First: stretch.First, followsGap: o.hasGap}
	if at >= 0 {
		v = o.Visits[at]
	}
	passages, err := r.passages(ctx, slices.Concat(v.Awaited, ids))
	if err != nil {
		return err
	}
	reached, err := r.content.DB.PositionOf(ctx, stretch.Conversation, ids[len(ids)-1])
	if err != nil {
		return err
	}
	if at < 0 {
		o.Visits = append(o.Visits, v)
	}
	v.mark(passages)
	v.Last = stretch.Last
	v.Reached = reached
	o.Reached = reached
	o.Messages += len(ids)
	if !o.hasGap {
		r.index.Outlines[stretch.Conversation] = o
		r.index.isChanged = true
	}
	return nil
}
