package repair

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lcmd/internal/sqlite"
	"lcmd/internal/text/redact"
	"lcmd/internal/text/tokens"
	"lcmd/store"
	"lcmd/store/history"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/guarded"
	"lcmd/store/internal/tables"
)

// Redact carries out a plan, if no other program has been at the conversation since seen was read. No undo record is made.
// A message keeps its count of tokens, on which the counters of the summaries above it rest.
func (d *DB) Redact(ctx context.Context, seen store.Presence, r *Redaction) error {
	search, err := conn.Get(ctx, d.db.Reader, func(tx conn.Tx) (guarded.SearchRows, error) { return d.db.FindSearchRows(tx, r.Summaries) })
	if err != nil {
		return err
	}
	e := editor{db: d.db, conversation: r.Conversation, seen: seen}
	for _, batch := range inBatches(r.rows, func(row foundRow) int { return row.bytes }) {
		err := e.step(ctx, func(tx conn.Tx) error {
			for _, row := range batch {
				if err := r.redactRow(tx, row, search); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// inBatches divides rows among transactions, by the bytes of text that each takes out of an index or puts in.
func inBatches[T any](rows []T, bytes func(T) int) (batches [][]T) {
	// Taking a row out of an index and entering it again is twice the work that a Load reckons with.
	const rowsEach, timesOver = 10, 2
	var load guarded.Load
	for _, row := range rows {
		weight := guarded.Load{Rows: rowsEach, TextBytes: timesOver * bytes(row)}
		load = load.Plus(weight)
		if batches == nil || load.FillsTx() {
			batches = append(batches, nil)
			load = weight
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], row)
	}
	return batches
}

func (r *Redaction) redactRow(tx conn.Tx, row foundRow, search guarded.SearchRows) error {
	columns := r.columns(tx.Schema, row.place)
	values, dest := scanTargets(len(columns))
	err := tx.QueryRow(`SELECT `+strings.Join(columns, ", ")+` FROM `+row.table+` WHERE rowid = ?`, row.rowid).Scan(dest...)
	if errors.Is(err, sql.ErrNoRows) {
		return store.ErrChanged
	} else if err != nil {
		return err
	}
	var fields []conn.Field
	for i, value := range values {
		if redacted := r.redacted(row, columns[i], value.String); redacted != value.String {
			fields = append(fields, conn.Set(columns[i], redacted))
		}
	}
	if row.table == "conversations" {
		return rename(tx, row.rowid, fields)
	}
	if err := tx.Update(row.table, fields, "rowid = ?", row.rowid); err != nil {
		return err
	}
	switch row.table {
	case "message_parts":
		return giveAlias(tx, row.message())
	case "messages":
		return errors.Join(r.redactAcrossParts(tx, row.rowid), r.followMessage(tx, row), giveAlias(tx, row.rowid))
	case "summaries":
		return followSummary(tx, row.owner, search)
	}
	return nil
}

// rename updates a conversation. If its new key is another's, it gets its number too.
func rename(tx conn.Tx, conversation int64, fields []conn.Field) error {
	if i := slices.IndexFunc(fields, func(f conn.Field) bool { return f.Column == "session_key" }); i >= 0 {
		var isTaken bool
		err := tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM conversations WHERE session_key = ?1 AND NOT `+tx.Archived()+`)
			AND NOT `+tx.Archived()+` FROM conversations WHERE conversation_id = ?2`, fields[i].Value, conversation).Scan(&isTaken)
		if err != nil {
			return err
		}
		if isTaken {
			fields[i].Value = fmt.Sprint(fields[i].Value, "-", conversation)
		}
	}
	return tx.Update("conversations", fields, "conversation_id = ?", conversation)
}

// redactAcrossParts replaces what a message's content has whole, and its parts only in pieces.
func (r *Redaction) redactAcrossParts(tx conn.Tx, message int64) error {
	var ids, texts []string
	var id, text string
	const query = `SELECT part_id, text_content FROM message_parts
		WHERE message_id = ? AND part_type != 'reasoning' AND text_content != '' ORDER BY ordinal`
	err := sqlite.Each(tx, query, []any{message}, []any{&id, &text}, func() { ids, texts = append(ids, id), append(texts, text) })
	if err != nil || len(texts) < 2 {
		return err
	}
	for i, redacted := range r.Text.ReplaceInParts(texts) {
		if redacted == texts[i] {
			continue
		}
		_, err := tx.Exec(`UPDATE message_parts SET text_content = ?1,
			metadata = iif(json_valid(metadata), json_replace(metadata, '$.raw.text', ?1), metadata) WHERE part_id = ?2`, redacted, ids[i])
		if err != nil {
			return err
		}
	}
	return nil
}

// followMessage changes what is derived from a message's content: its search row, and the hashes from which a short text could be guessed.
func (r *Redaction) followMessage(tx conn.Tx, row foundRow) error {
	var role, content string
	if err := tx.QueryRow(`SELECT role, content FROM messages WHERE message_id = ?`, row.rowid).Scan(&role, &content); err != nil {
		return err
	}
	hash := tables.IdentityHash(role, content)
	for _, table := range []string{"messages", "pending_summary_node_messages"} {
		if err := tx.Update(table, []conn.Field{conn.Set("identity_hash", hash)}, "message_id = ?", row.rowid); err != nil {
			return err
		}
	}
	if !tx.HasIndex(messageIndex) {
		return nil
	}
	return redactIndexRow(tx, messageIndex, row.rowid, func(text string) string { return r.redacted(row, "content", text) })
}

func followSummary(tx conn.Tx, id string, search guarded.SearchRows) error {
	summary, err := tables.ReadSummary(tx, id)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(`UPDATE summaries SET token_count = ? WHERE summary_id = ?`, tokens.Estimate(summary.Content), id); err != nil {
		return err
	}
	return errors.Join(search.Remove(tx, id), guarded.Index(tx, id), guarded.Recount(tx, id))
}

func redactIndexRow(tx conn.Tx, index string, rowid int64, redacted func(string) string) error {
	texts, err := sqlite.Column[string](tx, `SELECT coalesce(content, '') FROM `+index+` WHERE rowid = ?`, rowid)
	if err != nil || texts == nil {
		return err
	}
	_, err = tx.Exec(`UPDATE `+index+` SET content = ? WHERE rowid = ?`, redacted(texts[0]), rowid)
	return err
}

// RedactStrays replaces a text in the search rows whose message or summary has been deleted, or has another text by now.
func (d *DB) RedactStrays(ctx context.Context, text redact.Text) error {
	for _, index := range d.indexes() {
		// The index's own join would read it once for each summary.
		strays := `SELECT f.id, coalesce(f.content, '') FROM (SELECT rowid AS id, summary_id, content FROM ` + index + ` LIMIT -1) f
			LEFT JOIN summaries s USING (summary_id) WHERE f.content IS NOT s.content`
		if index == messageIndex {
			strays = `SELECT rowid, coalesce(content, '') FROM messages_fts
				WHERE rowid IN (SELECT id FROM messages_fts_docsize EXCEPT SELECT message_id FROM messages)`
		}
		found, err := conn.Get(ctx, d.db.Reader, func(tx conn.Tx) (found []int64, err error) {
			var rowid int64
			var content string
			err = sqlite.Each(tx, strays, nil, []any{&rowid, &content}, func() {
				if text.In(content) {
					found = append(found, rowid)
				}
			})
			return found, err
		})
		for i := 0; err == nil && i < len(found); i++ {
			err = d.db.Write(ctx, func(tx conn.Tx) error { return redactIndexRow(tx, index, found[i], text.Replace) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Refile records a payload's new place and size.
func (d *DB) Refile(ctx context.Context, f history.File, linesLost int) error {
	return d.db.Write(ctx, func(tx conn.Tx) error {
		if tx.Has("large_files", "line_count") {
			if _, err := tx.Exec(`UPDATE large_files SET line_count = line_count - ? WHERE file_id = ?`, linesLost, f.ID); err != nil {
				return err
			}
		}
		_, err := tx.Exec(`UPDATE large_files SET storage_uri = ?, byte_size = ? WHERE file_id = ?`, f.Location, f.Bytes, f.ID)
		return err
	})
}
