package tables

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/store/internal/conn"
)

// Summary is a stored summary. A reader says which of the later groups of fields it fills.
type Summary struct {
	ID           string
	Conversation int64
	// Kind is "leaf" for a summary of messages, and "condensed" for one of summaries.
	Kind  string
	Depth int

	Content, Model string
	// FileIDs is a JSON list.
	FileIDs string
	// Either end of Period is zero if it was not recorded.
	Period
	CreatedAt time.Time
	// Tokens is its own size. SourceTokens is that of its direct sources, or 0 if that was not recorded.
	Tokens, SourceTokens int
	// Descendants counts the summaries below it at any depth, DescendantTokens their size, and MessageTokens that of all their messages.
	Descendants, DescendantTokens, MessageTokens int

	// Sources are the summaries that it condenses, and Messages the number of messages that it summarizes itself.
	Sources  []string
	Messages int

	// MessageIDs are those messages, in order.
	MessageIDs []int64
}

// IsLeaf reports whether its kind says that it summarizes messages.
func (s *Summary) IsLeaf() bool { return s.Kind == "leaf" }

// Dated returns the summary's Period, with the time of its writing for an end that was not recorded.
func (s *Summary) Dated() Period {
	return Period{Earliest: cmp.Or(s.Earliest, s.CreatedAt), Latest: cmp.Or(s.Latest, s.CreatedAt)}
}

// Detail says which groups of a Summary's fields to read, beyond the first.
type Detail int

// The details, which may be combined.
const (
	WithText Detail = 1 << iota
	WithSources
	WithMessageIDs
)

// EachSummary visits the summaries s that a query yields, given from after its FROM on.
func EachSummary(tx conn.Tx, detail Detail, from string, args []any, visit func(Summary)) error {
	var s Summary
	columns := `s.summary_id, coalesce(s.conversation_id, 0), coalesce(kind, ''), coalesce(depth, 0)`
	dest := []any{&s.ID, &s.Conversation, &s.Kind, &s.Depth}
	if detail&WithText != 0 {
		columns += `, content, coalesce(` + tx.ColumnOr("summaries", "model", "NULL") + `, ''), file_ids,
			` + conn.Millis("earliest_at") + `, ` + conn.Millis("latest_at") + `, ` +
			conn.Millis("created_at") + `, CAST(token_count AS INTEGER),
			iif(kind = 'leaf', source_message_token_count, (SELECT CAST(total(p.token_count) AS INTEGER)
				FROM summary_parents l JOIN summaries p ON p.summary_id = l.parent_summary_id WHERE l.summary_id = s.summary_id)),
			descendant_count, descendant_token_count, source_message_token_count`
		dest = append(dest, &s.Content, &s.Model, &s.FileIDs, conn.TimeFrom(&s.Earliest),
			conn.TimeFrom(&s.Latest), conn.TimeFrom(&s.CreatedAt),
			&s.Tokens, &s.SourceTokens, &s.Descendants, &s.DescendantTokens, &s.MessageTokens)
	}
	if detail&WithSources != 0 {
		// A "parent" is a source: the name points towards the leaves.
		columns += `, (SELECT json_group_array(parent_summary_id ORDER BY ordinal) FROM summary_parents WHERE summary_id = s.summary_id),
			(SELECT count(*) FROM summary_messages WHERE summary_id = s.summary_id)`
		dest = append(dest, (*jsonStrings)(&s.Sources), &s.Messages)
	}
	if detail&WithMessageIDs != 0 {
		columns += `, (SELECT group_concat(CAST(message_id AS INTEGER) ORDER BY ordinal)
			FROM summary_messages WHERE summary_id = s.summary_id)`
		dest = append(dest, (*Integers)(&s.MessageIDs))
	}
	return sqlite.Each(tx, `SELECT `+columns+` FROM `+from, args, dest, func() { visit(s) })
}

// ReadSummaries returns what EachSummary visits.
func ReadSummaries(tx conn.Tx, detail Detail, from string, args ...any) (all []Summary, err error) {
	err = EachSummary(tx, detail, from, args, func(s Summary) { all = append(all, s) })
	return all, err
}

// ReadSummary returns one summary with its text, or ErrChanged if it has been deleted.
func ReadSummary(tx conn.Tx, id string) (Summary, error) {
	found, err := ReadSummaries(tx, WithText, `summaries s WHERE summary_id = ?`, id)
	if err != nil || found == nil {
		return Summary{}, cmp.Or(err, ErrChanged)
	}
	return found[0], nil
}

// ReadGraph returns all of a conversation's summaries with their sources, oldest first. It may be damaged in any way.
func ReadGraph(tx conn.Tx, conversation int64, detail Detail) ([]Summary, error) {
	return ReadSummaries(tx, detail|WithSources, `summaries s WHERE conversation_id = ? ORDER BY rowid`, conversation)
}

// ourMark ends the id of every summary that we write. lossless-claw's ids are 16
// random hex digits, so it sees nothing unusual, while we and the guard can
// tell our rows from its rows with no table of our own. Stored ids depend on it.
const ourMark = "1c3d0"

// NewSummaryID returns an unused id for a summary.
func NewSummaryID() string {
	var random [8]byte
	rand.Read(random[:])
	return "sum_" + hex.EncodeToString(random[:])[len(ourMark):] + ourMark
}

// IsOurs is SQL that tests whether a summary id was made by NewSummaryID.
func IsOurs(id string) string { return "(" + id + " GLOB '*" + ourMark + "')" }

// IsOurs reports whether lcmd wrote the summary.
func (s *Summary) IsOurs() bool { return strings.HasSuffix(s.ID, ourMark) }

// Digest stands for a text that may be changed by others, in far less room.
func Digest(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

// Integers scans a list of integers with commas between, or NULL for none.
type Integers []int64

// Scan implements sql.Scanner.
func (n *Integers) Scan(column any) error {
	*n = nil
	list, _ := column.(string)
	if list == "" {
		return nil
	}
	*n = make(Integers, 0, strings.Count(list, ",")+1)
	for text := range strings.SplitSeq(list, ",") {
		number, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return err
		}
		*n = append(*n, number)
	}
	return nil
}

// jsonStrings scans a JSON list. An empty one becomes nil.
type jsonStrings []string

func (j *jsonStrings) Scan(column any) error {
	*j = nil
	list, _ := column.(string)
	if list == "[]" {
		return nil
	}
	return json.Unmarshal([]byte(list), (*[]string)(j))
}
