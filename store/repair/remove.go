package repair

import (
	"context"
	"errors"
	"maps"
	"slices"

	"lcmd/internal/sqlite"
	"lcmd/store"
	"lcmd/store/history"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/guarded"
	"lcmd/store/internal/tables"
)

// Removal is the plan for deleting messages of one conversation, with all that was written from them.
type Removal struct {
	Conversation int64
	Messages     []int64
	Summaries    []string
	Files        []history.File
	// IsWhole is set if no message stays, so that the conversation goes too.
	IsWhole bool

	graph *graph
}

// Spares returns a test for the conversation's messages and summaries that stay.
func (r *Removal) Spares() func(store.Ref) bool {
	goes := map[store.Ref]bool{}
	for _, id := range r.Messages {
		goes[store.Ref{MessageID: id}] = true
	}
	for _, id := range r.Summaries {
		goes[store.Ref{SummaryID: id}] = true
	}
	return func(ref store.Ref) bool { return r.graph.has(ref) && !goes[ref] }
}

// PlanRemoval leaves out those of the messages that the conversation does not have.
func (d *DB) PlanRemoval(ctx context.Context, conversation int64, messages []int64) (*Removal, error) {
	g, err := conn.Get(ctx, d.db.Reader, func(tx conn.Tx) (*graph, error) { return readGraph(tx, conversation) })
	if err != nil {
		return nil, err
	}
	r := &Removal{Conversation: conversation, graph: g}
	r.Messages = slices.DeleteFunc(slices.Clone(messages), func(id int64) bool { return !g.has(store.Ref{MessageID: id}) })
	r.IsWhole = len(r.Messages) == len(g.messages)
	r.Files, err = d.Files(ctx, nil, history.Filter{Conversations: []int64{conversation}})
	if err != nil || r.IsWhole {
		r.Summaries = slices.Sorted(maps.Keys(g.byID))
		return r, err
	}
	r.Summaries = slices.Sorted(maps.Keys(g.above(r.Messages)))
	r.Files, err = d.filesOf(ctx, r)
	return r, err
}

// filesOf picks the files that belong to the messages that go. One that was imported has the time of its message.
// Where that does not settle it, it belongs to the first message that names it.
func (d *DB) filesOf(ctx context.Context, r *Removal) ([]history.File, error) {
	if r.Files == nil {
		return nil, nil
	}
	ids, err := conn.Column[string](ctx, d.db.Reader, `
		WITH said AS MATERIALIZED (
			SELECT message_id, seq, created_at, message_id IN (SELECT value FROM json_each(?2)) AS goes
			FROM messages WHERE conversation_id = ?1
		), moments AS MATERIALIZED (SELECT created_at, min(goes) AS goes FROM said GROUP BY 1 HAVING min(goes) = max(goes))
		SELECT file_id FROM large_files f LEFT JOIN moments USING (created_at) WHERE conversation_id = ?1 AND coalesce(moments.goes, (
			SELECT goes FROM said WHERE EXISTS (SELECT 1 FROM messages WHERE message_id = said.message_id AND instr(content, file_id))
				OR EXISTS (SELECT 1 FROM message_parts WHERE message_id = said.message_id AND instr(metadata, file_id))
			ORDER BY seq LIMIT 1))`, r.Conversation, conn.JSONArray(r.Messages))
	return slices.DeleteFunc(r.Files, func(f history.File) bool { return !slices.Contains(ids, f.ID) }), err
}

// Remove carries out a plan, if no other program has been at the conversation since seen was read. No undo record is made.
// The other sources of a summary that goes take its place. The messages go last, so that they lead a second run to the rest.
func (d *DB) Remove(ctx context.Context, seen store.Presence, r *Removal) error {
	e := &editor{db: d.db, conversation: r.Conversation, seen: seen, mayCloseGaps: true}
	if err := e.step(ctx, r.dropAttachments); err != nil {
		return err
	}
	if r.IsWhole {
		if err := d.unlist(ctx, e, func(store.Ref) bool { return true }); err != nil {
			return err
		}
	}
	if err := d.dissolve(ctx, e, r.Summaries); err != nil {
		return err
	}
	goes := make(map[int64]bool, len(r.Messages))
	for _, id := range r.Messages {
		goes[id] = true
	}
	if err := d.unlist(ctx, e, func(ref store.Ref) bool { return goes[ref.MessageID] }); err != nil {
		return err
	}
	return d.withoutKeyChecks(ctx, "messages", func(references []reference) error { return d.deleteMessages(ctx, e, r, references) })
}

// dropAttachments deletes the records of the files, and what the gateway has prepared from the conversation as it was.
func (r *Removal) dropAttachments(tx conn.Tx) error {
	for _, f := range r.Files {
		if _, err := tx.Exec(`DELETE FROM large_files WHERE file_id = ?`, f.ID); err != nil {
			return err
		}
	}
	for _, table := range []string{conn.BatchTable, "focus_briefs"} {
		if !tx.HasTable(table) {
			continue
		}
		if _, err := tx.Exec(`DELETE FROM `+table+` WHERE conversation_id = ?`, r.Conversation); err != nil {
			return err
		}
	}
	return nil
}

