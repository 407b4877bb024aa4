package testkit

import (
	"slices"
	"strconv"
	"strings"
)

// History is what no compaction may change.
type History struct {
	reachable map[int64][]int64
	contexts  map[int64]string
	messages  string
}

const messageRows = `SELECT * FROM messages LEFT JOIN message_parts USING (message_id) ORDER BY message_id, ordinal`

// History records the messages, and those that each context leads to.
func (db *DB) History() History {
	db.t.Helper()
	h := History{reachable: map[int64][]int64{}, contexts: map[int64]string{}, messages: db.Text(messageRows)}
	for _, row := range db.Rows(`SELECT conversation_id FROM conversations`) {
		id, err := strconv.ParseInt(row, 10, 64)
		Must(db.t, err)
		h.reachable[id], err = db.Reachable(id)
		Must(db.t, err)
		h.contexts[id] = db.Text(`SELECT * FROM context_items WHERE conversation_id = ? ORDER BY ordinal`, id)
	}
	return h
}

// Reachable lists the messages that a conversation's context led to.
func (h History) Reachable(conversation int64) []int64 { return h.reachable[conversation] }

// faults are queries that select the rows which break a rule of the store.
var faults = map[string]string{
	"a broken foreign key": `SELECT * FROM pragma_foreign_key_check`,
	"a summary with no sources": `SELECT summary_id FROM summaries
		EXCEPT SELECT summary_id FROM summary_messages EXCEPT SELECT summary_id FROM summary_parents`,
	"a malformed summary": `SELECT summary_id FROM summaries WHERE length(summary_id) <> 20
		OR ltrim(substr(summary_id, 5), '0123456789abcdef') <> ''
		OR content <> trim(content) OR content = '' OR token_count <= 0 OR created_at IS NOT datetime(created_at)`,
	"a leaf that disagrees with its messages": `
		SELECT summary_id FROM summaries s JOIN summary_messages l USING (summary_id) JOIN messages m USING (message_id) GROUP BY summary_id
		HAVING kind <> 'leaf' OR depth + descendant_count + descendant_token_count <> 0 OR max(l.ordinal) <> count(*) - 1
			OR source_message_token_count <> sum(m.token_count)
			OR earliest_at IS NOT min(strftime('%Y-%m-%dT%H:%M:%fZ', m.created_at))
			OR latest_at IS NOT max(strftime('%Y-%m-%dT%H:%M:%fZ', m.created_at))`,
	"a condensed summary that disagrees with its sources": `
		SELECT s.summary_id FROM summaries s JOIN summary_parents l USING (summary_id)
			JOIN summaries p ON p.summary_id = l.parent_summary_id GROUP BY s.summary_id
		HAVING s.kind <> 'condensed' OR s.depth <> min(p.depth) + 1 OR s.depth <> max(p.depth) + 1 OR max(l.ordinal) <> count(*) - 1
			OR s.descendant_count <> sum(p.descendant_count + 1)
			OR s.descendant_token_count <> sum(p.token_count + p.descendant_token_count)
			OR s.source_message_token_count <> sum(p.source_message_token_count)
			OR s.earliest_at IS NOT min(p.earliest_at) OR s.latest_at IS NOT max(p.latest_at)`,
	"a message in two leaves": `SELECT message_id FROM summary_messages GROUP BY 1 HAVING count(*) > 1`,
	"a tool result parted from its call": `
		SELECT tool_call_id FROM message_parts JOIN messages USING (message_id) LEFT JOIN summary_messages USING (message_id)
		WHERE tool_call_id IS NOT NULL AND coalesce(summary_id, '') NOT LIKE 'sum_9a7e%'
		GROUP BY conversation_id, tool_call_id HAVING count(DISTINCT coalesce(summary_id, '')) > 1`,
}

// Check ends the test if history has changed since before, other than by
// appending, or if the summaries and contexts break a rule of the store.
func (db *DB) Check(before History) {
	db.t.Helper()
	now := db.History()
	if !strings.HasPrefix(now.messages, before.messages) {
		db.t.Fatalf("a stored message was changed")
	}
	for id, was := range before.reachable {
		is := now.reachable[id]
		if len(is) < len(was) || !slices.Equal(is[:len(was)], was) || len(slices.Compact(slices.Sorted(slices.Values(is)))) != len(is) {
			db.t.Fatalf("conversation %d led to messages %v, and now leads to %v", id, was, is)
		}
		isDense := db.Int(`SELECT coalesce(min(ordinal) = 0 AND max(ordinal) = count(*) - 1, 1)
			FROM context_items WHERE conversation_id = ?`, id) == 1
		if !isDense && !strings.HasPrefix(now.contexts[id], before.contexts[id]) {
			db.t.Fatalf("the ordinals of conversation %d are not 0..n-1", id)
		}
	}
	db.CheckSummaries()
}

// CheckSummaries ends the test if the summaries, their lineage or their search rows break a rule of the store.
func (db *DB) CheckSummaries() {
	db.t.Helper()
	for fault, query := range faults {
		if rows := db.Rows(query); rows != nil {
			db.t.Fatalf("found %s: %v", fault, rows)
		}
	}
	for _, table := range []string{"summaries_fts", "summaries_fts_cjk"} {
		textsIn := func(table string) string { return db.Text(`SELECT summary_id, content FROM ` + table + ` ORDER BY 1`) }
		if db.hasTable(table) && textsIn(table) != textsIn("summaries") {
			db.t.Fatalf("%s does not hold each summary exactly once", table)
		}
	}
}

// Content returns every row of the gateway's own tables and search indexes in a fixed order, to show that all is as it was.
func (db *DB) Content() string {
	db.t.Helper()
	var all []string
	for _, table := range db.Rows(`SELECT name FROM sqlite_schema WHERE type = 'table'
		AND (name NOT LIKE '%\_fts\_%' ESCAPE '\' OR name = 'summaries_fts_cjk') ORDER BY 1`) {
		all = append(append(all, table), slices.Sorted(slices.Values(db.Rows(`SELECT * FROM `+table)))...)
	}
	return strings.Join(all, "\n")
}
