package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/internal/text/tokens"
)

// The roles of messages.
const (
	RoleUser      = "user"
	RoleAssistant = "assistant"
	RoleTool      = "tool"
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
	// Role is set for a message, and Depth for a summary.
	Role  string
	Depth int
	// ToolCalls are the ids of the tool calls that a message makes or answers, one to a line.
	ToolCalls string
	// SaidAt is a message's own time. TouchedAt is the later of that and the
	// time at which another program put the item into the context, unless a wrong clock wrote them.
	SaidAt, TouchedAt Millis
}

// Snapshot is one consistent view of a conversation.
//
// Items are in context order. The last Unlisted of them are messages that have
// no context row yet; Commit gives them one.
type Snapshot struct {
	Conversation
	Presence Presence
	Debt     Debt
	Items    []Item
	Unlisted int
	// IsPartial is set if older items were left out.
	IsPartial bool
}

// Tokens is the size of the items.
func (snap *Snapshot) Tokens() int { return sumTokens(snap.Items) }

func sumTokens(items []Item) int {
	total := 0
	for i := range items {
		total += items[i].Tokens
	}
	return total
}

// Imported reports whether a Claude Code importer wrote the conversation.
// Such a writer may store messages without context rows.
func (c Conversation) Imported() bool { return strings.HasPrefix(c.SessionKey, "cc:") }

// Snapshot reads a conversation. It returns ErrChanged if that has been deleted.
func (s *Store) Snapshot(ctx context.Context, c Conversation) (*Snapshot, error) {
	return s.SnapshotOfEnd(ctx, c, math.MaxInt32)
}

// ContextTokens is the size of a whole context.
func (s *Store) ContextTokens(ctx context.Context, conversation int64) (size int, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		return tx.QueryRow(`
			SELECT CAST(total(max(coalesce(m.token_count, s.token_count), 0)) AS INTEGER)
			FROM context_items i LEFT JOIN messages m USING (message_id) LEFT JOIN summaries s USING (summary_id)
			WHERE i.conversation_id = ?`, conversation).Scan(&size)
	})
	return size, err
}

// SnapshotOfEnd is Snapshot, but of a context that is much longer it reads only the newest items.
func (s *Store) SnapshotOfEnd(ctx context.Context, c Conversation, newest int) (*Snapshot, error) {
	var snap *Snapshot
	err := s.read(ctx, func(tx *sql.Tx) (err error) {
		snap = &Snapshot{Conversation: c}
		if snap.Presence, err = s.schema.readPresence(tx, c.ID); err != nil {
			return err
		}
		snap.Archived = snap.Presence.Archived
		if snap.Debt, err = s.schema.readDebt(tx, c.ID); err != nil {
			return err
		}
		if err = snap.readContext(tx, newest); err != nil {
			return err
		}
		if c.Imported() {
			return s.schema.readUnlisted(tx, snap)
		}
		return nil
	})
	if errors.Is(err, sql.ErrNoRows) {
		return nil, ErrChanged
	}
	if err != nil {
		return nil, err
	}
	return snap, nil
}

// toolCallIDs is SQL for the tool call ids of message m, one to a line. Old
// rows, and results stored as plain strings, have the id only in their metadata.
var toolCallIDs = `(
	SELECT group_concat(coalesce(p.tool_call_id,
		CASE WHEN (p.part_type = 'tool' OR m.role = 'tool') AND NOT ` + isHuge("p.metadata") + ` AND json_valid(p.metadata) THEN coalesce(
			p.metadata ->> '$.toolCallId', p.metadata ->> '$.raw.toolCallId', p.metadata ->> '$.raw.tool_call_id',
			p.metadata ->> '$.raw.toolUseId', p.metadata ->> '$.raw.tool_use_id', p.metadata ->> '$.raw.call_id',
			p.metadata ->> '$.raw.id') END), char(10))
	FROM message_parts p WHERE p.message_id = m.message_id)`

func (snap *Snapshot) readContext(tx *sql.Tx, newest int) error {
	// What is left out is then far from the range that a waiting gateway has picked, which starts at the oldest message.
	most := int64(newest) + int64(newest)/8
	var count, from int64
	err := tx.QueryRow(`
		SELECT (SELECT count(*) FROM (SELECT 1 FROM context_items WHERE conversation_id = ?1 LIMIT ?2 + 1)),
			coalesce((SELECT ordinal FROM context_items WHERE conversation_id = ?1 ORDER BY ordinal DESC LIMIT 1 OFFSET ?3 - 1), 0)`,
		snap.ID, most, newest).Scan(&count, &from)
	if err != nil {
		return err
	}
	if snap.IsPartial = count > most; !snap.IsPartial {
		from = math.MinInt64
	}
	snap.Items, err = readItems(tx, make([]Item, 0, count), `SELECT * FROM context_items WHERE conversation_id = ? AND ordinal >= ?`, snap.ID, from)
	if err != nil {
		return err
	}
	return checkRepeats(snap.Items)
}

// start is the ordinal from which the snapshot has the context.
func (snap *Snapshot) start() int {
	if snap.IsPartial {
		return snap.Items[0].Ordinal
	}
	return wholeContext
}

