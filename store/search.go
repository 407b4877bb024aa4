package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"lcmd/internal/sqlite"
)

// hasIndex looks for the table in which FTS5 lists the rows that it has indexed.
func (sc schema) hasIndex(name string) bool { return sc.hasTable(name + "_docsize") }

// Indexed returns the messages of a span whose content is in the owner's full-text index, in order.
func (s *Store) Indexed(ctx context.Context, span Span) (ids []int64, err error) {
	if !s.schema.hasIndex("messages_fts") {
		return nil, nil
	}
	err = s.read(ctx, func(tx *sql.Tx) error {
		ids, err = sqlite.Column[int64](tx, `SELECT message_id FROM (SELECT id AS message_id FROM messages_fts_docsize) m WHERE `+span.test+` ORDER BY 1`)
		return err
	})
	return ids, err
}

// Coverage is what a database has of the messages up to some id.
type Coverage struct {
	Messages int64
	// HasIndex is set if the owner keeps a full-text index of messages.
	HasIndex bool
}

// Coverage counts the messages up to the id last.
func (s *Store) Coverage(ctx context.Context, last int64) (c Coverage, err error) {
	c.HasIndex = s.schema.hasIndex("messages_fts")
	err = s.read(ctx, func(tx *sql.Tx) error {
		// SQLite counts a whole table by its pages. With the plus it reads an index, and not the messages.
		return tx.QueryRow(`
			SELECT CASE WHEN (SELECT max(message_id) FROM messages) < ?1 + 4096
				THEN (SELECT count(*) FROM messages) - (SELECT count(*) FROM messages WHERE message_id > ?1)
				ELSE (SELECT count(*) FROM messages WHERE +message_id <= ?1) END`, last).Scan(&c.Messages)
	})
	return c, err
}

// Order says which matches come first.
type Order int

// The orders.
const (
	BestFirst Order = iota
	NewestFirst
)

var newestMessageFirst = millis("m.created_at") + " DESC, m.message_id DESC"

// MatchMessages returns the first messages up to the id last that pass f and match an FTS5 query in the owner's index.
func (s *Store) MatchMessages(ctx context.Context, query string, f Filter, last int64, order Order, limit int) (ids []int64, err error) {
	if !s.schema.hasIndex("messages_fts") {
		return nil, nil
	}
	join, by := "CROSS JOIN messages m ON m.message_id = messages_fts.rowid", newestMessageFirst
	if order == BestFirst {
		if by = "bm25(messages_fts), messages_fts.rowid DESC"; f.PassesAllMessages() {
			join = ""
		}
	}
	err = s.read(ctx, func(tx *sql.Tx) error {
		ids, err = sqlite.Column[int64](tx, `
			SELECT messages_fts.rowid FROM messages_fts `+join+`
			WHERE messages_fts MATCH ? AND messages_fts.rowid <= ? AND `+f.passesMessage()+` ORDER BY `+by+` LIMIT ?`, query, last, limit)
		return err
	})
	return ids, err
}

// Sift returns the first of the given messages that pass f. With BestFirst they keep their order.
func (s *Store) Sift(ctx context.Context, ids []int64, f Filter, order Order, limit int) (passed []int64, err error) {
	by := ""
	if order == NewestFirst {
		by = " ORDER BY " + newestMessageFirst
	}
	err = s.read(ctx, func(tx *sql.Tx) error {
		passed, err = sqlite.Column[int64](tx, `
			SELECT message_id FROM json_each(?) wanted CROSS JOIN messages m ON message_id = wanted.value
			WHERE `+f.passesMessage()+by+` LIMIT ?`, jsonArray(ids), limit)
		return err
	})
	return passed, err
}

// SummaryQuery is a pair of FTS5 queries that together find every summary of interest.
type SummaryQuery struct{ Words, Trigrams string }

// FindSummaries returns the summaries that pass f. If the owner's indexes are
// complete, it returns only those that match one of the queries.
func (s *Store) FindSummaries(ctx context.Context, query SummaryQuery, f Filter) (ids []string, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		test, args := f.inConversations()+" AND "+f.inPeriod("coalesce(latest_at, created_at)"), []any(nil)
		indexed := query.Trigrams != "" && s.schema.hasIndex("summaries_fts") && s.schema.hasIndex("summaries_fts_cjk")
		if indexed {
			err := tx.QueryRow(`
				SELECT (SELECT count(*) FROM summaries_fts_docsize) = n AND (SELECT count(*) FROM summaries_fts_cjk_docsize) = n
				FROM (SELECT count(*) AS n FROM summaries)`).Scan(&indexed)
			if err != nil {
				return err
			}
		}
		if indexed {
			test, args = test+` AND summary_id IN (
				SELECT summary_id FROM summaries_fts WHERE summaries_fts MATCH ?
				UNION ALL SELECT summary_id FROM summaries_fts_cjk WHERE summaries_fts_cjk MATCH ?)`, []any{query.Words, query.Trigrams}
		}
		if f.Summaries != nil {
			test, args = test+` AND summary_id IN (SELECT value FROM json_each(?))`, append(args, jsonArray(f.Summaries))
		}
		ids, err = sqlite.Column[string](tx, `SELECT summary_id FROM summaries WHERE `+test, args...)
		return err
	})
	return ids, err
}

