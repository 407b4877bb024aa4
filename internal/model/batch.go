package model

import (
	"context"
	"errors"
	"time"
)

// ErrDeferred means that a request must be made again once a batch has ended. It is no fault.
var ErrDeferred = errors.New("it waits for a batch")

// Deferring is a Model that answers later.
type Deferring interface {
	Model
	// Await returns once the requests that were deferred are worth making again. No call may be in flight.
	Await(context.Context) error
}

// The errors of BatchAPI.Submit.
var (
	ErrNoBatches    = errors.New("it has no batch API")
	ErrBatchRefused = errors.New("its server refuses batches")
	ErrUnconfirmed  = errors.New("the server may have taken the batch")
)

// Batch is the record of requests that a server may hold. It has none of their text.
type Batch struct {
	// Name is random, and marks the batch as ours. ID is the server's, and is empty until that has confirmed the batch.
	Name string `json:"name"`
	ID   string `json:"id,omitempty"`
	// Server is the address that it went to, and the only one to be asked about it.
	Server   string    `json:"server"`
	Model    string    `json:"model"`
	SentAt   time.Time `json:"sent_at"`
	Requests int       `json:"requests"`
	// WorstCase is the most tokens that it can use.
	WorstCase int `json:"worst_case"`
	// File is what was uploaded for it, if anything.
	File string `json:"file,omitempty"`
	// IsCollected is set once all that is left to do is to delete it.
	IsCollected bool `json:"collected,omitempty"`
}

// BatchResult is what came of a batch that has ended.
type BatchResult struct {
	// Replies are by key. A request that expired or failed has none.
	Replies map[string]Reply
	// IsRefused is set if the server turned the batch away as a whole.
	IsRefused bool
	// IsLost is set if the server does not have the batch, or its results.
	IsLost bool
	// Trouble is what the server said of the batch, or of a request with no reply.
	Trouble string
}

// BatchAPI is a model's way to answer many requests later, at half the price.
type BatchAPI interface {
	// Server is the address for Batch.Server.
	Server() string
	// WorstCase is the most tokens that a request can use.
	WorstCase(Request) int
	// Submit sends requests, by key, and fills in the batch. It calls record before each attempt.
	Submit(ctx context.Context, batch *Batch, requests map[string]Request, record func() error) error
	// Find fills in the ID of a batch that was not confirmed. If it cannot, it reports whether the server may have it all the same.
	Find(context.Context, *Batch) (mayExist bool, err error)
	// Collect returns nil until the batch has ended, and then charges its replies to the budget.
	// Until the last try, results that lack a reply which the server has counted are taken as lost.
	Collect(ctx context.Context, batch Batch, isLastTry bool) (*BatchResult, error)
	// Delete removes the requests and the replies of a batch that has ended, or was never created.
	Delete(context.Context, Batch) error
}
