package store

import (
	"database/sql"
	"errors"
	"strings"
	"time"
)

// Debt is the gateway's record of compaction that it owes a conversation, with
// the settings then in force. A value that it did not record is 0.
type Debt struct {
	Pending                         bool
	TokenBudget                     int
	Threshold                       float64
	FreshTailCount, LeafChunkTokens int
}

func (sc schema) readDebt(tx *sql.Tx, conversation int64) (Debt, error) {
	var d Debt
	if !sc.hasTable(debtTable) {
		return d, nil
	}
	columns := []string{"pending OR running"}
	for _, column := range []string{"token_budget", "context_threshold", "context_fresh_tail_count", "context_leaf_chunk_tokens"} {
		columns = append(columns, "coalesce("+sc.columnOr(debtTable, column, "NULL")+", 0)")
	}
	err := tx.QueryRow("SELECT "+strings.Join(columns, ", ")+" FROM "+debtTable+" WHERE conversation_id = ?", conversation).
		Scan(&d.Pending, &d.TokenBudget, &d.Threshold, &d.FreshTailCount, &d.LeafChunkTokens)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return d, err
}

// settleDebt refreshes the counts of an existing debt row, whose old values
// would cause a needless sweep, and closes it if the context is now small enough.
func (sc schema) settleDebt(tx *sql.Tx, conversation int64, contextTokens, backlogTokens int, settled bool, now time.Time) error {
	if !sc.hasTable(debtTable) {
		return nil
	}
	fields := []field{
		{"current_token_count", contextTokens},
		{"projected_token_count", contextTokens},
		{"raw_tokens_outside_tail", backlogTokens},
		{"updated_at", rowTime(now)},
	}
	revision := ""
	if settled {
		fields = append(fields, []field{
			{"pending", 0}, {"running", 0}, {"last_finished_at", eventTime(now)},
			{"last_failure_summary", nil}, {"next_attempt_after", nil}, {"retry_attempts", 0},
		}...)
		if sc.has(debtTable, "maintenance_revision") {
			revision = ", maintenance_revision = maintenance_revision + 1"
		}
	}
	columns, values := sc.present(debtTable, fields)
	_, err := tx.Exec("UPDATE "+debtTable+" SET "+strings.Join(columns, " = ?, ")+" = ?"+revision+" WHERE conversation_id = ?",
		append(values, conversation)...)
	return err
}

// The conditions that select the background work which is open in conversation ?1.
const (
	openBatches = `conversation_id = ?1 AND status IN ('planning', 'ready', 'publishing')`
	openNodes   = `status NOT IN ('promoted', 'stale') AND batch_id IN (SELECT batch_id FROM ` + batchTable + ` WHERE ` + openBatches + `)`
)

// retireBatches marks 1.0's open background batches stale. The gateway would
// find that out itself, but only after paying for their remaining summaries.
func (sc schema) retireBatches(tx *sql.Tx, conversation int64, now time.Time) error {
	if !sc.hasTable(batchTable) {
		return nil
	}
	for _, query := range []string{
		`UPDATE ` + nodeTable + ` SET status = 'stale', lease_owner = NULL, lease_expires_at = NULL, updated_at = ?2 WHERE ` + openNodes,
		`UPDATE ` + batchTable + ` SET status = 'stale', updated_at = ?2 WHERE ` + openBatches,
	} {
		if _, err := tx.Exec(query, conversation, rowTime(now)); err != nil {
			return err
		}
	}
	return nil
}
