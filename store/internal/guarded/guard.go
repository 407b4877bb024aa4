package guarded

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// The gateway picks a range of ordinals, waits for its model, and replaces
// whatever is then in the range. If we commit during that wait, it drops
// history. The guard is a trigger that aborts such a write.
const (
	guardName = "lcmd_guard"
	guardLife = time.Hour
)

// guardTemplate takes the guarded conversations with their expiry times, the condition that summary
// `other` is one that we wrote in the last hour, and the ordinal from which a row is one of ours on its way in.
//
// The gateway's write is stale if a source of its summary is still in the context (the range has moved) or has been
// absorbed by us (the range is gone), or if closed gaps have widened the range. A leaf has then taken the message after its
// last source with it. A condensation has emptied more ordinals than it has sources or, where no row is left to
// measure that by, has taken the newest message. As /new can look the same, that is tested only where we have closed
// a gap between summaries.
const guardTemplate = `CREATE TRIGGER ` + guardName + ` BEFORE INSERT ON context_items
WHEN NEW.item_type = 'summary' AND NEW.ordinal < %[3]d AND EXISTS (
	SELECT 1 FROM (VALUES %[1]s)
	WHERE instr(',' || column1 || ',', ',' || NEW.conversation_id || ',') AND column2 > datetime('now'))
BEGIN
	SELECT RAISE(ABORT, 'lcmd guard: this conversation was compacted while the summary was being written; nothing was lost')
	WHERE EXISTS (
		SELECT 1 FROM context_items WHERE conversation_id = NEW.conversation_id AND (
			message_id IN (SELECT message_id FROM summary_messages WHERE summary_id = NEW.summary_id)
			OR summary_id IN (SELECT parent_summary_id FROM summary_parents WHERE summary_id = NEW.summary_id)))
	OR EXISTS (
		SELECT 1 FROM summaries other
		WHERE other.conversation_id = NEW.conversation_id AND other.summary_id <> NEW.summary_id AND %[2]s AND (
			EXISTS (SELECT 1 FROM summary_messages a JOIN summary_messages b USING (message_id)
				WHERE a.summary_id = NEW.summary_id AND b.summary_id = other.summary_id)
			OR EXISTS (SELECT 1 FROM summary_parents a JOIN summary_parents b USING (parent_summary_id)
				WHERE a.summary_id = NEW.summary_id AND b.summary_id = other.summary_id)))
	OR EXISTS (
		SELECT 1 FROM (
			SELECT message_id AS next FROM messages WHERE conversation_id = NEW.conversation_id AND role <> 'system' AND seq > (
				SELECT max(seq) FROM summary_messages JOIN messages USING (message_id) WHERE summary_id = NEW.summary_id)
			ORDER BY seq LIMIT 1)
		WHERE NOT EXISTS (SELECT 1 FROM context_items WHERE conversation_id = NEW.conversation_id AND message_id = next)
			AND NOT EXISTS (SELECT 1 FROM summary_messages WHERE message_id = next))
	OR EXISTS (
		SELECT 1 FROM (SELECT count(*) AS sources FROM summary_parents WHERE summary_id = NEW.summary_id), (VALUES %[1]s)
		WHERE sources > 0 AND instr(',' || column1 || ',', ',' || -NEW.conversation_id || ',') AND column2 > datetime('now')
		AND coalesce(
			(SELECT min(ordinal) FROM context_items WHERE conversation_id = NEW.conversation_id AND ordinal > NEW.ordinal)
				> NEW.ordinal + sources,
			NOT EXISTS (SELECT 1 FROM summary_messages WHERE message_id = (
				SELECT message_id FROM messages WHERE conversation_id = NEW.conversation_id AND role <> 'system'
				ORDER BY seq DESC LIMIT 1))));
END`

