// Package sqlite opens SQLite files through the driver that this build has:
// mattn/go-sqlite3 under the sqlite_fts5 tag, and modernc.org/sqlite otherwise.
package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Mode says what a handle may do.
type Mode int

// The modes. Neither creates a missing file.
const (
	Read Mode = iota
	Write
)

// A context cannot cut SQLite's own busy wait short, so callers retry instead.
const busyTimeout = 250 * time.Millisecond

// Open returns a handle on the file at path and leaves its journal mode alone.
// A handle that writes has one connection, and its transactions are immediate.
func Open(path string, mode Mode) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	query := url.Values{"_busy_timeout": {fmt.Sprint(busyTimeout.Milliseconds())}}
	maps.Copy(query, driverOptions)
	if mode == Read {
		query.Set("mode", readMode(path))
		query.Set("_query_only", "1")
		// In kilobytes. Any write empties it, and the kernel has the pages anyway.
		setCacheSize(query, "-512")
	} else {
		query.Set("mode", "rw")
		query.Set("_txlock", "immediate")
		query.Set("_foreign_keys", "1")
		query.Set("_synchronous", "NORMAL")
	}
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: query.Encode()}
	db, err := sql.Open(driverName, dsn.String())
	if err != nil {
		return nil, err
	}
	if mode != Read {
		db.SetMaxOpenConns(1)
	}
	return db, nil
}

// Scratch returns a new database with the given tables, which is gone once it is closed.
// SQLite keeps it in memory while it is small, and then in a file that has no name.
func Scratch(tables string) (*sql.DB, error) {
	db, err := sql.Open(driverName, "file:")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if _, err := db.Exec(`PRAGMA cache_size = -16000; ` + tables); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// readMode picks the mode that leaves no trace: "ro" would leave behind the
// -wal and -shm files that it made, and "rw" would checkpoint a log it found.
func readMode(path string) string {
	if _, err := os.Stat(path + "-wal"); errors.Is(err, fs.ErrNotExist) {
		return "rw"
	}
	return "ro"
}

// Code is a primary result code, as listed at https://sqlite.org/rescode.html.
type Code int

// The codes that callers tell apart.
const (
	Busy     Code = 5
	ReadOnly Code = 8
	IOErr    Code = 10
	Corrupt  Code = 11
	Full     Code = 13
	CantOpen Code = 14
	NotADB   Code = 26
)

// CodeOf returns the code of the SQLite error in err's chain, or 0.
func CodeOf(err error) Code { return Code(primaryCode(err)) }

// InTx runs fn in a transaction, and commits it if fn returns nil.
func InTx(ctx context.Context, db *sql.DB, fn func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // a no-op after Commit
	if err := fn(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Querier is a database handle or a transaction.
type Querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// Each runs a query and, for each row, scans it into dest and calls visit.
func Each(q Querier, query string, args, dest []any, visit func()) error {
	rows, err := q.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// Column returns the values of a query that selects one column.
func Column[T any](q Querier, query string, args ...any) ([]T, error) {
	var values []T
	var value T
	err := Each(q, query, args, []any{&value}, func() { values = append(values, value) })
	return values, err
}

// Numbers is SQL for a list of ids, after IN.
func Numbers[T ~int64](ids []T) string {
	// SQLite's parser takes some hundred bytes for each item, and a cached statement keeps them.
	const mostParsed = 600
	list, _ := json.Marshal(append([]T{}, ids...)) // numbers always encode
	if len(ids) > mostParsed {
		return "(SELECT value FROM json_each('" + string(list) + "'))"
	}
	return "(" + strings.Trim(string(list), "[]") + ")"
}
