package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lcmd/internal/sqlite"
	"lcmd/store"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/unused"
)

const (
	// A merge writes this many pages of an index in a transaction.
	pagesPerMerge = 50
	// An index of no more pages is built anew. FTS5 would keep it on a low level, where no merge drops a word.
	smallIndex = 8
	// Another program may keep reading an old snapshot for this long.
	readerWait = time.Minute
)

// Purge clears what deleted and replaced text leaves in a database: the words in its search indexes,
// the unused bytes of its pages, and its log. The process must have no other connection to it.
func Purge(ctx context.Context, path string) error {
	d, err := Open(ctx, path, store.Options{})
	if err != nil {
		return err
	}
	for _, index := range d.indexes() {
		if err := d.dropDeletedWords(ctx, index); err != nil {
			_ = d.Close()
			return fmt.Errorf("merge %s: %w", index, err)
		}
	}
	if err := d.Close(); err != nil {
		return err
	}
	return unused.Wipe(ctx, d.Path(), readerWait)
}

const messageIndex = "messages_fts"

// indexes lists the full-text tables that the file has.
func (d *DB) indexes() []string {
	all := d.db.Schema().SearchTables()
	if d.db.Schema().HasIndex(messageIndex) {
		all = append(all, messageIndex)
	}
	return all
}

// dropDeletedWords merges an index into one segment. FTS5 notes a deletion by storing the row's words once more, and drops both
// only in a merge into its last level. Its secure-delete option would make the index unreadable to SQLite before 3.42.
func (d *DB) dropDeletedWords(ctx context.Context, index string) error {
	levels, err := conn.Get(ctx, d.db.Reader, func(tx conn.Tx) (indexLevels, error) { return readLevels(tx, index) })
	if err != nil {
		return err
	}
	const mostRounds = 10
	for round := range mostRounds {
		switch {
		case levels.pages <= smallIndex:
			return d.db.Write(ctx, func(tx conn.Tx) error {
				_, err := tx.Exec(fmt.Sprintf(`INSERT INTO %[1]s (%[1]s) VALUES ('rebuild')`, index))
				return err
			})
		case levels.isLastInUse && (round > 0 || levels.segments == 1):
			return nil
		}
		levels, err = d.mergeAll(ctx, index)
		if err != nil {
			return err
		}
	}
	return errors.New("its segments never reached the last level")
}

// mergeAll merges the segments that an index has now, in short transactions.
func (d *DB) mergeAll(ctx context.Context, index string) (levels indexLevels, err error) {
	// FTS5 gathers the segments on a new last level only if they lie on several, so a row comes and goes on the first.
	// A trigram index takes no notice of a shorter word.
	start := fmt.Sprintf(`INSERT INTO %[1]s (rowid, content) VALUES (0, 'xxx'); DELETE FROM %[1]s WHERE rowid = 0;
		INSERT INTO %[1]s (%[1]s, rank) VALUES ('merge', -%[2]d)`, index, pagesPerMerge)
	goOn := fmt.Sprintf(`INSERT INTO %[1]s (%[1]s, rank) VALUES ('merge', %[2]d)`, index, pagesPerMerge)
	for statement := start; ctx.Err() == nil; {
		before := levels
		err := d.db.Write(ctx, func(tx conn.Tx) (err error) {
			if _, err := tx.Exec(statement); err != nil {
				return err
			}
			levels, err = readLevels(tx, index)
			return err
		})
		if err != nil || !levels.isMerging {
			return levels, err
		}
		statement = goOn
		// A few new segments of another writer's can keep FTS5 from going on.
		if slices.Equal(levels.record, before.record) {
			statement = start
		}
	}
	return levels, context.Cause(ctx)
}

// indexLevels is what FTS5's structure record says of an index.
type indexLevels struct {
	record                 []byte
	segments, pages        int64
	isMerging, isLastInUse bool
}

// readLevels follows the description of that record in SQLite's fts5_index.c.
func readLevels(tx conn.Tx, index string) (l indexLevels, err error) {
	const structureRow, cookieSize = 10, 4
	if err := tx.QueryRow(`SELECT block FROM `+index+`_data WHERE id = ?`, structureRow).Scan(&l.record); err != nil {
		return l, err
	}
	rest := l.record[min(cookieSize, len(l.record)):]
	next := func() (value int64) {
		value, rest = sqlite.Varint(rest)
		return value
	}
	levels := next()
	l.segments = next()
	next() // the count of writes
	for ; levels > 0 && len(rest) > 0; levels-- {
		merging := next()
		segments := next()
		l.isMerging = l.isMerging || merging > 0
		l.isLastInUse = segments > 0
		for ; segments > 0 && len(rest) > 0; segments-- {
			next() // its id
			first := next()
			last := next()
			l.pages += last - first + 1
		}
	}
	return l, nil
}
