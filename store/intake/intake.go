// Package intake creates the database and appends imported messages.
package intake

import (
	"context"

	"lcmd/store"
	"lcmd/store/history"
)

type (
	Appender    = store.Appender
	NewMessage  = store.NewMessage
	NewFile     = store.NewFile
	Attachment  = store.Attachment
	Destination = store.Destination
	Holder      = store.Holder
	Foreign     = store.Foreign
	Receipt     = store.Receipt
)

const (
	Added              = store.Added
	AlreadyStored      = store.AlreadyStored
	Overtaken          = store.Overtaken
	FileSummaryHeading = store.FileSummaryHeading
	ForeignHead        = store.ForeignHead
)

type NewPart = store.Part

var Create = store.Create

type DB struct{ *history.Reader }

func Open(ctx context.Context, path string, opts store.Options) (*DB, error) {
	s, err := store.Open(ctx, path, opts)
	if err != nil {
		return nil, err
	}
	return &DB{s}, nil
}
