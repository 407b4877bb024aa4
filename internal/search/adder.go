package search

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"strings"

	"lcmd/internal/content"
	"lcmd/store"
	"lcmd/store/history"
)

// adder adds sources to an index, within a transaction. FTS5 is fastest if their numbers rise.
type adder struct {
	Corpus
	source, words, speech, queue *sql.Stmt
	// sieve is set for a scratch index.
	sieve *sieve
	// isInUse is set once a table refers to the message that is being added.
	isInUse bool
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
	queue, queueErr := tx.Prepare(`REPLACE INTO unembedded VALUES (?, ?)`)
	a := &adder{Corpus: c, source: source, words: words, speech: speech, queue: queue}
	return a, errors.Join(sourceErr, wordsErr, speechErr, queueErr)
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
	if lacks, err := a.lacksATerm(ctx, m); lacks || err != nil {
		a.passages++
		return err
	}
	a.isInUse = a.sieve == nil
	var addErr error
	err := cutMessage(ctx, a.Content, m, content.BlocksOf(m), func(p passage) bool {
		addErr = a.addPassage(o.Conversation, p)
		return addErr == nil
	})
	if err != nil || addErr != nil || !a.isInUse {
		return errors.Join(err, addErr)
	}
	_, err = a.source.Exec(o.ID, o.Conversation, o.At.UnixMilli(), stampOf(o), nil)
	return err
}

// lacksATerm rules a message out of a search that needs them all.
func (a *adder) lacksATerm(ctx context.Context, m store.Message) (bool, error) {
	if a.sieve == nil || a.sieve.isQuestion {
		return false, nil
	}
	possible := map[int]string{}
	err := a.Content.EachText(ctx, &m, func(text string) bool {
		maps.Copy(possible, a.sieve.possibleIn(text))
		return len(possible) < len(a.sieve.terms)
	})
	return len(possible) < len(a.sieve.terms), err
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
	_, err = a.source.Exec(d.number, d.Conversation, d.At.UnixMilli(), 0, d.ID)
	if err == nil && d.Type == content.TypeNote {
		_, err = a.queue.Exec(d.number, d.Conversation)
	}
	return err
}

func (a *adder) addPassage(conversation int64, p passage) error {
	a.passages++
	text := p.text + p.overlap
	names := ""
	if p.id.kind().isSpeech() {
		names = strings.Join(distinct(partsOfNames(p.text)), " ")
		if err := a.addSpeech(conversation, p); err != nil {
			return err
		}
	}
	if a.sieve != nil && !a.sieve.admit(text+" "+names, p.id.kind()) {
		return nil
	}
	a.isInUse = true
	_, err := a.words.Exec(p.id, forTokenizer(text), names)
	return err
}

func (a *adder) addSpeech(conversation int64, p passage) error {
	a.isInUse = true
	_, err := a.speech.Exec(conversation, p.id, len(p.text), p.isShortQuestion())
	if err == nil && a.sieve == nil && p.id.place() == 0 {
		_, err = a.queue.Exec(p.id.source(), conversation)
	}
	return err
}
