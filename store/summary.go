package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"lcmd/internal/text/tokens"
)

// NewSummary is a summary to be stored in place of its sources.
type NewSummary struct {
	ID, Content, Model string
	// Sources are adjacent context items: all messages, or all summaries of
	// one depth. A source summary may be an earlier one of the same Change.
	Sources []Ref
	// SourceDigests holds, for each source summary, the Digest of the text that was condensed.
	SourceDigests []string
	// FileIDs are the externalized files that the sources name.
	FileIDs []string
}

// IsLeaf reports whether the sources are messages.
func (n NewSummary) IsLeaf() bool { return n.Sources[0].IsMessage() }

// derived holds the columns of a summary that follow from its lineage.
type derived struct {
	Period
	depth, descendants, descendantTokens, sourceTokens int
	fileIDs                                            []string
}

// absorb adds a source summary of the given size.
func (d *derived) absorb(source derived, size int) {
	d.Include(source.Earliest, source.Latest)
	d.depth = max(d.depth, source.depth+1)
	d.descendants += source.descendants + 1
	d.descendantTokens += size + source.descendantTokens
	d.sourceTokens += source.sourceTokens
}

func deriveLeaf(n NewSummary, sources []Item) derived {
	d := derived{fileIDs: n.FileIDs}
	for _, message := range sources {
		d.Include(message.SaidAt.Time())
		d.sourceTokens += message.Tokens
	}
	return d
}

// deriveCondensed returns ErrChanged if a source no longer says what was
// condensed: the owner's doctor and TUI rewrite summaries under the same id.
func deriveCondensed(tx *sql.Tx, n NewSummary) (derived, error) {
	var d derived
	var files FileIDs
	for i, ref := range n.Sources {
		source, err := readSummary(tx, ref.SummaryID)
		if err != nil {
			return d, err
		}
		if Digest(source.Content) != n.SourceDigests[i] {
			return d, ErrChanged
		}
		d.absorb(derived{source.Period, source.Depth, source.descendants, source.descendantTokens, source.sourceTokens, nil}, source.tokens)
		var ids []string
		_ = json.Unmarshal([]byte(source.fileIDs), &ids) // the owner too reads a malformed list as empty
		for _, id := range ids {
			files.add(id)
		}
		files.Scan(source.Content)
	}
	d.fileIDs = files.List()
	return d, nil
}

// insertSummary writes a summary and its lineage, and returns
// the context item that stands for it.
func (sc schema) insertSummary(tx *sql.Tx, conversation int64, n NewSummary, sources []Item, now time.Time) (Item, error) {
	var (
		d                         derived
		kind, lineage, sourceList string
	)
	if n.IsLeaf() {
		ids := make([]int64, len(sources))
		for i, source := range sources {
			ids[i] = source.MessageID
		}
		d = deriveLeaf(n, sources)
		kind, lineage, sourceList = "leaf", "summary_messages (summary_id, message_id, ordinal)", jsonArray(ids)
	} else {
		ids := make([]string, len(sources))
		for i, source := range sources {
			ids[i] = source.SummaryID
		}
		var err error
		if d, err = deriveCondensed(tx, n); err != nil {
			return Item{}, err
		}
		// A "parent" is a source: the name points towards the leaves.
		kind, lineage, sourceList = "condensed", "summary_parents (summary_id, parent_summary_id, ordinal)", jsonArray(ids)
	}

	size := tokens.Estimate(n.Content)
	columns, values := sc.present("summaries", []field{
		{"summary_id", n.ID}, {"conversation_id", conversation}, {"kind", kind}, {"depth", d.depth},
		{"content", n.Content}, {"token_count", size}, {"model", n.Model}, {"created_at", rowTime(now)},
		{"earliest_at", nullableEventTime(d.Earliest)}, {"latest_at", nullableEventTime(d.Latest)},
		{"descendant_count", d.descendants}, {"descendant_token_count", d.descendantTokens},
		{"source_message_token_count", d.sourceTokens}, {"file_ids", jsonArray(d.fileIDs)},
	})
	_, err := tx.Exec("INSERT INTO summaries ("+strings.Join(columns, ", ")+") VALUES (?"+strings.Repeat(", ?", len(columns)-1)+")", values...)
	if err != nil {
		return Item{}, err
	}
	if _, err := tx.Exec("INSERT INTO "+lineage+" SELECT ?, value, key FROM json_each(?)", n.ID, sourceList); err != nil {
		return Item{}, err
	}
	return Item{Ref: Ref{SummaryID: n.ID}, Depth: d.depth, Tokens: size, Weight: size}, nil
}

// Summary is a stored summary with its text.
type Summary struct {
	ID      string
	Depth   int
	Content string
	Period

	tokens                                      int
	descendants, descendantTokens, sourceTokens int
	fileIDs                                     string
}

// Summary returns one summary, or ErrChanged if it has been deleted.
func (s *Store) Summary(ctx context.Context, id string) (summary Summary, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		summary, err = readSummary(tx, id)
		return err
	})
	return summary, err
}

func readSummary(tx *sql.Tx, id string) (Summary, error) {
	m := Summary{ID: id}
	created := millis("created_at")
	err := tx.QueryRow(`
		SELECT depth, content, coalesce(`+millis("earliest_at")+`, `+created+`), coalesce(`+millis("latest_at")+`, `+created+`),
			token_count, descendant_count, descendant_token_count, source_message_token_count, file_ids
		FROM summaries WHERE summary_id = ?`, id).
		Scan(&m.Depth, &m.Content, timeFrom(&m.Earliest), timeFrom(&m.Latest),
			&m.tokens, &m.descendants, &m.descendantTokens, &m.sourceTokens, &m.fileIDs)
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrChanged
	}
	return m, err
}

// jsonArray encodes values for json_each or for a JSON column.
func jsonArray[T int64 | string](values []T) string {
	encoded, _ := json.Marshal(append([]T{}, values...)) // numbers and strings always encode
	return string(encoded)
}
