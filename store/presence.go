package store

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Presence is what other programs have lately done, or are doing, to a conversation.
type Presence struct {
	Archived bool
	// FocusBrief is set while a brief hides part of the context.
	FocusBrief bool
	// LastSeq is the seq of the newest message.
	LastSeq int64
	// LastWrite is the latest clock that another program moved, other than
	// those of messages and context items.
	LastWrite time.Time
	// LeaseUntil is the end of the longest lease on a 1.0 background summary.
	LeaseUntil time.Time
	// Draining is set while the gateway says that it is working off its debt.
	// A crash leaves it set, so DrainStarted, if known, says since when.
	Draining     bool
	DrainStarted time.Time
}

// clocks are the columns that move when the gateway touches a conversation.
// We move those marked shared too, always to the second of a summary of ours.
var clocks = []struct {
	table, column string
	shared        bool
}{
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
	{"focus_briefs", "updated_at", false},
}

// lastWriteQuery selects Presence.LastWrite for conversation ?1.
func (sc schema) lastWriteQuery() string {
	ourTimes := `SELECT unixepoch(created_at) FROM summaries WHERE conversation_id = ?1 AND ` + isOurs("summary_id")
	selects := []string{`SELECT created_at AS clock FROM summaries WHERE conversation_id = ?1 AND NOT ` + isOurs("summary_id")}
	for _, c := range clocks {
		if !sc.has(c.table, c.column) {
			continue
		}
		query := fmt.Sprintf("SELECT %s FROM %s WHERE conversation_id = ?1", c.column, c.table)
		if c.shared {
			query += fmt.Sprintf(" AND unixepoch(%s) NOT IN (%s)", c.column, ourTimes)
		}
		selects = append(selects, query)
	}
	if sc.hasTable("turn_advancements") {
		selects = append(selects, `SELECT max(committed_at) FROM turn_advancements
			WHERE session_id = (SELECT session_id FROM conversations WHERE conversation_id = ?1)`)
	}
	return "SELECT max(" + millis("clock") + ") FROM (" + strings.Join(selects, " UNION ALL ") + ")"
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
		"(" + sc.lastWriteQuery() + ")",
		ifTable(nodeTable, "max("+millis("lease_expires_at")+")", "1"),
		ifTable(debtTable, "1", "running") + " IS 1",
		ifTable(debtTable, millis("last_started_at"), "running"),
	}
	var p Presence
	err := tx.QueryRow("SELECT "+strings.Join(columns, ", ")+" FROM conversations WHERE conversation_id = ?1", conversation).
		Scan(&p.Archived, &p.FocusBrief, &p.LastSeq, timeFrom(&p.LastWrite), timeFrom(&p.LeaseUntil), &p.Draining, timeFrom(&p.DrainStarted))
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
func (p Presence) movedSince(earlier Presence) bool {
	return p.Archived != earlier.Archived || p.FocusBrief != earlier.FocusBrief || p.LastSeq != earlier.LastSeq ||
		p.LastWrite.After(earlier.LastWrite) || p.LeaseUntil.After(earlier.LeaseUntil) || p.Draining && !earlier.Draining
}
