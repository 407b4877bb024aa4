package tables

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/internal/text/tokens"
	"lcmd/store/internal/conn"
)

// The roles of messages.
const (
	RoleUser      = "user"
	RoleAssistant = "assistant"
	RoleTool      = "tool"
	RoleSystem    = "system"
)

// Ref names a message or a summary. Exactly one field is set.
type Ref struct {
	MessageID int64
	SummaryID string
}

// IsMessage reports whether r names a raw message.
func (r Ref) IsMessage() bool { return r.SummaryID == "" }

func (r Ref) String() string {
	if r.IsMessage() {
		return fmt.Sprintf("message %d", r.MessageID)
	}
	return r.SummaryID
}

// Item is one entry of a context, without its text.
type Item struct {
	Ref
	Ordinal int
	// Tokens is the stored count, and Weight the same or, where that is not
	// positive, an estimate of the content.
	Tokens, Weight int
	// Covers is the size of all the messages below a summary, or its own where that was not recorded.
	Covers int
	// Role is set for a message, and Depth for a summary.
	Role  string
	Depth int
	// Asks is set for an assistant's message that ends in a question.
	Asks bool
	// ToolCalls are the ids of the tool calls that a message makes or answers, one to a line.
	ToolCalls string
	// SaidAt is a message's own time. TouchedAt is the later of that and the
	// time at which another program put the item into the context, unless a wrong clock wrote them.
	SaidAt, TouchedAt Millis
}

// ToolCallIDs is SQL for the tool call ids of message m, one to a line. Old
// rows, and results stored as plain strings, have the id only in their metadata.
var ToolCallIDs = `(
	SELECT group_concat(coalesce(p.tool_call_id,
		CASE WHEN (p.part_type = 'tool' OR m.role = 'tool') AND NOT ` + isHuge("p.metadata") + ` AND json_valid(p.metadata)
		THEN coalesce(
			p.metadata ->> '$.toolCallId', p.metadata ->> '$.raw.toolCallId', p.metadata ->> '$.raw.tool_call_id',
			p.metadata ->> '$.raw.toolUseId', p.metadata ->> '$.raw.tool_use_id', p.metadata ->> '$.raw.call_id',
			p.metadata ->> '$.raw.id') END), char(10))
	FROM message_parts p WHERE p.message_id = m.message_id)`

// asks is SQL for whether message m is the assistant's and has a question mark, in any script, in its last bytes.
// Emphasis, a quotation mark or an emoji may follow it.
var asks = `CASE WHEN m.role = 'assistant' AND NOT ` + isHuge("m.content") + `
	THEN CAST(substr(CAST(m.content AS BLOB), -12) AS TEXT) GLOB '*[?？؟]*' END IS 1`

// roles lets all items share the few texts that a role can have.
var roles = []string{"", RoleUser, RoleAssistant, RoleTool, RoleSystem}

// ReadItems appends a description of the rows of a query that has the columns of context_items.
func ReadItems(tx conn.Tx, items []Item, rows string, args ...any) ([]Item, error) {
	var (
		ordinal, size, role, depth, covers int64
		item                               Item
		uncounted                          cell
		damage                             error
	)
	now := time.Now()
	err := sqlite.Each(tx, `
		SELECT i.ordinal, coalesce(i.message_id, 0), coalesce(i.summary_id, ''),
			CAST(coalesce(m.token_count, s.token_count, 0) AS INTEGER),
			CASE m.role WHEN 'user' THEN 1 WHEN 'assistant' THEN 2 WHEN 'tool' THEN 3
				ELSE CASE WHEN m.message_id IS NOT NULL THEN 4 WHEN s.summary_id IS NOT NULL THEN 0 ELSE -1 END END,
			coalesce(s.depth, 0), CAST(coalesce(max(s.source_message_token_count, s.token_count), 0) AS INTEGER), `+asks+`,
			CASE WHEN coalesce(m.token_count, s.token_count) <= 0 THEN coalesce(`+textOrSize("m.content", HugeBytes)+`, s.content) END,
			coalesce(`+ToolCallIDs+`, ''), coalesce(`+conn.Millis("m.created_at")+`, 0),
			CASE WHEN i.created_at IS m.created_at OR `+IsOurs("i.summary_id")+` THEN 0
				ELSE coalesce(`+conn.Millis("i.created_at")+`, 0) END
		FROM (`+rows+`) i LEFT JOIN messages m USING (message_id) LEFT JOIN summaries s USING (summary_id)
		ORDER BY i.ordinal`, args,
		[]any{
			&ordinal, &item.MessageID, &item.SummaryID, &size, &role, &depth, &covers, &item.Asks, &uncounted,
			&item.ToolCalls, (*int64)(&item.SaidAt), (*int64)(&item.TouchedAt),
		},
		func() {
			if role < 0 {
				role = 0
				damage = fmt.Errorf("%w: it names %s, which does not exist", ErrDamaged, item.Ref)
			}
			damage = cmp.Or(damage, CheckOrdinal(ordinal))
			item.Ordinal = int(ordinal)
			item.Tokens = int(max(size, 0))
			item.Role = roles[role]
			item.Depth = int(depth)
			item.Covers = int(covers)
			item.Weight = item.Tokens + tokens.Estimate(uncounted.text) + uncounted.longSize/4
			item.TouchedAt = max(item.TouchedAt.credibleAt(now), item.SaidAt.credibleAt(now))
			items = append(items, item)
		})
	if err != nil {
		return nil, err
	}
	return items, damage
}

