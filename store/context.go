package store

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"lcmd/store/internal/conn"
	"lcmd/store/internal/guarded"
	"lcmd/store/internal/tables"
)

// unplaced is the ordinal of a summary whose context row is not written yet. A damaged context may have -1.
const unplaced = math.MinInt

// confirmContext returns ErrChanged unless the stored context has as many items
// between ordinal lowest and index from, and from there on is exactly items.
func confirmContext(tx conn.Tx, conversation int64, lowest int, items []Item, from int) error {
	want := fmt.Appendf(nil, "%d ", from)
	start := lowest
	if from > 0 {
		start = items[from].Ordinal
	}
	for _, item := range items[from:] {
		want = append(strconv.AppendInt(want, int64(item.Ordinal), 10), ':')
		if item.IsMessage() {
			want = strconv.AppendInt(want, item.MessageID, 10)
		}
		want = append(append(want, item.SummaryID...), ' ')
	}
	var got string
	err := tx.QueryRow(`
		SELECT concat((SELECT count(*) FROM context_items WHERE conversation_id = ?1 AND ordinal >= ?3 AND ordinal < ?2),
			' ', group_concat(entry, '')) FROM (
			SELECT concat(ordinal, ':', message_id, summary_id, ' ') AS entry
			FROM context_items WHERE conversation_id = ?1 AND ordinal >= ?2 ORDER BY ordinal)`, conversation, start, lowest).Scan(&got)
	if err == nil && got != string(want) {
		return ErrChanged
	}
	return err
}

// locate returns the index at which refs stand, side by side, in items.
func locate(items []Item, refs []Ref) (int, error) {
	at := 0
	for at < len(items) && items[at].Ref != refs[0] {
		at++
	}
	if at+len(refs) > len(items) ||
		!slices.EqualFunc(items[at:at+len(refs)], refs, func(item Item, ref Ref) bool { return item.Ref == ref }) {
		return 0, fmt.Errorf("the sources from %s on are not adjacent in the context", refs[0])
	}
	return at, nil
}

// removeRows deletes the context rows of adjacent items.
func removeRows(tx conn.Tx, conversation int64, items []Item) error {
	var stored []int
	for _, item := range items {
		if item.Ordinal != unplaced {
			stored = append(stored, item.Ordinal)
		}
	}
	if stored == nil {
		return nil
	}
	result, err := tx.Exec(`DELETE FROM context_items WHERE conversation_id = ? AND ordinal BETWEEN ? AND ?`,
		conversation, stored[0], stored[len(stored)-1])
	if err != nil {
		return err
	}
	if n, err := result.RowsAffected(); err != nil || n == int64(len(stored)) {
		return err
	}
	return fmt.Errorf("ordinals %d to %d hold other items than planned", stored[0], stored[len(stored)-1])
}

// placeRows numbers items from the given ordinal on, in the table and in the slice.
// Rows that move do so in runs.
func placeRows(tx conn.Tx, conversation int64, items []Item, from int, now time.Time) error {
	for start := 0; start < len(items); {
		first := items[start]
		end := start + 1
		var err error
		if first.Ordinal == unplaced {
			_, err = tx.Exec(`
				INSERT INTO context_items (conversation_id, ordinal, item_type, summary_id, created_at)
				VALUES (?, ?, 'summary', ?, ?)`, conversation, tables.Aside+int64(from+start), first.SummaryID, conn.RowTime(now))
		} else {
			for end < len(items) && items[end].Ordinal == first.Ordinal+end-start {
				end++
			}
			if shift := from + start - first.Ordinal; shift != 0 {
				_, err = tx.Exec(`UPDATE context_items SET ordinal = ordinal + ? WHERE conversation_id = ? AND ordinal BETWEEN ? AND ?`,
					tables.Aside+int64(shift), conversation, first.Ordinal, items[end-1].Ordinal)
			}
		}
		if err != nil {
			return err
		}
		start = end
	}
	for i := range items {
		items[i].Ordinal = from + i
	}
	return guarded.SettleRows(tx, conversation)
}
