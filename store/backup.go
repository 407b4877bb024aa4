package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"lcmd/internal/sqlite"
)

// Backup writes a consistent copy of the database, which only its owner can read, to a new file.
// It takes no write lock, and nothing is at path until the copy is whole.
func (s *Store) Backup(ctx context.Context, path string) (err error) {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s: %w, and a backup never replaces one", path, fs.ErrExist)
	}
	// SQLite would make the file readable by all, but it accepts an empty one.
	copied, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.partial")
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, copied.Close()); err != nil {
			_ = os.Remove(copied.Name())
		}
	}()
	target, err := filepath.Abs(copied.Name())
	if err != nil {
		return err
	}
	conn, err := s.reader.Conn(ctx)
	if err != nil {
		return s.explain(err)
	}
	defer conn.Close()
	// query_only also refuses to write to another file.
	defer conn.ExecContext(context.WithoutCancel(ctx), `PRAGMA query_only = 1`) //nolint:errcheck // a connection that fails here is of no further use
	if _, err = conn.ExecContext(ctx, `PRAGMA query_only = 0`); err == nil {
		_, err = conn.ExecContext(ctx, `VACUUM INTO ?`, target)
	}
	switch code := sqlite.CodeOf(err); {
	case code == sqlite.Full, code == sqlite.IOErr:
		return fmt.Errorf("%s: %w (%w)", path, ErrDisk, err)
	case err != nil:
		return s.explain(err)
	}
	if err := copied.Sync(); err != nil {
		return err
	}
	return os.Rename(target, path)
}
