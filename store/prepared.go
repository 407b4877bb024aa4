package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// PreparedLeaf is a summary of messages that a 1.0 gateway has written in the background, and has not put into the context.
type PreparedLeaf struct {
	Content, Model string
	MessageIDs     []int64

	// fingerprint is the gateway's hash of the messages, which then stood from firstOrdinal on.
	fingerprint  string
	firstOrdinal int
}

// PreparedLeaves returns, newest first, the prepared leaves that start at a raw item and whose messages are unchanged.
// Those of a stale batch count too: any change to a context makes a whole batch stale, our own first pass included.
func (s *Store) PreparedLeaves(ctx context.Context, conversation int64) ([]PreparedLeaf, error) {
	if !s.db.Schema().HasTable(conn.NodeMessagesTable) {
		return nil, nil
	}
	return conn.Get(ctx, s.db.Reader, func(tx conn.Tx) (unchanged []PreparedLeaf, err error) {
		all, err := readPrepared(tx, conversation)
		if err != nil {
			return nil, err
		}
		for _, leaf := range all {
			fingerprint, err := fingerprintNow(tx, leaf)
			if err != nil {
				return nil, err
			}
			if fingerprint == leaf.fingerprint {
				unchanged = append(unchanged, leaf)
			}
		}
		return unchanged, nil
	})
}

func readPrepared(tx conn.Tx, conversation int64) (all []PreparedLeaf, err error) {
	const itsMessages = conn.NodeMessagesTable + ` WHERE node_id = n.node_id`
	var leaf PreparedLeaf
	err = sqlite.Each(tx, `
		SELECT content, model, source_fingerprint, ordinal_start,
			(SELECT group_concat(CAST(message_id AS INTEGER) ORDER BY ordinal) FROM `+itsMessages+`)
		FROM `+conn.NodeTable+` n
		WHERE conversation_id = ?1 AND status IN ('ready', 'stale') AND kind = 'leaf' AND content IS NOT NULL
			AND (SELECT message_id FROM `+itsMessages+` ORDER BY ordinal)
				IN (SELECT message_id FROM context_items WHERE conversation_id = ?1)
		ORDER BY rowid DESC`, []any{conversation},
		[]any{&leaf.Content, &leaf.Model, &leaf.fingerprint, &leaf.firstOrdinal, (*tables.Integers)(&leaf.MessageIDs)},
		func() { all = append(all, leaf) })
	return all, err
}

// fingerprintNow hashes a leaf's messages as lossless-claw 1.0.0-beta.4 does in pending-summary-coordinator.ts.
// If a release does it otherwise, or a message is too large to read whole, the leaf only looks changed.
func fingerprintNow(tx conn.Tx, leaf PreparedLeaf) (string, error) {
	var (
		items         []any
		id, seq, size int64
		role, content string
		createdAt     time.Time
	)
	err := sqlite.Each(tx, `
		SELECT message_id, seq, role, CAST(token_count AS INTEGER), `+conn.Millis("created_at")+`,
			iif(octet_length(content) > ?, '', content)
		FROM json_each(?) wanted CROSS JOIN messages ON message_id = wanted.value`,
		[]any{tables.HugeBytes, conn.JSONArray(leaf.MessageIDs)},
		[]any{&id, &seq, &role, &size, conn.TimeFrom(&createdAt), &content},
		func() {
			ordinal := leaf.firstOrdinal + len(items)
			text := gatewayDigest("message-content", content)
			items = append(items, gatewayDigest("pending-message-item", ordinal, id, seq, role, size, conn.EventTime(createdAt), text))
		})
	return gatewayDigest("pending-node-source", items...), err
}

func gatewayDigest(kind string, parts ...any) string {
	text := []byte(kind)
	for _, part := range parts {
		text = fmt.Appendf(text, "\x00%v", part)
	}
	return fmt.Sprintf("%x", sha256.Sum256(text))
}