func checkRepeats(items []Item) (err error) {
	// Message ids nearly always rise, and while they do none can be a repeat.
	var newest int64
	var suspects []Ref
	for i := range items {
		if ref := items[i].Ref; ref.MessageID > newest {
			newest = ref.MessageID
		} else {
			suspects = append(suspects, ref)
		}
	}
	seen := make(map[Ref]int, len(suspects))
	for _, ref := range suspects {
		seen[ref] = 0
	}
	for i := 0; err == nil && len(seen) > 0 && i < len(items); i++ {
		if times, isSuspect := seen[items[i].Ref]; times > 0 {
			err = fmt.Errorf("%w: it holds %s twice", ErrDamaged, items[i].Ref)
		} else if isSuspect {
			seen[items[i].Ref] = 1
		}
	}
	return err
}

// roles lets all items share the few texts that a role can have.
var roles = []string{"", RoleUser, RoleAssistant, RoleTool, "system"}

// readItems appends a description of the rows of a query that has the columns of context_items.
func readItems(tx *sql.Tx, items []Item, rows string, args ...any) ([]Item, error) {
	var (
		ordinal, size, role, depth int64
		item                       Item
		uncounted                  cell
		damage                     error
	)
	now := time.Now()
	err := sqlite.Each(tx, `
		SELECT i.ordinal, coalesce(i.message_id, 0), coalesce(i.summary_id, ''), CAST(coalesce(m.token_count, s.token_count, 0) AS INTEGER),
			CASE m.role WHEN 'user' THEN 1 WHEN 'assistant' THEN 2 WHEN 'tool' THEN 3
				ELSE CASE WHEN m.message_id IS NOT NULL THEN 4 WHEN s.summary_id IS NOT NULL THEN 0 ELSE -1 END END, coalesce(s.depth, 0),
			CASE WHEN coalesce(m.token_count, s.token_count) <= 0 THEN coalesce(`+textOrSize("m.content")+`, s.content) END,
			coalesce(`+toolCallIDs+`, ''), coalesce(`+millis("m.created_at")+`, 0),
			CASE WHEN i.created_at IS m.created_at OR `+isOurs("i.summary_id")+` THEN 0 ELSE coalesce(`+millis("i.created_at")+`, 0) END
		FROM (`+rows+`) i LEFT JOIN messages m USING (message_id) LEFT JOIN summaries s USING (summary_id)
		ORDER BY i.ordinal`, args,
		[]any{&ordinal, &item.MessageID, &item.SummaryID, &size, &role, &depth, &uncounted, &item.ToolCalls, (*int64)(&item.SaidAt), (*int64)(&item.TouchedAt)},
		func() {
			if role < 0 {
				role, damage = 0, fmt.Errorf("%w: it names %s, which does not exist", ErrDamaged, item.Ref)
			}
			damage = cmp.Or(damage, checkOrdinal(ordinal))
			item.Ordinal, item.Tokens, item.Role, item.Depth = int(ordinal), int(max(size, 0)), roles[role], int(depth)
			item.Weight = item.Tokens + tokens.Estimate(uncounted.text) + uncounted.hugeSize/4
			item.TouchedAt = max(item.TouchedAt.credibleAt(now), item.SaidAt.credibleAt(now))
			items = append(items, item)
		})
	if err != nil {
		return nil, err
	}
	return items, damage
}

// endsListed is SQL that tests whether a conversation's context ends in its last message.
func endsListed(conversation string) string {
	return `((SELECT message_id FROM context_items WHERE conversation_id = ` + conversation + ` ORDER BY ordinal DESC LIMIT 1) IS
		(SELECT message_id FROM messages WHERE conversation_id = ` + conversation + ` ORDER BY seq DESC LIMIT 1))`
}

// readUnlisted adds the messages that follow the context but have no row in it,
// if /new cannot be the reason. /new removes every raw item, so what follows a
// raw item came after any /new. An empty context must show no sign of a past.
func (sc schema) readUnlisted(tx *sql.Tx, snap *Snapshot) error {
	var last Item
	if n := len(snap.Items); n > 0 {
		if last = snap.Items[n-1]; !last.IsMessage() {
			return nil
		}
	} else {
		last.Ordinal = -1
		past := `SELECT 1 FROM summaries WHERE conversation_id = ?1`
		if sc.has(bootstrapTable, "soft_reset_pruned_at") {
			past += ` UNION ALL SELECT 1 FROM ` + bootstrapTable + ` WHERE conversation_id = ?1 AND soft_reset_pruned_at IS NOT NULL`
		}
		var hasPast bool
		if err := tx.QueryRow(`SELECT EXISTS (`+past+`)`, snap.ID).Scan(&hasPast); err != nil || hasPast {
			return err
		}
	}
	// Up to 0.6.0 the gateway logged each pass as a message that belongs to no context.
	unlisted, err := readItems(tx, nil, `
		SELECT ?3 + row_number() OVER (ORDER BY seq) AS ordinal, message_id, NULL AS summary_id, created_at
		FROM messages u WHERE conversation_id = ?1
			AND seq > coalesce((SELECT seq FROM messages WHERE message_id = ?2), -1)
			AND message_id NOT IN (SELECT message_id FROM context_items WHERE conversation_id = ?1 AND message_id IS NOT NULL)
			AND message_id NOT IN (SELECT message_id FROM summary_messages JOIN summaries USING (summary_id) WHERE conversation_id = ?1)
			AND NOT EXISTS (SELECT 1 FROM message_parts WHERE message_id = u.message_id AND +part_type = 'compaction')`,
		snap.ID, last.MessageID, last.Ordinal)
	snap.Items, snap.Unlisted = append(snap.Items, unlisted...), len(unlisted)
	return err
}