// SummaryText is a summary with only what a search needs.
type SummaryText struct {
	ID, Content string
	// At is the end of its period.
	At time.Time
}

// SummaryTexts returns those of the given summaries that exist.
func (s *Store) SummaryTexts(ctx context.Context, ids []string) (texts []SummaryText, err error) {
	err = s.read(ctx, func(tx *sql.Tx) error {
		texts = nil
		var t SummaryText
		return sqlite.Each(tx, `
			SELECT summary_id, content, `+millis("coalesce(latest_at, created_at)")+`
			FROM json_each(?) wanted CROSS JOIN summaries ON summary_id = wanted.value`,
			[]any{jsonArray(ids)}, []any{&t.ID, &t.Content, timeFrom(&t.At)}, func() { texts = append(texts, t) })
	})
	return texts, err
}

// File is a payload that is stored outside the database.
type File struct {
	ID                 string
	Conversation       int64
	Name, Type         string
	Location, Overview string
	Bytes              int
	At                 time.Time
}

// Files returns the files that pass f, and that are among ids unless that is nil.
func (s *Store) Files(ctx context.Context, ids []string, f Filter) (files []File, err error) {
	if !s.schema.hasTable("large_files") {
		return nil, nil
	}
	// An overview is wanted only for a file that is asked for by name.
	overview, named := "''", "?1 = ?1"
	if ids != nil {
		overview, named = "coalesce(exploration_summary, '')", "file_id IN (SELECT value FROM json_each(?1))"
	}
	err = s.read(ctx, func(tx *sql.Tx) error {
		files = nil
		var file File
		return sqlite.Each(tx, `
			SELECT file_id, conversation_id, coalesce(file_name, ''), coalesce(mime_type, ''), storage_uri, `+overview+`,
				CAST(coalesce(byte_size, 0) AS INTEGER), `+millis("created_at")+`
			FROM large_files WHERE `+named+` AND `+f.inConversations()+` AND `+f.inPeriod("created_at"), []any{jsonArray(ids)},
			[]any{&file.ID, &file.Conversation, &file.Name, &file.Type, &file.Location, &file.Overview, &file.Bytes, timeFrom(&file.At)},
			func() { files = append(files, file) })
	})
	return files, err
}

// Mentions returns, for each of the files that has one, the first message of its conversation that names it.
func (s *Store) Mentions(ctx context.Context, files []File) (messages map[string]int64, err error) {
	byConversation := map[int64][]string{}
	for _, file := range files {
		byConversation[file.Conversation] = append(byConversation[file.Conversation], file.ID)
	}
	messages = map[string]int64{}
	for conversation, ids := range byConversation {
		err = s.read(ctx, func(tx *sql.Tx) error { return s.schema.readMentions(tx, conversation, ids, messages) })
		if err != nil {
			return nil, err
		}
	}
	return messages, nil
}

func (sc schema) readMentions(tx *sql.Tx, conversation int64, ids []string, messages map[string]int64) error {
	var message int64
	var text string
	note := func() {
		var named FileIDs
		named.Scan(text)
		for _, id := range named.List() {
			if messages[id] == 0 && slices.Contains(ids, id) {
				messages[id] = message
			}
		}
	}
	if sc.hasIndex("messages_fts") {
		for _, id := range ids {
			err := sqlite.Each(tx, `
				SELECT message_id, ?1 FROM messages_fts CROSS JOIN messages ON message_id = messages_fts.rowid
				WHERE messages_fts MATCH '"' || replace(?1, '"', '') || '"' AND conversation_id = ?2 ORDER BY messages_fts.rowid LIMIT 1`,
				[]any{id, conversation}, []any{&message, &text}, note)
			if err != nil {
				return err
			}
		}
	}
	if !slices.ContainsFunc(ids, func(id string) bool { return messages[id] == 0 }) {
		return nil
	}
	// The stub that stands for a file is short, so long messages need not be read.
	outside := "coalesce(" + sc.columnOr("messages", "large_content", "NULL") + ", '')"
	return sqlite.Each(tx, `
		SELECT message_id, `+outside+` || ' ' || iif(octet_length(content) <= ?2, content, '') FROM messages
		WHERE conversation_id = ?1 AND (`+outside+` != '' OR octet_length(content) <= ?2 AND instr(content, 'file_')) ORDER BY seq`,
		[]any{conversation, HeadBytes}, []any{&message, &text}, note)
}
