package store

import (
	"context"
	"fmt"
	"math"

	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// Snapshot is one consistent view of a conversation.
//
// Items are in context order. The last Unlisted of them are messages that have
// no context row yet; Commit gives them one.
type Snapshot struct {
	Conversation
	Presence Presence
	Debt     Debt
	Items    []Item
	Unlisted int
	// IsPartial is set if older items were left out.
	IsPartial bool
}

// Tokens is the size of the items.
func (snap *Snapshot) Tokens() int { return sumTokens(snap.Items) }

func sumTokens(items []Item) int {
	total := 0
	for i := range items {
		total += items[i].Tokens
	}
	return total
}

// Snapshot reads a conversation. It returns ErrChanged if that has been deleted.
func (s *Store) Snapshot(ctx context.Context, c Conversation) (*Snapshot, error) {
	return s.SnapshotOfEnd(ctx, c, math.MaxInt32)
}

// ContextTokens is the size of a whole context.
func (s *Store) ContextTokens(ctx context.Context, conversation int64) (size int, err error) {
	err = s.db.Scan(ctx, `
		SELECT CAST(total(max(coalesce(m.token_count, s.token_count), 0)) AS INTEGER)
		FROM context_items i LEFT JOIN messages m USING (message_id) LEFT JOIN summaries s USING (summary_id)
		WHERE i.conversation_id = ?`, []any{conversation}, &size)
	return size, err
}

// SnapshotOfEnd is Snapshot, but of a context that is much longer it reads only the newest items.
func (s *Store) SnapshotOfEnd(ctx context.Context, c Conversation, newest int) (*Snapshot, error) {
	return conn.Get(ctx, s.db.Reader, func(tx conn.Tx) (snap *Snapshot, err error) {
		snap = &Snapshot{Conversation: c}
		snap.Presence, err = tables.ReadPresence(tx, c.ID)
		if err != nil {
			return nil, err
		}
		snap.Archived = snap.Presence.Archived
		snap.Debt, err = tables.ReadDebt(tx, c.ID)
		if err != nil {
			return nil, err
		}
		if err := snap.readContext(tx, newest); err != nil {
			return nil, err
		}
		if !c.Imported() {
			return snap, nil
		}
		unlisted, err := tables.ReadUnlisted(tx, c.ID, snap.Items)
		if err != nil {
			return nil, err
		}
		snap.Items = append(snap.Items, unlisted...)
		snap.Unlisted = len(unlisted)
		return snap, nil
	})
}

func (snap *Snapshot) readContext(tx conn.Tx, newest int) error {
	// What is left out is then far from the range that a waiting gateway has picked, which starts at the oldest message.
	most := int64(newest) + int64(newest)/8
	var count, from int64
	err := tx.QueryRow(`
		SELECT (SELECT count(*) FROM (SELECT 1 FROM context_items WHERE conversation_id = ?1 LIMIT ?2 + 1)),
			coalesce((SELECT ordinal FROM context_items WHERE conversation_id = ?1 ORDER BY ordinal DESC LIMIT 1 OFFSET ?3 - 1), 0)`,
		snap.ID, most, newest).Scan(&count, &from)
	if err != nil {
		return err
	}
	snap.IsPartial = count > most
	if !snap.IsPartial {
		from = math.MinInt64
	}
	snap.Items, err = tables.ReadItems(tx, make([]Item, 0, count),
		`SELECT * FROM context_items WHERE conversation_id = ? AND ordinal >= ?`, snap.ID, from)
	if err != nil {
		return err
	}
	return checkRepeats(snap.Items)
}

// start is the ordinal from which the snapshot has the context.
func (snap *Snapshot) start() int {
	if snap.IsPartial {
		return snap.Items[0].Ordinal
	}
	return tables.WholeContext
}

func checkRepeats(items []Item) (err error) {
	// Message ids nearly always rise, and while they do none can be a repeat.
	var newest int64
	var suspects []Ref
	for i := range items {
		if ref := items[i].Ref; ref.MessageID > newest {
			newest = ref.MessageID
		} else {
			suspects = append(suspects, ref)
		}
	}
	seen := make(map[Ref]int, len(suspects))
	for _, ref := range suspects {
		seen[ref] = 0
	}
	for i := 0; err == nil && len(seen) > 0 && i < len(items); i++ {
		if times, isSuspect := seen[items[i].Ref]; times > 0 {
			err = fmt.Errorf("%w: it holds %s twice", ErrDamaged, items[i].Ref)
		} else if isSuspect {
			seen[items[i].Ref] = 1
		}
	}
	return err
}
