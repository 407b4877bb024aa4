package intake

import (
	"context"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/store"
	"lcmd/store/internal/conn"
)

// SQLite tries a busy lock again after 1, 3, 8, 18, 33, 53 and 78 ms. So a lock
// that is held for about appendHold, and then free for conn.PollGap, is soon had.
const appendHold = 40 * time.Millisecond

// NewMessage is a message to append. It has at least one part.
type NewMessage struct {
	To *Destination
	// Identity is the same wherever and whenever this message is read.
	Identity string
	// SessionID and EntryID are the transcript's names for its session and record. Sender is JSON.
	SessionID, EntryID, Sender string
	// IsAnchor is set if the gateway knows the message by EntryID too, and NeedsTrust if that gateway is surely 1.0 or later.
	IsAnchor, NeedsTrust bool
	Role, Content        string
	Tokens               int
	At                   time.Time
	Parts                []NewPart
	Files                []NewFile
}

// NewPart is one block of a NewMessage. ToolInput and Metadata are JSON.
type NewPart struct {
	Type, Text                      string
	ToolCallID, ToolName, ToolInput string
	Metadata                        string
}

// FileSummaryHeading stands between a file's reference and its description, and is left out of the search index.
const FileSummaryHeading = "\n\nExploration Summary:\n"

// NewFile records a payload that has been written outside the database.
type NewFile struct {
	ID, Name, MimeType, Path, Summary string
	Bytes, Lines                      int64
}

// Destination picks a message's conversation, under the write lock.
type Destination struct {
	// The candidates are the conversations of SessionID or, if that is empty, those whose key starts with KeyPrefix.
	SessionID, KeyPrefix string
	// Choose returns one of them, whose title it may change, or one to create, with no ID.
	Choose func(candidates []store.Titled) store.Titled
	// Watched is a conversation that must have had no message from another program after LastSeq,
	// which moves on with each transaction.
	Watched, LastSeq int64
	// Succeeds, if set, lets a new conversation take its key from one that ended by then, and that only imports have written to.
	Succeeds time.Time
}

// Fate is what became of a message.
type Fate int

// The fates.
const (
	Added Fate = iota
	AlreadyStored
	// Overtaken means that the watched conversation has grown, and may now hold the message.
	Overtaken
)

// Receipt is the fate of a message, and its conversation.
type Receipt struct {
	Fate
	store.Conversation
}

// Appender adds messages to the ends of conversations. It is for one goroutine.
type Appender struct {
	db *conn.DB
	// weight is what one transaction can take, as learnt from those before.
	weight int
	next   time.Time
}

// Appender returns a new Appender. From then on the DB must write through it alone, as it takes over the checkpoints of the log.
func (d *DB) Appender() *Appender { return &Appender{db: d.db, weight: 150_000} }

// Weight measures the work of storing m, in bytes of text to index.
func (m *NewMessage) Weight() int {
	weight := 400 + len(m.Content)
	for _, p := range m.Parts {
		weight += 200 + (len(p.Text)+len(p.ToolInput)+len(p.Metadata))/8
	}
	return weight
}

// Capacity is the weight that the next transaction will take.
func (a *Appender) Capacity() int { return a.weight }

// Append stores the first of messages, as many as fit into one short
// transaction, with their parts, files, search rows and context items. It
// returns a receipt for each of those. No message is ever stored twice.
func (a *Appender) Append(ctx context.Context, messages []NewMessage) (receipts []Receipt, err error) {
	if err := a.pause(); err != nil {
		return nil, err
	}
	var identities []string
	for weight := 0; len(identities) < len(messages) && weight < a.weight; {
		m := &messages[len(identities)]
		identities = append(identities, m.Identity)
		weight += m.Weight()
	}
	var start time.Time
	var weight int
	var b *batch
	err = a.db.WriteAtOnce(ctx, func(tx conn.Tx) error {
		start = time.Now()
		b = newBatch(tx)
		weight = 0
		receipts = nil
		if err := eachImported(tx, identities, func(i int) { b.stored[identities[i]] = true }); err != nil {
			return err
		}
		// The search rows and the commit need the rest of the time.
		for i := 0; i < len(identities) && (i == 0 || time.Since(start) < appendHold*6/10); i++ {
			receipt, err := b.add(&messages[i])
			if err != nil {
				return err
			}
			receipts = append(receipts, receipt)
			weight += messages[i].Weight()
		}
		return b.finish()
	})
	if err != nil {
		return nil, err
	}
	b.moveWatches()
	held := time.Since(start)
	a.next = time.Now().Add(conn.PollGap)
	if held > appendHold || weight >= a.weight {
		fitting := int(float64(weight) * float64(appendHold) / float64(held+1))
		a.weight = min(max(fitting, a.weight/2, 20_000), a.weight*5/4)
	}
	return receipts, nil
}

// pause lets others write. The log is copied back meanwhile, and not as part of a commit that is being timed.
func (a *Appender) pause() error {
	if a.next.IsZero() {
		return nil
	}
	err := a.db.Pragma(`PRAGMA wal_autocheckpoint = 0; PRAGMA cache_size = -8000; PRAGMA wal_checkpoint(PASSIVE)`)
	time.Sleep(time.Until(a.next))
	if sqlite.CodeOf(err) == sqlite.Busy {
		return nil
	}
	return err
}
