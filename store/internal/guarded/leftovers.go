package guarded

import (
	"context"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// A pass of an old gateway links its summary moments before it places it.
const placingTime = time.Minute

// leftoversQuery finds what a gateway older than 0.6.2 leaves when the guard
// stops it. Its pass is several transactions, so its summary, lineage and search
// row stay, though the summary never entered a context. Such a summary is newer
// than one of ours and either shares a source with it, or is a leaf whose
// messages are still raw. Neither holds for a summary that /new removed.
var leftoversQuery = `
	WITH first_of_ours AS (
		SELECT conversation_id, min(rowid) AS position FROM summaries WHERE ` + tables.IsOurs("summary_id") + ` GROUP BY 1
	), unplaced AS MATERIALIZED (
		SELECT s.summary_id AS id, s.rowid AS position, s.conversation_id AS conversation, s.created_at
		FROM first_of_ours f JOIN summaries s ON s.conversation_id = f.conversation_id AND s.rowid > f.position
		WHERE NOT ` + tables.IsOurs("s.summary_id") + ` AND (?2 = '' OR s.summary_id = ?2)
			AND NOT EXISTS (SELECT 1 FROM context_items WHERE conversation_id = s.conversation_id AND summary_id = s.summary_id)
			AND s.summary_id NOT IN (SELECT parent_summary_id FROM summary_parents)
	)
	SELECT id FROM unplaced WHERE EXISTS (
		SELECT 1 FROM summaries ours
		WHERE ours.conversation_id = conversation AND ours.rowid < position AND ` + tables.IsOurs("ours.summary_id") + ` AND (
			EXISTS (SELECT 1 FROM summary_messages a JOIN summary_messages b USING (message_id)
				WHERE a.summary_id = id AND b.summary_id = ours.summary_id)
			OR EXISTS (SELECT 1 FROM summary_parents a JOIN summary_parents b USING (parent_summary_id)
				WHERE a.summary_id = id AND b.summary_id = ours.summary_id))
	) OR ` + conn.Millis("created_at") + ` < ?1 AND EXISTS (
		SELECT 1 FROM context_items WHERE conversation_id = conversation
			AND message_id IN (SELECT message_id FROM summary_messages WHERE summary_id = id))`

// RemoveLeftovers deletes the summaries that stopped gateway passes left behind,
// and returns their ids. No context reaches them, and their sources stay.
func (db *DB) RemoveLeftovers(ctx context.Context, now time.Time) (removed []string, err error) {
	placedBy := now.Add(-placingTime).UnixMilli()
	found, err := conn.Column[string](ctx, db.Reader, leftoversQuery, placedBy, "")
	if err != nil || found == nil {
		return nil, err
	}
	if err := db.CheckPages(ctx); err != nil {
		return nil, err
	}
	for _, id := range found {
		var confirmed []string
		err := db.Write(ctx, func(tx conn.Tx) (err error) {
			confirmed, err = removeLeftover(tx, id, placedBy)
			return err
		})
		if err != nil {
			return removed, err
		}
		removed = append(removed, confirmed...)
	}
	return removed, nil
}

// removeLeftover deletes a summary, and returns its id, if it is still a leftover under the write lock.
func removeLeftover(tx conn.Tx, id string, placedBy int64) ([]string, error) {
	confirmed, err := sqlite.Column[string](tx, leftoversQuery, placedBy, id)
	if err != nil || confirmed == nil {
		return nil, err
	}
	// Lineage rows follow by cascade.
	for _, table := range append(tx.SearchTables(), "summaries") {
		if _, err := tx.Exec(`DELETE FROM `+table+` WHERE summary_id = ?`, id); err != nil {
			return nil, err
		}
	}
	return confirmed, nil
}
