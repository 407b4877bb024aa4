package model

import (
	"context"
	"errors"
)

// Embedding is the model that turns texts into vectors, for a search by meaning. The zero Embedding is none.
type Embedding struct {
	// Name has its provider too. Vectors can be compared only if it is the same.
	Name string
	// Connect reaches it. All its calls are to be paid from budget.
	// A caller that is not patient gets no second attempt at a failed call.
	Connect func(ctx context.Context, budget *Budget, isPatient bool) (Embedder, error)
}

// IsSet reports whether there is a model to call.
func (e Embedding) IsSet() bool { return e.Connect != nil }

// Embedder is a connection to an embedding model. Its errors may be ErrTokenLimit or ErrRefused.
type Embedder interface {
	// EmbedPassages returns a vector for each text, and the tokens that they took.
	EmbedPassages(ctx context.Context, texts []string) (vectors [][]float32, tokens int, err error)
	EmbedQuestion(ctx context.Context, question string) ([]float32, error)
	// Doubt says why the model may cost money. It is empty if the server has shown itself to be a local engine.
	Doubt() string
	// WaitWith has its calls wait out outages for as long as patience lasts.
	WaitWith(patience *Patience)
}

// ErrRefused marks a failure that may lie in one of the texts, and not in the server.
var ErrRefused = errors.New("the texts were not embedded")
