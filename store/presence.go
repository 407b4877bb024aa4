package store

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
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
	{bootstrapTable, "updated_at", false},
	{telemetryTable, "updated_at", false},
	{telemetryTable, "last_api_call_at", false},
	{debtTable, "requested_at", false},
	{debtTable, "last_started_at", false},
	{debtTable, "last_finished_at", true},
	{debtTable, "updated_at", true},
	{batchTable, "updated_at", true},
	{nodeTable, "updated_at", true},
}

var focusClock = clock{"focus_briefs", "updated_at", false}

// readings returns a query for each clock that the schema has, about conversation ?1.
func (sc schema) readings(clocks ...clock) (queries []string) {
	ourTimes := `SELECT unixepoch(created_at) FROM summaries WHERE conversation_id = ?1 AND ` + isOurs("summary_id")
	for _, c := range clocks {
		if !sc.has(c.table, c.column) {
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

func (sc schema) lastTurn() string {
	queries := sc.readings(turnClocks...)
	if sc.hasTable("turn_advancements") {
		queries = append(queries, `SELECT committed_at FROM turn_advancements
			WHERE session_id = (SELECT session_id FROM conversations WHERE conversation_id = ?1)`)
	}
	return latestOf(queries...)
}

func (sc schema) lastWrite() string {
	theirSummaries := `SELECT created_at AS clock FROM summaries WHERE conversation_id = ?1 AND NOT ` + isOurs("summary_id")
	return latestOf(append(sc.readings(focusClock), theirSummaries)...)
}

// readPresence returns sql.ErrNoRows if the conversation has been deleted.
func (sc schema) readPresence(tx *sql.Tx, conversation int64) (Presence, error) {
	ifTable := func(table, value, condition string) string {
		if !sc.hasTable(table) {
			return "NULL"
		}
		return fmt.Sprintf("(SELECT %s FROM %s WHERE conversation_id = ?1 AND %s)", value, table, condition)
	}
	columns := []string{
		sc.archived(),
		ifTable("focus_briefs", "1", "status = 'active'") + " IS 1",
		"(SELECT coalesce(max(seq), 0) FROM messages WHERE conversation_id = ?1)",
		sc.lastTurn(),
		sc.lastWrite(),
		ifTable(nodeTable, "max("+credible("lease_expires_at")+")", "1"),
		ifTable(debtTable, "1", "running AND NOT coalesce("+isAhead("last_started_at")+", 0)") + " IS 1",
		ifTable(debtTable, millis("last_started_at"), "running"),
	}
	var p Presence
	err := tx.QueryRow("SELECT "+strings.Join(columns, ", ")+" FROM conversations WHERE conversation_id = ?1", conversation).
		Scan(&p.Archived, &p.FocusBrief, &p.LastSeq, timeFrom(&p.LastTurn), timeFrom(&p.LastWrite),
			timeFrom(&p.LeaseUntil), &p.Draining, timeFrom(&p.DrainStarted))
	return p, err
}

// confirmPresence returns ErrChanged if another program has been at work since snap was taken.
func (sc schema) confirmPresence(tx *sql.Tx, snap *Snapshot) error {
	presence, err := sc.readPresence(tx, snap.ID)
	if errors.Is(err, sql.ErrNoRows) || err == nil && presence.movedSince(snap.Presence) {
		return ErrChanged
	}
	return err
}

// movedSince reports whether another program has been at work since earlier was read.
// A turn that stored nothing does not count, or a heartbeat would undo each night's work.
func (p Presence) movedSince(earlier Presence) bool {
	return p.Archived != earlier.Archived || p.FocusBrief != earlier.FocusBrief || p.LastSeq != earlier.LastSeq ||
		p.LastWrite.After(earlier.LastWrite) || p.LeaseUntil.After(earlier.LeaseUntil) || p.Draining && !earlier.Draining
}
