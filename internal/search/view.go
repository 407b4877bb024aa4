package search

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"

	"lcmd/internal/content"
	"lcmd/internal/sqlite"
	"lcmd/store/history"
)

// view is what one full-text search may see: the private index, and a scratch index of all that it lacks.
type view struct {
	Corpus
	Request
	// index is nil if there is none to go by.
	index  *shard
	shards []*shard
	// documents has those that the request names, by their numbers.
	documents  map[int64]document
	unreadable []error
	// usesMeaning is set once vectors have had a part in the ranking.
	usesMeaning bool
}

// shard is one of a view's indexes.
type shard struct {
	*sql.DB
	// last is the highest source that can be believed.
	last     int64
	passages int
	// passedOver counts, for each phrase, the passages that may have it and were not indexed.
	passedOver map[string]int
}

// withView runs a search. If the private index fails, it runs it again without.
func (c Corpus) withView(ctx context.Context, r Request, q *FullText, search func(*view) error) error {
	documents, unreadable, err := c.documents(ctx, r)
	if err != nil {
		return err
	}
	try := func(held holdings) error {
		v := &view{Corpus: c, Request: r, documents: map[int64]document{}, unreadable: unreadable}
		for _, d := range documents {
			v.documents[d.number] = d
		}
		scratch, err := v.indexRest(ctx, q, held, documents)
		if err != nil {
			return err
		}
		v.index = held.shard
		v.shards = slices.DeleteFunc([]*shard{scratch, held.shard}, func(s *shard) bool { return s == nil })
		return errors.Join(search(v), scratch.Close())
	}
	held := c.holdingsFor(ctx, r, documents)
	err = cmp.Or(try(held), held.close())
	if err == nil || held.shard == nil || ctx.Err() != nil {
		return err
	}
	c.Index().dropIfDamaged(err)
	return try(holdings{})
}

// indexRest reads what the request names and the private index lacks, the newest first.
func (v *view) indexRest(ctx context.Context, q *FullText, held holdings, documents []document) (*shard, error) {
	spans, err := v.spansBeyond(ctx, held, v.Request)
	if err != nil {
		return nil, err
	}
	db, err := sqlite.Scratch(wordTables)
	if err != nil {
		return nil, err
	}
	scratch := &shard{DB: db, last: math.MaxInt64}
	err = sqlite.InTx(ctx, db, func(tx *sql.Tx) error {
		a, err := v.newAdder(tx)
		if err != nil {
			return err
		}
		a.sieve = newSieve(q, v.isQuestion)
		slices.Reverse(spans)
		err = errors.Join(a.addSpans(ctx, spans, v.Filter), a.addDocuments(ctx, held.lacking(documents)))
		scratch.passedOver = a.sieve.passedOver
		scratch.passages = a.passages
		v.unreadable = slices.Concat(v.unreadable, a.unreadable)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return scratch, nil
}

// spansBeyond returns the messages of a request that the private index lacks.
func (c Corpus) spansBeyond(ctx context.Context, held holdings, r Request) ([]history.Span, error) {
	if !slices.Contains(r.Types, content.TypeMessage) {
		return nil, nil
	}
	gaps, err := c.Content.DB.Sift(ctx, held.gaps, r.Filter)
	if err != nil {
		return nil, err
	}
	newer, err := c.Content.DB.Spans(ctx, r.Filter, held.last())
	return append(history.SpansOf(gaps), newer...), err
}

// passing is SQL that tests the row s of sources. It passes every document, as isNamed tests those.
func (v *view) passing(s *shard) string {
	f := v.Filter
	test := fmt.Sprint("s.id <= ", s.last)
	if !slices.Contains(v.Types, content.TypeMessage) {
		return "s.id < 0"
	}
	if f.Conversations != nil {
		test += " AND " + among("s.conversation", f.Conversations)
	}
	if f.Messages != nil {
		test += " AND " + among("s.id", f.Messages)
	}
	if !f.Since.IsZero() {
		test += fmt.Sprint(" AND s.at >= ", f.Since.UnixMilli())
	}
	if !f.Before.IsZero() {
		test += fmt.Sprint(" AND s.at < ", f.Before.UnixMilli())
	}
	return "(s.id < 0 OR " + test + ")"
}

// passagesIn is SQL from FROM on, for the rows of a table of passages that the request may see.
func (v *view) passagesIn(s *shard, table string) string {
	id := table + ".rowid"
	if v.Filter.PassesAllMessages() && slices.Contains(v.Types, content.TypeMessage) {
		return fmt.Sprintf(" FROM %s WHERE %s <= %d AND %s", table, sourceOf(id), s.last, isOfKinds(id, v.kinds()))
	}
	return fmt.Sprintf(" FROM %s CROSS JOIN sources s ON s.id = %s WHERE %s AND %s",
		table, sourceOf(id), v.passing(s), isOfKinds(id, v.kinds()))
}

func (v *view) isNamed(source int64) bool {
	_, isListed := v.documents[source]
	return source > 0 || isListed
}

// weights has a term's weight in each passage that holds it, between 0 and 1.
type weights map[passageID]float64

// weigh adds the newest passages that match a phrase and pass a further test, and returns how many there were.
//
// FTS5's BM25 has the phrase's rarity in that one index as a factor. An endless count of occurrences
// would score just that factor, so dividing by such a score puts all indexes on one scale.
func (v *view) weigh(into weights, phrase, test string, most int) (rows int, err error) {
	for _, s := range v.shards {
		var id passageID
		var weight float64
		err := sqlite.Each(s, `SELECT words.rowid, bm25(words) / bm25(words, 1e9, 1e9)`+v.passagesIn(s, "words")+`
			AND words MATCH ? AND `+test+` ORDER BY words.rowid DESC LIMIT ?`, []any{phrase, most - rows}, []any{&id, &weight},
			func() {
				rows++
				if v.isNamed(id.source()) {
					into[id] = weight
				}
			})
		if err != nil {
			return 0, err
		}
	}
	return rows, nil
}

// rarity is a phrase's inverse document frequency in all of the view.
func (v *view) rarity(phrase string) (float64, error) {
	holding := 0
	for _, s := range v.shards {
		var n int
		if err := s.QueryRow(`SELECT count(*) FROM words WHERE words MATCH ?`, phrase).Scan(&n); err != nil {
			return 0, err
		}
		holding += n + s.passedOver[phrase]
	}
	return v.rarityOf(holding), nil
}

func (v *view) rarityOf(holding int) float64 {
	all := 0
	for _, s := range v.shards {
		all += s.passages
	}
	return math.Log(float64(max(all, holding)+1) / (float64(holding) + 0.5))
}
