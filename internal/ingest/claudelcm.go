package ingest

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lcmd/internal/sqlite"
)

var errOtherDatabase = errors.New("it is a SQLite database, but not one of claude-lcm")

// readClaudeLCM imports the messages of a claude-lcm database, and leaves its summaries.
func (r *run) readClaudeLCM(ctx context.Context, s *source, path string) error {
	db, err := sqlite.Open(path, sqlite.Read)
	if err != nil {
		return err
	}
	defer db.Close()
	known, err := sqlite.Column[bool](db, `SELECT 1 FROM pragma_table_info('context_items') WHERE name = 'item_id'`)
	if err != nil || known == nil {
		return cmp.Or(err, errOtherDatabase)
	}
	// Its times have whole seconds, and it has no index that gives this order.
	var sessions []string
	rows := map[string][]int64{}
	var session string
	var row int64
	err = sqlite.Each(db, `
		SELECT coalesce(nullif(c.session_id, ''), m.conversation_id, 'unknown'), m.rowid
		FROM messages m LEFT JOIN conversations c ON c.id = m.conversation_id ORDER BY unixepoch(m.created_at), m.rowid`,
		nil, []any{&session, &row}, func() {
			if rows[session] == nil {
				sessions = append(sessions, session)
			}
			rows[session] = append(rows[session], row)
		})
	if err != nil {
		return err
	}
	read, err := db.Prepare(`SELECT coalesce(id, rowid), coalesce(role, ''), coalesce(content, ''), coalesce(created_at, '') FROM messages WHERE rowid = ?`)
	if err != nil {
		return err
	}
	for _, session := range sessions {
		each := func(_ bool, visit func(*entry) error) error {
			return eachRow(read, session, rows[session], s.info.ModTime(), visit)
		}
		if err := r.readSession(ctx, &router{run: r, source: s}, each, true); err != nil {
			return err
		}
	}
	return nil
}

func eachRow(read *sql.Stmt, session string, rows []int64, at time.Time, visit func(*entry) error) error {
	for _, row := range rows {
		var id, role, content, created string
		if err := read.QueryRow(row).Scan(&id, &role, &content, &created); err != nil {
			return fmt.Errorf("row %d of its messages: %w", row, err)
		}
		if role = strings.ToLower(role); slices.Contains([]string{"tool_result", "tool_use", "toolresult"}, role) {
			role = "tool"
		}
		said := parseTime(created)
		at = cmp.Or(said, at)
		e := entry{format: claudeLCM, session: session, role: cmp.Or(openClawRoles[role], roleSystem), at: at, blocks: []block{textBlock(validText(content))}}
		e.identity, e.recordSize = e.identify(said, e.blocks, session, id), len(content)
		if err := visit(&e); err != nil {
			return err
		}
	}
	return nil
}
