package history

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lcmd/store/internal/conn"
)

// Filter narrows what recall reads. The zero Filter passes everything.
type Filter struct {
	// Conversations, Messages, Summaries and Files are nil for all, and empty for none.
	Conversations, Messages []int64
	Summaries, Files        []string
	// Since is inclusive, and Before is not.
	Since, Before time.Time
}

// PassesAllMessages reports whether no message is left out.
func (f Filter) PassesAllMessages() bool {
	return f.Conversations == nil && f.Messages == nil && f.Since.IsZero() && f.Before.IsZero()
}

// NamesMessage reports whether Messages, which must be in order, is nil or has the id.
func (f Filter) NamesMessage(id int64) bool {
	_, isNamed := slices.BinarySearch(f.Messages, id)
	return isNamed || f.Messages == nil
}

// inConversations is SQL that tests a row's conversation. The plus keeps SQLite from starting at its index.
func (f Filter) inConversations() string {
	if f.Conversations == nil {
		return "1"
	}
	return "+conversation_id IN " + conn.Numbers(f.Conversations)
}

// namedMessages is SQL that leads SQLite to the messages of a filter that names some, or their conversations.
func (f Filter) namedMessages() string {
	if f.Messages != nil {
		return "message_id IN " + conn.Numbers(f.Messages) + " AND " + f.inConversations()
	}
	return "conversation_id IN " + conn.Numbers(f.Conversations)
}

// namedAfter is SQL for the messages that f names with ids above after. Those are few once an index has the others.
func (f Filter) namedAfter(after int64) string {
	if after == 0 && (f.Conversations != nil || f.Messages != nil) {
		return f.namedMessages()
	}
	return fmt.Sprintf("message_id > %d AND %s AND %s", after, f.inConversations(), f.amongMessages())
}

// HasTime reports whether a time lies in f's period.
func (f Filter) HasTime(at time.Time) bool {
	return !at.Before(f.Since) && (f.Before.IsZero() || at.Before(f.Before))
}

func (f Filter) inPeriod(at string) string {
	test := "1"
	if !f.Since.IsZero() {
		test += fmt.Sprintf(" AND %s >= %d", conn.Millis(at), f.Since.UnixMilli())
	}
	if !f.Before.IsZero() {
		test += fmt.Sprintf(" AND %s < %d", conn.Millis(at), f.Before.UnixMilli())
	}
	return test
}

// amongMessages is SQL that tests a row's message_id.
func (f Filter) amongMessages() string {
	if f.Messages == nil {
		return "1"
	}
	return "+message_id IN " + conn.Numbers(f.Messages)
}

// among is SQL that tests whether a column has one of the ids, unless those are nil.
func among(column string, ids []string) string {
	if ids == nil {
		return "1"
	}
	list := strings.ReplaceAll(conn.JSONArray(ids), "'", "''")
	return column + " IN (SELECT value FROM json_each('" + list + "'))"
}

// passesMessage is SQL that tests the message m.
func (f Filter) passesMessage() string {
	test := f.inConversations() + " AND " + f.inPeriod("m.created_at")
	if f.Messages != nil {
		test += " AND +m.message_id IN " + conn.Numbers(f.Messages)
	}
	return test
}
