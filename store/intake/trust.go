package intake

import (
	"context"
	_ "embed"
	"errors"
	"slices"

	"lcmd/internal/sqlite"
	"lcmd/store"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// trustTable vouches for entry ids. After one id that it lacks, lossless-claw 1.0 stores each new message of the user's twice.
const trustTable = "message_transcript_anchor_trust"

//go:embed trust.sql
var trustSchema string

const vouchQuery = `
	INSERT INTO ` + trustTable + ` (message_id, conversation_id, transcript_entry_id, trust_state, source, verified_at)
	SELECT message_id, conversation_id, transcript_entry_id, 'verified', 'lcmd-import', datetime('now')
	FROM messages WHERE message_id = ? AND transcript_entry_id IS NOT NULL
	ON CONFLICT DO UPDATE SET trust_state = 'verified', source = excluded.source, reason = NULL, verified_at = excluded.verified_at`

// Vouch gives trust rows to the gateway's messages that were imported while there was no table for them. It seldom has to write.
// It adds the table only to a database that an earlier lcmd made and the plugin has never opened.
func Vouch(ctx context.Context, path string, opts store.Options) error {
	reader, err := conn.Open(ctx, path, true, opts.LockWait)
	if err != nil {
		return err
	}
	messages, err := conn.Get(ctx, reader.Reader, readUnvouched)
	err = errors.Join(err, reader.Close())
	if err != nil || len(messages) == 0 {
		return err
	}
	db, err := conn.Open(ctx, path, false, opts.LockWait)
	if err != nil {
		return err
	}
	const perTransaction = 500
	for some := range slices.Chunk(messages, perTransaction) {
		if err == nil {
			err = db.Write(ctx, func(tx conn.Tx) error { return vouchFor(tx, some) })
		}
	}
	return errors.Join(err, db.Close())
}

func vouchFor(tx conn.Tx, messages []int64) error {
	if _, err := tx.Exec(trustSchema); err != nil {
		return err
	}
	b := newBatch(tx)
	for _, id := range messages {
		if _, err := b.insert(vouchQuery, id); err != nil {
			return err
		}
	}
	return nil
}

// readUnvouched also takes the ids that the plugin has doubted for no other reason.
func readUnvouched(tx conn.Tx) (messages []int64, err error) {
	lacksTrust := `NOT EXISTS (SELECT 1 FROM ` + trustTable + ` WHERE message_id = m.message_id
		AND coalesce(reason, '') NOT IN ('entry id lacks explicit trust', 'blank content cannot prove entry id'))`
	if !tx.HasTable(trustTable) {
		isOurs, err := hasOnlyOurTables(tx)
		if err != nil || !isOurs {
			return nil, err
		}
		lacksTrust = `TRUE`
	}
	begun, err := tables.ReadTitled(tx, `active AND NOT `+firstIsForeign)
	if err != nil {
		return nil, err
	}
	var gateways []int64
	for _, c := range begun {
		if !c.Imported() {
			gateways = append(gateways, c.ID)
		}
	}
	return sqlite.Column[int64](tx, `
		SELECT message_id FROM messages m WHERE conversation_id IN (SELECT value FROM json_each(?)) AND transcript_entry_id IS NOT NULL
			AND `+lacksTrust+` AND NOT `+tables.IsForeign, conn.JSONArray(gateways))
}

func hasOnlyOurTables(tx conn.Tx) (isOurs bool, err error) {
	err = tx.QueryRow(`
		SELECT NOT EXISTS (SELECT 1 FROM sqlite_schema
			WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB '*_fts*' AND NOT instr(?, sql))`, newSchema).Scan(&isOurs)
	return isOurs, err
}
