package tables

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"lcmd/store/internal/conn"
)

// Presence is what other programs have lately done, or are doing, to a conversation.
// It leaves out the times that a wrong clock wrote.
type Presence struct {
	Archived bool
	// FocusBrief is set while a brief hides part of the context.
	FocusBrief bool
	// LastSeq is the seq of the newest message.
	LastSeq int64
	// LastTurn is when the gateway last noted a turn. A heartbeat is one too, though it may store no message.
	LastTurn time.Time
	// LastWrite is when another program last wrote a summary or a focus brief.
	LastWrite time.Time
	// LeaseUntil is the end of the longest lease on a 1.0 background summary.
	LeaseUntil time.Time
	// Draining is set while the gateway says that it is working off its debt.
	// A crash leaves it set, so DrainStarted, if known, says since when.
	Draining     bool
	DrainStarted time.Time
}

// clock is a column that moves when the gateway touches a conversation.
type clock struct {
	table, column string
	// shared is set if we move it too, always to the second of a summary of ours.
	shared bool
}

// turnClocks may move with every turn. While the gateway's own summarizer fails, each turn records the debt again,
// or plans and gives up a batch. Work in progress shows as a lease or a drain.
var turnClocks = []clock{
	{"conversations", "updated_at", false},
	{conn.BootstrapTable, "updated_at", false},
	{conn.TelemetryTable, "updated_at", false},
	{conn.TelemetryTable, "last_api_call_at", false},
	{conn.DebtTable, "requested_at", false},
	{conn.DebtTable, "last_started_at", false},
	{conn.DebtTable, "last_finished_at", true},
	{conn.DebtTable, "updated_at", true},
	{conn.BatchTable, "updated_at", true},
	{conn.NodeTable, "updated_at", true},
}

var focusClock = clock{"focus_briefs", "updated_at", false}

// readings returns a query for each clock that the schema has, about conversation ?1.
func readings(sc conn.Schema, clocks ...clock) (queries []string) {
	ourTimes := `SELECT unixepoch(created_at) FROM summaries WHERE conversation_id = ?1 AND ` + IsOurs("summary_id")
	for _, c := range clocks {
		if !sc.Has(c.table, c.column) {
			continue
		}
		query := fmt.Sprintf("SELECT %s AS clock FROM %s WHERE conversation_id = ?1", c.column, c.table)
		if c.shared {
			query += fmt.Sprintf(" AND unixepoch(%s) NOT IN (%s)", c.column, ourTimes)
		}
		queries = append(queries, query)
	}
	return queries
}

// latestOf is SQL for the latest time that any of the queries selects as clock.
func latestOf(queries ...string) string {
	return "(SELECT max(" + credible("clock") + ") FROM (" + strings.Join(queries, " UNION ALL ") + "))"
}

func lastTurn(sc conn.Schema) string {
	queries := readings(sc, turnClocks...)
	if sc.HasTable("turn_advancements") {
		queries = append(queries, `SELECT committed_at FROM turn_advancements
			WHERE session_id = (SELECT session_id FROM conversations WHERE conversation_id = ?1)`)
	}
	return latestOf(queries...)
}

func lastWrite(sc conn.Schema) string {
	theirSummaries := `SELECT created_at AS clock FROM summaries WHERE conversation_id = ?1 AND NOT ` + IsOurs("summary_id")
	return latestOf(append(readings(sc, focusClock), theirSummaries)...)
}

// ReadPresence returns ErrChanged if the conversation has been deleted.
func ReadPresence(tx conn.Tx, conversation int64) (Presence, error) {
	ifTable := func(table, value, condition string) string {
		if !tx.HasTable(table) {
			return "NULL"
		}
		return fmt.Sprintf("(SELECT %s FROM %s WHERE conversation_id = ?1 AND %s)", value, table, condition)
	}
	columns := []string{
		tx.Archived(),
		ifTable("focus_briefs", "1", "status = 'active'") + " IS 1",
		"(SELECT coalesce(max(seq), 0) FROM messages WHERE conversation_id = ?1)",
		lastTurn(tx.Schema),
		lastWrite(tx.Schema),
		ifTable(conn.NodeTable, "max("+credible("lease_expires_at")+")", "1"),
		ifTable(conn.DebtTable, "1", "running AND NOT coalesce("+isAhead("last_started_at")+", 0)") + " IS 1",
		ifTable(conn.DebtTable, conn.Millis("last_started_at"), "running"),
	}
	var p Presence
	err := tx.QueryRow("SELECT "+strings.Join(columns, ", ")+" FROM conversations WHERE conversation_id = ?1", conversation).
		Scan(&p.Archived, &p.FocusBrief, &p.LastSeq, conn.TimeFrom(&p.LastTurn), conn.TimeFrom(&p.LastWrite),
			conn.TimeFrom(&p.LeaseUntil), &p.Draining, conn.TimeFrom(&p.DrainStarted))
	if errors.Is(err, sql.ErrNoRows) {
		return p, ErrChanged
	}
	return p, err
}

// ConfirmPresence returns ErrChanged if another program has been at a conversation since seen was read.
func ConfirmPresence(tx conn.Tx, conversation int64, seen Presence) error {
	presence, err := ReadPresence(tx, conversation)
	if err == nil && presence.movedSince(seen) {
		return ErrChanged
	}
	return err
}

// LastTouch returns when another program last stored a message or a context item, given the seq of the newest message.
func LastTouch(tx conn.Tx, conversation, lastSeq int64) (touched time.Time, err error) {
	err = tx.QueryRow(`SELECT `+latestOf(
		`SELECT created_at AS clock FROM messages WHERE conversation_id = ?1 AND seq = ?2`,
		`SELECT created_at FROM context_items WHERE conversation_id = ?1 AND NOT coalesce(`+IsOurs("summary_id")+`, 0)`,
	), conversation, lastSeq).Scan(conn.TimeFrom(&touched))
	return touched, err
}

// movedSince reports whether another program has been at work since earlier was read.
// A turn that stored nothing does not count, or a heartbeat would undo each night's work.
func (p Presence) movedSince(earlier Presence) bool {
	return p.Archived != earlier.Archived || p.FocusBrief != earlier.FocusBrief || p.LastSeq != earlier.LastSeq ||
		p.LastWrite.After(earlier.LastWrite) || p.LeaseUntil.After(earlier.LeaseUntil) || p.Draining && !earlier.Draining
}
