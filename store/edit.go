package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lcmd/internal/sqlite"
)

// Edit is what it takes to undo one change to a conversation. It is made before
// the change, which may then happen in part or not at all. Its JSON form is stored.
type Edit struct {
	// Context is the context as it was, or the end of a long one. Mended is what the doctor made of it, if it did.
	Context json.RawMessage `json:"context,omitempty"`
	Mended  []row           `json:"mended,omitzero"`
	// Added are the new summaries, and Texts the digests of all that was written, by summary.
	Added []string          `json:"added,omitempty"`
	Texts map[string]string `json:"texts,omitempty"`
	// Summaries are older summaries as they were, and Rows the gateway's records of its own work.
	Summaries []savedSummary `json:"summaries,omitempty"`
	Rows      []savedRow     `json:"rows,omitempty"`
}

// savedRow holds some columns of one row. Bytes keep a text that is not valid UTF-8, and nil is NULL.
type savedRow struct {
	Table  string            `json:"table"`
	Key    string            `json:"key"`
	Values map[string][]byte `json:"values"`
}

// savedSummary is a summary with its texts in each search index.
type savedSummary struct {
	savedRow
	Search map[string][][]byte `json:"search"`
}

// changeable lists, for each table whose rows we update, its key and the columns that we may change.
var changeable = map[string]struct{ key, columns string }{
	"summaries": {"summary_id", "content token_count model file_ids depth earliest_at latest_at " +
		"descendant_count descendant_token_count source_message_token_count"},
	debtTable: {"conversation_id", "current_token_count projected_token_count raw_tokens_outside_tail pending running " +
		"last_finished_at last_failure_summary next_attempt_after retry_attempts maintenance_revision updated_at"},
	batchTable: {"batch_id", "status updated_at"},
	nodeTable:  {"node_id", "status lease_owner lease_expires_at updated_at"},
}

// Digest stands for a text that may be changed by others, in far less room.
func Digest(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

// journal hands the Journal of the options an Edit, which fill makes from the database as it is.
func (s *Store) journal(ctx context.Context, c Conversation, fill func(*sql.Tx, *Edit) error) error {
	if s.keep == nil {
		return nil
	}
	var edit Edit
	err := s.read(ctx, func(tx *sql.Tx) error {
		edit = Edit{Texts: map[string]string{}}
		return fill(tx, &edit)
	})
	if err != nil {
		return err
	}
	return s.keep(c, edit)
}

// beforeCommit records what storing new summaries changes.
func (sc schema) beforeCommit(tx *sql.Tx, edit *Edit, snap *Snapshot, summaries []NewSummary) error {
	for _, n := range summaries {
		edit.Added, edit.Texts[n.ID] = append(edit.Added, n.ID), Digest(n.Content)
	}
	for table, condition := range map[string]string{debtTable: "conversation_id = ?1", batchTable: openBatches, nodeTable: openNodes} {
		rows, err := sc.saveRows(tx, table, condition, snap.ID)
		if err != nil {
			return err
		}
		edit.Rows = append(edit.Rows, rows...)
	}
	return tx.QueryRow(rowsQuery, snap.ID, snap.start()).Scan((*[]byte)(&edit.Context))
}

func (sc schema) saveRows(tx *sql.Tx, table, condition string, args ...any) (saved []savedRow, err error) {
	if !sc.hasTable(table) {
		return nil, nil
	}
	columns := slices.DeleteFunc(strings.Fields(changeable[table].columns), func(column string) bool { return !sc.has(table, column) })
	var key string
	values, dest := make([]sql.NullString, len(columns)), []any{&key}
	for i := range values {
		dest = append(dest, &values[i])
	}
	err = sqlite.Each(tx, fmt.Sprintf("SELECT %s, %s FROM %s WHERE %s", changeable[table].key, strings.Join(columns, ", "), table, condition), args, dest, func() {
		r := savedRow{Table: table, Key: key, Values: map[string][]byte{}}
		for i, column := range columns {
			if r.Values[column] = nil; values[i].Valid {
				r.Values[column] = []byte(values[i].String)
			}
		}
		saved = append(saved, r)
	})
	return saved, err
}

// restore writes the saved columns back, if the row meets a condition. The columns' affinity turns digits into numbers again.
func (sc schema) restore(tx *sql.Tx, r savedRow, condition string, args ...any) error {
	var fields []field
	for _, column := range slices.Sorted(maps.Keys(r.Values)) {
		fields = append(fields, field{column, sql.NullString{String: string(r.Values[column]), Valid: r.Values[column] != nil}})
	}
	return sc.update(tx, r.Table, fields, changeable[r.Table].key+" = ? AND "+condition, append([]any{r.Key}, args...)...)
}

func (sc schema) saveSummaries(tx *sql.Tx, ids []string, found searchRows) ([]savedSummary, error) {
	rows, err := sc.saveRows(tx, "summaries", "summary_id IN (SELECT value FROM json_each(?))", jsonArray(ids))
	saved := make([]savedSummary, len(rows))
	for i, r := range rows {
		saved[i] = savedSummary{savedRow: r, Search: map[string][][]byte{}}
		for table, rowids := range found[r.Key] {
			if err == nil {
				saved[i].Search[table], err = sqlite.Column[[]byte](tx, `SELECT content FROM `+table+` WHERE rowid IN (SELECT value FROM json_each(?))`, jsonArray(rowids))
			}
		}
	}
	return saved, err
}

// Attendance reads who has lately been at a conversation, even a damaged one. Its LastWrite
// also counts messages and context items. It returns ErrChanged if the conversation has been deleted.
func (s *Store) Attendance(ctx context.Context, conversation int64) (p Presence, err error) {
	err = s.read(ctx, func(tx *sql.Tx) (err error) {
		if p, err = s.schema.readPresence(tx, conversation); err != nil {
			return err
		}
		var touched time.Time
		err = tx.QueryRow(`SELECT `+latestOf(
			`SELECT created_at AS clock FROM messages WHERE conversation_id = ?1 AND seq = ?2`,
			`SELECT created_at FROM context_items WHERE conversation_id = ?1 AND NOT coalesce(`+isOurs("summary_id")+`, 0)`,
		), conversation, p.LastSeq).Scan(timeFrom(&touched))
		if touched.After(p.LastWrite) {
			p.LastWrite = touched
		}
		return err
	})
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrChanged
	}
	return p, err
}

// editing is a change to a conversation by undo or the doctor, in several transactions.
type editing struct {
	*Store
	// seen is the conversation as the last transaction left it.
	seen Snapshot
	// mayCloseGaps is set if it renumbers the whole context.
	mayCloseGaps bool
}

// step is one guarded transaction. These edits may move the gateway's clocks, so it reads those anew.
func (e *editing) step(ctx context.Context, edit func(*sql.Tx) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var after Presence
	err := e.writeSteps(ctx, step{snap: &e.seen, closesGapAmongSummaries: e.mayCloseGaps, edit: func(tx *sql.Tx, _ time.Time) (err error) {
		if err = edit(tx); err == nil {
			after, err = e.schema.readPresence(tx, e.seen.ID)
		}
		return err
	}})
	if err == nil {
		e.seen.Presence = after
	}
	return err
}
