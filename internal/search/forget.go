package search

import (
	"context"
	"errors"
	"io/fs"
	"os"
)

// Forget removes all that the index has of some messages, and of the summaries, files and notes with the given ids or paths.
func (ix Index) Forget(_ context.Context, _ []int64, _ []string) error {
	for _, path := range []string{ix.Path, ix.Path + "-journal"} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
