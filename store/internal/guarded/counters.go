package guarded

import (
	"lcmd/internal/sqlite"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// Counters are the columns of a summary that follow from its lineage.
type Counters struct {
	tables.Period
	Depth, Descendants, DescendantTokens, MessageTokens int
}

// Absorb adds a source summary of the given size.
func (c *Counters) Absorb(source Counters, size int) {
	c.Include(source.Earliest, source.Latest)
	c.Depth = max(c.Depth, source.Depth+1)
	c.Descendants += source.Descendants + 1
	c.DescendantTokens += size + source.DescendantTokens
	c.MessageTokens += source.MessageTokens
}

// WithAllAbove returns some summaries and all that were condensed from them, shallowest first.
func WithAllAbove(tx conn.Tx, ids ...string) ([]string, error) {
	return sqlite.Column[string](tx, `
		WITH RECURSIVE above (id) AS (
			SELECT value FROM json_each(?) UNION SELECT summary_id FROM summary_parents JOIN above ON parent_summary_id = id)
		SELECT id FROM above JOIN summaries ON summary_id = id ORDER BY depth`, conn.JSONArray(ids))
}

// Recount derives descendant_token_count anew for all summaries above one, from the bottom up.
func Recount(tx conn.Tx, id string) error {
	above, err := WithAllAbove(tx, id)
	if err != nil {
		return err
	}
	return RecountEach(tx, above)
}

// RecountEach does so for the given summaries alone, in their order.
func RecountEach(tx conn.Tx, ids []string) (err error) {
	for i := 0; err == nil && i < len(ids); i++ {
		_, err = tx.Exec(`
			UPDATE summaries SET descendant_token_count = (SELECT coalesce(sum(p.token_count + p.descendant_token_count), 0)
				FROM summary_parents l JOIN summaries p ON p.summary_id = l.parent_summary_id WHERE l.summary_id = ?1)
			WHERE summary_id = ?1 AND kind = 'condensed'`, ids[i])
	}
	return err
}
