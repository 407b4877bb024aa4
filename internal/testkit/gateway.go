package testkit

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"

	"lcmd/internal/sqlite"
)

// Pass is a compaction by the gateway that has picked its range and is waiting
// for its model. Like the real one, it never looks at the context again.
type Pass struct {
	// ID starts with "sum_9a7e", so that checks can tell the gateway's summaries.
	ID           string
	db           *DB
	conversation int64
	first, last  int
	sources      []string
	isLeaf       bool
}

// StartPass picks count adjacent items of one type, "message" or "summary", from the oldest on.
func (db *DB) StartPass(conversation int64, itemType string, count int) Pass {
	db.t.Helper()
	picked := `(SELECT * FROM context_items WHERE conversation_id = ? AND item_type = ? ORDER BY ordinal LIMIT ?)`
	args := []any{conversation, itemType, count}
	return Pass{
		ID: fmt.Sprintf("sum_9a7e%011xf", rand.Uint64()>>20), db: db, conversation: conversation, isLeaf: itemType == "message",
		first: db.Int(`SELECT min(ordinal) FROM `+picked, args...), last: db.Int(`SELECT max(ordinal) FROM `+picked, args...),
		sources: db.Rows(`SELECT coalesce(message_id, summary_id) FROM `+picked, args...),
	}
}

// Finish stores the summary and replaces the range in one transaction, as releases from 0.6.2 do.
func (p Pass) Finish() error { return p.inTx(p.insert, p.swap) }

// FinishInSteps commits the summary before it replaces the range, as older releases do.
func (p Pass) FinishInSteps() error {
	if err := p.inTx(p.insert); err != nil {
		return err
	}
	return p.inTx(p.swap)
}

func (p Pass) inTx(steps ...func() []string) error {
	var script []string
	for _, step := range steps {
		script = append(script, step()...)
	}
	return sqlite.InTx(context.Background(), p.db.DB, func(tx *sql.Tx) error {
		_, err := tx.Exec(strings.Join(script, ";"))
		return err
	})
}

func (p Pass) insert() []string {
	list := "json_each('[\"" + strings.Join(p.sources, `","`) + "\"]')"
	lineage, columns := "summary_parents", `'condensed', max(depth) + 1, min(earliest_at), max(latest_at), sum(descendant_count + 1),
		sum(token_count + descendant_token_count), sum(source_message_token_count) FROM summaries WHERE summary_id`
	if p.isLeaf {
		lineage, columns = "summary_messages", `'leaf', 0, strftime('%Y-%m-%dT%H:%M:%fZ', min(created_at)), strftime('%Y-%m-%dT%H:%M:%fZ', max(created_at)),
			0, 0, sum(token_count) FROM messages WHERE message_id`
	}
	script := []string{
		fmt.Sprintf(`INSERT INTO summaries (summary_id, conversation_id, content, token_count, kind, depth, earliest_at, latest_at,
			descendant_count, descendant_token_count, source_message_token_count)
			SELECT '%s', %d, 'A summary that the gateway wrote.', 9, %s IN (SELECT value FROM %s)`, p.ID, p.conversation, columns, list),
		fmt.Sprintf(`INSERT INTO %s SELECT '%s', value, key FROM %s`, lineage, p.ID, list),
	}
	for _, table := range []string{"summaries_fts", "summaries_fts_cjk"} {
		if p.db.hasTable(table) {
			script = append(script, fmt.Sprintf(`INSERT INTO %s SELECT summary_id, content FROM summaries WHERE summary_id = '%s'`, table, p.ID))
		}
	}
	return script
}

func (p Pass) swap() []string {
	return []string{
		fmt.Sprintf(`DELETE FROM context_items WHERE conversation_id = %d AND ordinal BETWEEN %d AND %d`, p.conversation, p.first, p.last),
		fmt.Sprintf(`INSERT INTO context_items (conversation_id, ordinal, item_type, summary_id) VALUES (%d, %d, 'summary', '%s')`, p.conversation, p.first, p.ID),
		fmt.Sprintf(`UPDATE context_items SET ordinal = -ranked.n FROM (SELECT rowid AS id, row_number() OVER (ORDER BY ordinal) AS n
			FROM context_items WHERE conversation_id = %d) ranked WHERE context_items.rowid = ranked.id`, p.conversation),
		`UPDATE context_items SET ordinal = -1 - ordinal WHERE ordinal < 0`,
	}
}

// NewSession does what /new does: it removes the raw items and the shallow summaries, and renumbers nothing.
func (db *DB) NewSession(conversation int64) {
	db.t.Helper()
	db.Do(`DELETE FROM context_items WHERE conversation_id = ?
		AND (item_type = 'message' OR summary_id IN (SELECT summary_id FROM summaries WHERE depth < 2))`, conversation)
}
