package repair

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"lcmd/internal/sqlite"
	"lcmd/store"
)

// Backup writes a consistent copy of the database, which only the user can read, to a new file, and returns its size.
// It takes no write lock. After an error the file may be there in part.
func (d *DB) Backup(ctx context.Context, path string) (size int64, err error) {
	path, err = filepath.Abs(path)
	if err != nil {
		return 0, err
	}
	// SQLite would make the file readable by all, but it accepts an empty one.
	copied, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, copied.Close()) }()
	err = d.vacuumInto(ctx, path)
	if err == nil {
		err = d.copyJournalMode(path)
	}
	switch code := sqlite.CodeOf(err); {
	case code == sqlite.Full, code == sqlite.IOErr:
		return 0, fmt.Errorf("%s: %w (%w)", path, store.ErrDisk, err)
	case err != nil:
		return 0, d.db.Explain(err)
	}
	info, err := copied.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), copied.Sync()
}

func (d *DB) vacuumInto(ctx context.Context, path string) error {
	reader, err := d.db.Readers().Conn(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	// query_only also refuses to write to another file.
	//nolint:errcheck // a connection that fails here is of no further use
	defer reader.ExecContext(context.WithoutCancel(ctx), `PRAGMA query_only = 1`)
	if _, err := reader.ExecContext(ctx, `PRAGMA query_only = 0`); err != nil {
		return err
	}
	_, err = reader.ExecContext(ctx, `VACUUM INTO ?`, path)
	return err
}

// copyJournalMode makes up for VACUUM INTO, which never writes a file in WAL mode. Without it, a reader blocks every writer.
func (d *DB) copyJournalMode(path string) error {
	var mode string
	if err := d.db.Readers().QueryRow(`PRAGMA journal_mode`).Scan(&mode); err != nil || mode != "wal" {
		return err
	}
	db, err := sqlite.Open(path, sqlite.Write)
	if err != nil {
		return err
	}
	_, err = db.Exec(`PRAGMA journal_mode = WAL`)
	return errors.Join(err, db.Close())
}
