package search

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"lcmd/internal/content"
	"lcmd/store"
	"lcmd/store/history"
)

// The private index has these tables, and so has the scratch index of what it lacks.
// words holds no text. A source's name is that of a document, and its stamp tells a message from another with the same id.
const wordTables = `
	CREATE VIRTUAL TABLE words USING fts5(text, names, content = '', contentless_delete = 1, ` + tokenizer + `);
	CREATE TABLE sources (id INTEGER PRIMARY KEY, conversation INTEGER, at INTEGER, stamp INTEGER, name TEXT);
	CREATE TABLE speech (conversation INTEGER, id INTEGER, bytes INTEGER, asks INTEGER, PRIMARY KEY (conversation, id)) WITHOUT ROWID;`

// adder adds sources to an index, within a transaction. FTS5 is fastest if their numbers rise.
type adder struct {
	Corpus
	source, words, speech *sql.Stmt
	// only, if set, leaves out the words of the passages that cannot match it.
	only *FullText
	// passages counts all that were read.
	passages int
	// unreadable has the faults of the documents that were passed over.
	unreadable []error
}

// newAdder prepares statements that are closed with tx.
func (c Corpus) newAdder(tx *sql.Tx) (*adder, error) {
	source, sourceErr := tx.Prepare(`INSERT OR IGNORE INTO sources VALUES (?, ?, ?, ?, ?)`)
	words, wordsErr := tx.Prepare(`REPLACE INTO words (rowid, text, names) VALUES (?, ?, ?)`)
	speech, speechErr := tx.Prepare(`REPLACE INTO speech VALUES (?, ?, ?, ?)`)
	return &adder{Corpus: c, source: source, words: words, speech: speech}, errors.Join(sourceErr, wordsErr, speechErr)
}

func (a *adder) addSpans(ctx context.Context, spans []history.Span, f history.Filter) error {
	for _, span := range spans {
		err := a.eachMessage(ctx, span, f, func(o history.Outline, m store.Message) error { return a.addMessage(ctx, o, m) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *adder) addMessage(ctx context.Context, o history.Outline, m store.Message) error {
	var addErr error
	err := cutMessage(ctx, a.Content, m, content.BlocksOf(m), func(p passage) bool {
		addErr = a.addPassage(o.Conversation, p)
		return addErr == nil
	})
	if err != nil || addErr != nil {
		return errors.Join(err, addErr)
	}
	_, err = a.source.Exec(o.ID, o.Conversation, o.At.UnixMilli(), stampOf(o), nil)
	return err
}

func (a *adder) addDocuments(ctx context.Context, documents []document) error {
	for _, d := range documents {
		if err := a.addDocument(ctx, d); err != nil {
			return err
		}
	}
	return nil
}

func stampOf(o history.Outline) int64 { return o.At.UnixMilli() ^ o.Bytes<<20 ^ o.Parts<<50 }

func (a *adder) addDocument(ctx context.Context, d document) error {
	var addErr error
	err := a.cutDocument(ctx, d, nil, func(p passage) bool {
		addErr = a.addPassage(d.Conversation, p)
		return addErr == nil
	})
	if _, isUnreadable := errors.AsType[unreadableError](err); isUnreadable {
		a.unreadable = append(a.unreadable, err)
		return addErr
	}
	if err != nil || addErr != nil {
		return errors.Join(err, addErr)
	}
	_, err = a.source.Exec(d.number, d.Conversation, d.At.UnixMilli(), nil, d.ID)
	return err
}

func (a *adder) addPassage(conversation int64, p passage) error {
	a.passages++
	if p.id.kind().isSpeech() {
		if _, err := a.speech.Exec(conversation, p.id, len(p.text), p.isShortQuestion()); err != nil {
			return err
		}
	}
	text := p.text + p.overlap
	if a.only != nil && !a.only.mayMatch(text) {
		return nil
	}
	var names []string
	if p.id.kind().isSpeech() {
		names = partsOfNames(p.text)
	}
	_, err := a.words.Exec(p.id, forTokenizer(text), strings.Join(distinct(names), " "))
	return err
}

func distinct[T comparable](all []T) (kept []T) {
	seen := map[T]bool{}
	for _, v := range all {
		if !seen[v] {
			kept = append(kept, v)
		}
		seen[v] = true
	}
	return kept
}

func asJSON(value any) string {
	encoded, _ := json.Marshal(value) // numbers and strings always encode
	return string(encoded)
}

// among is SQL that tests a column for some numbers. The plus keeps SQLite from looking each one up.
func among[T ~int64](column string, numbers []T) string { return "+" + isIn(column, numbers) }

func isIn[T ~int64](column string, numbers []T) string {
	return column + " IN (" + strings.Trim(asJSON(append([]T{}, numbers...)), "[]") + ")"
}

// sourceOf is SQL for the source of the passage whose id is in a column.
func sourceOf(column string) string { return fmt.Sprintf("(%s >> %d)", column, sourceShift) }

// isOfKinds is SQL that tests the kind of the passage whose id is in a column.
func isOfKinds(column string, kinds []kind) string {
	return isIn(fmt.Sprintf("(%s >> %d & %d)", column, placeBits, 1<<kindBits-1), kinds)
}
