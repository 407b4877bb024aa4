package search

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"

	"lcmd/internal/sqlite"
)

// locator has FTS5 find the terms in one text at a time.
type locator struct {
	*FullText
	// db is nil until a text may match.
	db  *sql.DB
	err error
	// fed has the terms that were found since reset.
	fed map[int]bool
}

func (q *FullText) matcher(context.Context) matcher {
	return &locator{FullText: q, fed: map[int]bool{}}
}

type occurrence struct{ term, start, end int }

// FTS5 puts these around a match. No text has them, as forTokenizer blanks control characters.
const matchStart, matchEnd = "\x02", "\x03"

// find returns the occurrences in order.
func (l *locator) find(text string) (all []occurrence) {
	phrases := l.possibleIn(text)
	if len(phrases) == 0 || l.err != nil {
		return nil
	}
	l.err = l.highlight(text, phrases, func(term int, marked string) { all = append(all, occurrencesIn(marked, term)...) })
	slices.SortFunc(all, func(a, b occurrence) int { return cmp.Or(a.start-b.start, a.term-b.term) })
	return all
}

// highlight passes on a marked copy of text for each phrase that matches.
func (l *locator) highlight(text string, phrases map[int]string, visit func(term int, marked string)) (err error) {
	if l.db == nil {
		l.db, err = sqlite.Scratch(`CREATE VIRTUAL TABLE one USING fts5(text, ` + tokenizer + `)`)
		if err != nil {
			return err
		}
	}
	tx, err := l.db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // this empties the table, which is in memory
	if _, err := tx.Exec(`INSERT INTO one VALUES (?)`, forTokenizer(text)); err != nil {
		return err
	}
	var term int
	var marked string
	return sqlite.Each(tx, `SELECT key, highlight(one, 0, ?, ?) FROM json_each(?) CROSS JOIN one ON one MATCH value`,
		[]any{matchStart, matchEnd, asJSON(phrases)}, []any{&term, &marked}, func() { visit(term, marked) })
}

func occurrencesIn(marked string, term int) (found []occurrence) {
	const mostTried = 200
	at := 0
	for rest := strings.ReplaceAll(marked, string(gap), ""); len(found) < mostTried; {
		before, inside, isFound := strings.Cut(rest, matchStart)
		if !isFound {
			break
		}
		inside, rest, _ = strings.Cut(inside, matchEnd)
		start := at + len(before)
		at = start + len(inside)
		found = append(found, occurrence{term, start, at})
	}
	return found
}

func (l *locator) reset() { clear(l.fed) }

func (l *locator) feed(text string) bool {
	for _, o := range l.find(text) {
		l.fed[o.term] = true
	}
	return !l.matches()
}

func (l *locator) matches() bool { return len(l.fed) == len(l.terms) }

func (l *locator) close() error {
	if l.db == nil {
		return l.err
	}
	return cmp.Or(l.err, l.db.Close())
}

// locate returns the occurrence that has the most of the other terms soon after it, and the share of the terms that text has.
func (l *locator) locate(text string) (start, end int, strength float64) {
	const near = 150
	all := l.find(text)
	most := 0
	for i, o := range all {
		if n := countTerms(all[i:], o.start+near); n > most {
			start, end = o.start, o.end
			most = n
		}
	}
	return start, end, float64(countTerms(all, len(text))) / float64(max(len(l.terms), 1))
}

// countTerms counts those that occur up to a place.
func countTerms(inOrder []occurrence, upTo int) (n int) {
	var isCounted [mostTerms]bool
	for _, o := range inOrder {
		if o.start > upTo {
			break
		}
		if !isCounted[o.term] {
			isCounted[o.term] = true
			n++
		}
	}
	return n
}
