// Package intake creates lossless-claw's database and appends imported messages to it.
package intake

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"lcmd/store"
	"lcmd/store/history"
	"lcmd/store/internal/conn"
)

// DB is a database that is open for an import. It is safe for concurrent use.
type DB struct {
	*history.Reader
	db *conn.DB
}

// Open opens an existing database. Appending needs no undo record, so opts.Journal is not called.
func Open(ctx context.Context, path string, opts store.Options) (*DB, error) {
	db, err := conn.Open(ctx, path, opts.ReadOnly, opts.LockWait)
	if err != nil {
		return nil, err
	}
	return &DB{history.On(db.Reader), db}, nil
}

// Close releases the database.
func (d *DB) Close() error { return d.db.Close() }

//go:embed schema.sql
var newSchema string

// Create makes a database that lossless-claw can open, unless path holds a
// database already. Several processes may call it at once.
func Create(ctx context.Context, path string, opts store.Options) (created bool, err error) {
	if err := touch(path); err != nil {
		return false, fmt.Errorf("cannot create the database: %w", err)
	}
	return conn.Initialize(ctx, path, newSchema+trustSchema, opts.LockWait)
}

// touch makes a private empty file, and opens none that exists.
func touch(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// Retitle gives conversations new titles, by their ids.
func (d *DB) Retitle(ctx context.Context, titles map[int64]string) error {
	if !d.db.Schema().Has("conversations", "title") {
		return nil
	}
	return d.db.Write(ctx, func(tx conn.Tx) error {
		for id, title := range titles {
			if _, err := tx.Exec(`UPDATE conversations SET title = ? WHERE conversation_id = ?`, title, id); err != nil {
				return err
			}
		}
		return nil
	})
}
