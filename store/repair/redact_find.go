package repair

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"strings"

	"lcmd/internal/sqlite"
	"lcmd/internal/text/redact"
	"lcmd/store"
	"lcmd/store/internal/conn"
)

// place is a table that holds text. A release may lack it, or some of its columns.
type place struct {
	table string
	// owner is the column with the id of the message, summary or file that a row belongs to.
	owner string
	// Of the columns, json must stay JSON, and keys and ids are the names by which the gateway finds a session.
	prose, json, keys, ids string
	// isRetelling is set if the rows are written from other text, which they may quote in part.
	isRetelling bool
}

// places are in the order in which they are changed: what quotes a text goes before the text, which leads a second run to it.
var places = []place{
	{table: "summaries", owner: "summary_id", prose: "content", isRetelling: true},
	{table: conn.NodeTable, prose: "content failure_summary", isRetelling: true},
	{
		table: "focus_briefs", isRetelling: true,
		prose: "prompt content error", json: "raw_result_json", keys: "session_key generator_session_key",
	},
	{table: "large_files", owner: "file_id", prose: "file_name exploration_summary", isRetelling: true},
	{table: conn.BatchTable, prose: "failure_summary", keys: "session_key session_target_json"},
	{table: conn.DebtTable, prose: "last_failure_summary"},
	{table: conn.BootstrapTable, ids: "session_file_path session_header_id"},
	{table: "conversation_transcript_epochs", keys: "session_key", ids: "session_id"},
	{
		table: "message_parts", owner: "message_id", json: "tool_input tool_output patch_files metadata", ids: "session_id",
		prose: "text_content tool_name tool_error tool_title file_name file_url subtask_prompt subtask_desc subtask_agent step_reason",
	},
	{table: "messages", owner: "message_id", prose: "content", json: "openclaw_sender_metadata"},
	{table: "turn_advancements", keys: "session_key", ids: "session_id"},
	{table: "conversations", prose: "title", keys: "session_key", ids: "session_id"},
}

func (p place) isOfMessage() bool { return p.owner == "message_id" }

func (p place) isJSON(column string) bool { return slices.Contains(strings.Fields(p.json), column) }

// inConversation is SQL that tests whether a row belongs to conversation ?1.
func (p place) inConversation() string {
	switch p.table {
	case "message_parts":
		return `message_id IN (SELECT message_id FROM messages WHERE conversation_id = ?1)`
	case "turn_advancements":
		return `session_id = (SELECT session_id FROM conversations WHERE conversation_id = ?1)`
	}
	return `conversation_id = ?1`
}

// formatWords are those that give stored messages their shape. The gateway could not read a message that had lost one.
const formatWords = `{"type": "text", "raw", "rawType", "role", "originalRole", "user", "assistant", "system", "toolResult", "toolCall",
	"toolCallId", "toolName", "tool_use", "tool_use_id", "tool_result", "function_call_output", "call_id", "name", "input", "arguments",
	"content", "thinking", "thinkingSignature", "reasoning", "image", "source", "data", "isError", "byHost", "sessionHost", "true", "false",
	"null", "externalizedFileId", "originalByteSize", "subagents"} agent: [LCM File: [LCM Tool Output: bytes] Exploration Summary:`

// CheckText refuses a text that the store needs for its own shape.
func CheckText(text redact.Text) error {
	if text.In(formatWords) {
		return errors.New("it is one of the words that messages are stored with, so removing it would damage them all")
	}
	return nil
}

// Redaction is the plan for replacing a text in the rows of one conversation.
type Redaction struct {
	// Messages, Summaries and Files have the text in a row. Others counts the rest, such as a title.
	Messages         []int64
	Summaries, Files []string
	Others           int

	RedactionOrder
	// forms are the spellings that the rows have, and quoted is what a retelling of these may keep.
	forms  []string
	quoted redact.Text
	rows   []foundRow
}

// RedactionOrder says what to look for, and where.
type RedactionOrder struct {
	Text         redact.Text
	Conversation int64
	// Payloads are the ids of the conversation's files that hold the text, which an overview may quote.
	Payloads []string
	// KeepsNames spares the session's key and id.
	KeepsNames bool
}

// foundRow is a row that holds the text.
type foundRow struct {
	*place
	rowid int64
	owner string
	bytes int
	// mayQuote is set if a piece of the text counts too.
	mayQuote bool
}

// message is for a row that isOfMessage.
func (row foundRow) message() int64 {
	id, _ := strconv.ParseInt(row.owner, 10, 64) // the column is an integer
	return id
}

// IsEmpty reports whether no row holds the text.
func (r *Redaction) IsEmpty() bool { return r.rows == nil }

