// Package history reads the database for recall, status and reports.
package history

import (
	"context"
	"time"

	"lcmd/store"
)

type (
	Filter       = store.Filter
	Span         = store.Span
	Order        = store.Order
	SummaryQuery = store.SummaryQuery
	File         = store.File
	Position     = store.Position
	Census       = store.Census
	Activity     = store.Activity
	Window       = store.Window
	Size         = store.Size
	Survey       = store.Survey
	Identity     = store.Identity
	Coverage     = store.Coverage
	Branch       = store.Branch
)

const (
	BestFirst   = store.BestFirst
	NewestFirst = store.NewestFirst
	OwnMessages = store.OwnMessages
)

type Reader = store.Store

var SpansOf = store.SpansOf

type Options struct{ LockWait time.Duration }

func Open(ctx context.Context, path string, opts Options) (*Reader, error) {
	return store.Open(ctx, path, store.Options{ReadOnly: true, LockWait: opts.LockWait})
}
