package search

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"slices"

	"lcmd/internal/sqlite"
	"lcmd/store/history"
)

// holdings are what the private index has of the store as it is now. The zero value has nothing.
type holdings struct {
	shard *shard
	// gaps are the messages before the shard's last that it lacks, as after a backup was restored.
	gaps []int64
	// documents are numbers, in order.
	documents []int64
}

func (h holdings) last() int64 {
	if h.shard == nil {
		return 0
	}
	return h.shard.last
}

func (h holdings) close() error {
	if h.shard == nil {
		return nil
	}
	return h.shard.Close()
}

// lacking returns those of the documents that are not indexed, in the order of their numbers.
func (h holdings) lacking(documents []document) (lacking []document) {
	for _, d := range documents {
		if _, isHeld := slices.BinarySearch(h.documents, d.number); !isHeld {
			lacking = append(lacking, d)
		}
	}
	slices.SortFunc(lacking, func(a, b document) int { return int(a.number - b.number) })
	return lacking
}

// holdings are empty if the index is missing or cannot be read. Everything is scanned then.
func (ix Index) holdings(ctx context.Context) holdings {
	db, err := ix.open(sqlite.Read)
	if err != nil {
		return holdings{}
	}
	held, err := ix.compare(ctx, db)
	if err != nil {
		_ = db.Close() // it was only read
		ix.dropIfDamaged(err)
		return holdings{}
	}
	return held
}

// newest is the last message in the index, or 0. It takes no time, as the store is not asked.
func (ix Index) newest() (id int64) {
	if db, err := ix.open(sqlite.Read); err == nil {
		defer db.Close()
		_ = db.QueryRow(`SELECT max(coalesce(max(id), 0), 0) FROM sources`).Scan(&id) // an index that cannot be read has none
	}
	return id
}

// compare finds out how far the index agrees with the store.
func (ix Index) compare(ctx context.Context, db *sql.DB) (held holdings, err error) {
	held.shard = &shard{DB: db}
	held.shard.last, err = ix.lastAgreed(ctx, db)
	if err != nil {
		return held, err
	}
	held.documents, err = sqlite.Column[int64](db, `SELECT id FROM sources WHERE id < 0 ORDER BY id`)
	if err != nil {
		return held, err
	}
	var indexed int
	err = db.QueryRow(`SELECT passages, (SELECT count(*) FROM sources) - (SELECT count(*) FROM sources WHERE id > ?) FROM about`,
		held.last()).Scan(&held.shard.passages, &indexed)
	if err != nil {
		return held, err
	}
	// Messages may go without harm. If there are more, the index never saw some.
	stored, err := ix.corpus.Content.DB.CountUpTo(ctx, held.last())
	if err == nil && stored > indexed-len(held.documents) {
		_, held.gaps, err = ix.differences(ctx, db, 0, held.last())
	}
	return held, err
}

// lastAgreed returns the newest message that the store has just as it was indexed.
// Later ones have been pruned or completed since, or a backup has been restored and their ids given anew.
func (ix Index) lastAgreed(ctx context.Context, db *sql.DB) (int64, error) {
	for before, most := int64(math.MaxInt64), 4; ; most = min(8*most, 512) {
		stamps := map[int64]int64{}
		var id, stamp int64
		err := sqlite.Each(db, `SELECT id, stamp FROM sources WHERE id > 0 AND id < ? ORDER BY id DESC LIMIT ?`,
			[]any{before, most}, []any{&id, &stamp}, func() { stamps[id] = stamp })
		if err != nil || len(stamps) == 0 {
			return 0, err
		}
		outlines, err := ix.corpus.Content.DB.Outlines(ctx, history.SpansOf(keysOf(stamps))[0], history.Filter{})
		if err != nil {
			return 0, err
		}
		for _, o := range slices.Backward(outlines) {
			if stamps[o.ID] == stampOf(o) {
				return o.ID, nil
			}
		}
		before = id
	}
}

// differences compares every message that follows after, up to last. One that has changed or moved is both stale and missing.
func (ix Index) differences(ctx context.Context, db *sql.DB, after, last int64) (stale, missing []int64, err error) {
	type entry struct{ conversation, stamp int64 }
	spans, err := ix.corpus.Content.DB.Spans(ctx, history.Filter{}, after)
	for i := 0; i < len(spans) && after < last && err == nil; i++ {
		indexed := map[int64]entry{}
		var id int64
		var e entry
		outlines, storeErr := ix.corpus.Content.DB.Outlines(ctx, spans[i], history.Filter{})
		indexErr := sqlite.Each(db, `SELECT id, conversation, stamp FROM sources WHERE id > ? AND id <= ?`,
			[]any{after, min(spans[i].Last, last)}, []any{&id, &e.conversation, &e.stamp}, func() { indexed[id] = e })
		for _, o := range outlines {
			if indexed[o.ID] == (entry{o.Conversation, stampOf(o)}) {
				delete(indexed, o.ID)
			} else if o.ID <= last {
				missing = append(missing, o.ID)
			}
		}
		stale = append(stale, keysOf(indexed)...)
		after = spans[i].Last
		err = errors.Join(storeErr, indexErr)
	}
	return stale, missing, err
}
