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
	content      string
	// derived holds the summary's kind, depth, times and counters as SQL values.
	derived string
}

// StartPass picks up to count adjacent items of one type, "message" or "summary", and of one depth, from the oldest on.
func (db *DB) StartPass(conversation int64, itemType string, count int) Pass {
	db.t.Helper()
	p := Pass{
		ID: fmt.Sprintf("sum_9a7e%011xf", rand.Uint64()>>20), db: db, conversation: conversation, isLeaf: itemType == "message",
		content: "A summary that the gateway wrote.",
	}
	derived := `format('''condensed'', %d, %Q, %Q, %d, %d, %d', max(depth) + 1, min(earliest_at), max(latest_at), sum(descendant_count + 1),
		sum(token_count + descendant_token_count), sum(source_message_token_count)) FROM picked JOIN summaries ON summary_id = id`
	if p.isLeaf {
		derived = `format('''leaf'', 0, %Q, %Q, 0, 0, %d',
			strftime('%Y-%m-%dT%H:%M:%fZ', min(created_at)), strftime('%Y-%m-%dT%H:%M:%fZ', max(created_at)),
			sum(token_count)) FROM picked JOIN messages ON message_id = id`
	}
	var sources string
	Must(db.t, db.QueryRow(`
		WITH items AS (
			SELECT ordinal, item_type, coalesce(message_id, summary_id) AS id, depth AS level
			FROM context_items c LEFT JOIN summaries USING (summary_id) WHERE c.conversation_id = ?1
		), oldest AS (SELECT ordinal AS start, level AS wanted FROM items WHERE item_type = ?2 ORDER BY 1 LIMIT 1
		), picked AS (
			SELECT ordinal, id FROM items, oldest WHERE ordinal >= start
				AND ordinal < (SELECT coalesce(min(ordinal), 1e9) FROM items, oldest
					WHERE ordinal > start AND level IS NOT wanted) ORDER BY 1 LIMIT ?3)
		SELECT coalesce(min(ordinal), 0), coalesce(max(ordinal), 0), coalesce(group_concat(id, ' ' ORDER BY ordinal), ''), `+derived,
		conversation, itemType, count).Scan(&p.first, &p.last, &sources, &p.derived))
	p.sources = strings.Fields(sources)
	return p
}

// Finish stores the summary and replaces the range in one transaction, as releases from 0.6.2 do.
func (p Pass) Finish() error { return p.inTx(p.insert, p.link, p.swap) }

// FinishInSteps commits the summary, then its lineage, and then replaces the range, as older releases do.
func (p Pass) FinishInSteps() (err error) {
	for _, step := range []func() []string{p.insert, p.link, p.swap} {
		if err == nil {
			err = p.inTx(step)
		}
	}
	return err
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

func (p Pass) link() []string {
	lineage := "summary_parents"
	if p.isLeaf {
		lineage = "summary_messages"
	}
	return []string{fmt.Sprintf(`INSERT INTO %s SELECT '%s', value, key FROM json_each('["%s"]')`,
		lineage, p.ID, strings.Join(p.sources, `","`))}
}

func (p Pass) insert() []string {
	script := []string{fmt.Sprintf(`INSERT INTO summaries (summary_id, conversation_id, content, token_count,
		kind, depth, earliest_at, latest_at,
		descendant_count, descendant_token_count, source_message_token_count) VALUES ('%s', %d, '%s', %d, %s)`,
		p.ID, p.conversation, p.content, (len(p.content)+3)/4, p.derived)}
	for _, table := range []string{"summaries_fts", "summaries_fts_cjk"} {
		if p.db.hasTable(table) {
			script = append(script,
				fmt.Sprintf(`INSERT INTO %s SELECT summary_id, content FROM summaries WHERE summary_id = '%s'`, table, p.ID))
		}
	}
	return script
}

func (p Pass) swap() []string {
	return []string{
		fmt.Sprintf(`DELETE FROM context_items WHERE conversation_id = %d AND ordinal BETWEEN %d AND %d`, p.conversation, p.first, p.last),
		fmt.Sprintf(`INSERT INTO context_items (conversation_id, ordinal, item_type, summary_id) VALUES (%d, %d, 'summary', '%s')`,
			p.conversation, p.first, p.ID),
		fmt.Sprintf(`UPDATE context_items SET ordinal = -ranked.n FROM (SELECT rowid AS id, row_number() OVER (ORDER BY ordinal) AS n
			FROM context_items WHERE conversation_id = %d) ranked WHERE context_items.rowid = ranked.id`, p.conversation),
		`UPDATE context_items SET ordinal = -1 - ordinal WHERE ordinal < 0`,
	}
}

const newSession = `DELETE FROM context_items WHERE conversation_id = ?
	AND (item_type = 'message' OR summary_id IN (SELECT summary_id FROM summaries WHERE depth < ?))`

// NewSession does what /new does: it removes the raw items and the shallow summaries, and renumbers nothing.
func (db *DB) NewSession(conversation int64) {
	db.t.Helper()
	db.Do(newSession, conversation, 2)
}
