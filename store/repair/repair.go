// Package repair audits, mends and backs up the database, and undoes runs.
package repair

import (
	"context"

	"lcmd/store"
	"lcmd/store/history"
)

type (
	Audit   = store.Audit
	Finding = store.Finding
	Fault   = store.Fault
	Undo    = store.Undo
)

var ErrBuiltOn = store.ErrBuiltOn

type DB struct{ *history.Reader }

func Open(ctx context.Context, path string, opts store.Options) (*DB, error) {
	s, err := store.Open(ctx, path, opts)
	if err != nil {
		return nil, err
	}
	return &DB{s}, nil
}
