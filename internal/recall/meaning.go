package recall

import (
	"context"
	"fmt"
	"time"

	"lcmd/internal/masking"
	"lcmd/internal/model"
	"lcmd/internal/search"
)

const (
	// A search waits this long for its question's vector, which is enough for a server to load a small model.
	vectorPatience = 4 * time.Second
	// One that may write then spends this long on what was said since the night, unless that is more than so many messages.
	catchUpTime = 2 * time.Second
	mostCaught  = 1000
)

// rankByMeaning searches for some words and for the meaning of a question. Without vectors the words alone serve, and a note says why.
func (l *Library) rankByMeaning(ctx context.Context, r search.Request, words, question string) (search.Hits, error) {
	q, err := search.ParseQuestion(words, time.Now().In(l.Zone))
	if err != nil {
		return search.Hits{}, BadRequest{err}
	}
	if !l.Models.Embedding.IsSet() || l.absent != nil {
		return l.corpus().Rank(ctx, r, q)
	}
	var failure error
	q.Meaning, failure = l.meaningOf(ctx, question)
	found, err := l.corpus().Rank(ctx, r, q)
	switch {
	case failure != nil:
		found.Note = fmt.Sprintf("The search went by words alone, as %s failed: %v.", l.Models.Embedding.Name, failure)
	case !found.ByMeaning:
		found.Note = fmt.Sprintf("The search went by words alone, as no night has embedded history with %s yet.", l.Models.Embedding.Name)
	}
	return found, err
}

func (l *Library) meaningOf(ctx context.Context, question string) (*search.Meaning, error) {
	question, err := l.orMasked().masker.Text(ctx, masking.NoConversation, question)
	if err != nil {
		return nil, err
	}
	waiting, stop := context.WithTimeoutCause(ctx, vectorPatience, fmt.Errorf("it gave no answer within %v", vectorPatience))
	defer stop()
	embedder, err := model.NewConnector(l.Models).Embedder(waiting, false)
	if err != nil {
		return nil, err
	}
	vector, err := embedder.EmbedQuestion(waiting, question)
	if err != nil {
		return nil, err
	}
	// Money is spent on history only by the night, which reports it.
	if l.KeepIndex && embedder.Doubt() == "" {
		ctx, stop := context.WithTimeout(ctx, catchUpTime)
		defer stop()
		connect := func(context.Context) (model.Embedder, error) { return embedder, nil }
		_, _ = l.embed(ctx, search.Embedding{Connect: connect, Most: mostCaught}) // the night does the rest, and reports any fault
	}
	return &search.Meaning{Model: l.Models.Embedding.Name, Vector: vector}, nil
}

// orMasked returns l if it is masked already.
func (l *Library) orMasked() *Library {
	if l.masker == nil {
		return l.Masked(nil)
	}
	return l
}

// Embed gives vectors to what is new. What it has done stands after any error, and if ctx ends.
func (l *Library) Embed(ctx context.Context, models *model.Connector) (search.Embedded, error) {
	if l.absent != nil {
		return search.Embedded{}, l.absent
	}
	connect := func(ctx context.Context) (model.Embedder, error) { return models.Embedder(ctx, true) }
	return l.embed(ctx, search.Embedding{Connect: connect})
}

func (l *Library) embed(ctx context.Context, request search.Embedding) (search.Embedded, error) {
	sendable, err := l.sendable(ctx)
	if err != nil {
		return search.Embedded{}, err
	}
	request.Model = l.Models.Embedding.Name
	request.Conversations = sendable.visible.Conversations
	return l.orMasked().corpus().Embed(ctx, request)
}