// guard is the list of guarded conversations. We have no table of our own, so the list lives in the trigger's
// text, after the first "(VALUES ", and is parsed back out of sqlite_schema:
//
//	list   = entry { "," entry }
//	entry  = "('" ids "','" expiry "')"
//	ids    = id { "," id }
//	id     = a conversation's id, or that with a minus sign
//	expiry = a time as conn.RowTime writes it
//
// For example: ('3,7,-7','2026-01-02 04:00:00'),('9','2026-01-02 04:01:00'). A negative id stands beside the positive one,
// and says that a gap between that conversation's summaries has been closed. Earlier releases wrote one id with no quotes.
//
// The map takes each expiry to its ids. Every connection parses the trigger again after each change,
// so a night with thousands of conversations must not give it an entry for each.
type guard map[string]string

// readTrigger returns the statement that made the guard, or an empty text.
func readTrigger(tx conn.Tx) (string, error) {
	texts, err := sqlite.Column[string](tx, `SELECT sql FROM sqlite_schema WHERE type = 'trigger' AND name = ?`, guardName)
	return strings.Join(texts, ""), err
}

// parseGuard drops the entries that do not follow the grammar, as the rest goes back into SQL.
func parseGuard(trigger string) guard {
	_, list, _ := strings.Cut(trigger, "(VALUES (")
	list, _, _ = strings.Cut(list, "'))")
	g := guard{}
	for entry := range strings.SplitSeq(list, "'),(") {
		ids, expiry, _ := strings.Cut(entry, ",'")
		at, err := time.Parse(time.DateTime, expiry)
		if err == nil && strings.Trim(ids, "',-0123456789") == "" {
			g.add(strings.ReplaceAll(ids, "'", ""), at)
		}
	}
	return g
}

func (g guard) add(ids string, expiry time.Time) {
	if key := conn.RowTime(expiry); !strings.Contains(","+g[key]+",", ","+ids+",") {
		g[key] = strings.TrimPrefix(g[key]+","+ids, ",")
	}
}

// expire removes the entries that have run out.
func (g guard) expire(now time.Time) {
	cutoff := conn.RowTime(now)
	maps.DeleteFunc(g, func(expiry, _ string) bool { return expiry <= cutoff })
}

// trigger is the statement that makes the guard, or empty if there is nothing to guard.
func (g guard) trigger() string {
	if len(g) == 0 {
		return ""
	}
	var entries []string
	for _, expiry := range slices.Sorted(maps.Keys(g)) {
		entries = append(entries, fmt.Sprintf("('%s','%s')", g[expiry], expiry))
	}
	recentlyOurs := fmt.Sprintf("%s AND other.created_at > datetime('now', '-%.0f seconds')",
		tables.IsOurs("other.summary_id"), guardLife.Seconds())
	return fmt.Sprintf(guardTemplate, strings.Join(entries, ","), recentlyOurs, tables.LowestAside)
}

// updateGuard drops the entries that have run out, and guards conversations for
// an hour. It leaves the schema alone if the trigger already does that.
func updateGuard(tx conn.Tx, now time.Time, conversations ...int64) error {
	stored, err := readTrigger(tx)
	if err != nil {
		return err
	}
	g := parseGuard(stored)
	g.expire(now)
	for _, id := range conversations {
		g.add(strconv.FormatInt(id, 10), now.Add(guardLife).Truncate(time.Minute))
	}
	if wanted := g.trigger(); wanted != stored {
		_, err = tx.Exec(`DROP TRIGGER IF EXISTS ` + guardName + `; ` + wanted)
	}
	return err
}

// DropExpiredGuards takes conversations whose hour is over out of the guard,
// and drops it with the last one. With none to drop it writes nothing.
func (db *DB) DropExpiredGuards(ctx context.Context, now time.Time) error {
	stored, err := conn.Get(ctx, db.Reader, readTrigger)
	if err != nil {
		return err
	}
	g := parseGuard(stored)
	before := len(g)
	g.expire(now)
	if len(g) == before {
		return nil
	}
	return db.Write(ctx, func(tx conn.Tx) error { return updateGuard(tx, now) })
}
