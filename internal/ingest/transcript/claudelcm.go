package transcript

import (
	"cmp"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/store"
)

var claudeLCM = &Format{
	Name: "claude-lcm", Host: "claude-lcm", database: claudeLCMDatabase{}, KeyPrefix: store.ClaudeLCMPrefix, RetellsCalls: true,
}

var claudeLCMRoles = map[string]string{
	"user":        store.RoleUser,
	"assistant":   store.RoleAssistant,
	"tool":        store.RoleTool,
	"tool_result": store.RoleTool,
	"tool_use":    store.RoleTool,
	"toolresult":  store.RoleTool,
}

// claudeLCMDatabase reads the messages, and leaves the summaries.
type claudeLCMDatabase struct{}

func (claudeLCMDatabase) sessions(db *sql.DB, modified time.Time) ([]Session, error) {
	known, err := sqlite.Column[bool](db, `SELECT 1 FROM pragma_table_info('context_items') WHERE name = 'item_id'`)
	if err != nil || known == nil {
		return nil, cmp.Or(err, errOtherDatabase)
	}
	// Its times have whole seconds, and it has no index that gives this order.
	var names []string
	rows := map[string][]int64{}
	var name string
	var row int64
	err = sqlite.Each(db, `
		SELECT coalesce(nullif(c.session_id, ''), m.conversation_id, 'unknown'), m.rowid
		FROM messages m LEFT JOIN conversations c ON c.id = m.conversation_id ORDER BY unixepoch(m.created_at), m.rowid`,
		nil, []any{&name, &row}, func() {
			if rows[name] == nil {
				names = append(names, name)
			}
			rows[name] = append(rows[name], row)
		})
	if err != nil {
		return nil, err
	}
	read, err := db.Prepare(`
		SELECT coalesce(id, rowid), coalesce(role, ''), coalesce(content, ''), coalesce(created_at, '') FROM messages WHERE rowid = ?`)
	if err != nil {
		return nil, err
	}
	var sessions []Session
	for _, name := range names {
		sessions = append(sessions, Session{Each: claudeLCMSession(read, name, rows[name], modified)})
	}
	return sessions, nil
}

func claudeLCMSession(read *sql.Stmt, session string, rows []int64, modified time.Time) EachMessage {
	return func(visit func(*Message) error, _ DamageFunc) error {
		at := modified
		for _, row := range rows {
			var id, role, content, created string
			if err := read.QueryRow(row).Scan(&id, &role, &content, &created); err != nil {
				return fmt.Errorf("row %d of its messages: %w", row, err)
			}
			said := parseTime(created)
			at = cmp.Or(said, at)
			m := Message{
				Format:     claudeLCM,
				Session:    session,
				Role:       cmp.Or(claudeLCMRoles[strings.ToLower(role)], roleSystem),
				At:         at,
				Blocks:     []Block{TextBlock(validText(content))},
				RecordSize: len(content),
			}
			m.Identity = m.identityOf(said, m.Blocks, session, id)
			if err := visit(&m); err != nil {
				return err
			}
		}
		return nil
	}
}