// EndsListed is SQL that tests whether a conversation's context ends in its last message.
func EndsListed(conversation string) string {
	return `((SELECT message_id FROM context_items WHERE conversation_id = ` + conversation + ` ORDER BY ordinal DESC LIMIT 1) IS
		(SELECT message_id FROM messages WHERE conversation_id = ` + conversation + ` ORDER BY seq DESC LIMIT 1))`
}

// ReadUnlisted returns the messages that follow a context but have no row in it, if /new cannot be the reason.
// /new removes every raw item, so what follows a raw item came after any /new. An empty context must show no sign of a past.
// Of the context, only the last item matters.
func ReadUnlisted(tx conn.Tx, conversation int64, listed []Item) ([]Item, error) {
	last := Item{Ordinal: -1}
	if len(listed) > 0 {
		last = listed[len(listed)-1]
	} else if had, err := hadContext(tx, conversation); err != nil || had {
		return nil, err
	}
	if !last.IsMessage() {
		return nil, nil
	}
	// Up to 0.6.0 the gateway logged each pass as a message that belongs to no context.
	return ReadItems(tx, nil, `
		SELECT ?3 + row_number() OVER (ORDER BY seq) AS ordinal, message_id, NULL AS summary_id, created_at
		FROM messages u WHERE conversation_id = ?1
			AND seq > coalesce((SELECT seq FROM messages WHERE message_id = ?2), -1)
			AND message_id NOT IN (SELECT message_id FROM context_items WHERE conversation_id = ?1 AND message_id IS NOT NULL)
			AND message_id NOT IN (SELECT message_id FROM summary_messages JOIN summaries USING (summary_id) WHERE conversation_id = ?1)
			AND NOT EXISTS (SELECT 1 FROM message_parts WHERE message_id = u.message_id AND +part_type = 'compaction')`,
		conversation, last.MessageID, last.Ordinal)
}

// hadContext reports whether a conversation has a summary, or a record of /new.
func hadContext(tx conn.Tx, conversation int64) (had bool, err error) {
	past := `SELECT 1 FROM summaries WHERE conversation_id = ?1`
	if tx.Has(conn.BootstrapTable, "soft_reset_pruned_at") {
		past += ` UNION ALL SELECT 1 FROM ` + conn.BootstrapTable + ` WHERE conversation_id = ?1 AND soft_reset_pruned_at IS NOT NULL`
	}
	err = tx.QueryRow(`SELECT EXISTS (`+past+`)`, conversation).Scan(&had)
	return had, err
}

// A row on its way to an ordinal is first put aside, this far above it. There it
// collides with no other, even in a damaged context, and the guard lets it pass.
const (
	Aside       int64 = 1 << 52
	LowestAside       = Aside / 2
)

// CheckOrdinal refuses one that an int cannot hold, or that would not be told from those aside.
func CheckOrdinal(ordinal int64) error {
	if limit := min(LowestAside, math.MaxInt); ordinal <= -limit || ordinal >= limit {
		return fmt.Errorf("%w: ordinal %d is out of range", ErrDamaged, ordinal)
	}
	return nil
}
