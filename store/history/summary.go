package history

import (
	"context"
	"fmt"

	"lcmd/internal/sqlite"
	"lcmd/store"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/tables"
)

// Summaries returns those of the given summaries that exist, in the given order, with their texts and sources.
func (h *Reader) Summaries(ctx context.Context, ids []string) ([]store.Summary, error) {
	return h.summaries(ctx, ids, tables.WithText|tables.WithSources)
}

// SummaryTexts is Summaries without the sources, for a search.
func (h *Reader) SummaryTexts(ctx context.Context, ids []string) ([]store.Summary, error) {
	return h.summaries(ctx, ids, tables.WithText)
}

func (h *Reader) summaries(ctx context.Context, ids []string, detail tables.Detail) ([]store.Summary, error) {
	return conn.Get(ctx, h.db, func(tx conn.Tx) ([]store.Summary, error) {
		return tables.ReadSummaries(tx, detail,
			`json_each(?) wanted CROSS JOIN summaries s ON summary_id = wanted.value`, conn.JSONArray(ids))
	})
}

// EachSummary visits every summary, with its text.
func (h *Reader) EachSummary(ctx context.Context, visit func(store.Summary)) error {
	return h.db.Read(ctx, func(tx conn.Tx) error {
		return tables.EachSummary(tx, tables.WithText,
			`summaries s WHERE conversation_id IN (SELECT conversation_id FROM conversations)`, nil, visit)
	})
}

// Consumers maps the given items, and every summary above them, to the summary
// that absorbed it, if that passes f. Of several, the newest counts. A damaged
// lineage can lead in a circle.
func (h *Reader) Consumers(ctx context.Context, refs []store.Ref, f Filter) (above map[store.Ref]string, err error) {
	err = h.db.Read(ctx, func(tx conn.Tx) error {
		above = map[store.Ref]string{}
		var messages []int64
		var summaries []string
		for _, ref := range refs {
			if ref.IsMessage() {
				messages = append(messages, ref.MessageID)
			} else {
				summaries = append(summaries, ref.SummaryID)
			}
		}
		var ref store.Ref
		var consumer string
		return sqlite.Each(tx, `
			WITH RECURSIVE up (message, source, consumer, age) AS (
				SELECT message_id, '', summary_id, s.rowid FROM summary_messages CROSS JOIN summaries s USING (summary_id)
				WHERE message_id IN `+conn.Numbers(messages)+` AND `+f.inConversations()+`
				UNION SELECT 0, '', value, 0 FROM json_each(?)
				UNION SELECT 0, consumer, p.summary_id, s.rowid FROM up JOIN summary_parents p ON parent_summary_id = consumer
				CROSS JOIN summaries s ON s.summary_id = p.summary_id WHERE `+f.inConversations()+`)
			SELECT message, source, consumer FROM up WHERE age > 0 ORDER BY age`,
			[]any{conn.JSONArray(summaries)}, []any{&ref.MessageID, &ref.SummaryID, &consumer}, func() { above[ref] = consumer })
	})
	return above, err
}

// OwnMessages stands among a summary's sources for the messages that it summarizes itself.
const OwnMessages = ""

// allBelow yields the summaries in a JSON list and all below them, through those that meet a condition.
// A summary that is missing is among them too, as its lineage may still lead to messages.
const allBelow = `(
	WITH RECURSIVE down (id) AS (
		SELECT value FROM json_each(?)
		UNION SELECT parent_summary_id FROM down CROSS JOIN summary_parents p ON p.summary_id = id
		WHERE NOT EXISTS (SELECT 1 FROM summaries WHERE summary_id = parent_summary_id AND NOT %s))
	SELECT id AS summary_id, conversation_id, kind, depth FROM down LEFT JOIN summaries ON summary_id = id) s`

// Sources maps the given summaries, and every summary below them, to its sources in order, less the summaries that f hides.
func (h *Reader) Sources(ctx context.Context, roots []string, f Filter) (map[string][]string, error) {
	graph, err := conn.Get(ctx, h.db, func(tx conn.Tx) ([]store.Summary, error) {
		return tables.ReadSummaries(tx, tables.WithSources, fmt.Sprintf(allBelow, f.inConversations()), conn.JSONArray(roots))
	})
	isVisible := map[string]bool{}
	for _, s := range graph {
		isVisible[s.ID] = true
	}
	below := map[string][]string{}
	for _, s := range graph {
		if s.Messages > 0 {
			below[s.ID] = []string{OwnMessages}
		}
		for _, source := range s.Sources {
			if isVisible[source] {
				below[s.ID] = append(below[s.ID], source)
			}
		}
	}
	return below, err
}

// Summarized returns the messages that the given summaries summarize themselves, in order.
func (h *Reader) Summarized(ctx context.Context, ids ...string) (messages []int64, err error) {
	return conn.Column[int64](ctx, h.db, `
		SELECT message_id FROM json_each(?) wanted CROSS JOIN summary_messages ON summary_id = wanted.value
		ORDER BY wanted.key, ordinal`, conn.JSONArray(ids))
}
