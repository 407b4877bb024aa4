package model

import (
	"context"
	"errors"
	"time"
)

// ErrNoBatches means that a server has no batch API.
var ErrNoBatches = errors.New("it has no batch API")

// Batch is the record of requests that a server holds. It has none of their text.
type Batch struct {
	ID string `json:"id"`
	// Server is the address that took it, and the only one to be asked about it.
	Server string    `json:"server"`
	Model  string    `json:"model"`
	SentAt time.Time `json:"sent_at"`
	// Keys are hashes of the requests.
	Keys []string `json:"keys"`
	// Files are what was uploaded for it.
	Files []string `json:"files,omitempty"`
}

// BatchResult is what came of a batch that has ended.
type BatchResult struct {
	// Replies are by key. A request that expired or failed has none.
	Replies map[string]Reply
	// Trouble is what the server said of one such request.
	Trouble string
}

// BatchAPI is a model's way to answer many requests later, at half the price.
type BatchAPI interface {
	// Server is the address for Batch.Server.
	Server() string
	// Reserve sets a request's worst case aside in the budget, until settle is told what it used.
	Reserve(context.Context, Request) (settle func(used int), err error)
	// Submit sends requests, by key. Its error may be ErrNoBatches.
	Submit(context.Context, map[string]Request) (Batch, error)
	// Collect returns nil while there is no result to be had. A batch that the server has lost has ended with no replies.
	Collect(context.Context, Batch) (*BatchResult, error)
	// Delete removes the requests and the replies of a batch that has ended.
	Delete(context.Context, Batch) error
}