// PlanRedaction reads all the text of a conversation.
func (d *DB) PlanRedaction(ctx context.Context, order RedactionOrder) (*Redaction, error) {
	return conn.Get(ctx, d.db.Reader, func(tx conn.Tx) (*Redaction, error) {
		r := &Redaction{RedactionOrder: order, quoted: order.Text.Quoted()}
		// The messages come first here, as they tell which summaries may quote the text.
		for i := range slices.Backward(places) {
			if err := r.search(tx, &places[i]); err != nil {
				return nil, err
			}
		}
		slices.Reverse(r.rows)
		slices.Sort(r.Messages)
		r.Messages = slices.Compact(r.Messages)
		return r, nil
	})
}

// columns lists those of a place that are to be searched.
func (r *Redaction) columns(sc conn.Schema, p *place) []string {
	all := strings.Fields(p.prose + " " + p.json)
	if !r.KeepsNames {
		all = append(all, strings.Fields(p.keys)...)
	}
	// A short text would be found in random ids by chance.
	if !r.KeepsNames && !r.Text.IsShort() {
		all = append(all, strings.Fields(p.ids)...)
	}
	return slices.DeleteFunc(all, func(column string) bool { return !sc.Has(p.table, column) })
}

func (r *Redaction) search(tx conn.Tx, p *place) error {
	columns := r.columns(tx.Schema, p)
	if len(columns) == 0 {
		return nil
	}
	mayQuote, err := r.whoMayQuote(tx, p)
	if err != nil {
		return err
	}
	if p.isRetelling && r.forms != nil {
		r.quoted = r.Text.Quoted(r.forms...)
	}
	row := foundRow{place: p}
	values, dest := scanTargets(len(columns))
	owner := tx.ColumnOr(p.table, p.owner, "''")
	query := `SELECT rowid, ` + owner + `, ` + strings.Join(columns, ", ") + ` FROM ` + p.table + ` WHERE ` + p.inConversation()
	return sqlite.Each(tx, query, []any{r.Conversation}, append([]any{&row.rowid, &row.owner}, dest...), func() {
		row.mayQuote = mayQuote(row.owner)
		row.bytes = 0
		isFound := false
		for i, value := range values {
			row.bytes += len(value.String)
			if r.redacted(row, columns[i], value.String) != value.String || r.standsForPayload(row, value.String) {
				isFound = true
				r.forms = append(r.forms, r.Text.Forms(value.String)...)
			}
		}
		if isFound {
			r.add(row)
		}
	})
}

// standsForPayload reports whether a message has the text by way of a file.
func (r *Redaction) standsForPayload(row foundRow, value string) bool {
	return row.isOfMessage() && slices.ContainsFunc(r.Payloads, func(id string) bool { return strings.Contains(value, id) })
}

func scanTargets(count int) (values []sql.NullString, dest []any) {
	values = make([]sql.NullString, count)
	for i := range values {
		dest = append(dest, &values[i])
	}
	return values, dest
}

// whoMayQuote returns a test for the rows of a place that were written from something that holds the text.
func (r *Redaction) whoMayQuote(tx conn.Tx, p *place) (func(owner string) bool, error) {
	isInFile := r.Payloads != nil
	if p.table != "summaries" || isInFile || r.Messages == nil {
		mayQuote := p.isRetelling && (isInFile || r.Messages != nil)
		return func(string) bool { return mayQuote }, nil
	}
	g, err := readGraph(tx, r.Conversation)
	if err != nil {
		return nil, err
	}
	above := g.above(r.Messages)
	return func(id string) bool { return above[id] }, nil
}

// redacted returns a value of a row without the text.
func (r *Redaction) redacted(row foundRow, column, value string) string {
	text := r.Text
	// The stub that stands for a file in its message has the file's overview.
	if row.mayQuote || r.Payloads != nil && strings.Contains(value, "[LCM ") {
		text = r.quoted
	}
	if !text.In(value) {
		return value
	}
	if row.isJSON(column) {
		return text.ReplaceInJSON(value)
	}
	return text.Replace(value)
}

func (r *Redaction) add(row foundRow) {
	r.rows = append(r.rows, row)
	switch row.place.owner {
	case "message_id":
		r.Messages = append(r.Messages, row.message())
	case "summary_id":
		r.Summaries = append(r.Summaries, row.owner)
	case "file_id":
		r.Files = append(r.Files, row.owner)
	default:
		r.Others++
	}
}

// above returns the ids of the summaries that were written from any of the messages, at any remove.
func (g *graph) above(messages []int64) map[string]bool {
	isWanted := make(map[int64]bool, len(messages))
	for _, id := range messages {
		isWanted[id] = true
	}
	found := map[string]bool{}
	var climb func(*vertex)
	climb = func(v *vertex) {
		if found[v.ID] {
			return
		}
		found[v.ID] = true
		for _, consumer := range v.consumers {
			climb(consumer)
		}
	}
	for _, v := range g.nodes {
		if slices.ContainsFunc(v.refs(), func(ref store.Ref) bool { return isWanted[ref.MessageID] }) {
			climb(v)
		}
	}
	return found
}
