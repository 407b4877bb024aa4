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

// Backup writes a consistent copy of the database, which only its owner can read, to a new file, and returns its size.
// It takes no write lock, and nothing is at path until the copy is whole.
func (s *Store) Backup(ctx context.Context, path string) (size int64, err error) {
	if _, err := os.Lstat(path); err == nil {
		return 0, fmt.Errorf("%s: %w, and a backup never replaces one", path, fs.ErrExist)
	}
	// SQLite would make the file readable by all, but it accepts an empty one.
	copied, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.partial")
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return 0, fmt.Errorf("cannot write %s: %w", path, failure.Err)
	} else if err != nil {
		return 0, err
	}
	defer func() {
		if err = errors.Join(err, copied.Close()); err != nil {
			_ = os.Remove(copied.Name())
		}
	}()
	target, err := filepath.Abs(copied.Name())
	if err != nil {
		return 0, err
	}
	conn, err := s.reader.Conn(ctx)
	if err != nil {
		return 0, s.explain(err)
	}
	defer conn.Close()
	// query_only also refuses to write to another file.
	defer conn.ExecContext(context.WithoutCancel(ctx), `PRAGMA query_only = 1`) //nolint:errcheck // a connection that fails here is of no further use
	if _, err = conn.ExecContext(ctx, `PRAGMA query_only = 0`); err == nil {
		_, err = conn.ExecContext(ctx, `VACUUM INTO ?`, target)
	}
	switch code := sqlite.CodeOf(err); {
	case code == sqlite.Full, code == sqlite.IOErr:
		return 0, fmt.Errorf("%s: %w (%w)", path, ErrDisk, err)
	case err != nil:
		return 0, s.explain(err)
	}
	info, err := copied.Stat()
	if err = errors.Join(err, copied.Sync()); err != nil {
		return 0, err
	}
	return info.Size(), os.Rename(target, path)
}
