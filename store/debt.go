package store

import (
	"time"

	"lcmd/store/internal/conn"
)

// settleDebt refreshes the counts of an existing debt row, whose old values
// would cause a needless sweep, and closes it if the context is now small enough.
func settleDebt(tx conn.Tx, conversation int64, contextTokens, backlogTokens int, settled bool, now time.Time) error {
	if !tx.HasTable(conn.DebtTable) {
		return nil
	}
	fields := []conn.Field{
		conn.Set("current_token_count", contextTokens),
		conn.Set("projected_token_count", contextTokens),
		conn.Set("raw_tokens_outside_tail", backlogTokens),
		conn.Set("updated_at", conn.RowTime(now)),
	}
	if settled {
		fields = append(fields,
			conn.Set("pending", 0), conn.Set("running", 0), conn.Set("last_finished_at", conn.EventTime(now)),
			conn.Set("last_failure_summary", nil), conn.Set("next_attempt_after", nil), conn.Set("retry_attempts", 0),
		)
	}
	const isItsRow = "conversation_id = ?"
	if err := tx.Update(conn.DebtTable, fields, isItsRow, conversation); err != nil {
		return err
	}
	if !settled || !tx.Has(conn.DebtTable, "maintenance_revision") {
		return nil
	}
	_, err := tx.Exec("UPDATE "+conn.DebtTable+" SET maintenance_revision = maintenance_revision + 1 WHERE "+isItsRow, conversation)
	return err
}

// The conditions that select the background work which is open in conversation ?1.
const (
	openBatches = `conversation_id = ?1 AND status IN ('planning', 'ready', 'publishing')`
	openNodes   = `status NOT IN ('promoted', 'stale') AND batch_id IN (SELECT batch_id
		FROM ` + conn.BatchTable + ` WHERE ` + openBatches + `)`
)

// retireBatches marks 1.0's open background batches stale. The gateway would
// find that out itself, but only after paying for their remaining summaries.
func retireBatches(tx conn.Tx, conversation int64, now time.Time) error {
	if !tx.HasTable(conn.BatchTable) {
		return nil
	}
	for _, query := range []string{
		`UPDATE ` + conn.NodeTable + ` SET status = 'stale', lease_owner = NULL, lease_expires_at = NULL, updated_at = ?2
			WHERE ` + openNodes,
		`UPDATE ` + conn.BatchTable + ` SET status = 'stale', updated_at = ?2 WHERE ` + openBatches,
	} {
		if _, err := tx.Exec(query, conversation, conn.RowTime(now)); err != nil {
			return err
		}
	}
	return nil
}