// dissolve takes summaries back as an undo does.
func (d *DB) dissolve(ctx context.Context, e *editor, summaries []string) error {
	u, err := d.PlanUndo(ctx, e.conversation, []store.Edit{{Added: summaries}})
	if err != nil {
		return err
	}
	u.search, err = conn.Get(ctx, d.db.Reader, func(tx conn.Tx) (guarded.SearchRows, error) { return d.db.FindSearchRows(tx, summaries) })
	if err != nil {
		return err
	}
	return d.removeSummaries(ctx, e, u)
}

// unlist takes items out of the context and closes the gaps, from its start on, so that each transaction keeps the order.
func (d *DB) unlist(ctx context.Context, e *editor, goes func(store.Ref) bool) error {
	rows, err := conn.Get(ctx, d.db.Reader, func(tx conn.Tx) ([]tables.Row, error) {
		return tables.ReadRows(tx, e.conversation, tables.WholeContext)
	})
	if err != nil {
		return err
	}
	next := 0
	for was := range slices.Chunk(rows, guarded.RowsPerTx/2) {
		want := slices.DeleteFunc(slices.Clone(was), func(r tables.Row) bool { return goes(r.Ref) })
		renumber(want, min(next, was[0].Ordinal))
		next += len(want)
		if slices.Equal(was, want) {
			continue
		}
		err := e.step(ctx, func(tx conn.Tx) error {
			return errors.Join(deleteRows(tx, e.conversation, was), insertRows(tx, e.conversation, want))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// deleteMessages deletes messages that no context or summary leads to.
func (d *DB) deleteMessages(ctx context.Context, e *editor, r *Removal, references []reference) error {
	type sized struct {
		id    int64
		bytes int
	}
	messages, err := conn.All(ctx, d.db.Reader, `
		SELECT message_id, octet_length(content) / 2 FROM messages WHERE message_id IN (SELECT value FROM json_each(?)) ORDER BY 1`,
		[]any{conn.JSONArray(r.Messages)}, func(m *sized) []any { return []any{&m.id, &m.bytes} })
	if err != nil {
		return err
	}
	references = slices.DeleteFunc(references, func(r reference) bool { return r.table == "context_items" })
	for _, batch := range inBatches(messages, func(m sized) int { return m.bytes }) {
		var ids []int64
		for _, m := range batch {
			ids = append(ids, m.id)
		}
		err := e.step(ctx, func(tx conn.Tx) error {
			if err := release(tx, references, r.Conversation, ids); err != nil {
				return err
			}
			return errors.Join(deleteMessageRows(tx, ids), renameAfterFirstSession(tx, r.Conversation))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func deleteMessageRows(tx conn.Tx, ids []int64) error {
	statement := `DELETE FROM messages WHERE message_id IN ` + conn.Numbers(ids)
	if tx.HasIndex(messageIndex) {
		statement += `; DELETE FROM messages_fts WHERE rowid IN ` + conn.Numbers(ids)
	}
	_, err := tx.Exec(statement)
	return err
}

// renameAfterFirstSession keeps a project's conversation from bearing the id of a session that has gone.
// One that another importer began keeps its id, by which that importer's messages are known again.
func renameAfterFirstSession(tx conn.Tx, conversation int64) error {
	_, err := tx.Exec(`
		UPDATE conversations SET session_id = coalesce((
			SELECT p.session_id FROM (SELECT * FROM messages WHERE conversation_id = ?1 ORDER BY seq LIMIT 1) m
			JOIN message_parts p USING (message_id) WHERE NOT `+tables.IsForeign+`), session_id)
		WHERE conversation_id = ?1 AND `+tables.IsImported, conversation)
	return err
}

// DropIfEmpty deletes a conversation that has no message. The gateway's records of it follow by cascade.
func (d *DB) DropIfEmpty(ctx context.Context, conversation int64) error {
	return d.db.Write(ctx, func(tx conn.Tx) error {
		sessions, err := sqlite.Column[string](tx, `DELETE FROM conversations WHERE conversation_id = ?1
			AND NOT EXISTS (SELECT 1 FROM messages WHERE conversation_id = ?1) RETURNING session_id`, conversation)
		if err != nil || sessions == nil || !tx.HasTable("turn_advancements") {
			return err
		}
		_, err = tx.Exec(`DELETE FROM turn_advancements WHERE session_id = ?1
			AND NOT EXISTS (SELECT 1 FROM conversations WHERE session_id = ?1)`, sessions[0])
		return err
	})
}

// SharedFiles returns the locations of those of the files that another record names too.
func (d *DB) SharedFiles(ctx context.Context, ids []string) ([]string, error) {
	return conn.Column[string](ctx, d.db.Reader, `
		SELECT storage_uri FROM large_files WHERE file_id IN (SELECT value FROM json_each(?1))
		INTERSECT SELECT storage_uri FROM large_files WHERE file_id NOT IN (SELECT value FROM json_each(?1))`, conn.JSONArray(ids))
}
