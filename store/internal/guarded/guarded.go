// Package guarded is what compaction and repair share to change a conversation beside a running gateway:
// the guard, the undo record, and the writing of context rows and search rows.
package guarded

import (
	"context"
	"time"

	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// Journal is given an Edit before each change to a conversation of a database. An error stops the change.
type Journal func(database string, c tables.Conversation, edit Edit) error

// DB is a connection whose changes are journalled and guarded.
type DB struct {
	*conn.DB
	journal Journal
	hints   rowidHints
	groups  txGroups
}

// New returns a DB. journal may be nil.
func New(db *conn.DB, journal Journal) *DB {
	return &DB{DB: db, journal: journal, hints: rowidHints{byTable: map[string]map[string][]int64{}}}
}

// Step is one transaction's change to a conversation.
type Step struct {
	Conversation int64
	// Seen is the conversation's Presence when the change was planned.
	Seen tables.Presence
	// ClosesGapAmongSummaries makes the guard look harder at condensations.
	ClosesGapAmongSummaries bool
	// Edit may be rolled back and called again.
	Edit func(tx conn.Tx, now time.Time) error
	// Added are the summaries that Edit stores, which then get their search rows.
	Added []string
	// Load and OthersFollow decide whether it waits to share a transaction.
	Load         Load
	OthersFollow bool
}

// Apply confirms that no other program has been at the conversations, guards them, and edits them, all in one transaction.
func (db *DB) Apply(ctx context.Context, steps ...Step) error {
	return db.Write(ctx, func(tx conn.Tx) error {
		var ids []int64
		var added []string
		for _, step := range steps {
			if err := tables.ConfirmPresence(tx, step.Conversation, step.Seen); err != nil {
				return err
			}
			ids = append(ids, step.Conversation)
			if step.ClosesGapAmongSummaries {
				ids = append(ids, -step.Conversation) // see guard
			}
			added = append(added, step.Added...)
		}
		now := time.Now()
		if err := updateGuard(tx, now, ids...); err != nil {
			return err
		}
		for _, step := range steps {
			if err := step.Edit(tx, now); err != nil {
				return err
			}
		}
		return Index(tx, added...)
	})
}

// Record hands the journal an Edit, which fill makes from the database as it is.
func (db *DB) Record(ctx context.Context, c tables.Conversation, fill func(conn.Tx, *Edit) error) error {
	if db.journal == nil {
		return nil
	}
	var edit Edit
	err := db.Read(ctx, func(tx conn.Tx) error {
		edit = Edit{Texts: map[string]string{}}
		return fill(tx, &edit)
	})
	if err != nil {
		return err
	}
	return db.journal(db.Path(), c, edit)
}
