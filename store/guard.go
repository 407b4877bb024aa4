package store

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"lcmd/internal/sqlite"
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
// a gap between summaries. Such a conversation is listed a second time, with a minus sign.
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
		WHERE sources > 0 AND instr(',' || column1 || ',', ',' || -NEW.conversation_id || ',') AND column2 > datetime('now') AND coalesce(
			(SELECT min(ordinal) FROM context_items WHERE conversation_id = NEW.conversation_id AND ordinal > NEW.ordinal) > NEW.ordinal + sources,
			NOT EXISTS (SELECT 1 FROM summary_messages WHERE message_id = (
				SELECT message_id FROM messages WHERE conversation_id = NEW.conversation_id AND role <> 'system' ORDER BY seq DESC LIMIT 1))));
END`

// guard maps each expiry time, in rowTime's form, to the ids of its conversations with commas between.
// It is parsed by every connection after each change, so a night with thousands of conversations must not give it a row for each.
type guard map[string]string

func readGuard(tx *sql.Tx) (_ guard, trigger string, _ error) {
	texts, err := sqlite.Column[string](tx, `SELECT sql FROM sqlite_schema WHERE type = 'trigger' AND name = ?`, guardName)
	trigger = strings.Join(texts, "")
	_, list, _ := strings.Cut(trigger, "(VALUES (")
	list, _, _ = strings.Cut(list, "'))")
	g := guard{}
	for entry := range strings.SplitSeq(list, "'),(") {
		ids, expiry, _ := strings.Cut(entry, ",'")
		// Both go back into SQL.
		if at, timeErr := time.Parse(time.DateTime, expiry); timeErr == nil && strings.Trim(ids, "',-0123456789") == "" {
			g.add(strings.ReplaceAll(ids, "'", ""), at)
		}
	}
	return g, trigger, err
}

func (g guard) add(ids string, expiry time.Time) {
	if key := rowTime(expiry); !strings.Contains(","+g[key]+",", ","+ids+",") {
		g[key] = strings.TrimPrefix(g[key]+","+ids, ",")
	}
}

// expire removes the entries that have run out, and reports whether there were any.
func (g guard) expire(now time.Time) bool {
	before, cutoff := len(g), rowTime(now)
	maps.DeleteFunc(g, func(expiry, _ string) bool { return expiry <= cutoff })
	return len(g) < before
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
	recentlyOurs := fmt.Sprintf("%s AND other.created_at > datetime('now', '-%.0f seconds')", isOurs("other.summary_id"), guardLife.Seconds())
	return fmt.Sprintf(guardTemplate, strings.Join(entries, ","), recentlyOurs, lowestAside)
}

// updateGuard drops the entries that have run out, and guards conversations for
// an hour. It leaves the schema alone if the trigger already does that.
func updateGuard(tx *sql.Tx, now time.Time, conversations ...int64) error {
	g, stored, err := readGuard(tx)
	g.expire(now)
	for _, id := range conversations {
		g.add(strconv.FormatInt(id, 10), now.Add(guardLife).Truncate(time.Minute))
	}
	if wanted := g.trigger(); err == nil && wanted != stored {
		_, err = tx.Exec(`DROP TRIGGER IF EXISTS ` + guardName + `; ` + wanted)
	}
	return err
}

// DropExpiredGuards takes conversations whose hour is over out of the guard,
// and drops it with the last one. With none to drop it writes nothing.
func (s *Store) DropExpiredGuards(ctx context.Context, now time.Time) error {
	var g guard
	err := s.read(ctx, func(tx *sql.Tx) (err error) {
		g, _, err = readGuard(tx)
		return err
	})
	if err != nil || !g.expire(now) {
		return err
	}
	return s.write(ctx, func(tx *sql.Tx) error { return updateGuard(tx, now) })
}

// DropGuards drops the guard whatever it covers. With none to drop it writes nothing.
func (s *Store) DropGuards(ctx context.Context) error {
	return s.DropExpiredGuards(ctx, time.Now().AddDate(100, 0, 0))
}
