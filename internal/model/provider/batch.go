package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"lcmd/internal/model"
	"lcmd/internal/text/tokens"
)

// batchBackend is a protocol's batch API. Each method makes one attempt, and knows a request by its custom id.
type batchBackend interface {
	submit(context.Context, *model.Batch, map[string]model.Request) error
	find(context.Context, *model.Batch) (mayExist bool, err error)
	// collect returns nil for a batch that has not ended.
	collect(context.Context, model.Batch) (*batchAnswers, error)
	remove(context.Context, model.Batch) error
}

// batchAnswers are by custom id. trouble is what the server said of a request that has none.
type batchAnswers struct {
	byID map[string]answer
	// counted is how many requests the server says that it has answered.
	counted   int
	isRefused bool
	trouble   string
}

// idPrefix begins the custom ids of a batch, and of no other.
func idPrefix(batch model.Batch) string { return batch.Name + "-" }

// MayHaveBatches reports whether the model's protocol has a batch API. A compatible server may still lack it.
func (o Options) MayHaveBatches() bool { return o.Provider == Anthropic || o.Provider == OpenAI }

// BatchServer is the model.Batch.Server of the model's batches, or is empty if it has no address.
func (o Options) BatchServer() string {
	base, err := o.base()
	if err != nil {
		return ""
	}
	return o.Provider + " at " + origin(base)
}

// Batches returns the model's batch API, or nil if its protocol has none or its server is a local engine.
func (c *Client) Batches() model.BatchAPI {
	backend, hasBatches := c.backend.(batchBackend)
	if !hasBatches || c.Doubt() == "" {
		return nil
	}
	return batches{c, backend}
}

// batches is the model.BatchAPI of a client.
type batches struct {
	client  *Client
	backend batchBackend
}

func (b batches) Server() string { return b.client.opts.BatchServer() }

func (b batches) withRoom(request model.Request) model.Request {
	return b.client.withRoom(request, b.client.reasoningRoom.Load())
}

func (b batches) WorstCase(request model.Request) int { return worstCase(b.withRoom(request)) }

// send allows for a few megabytes on a slow line.
func (b batches) send(ctx context.Context, call func(context.Context) error) error {
	err := b.client.send(ctx, 5*time.Minute, "check the network, and the provider's status page", call)
	if err == nil {
		b.client.gate.passed()
	}
	return err
}

func (b batches) Submit(ctx context.Context, batch *model.Batch, requests map[string]model.Request, record func() error) error {
	byID := map[string]model.Request{}
	for key, request := range requests {
		byID[idPrefix(*batch)+key] = b.withRoom(request)
	}
	var mayExist bool
	err := b.client.retry(ctx, func() error {
		batch.SentAt = time.Now()
		if err := record(); err != nil {
			return err
		}
		err := b.send(ctx, func(ctx context.Context) error { return b.backend.submit(ctx, batch, byID) })
		mayExist = mayHaveArrived(err)
		if mayExist {
			return nil // so that it is not sent again
		}
		return err
	})
	failure, _ := errors.AsType[callError](err)
	switch {
	case mayExist:
		batch.SentAt = time.Now()
		return model.ErrUnconfirmed
	case errors.Is(err, errNotFound):
		return model.ErrNoBatches
	case failure.said != "", errors.Is(err, model.ErrOverflow):
		return fmt.Errorf("%w (%s)", model.ErrBatchRefused, cmp.Or(failure.said, "too large"))
	case err != nil:
		return fmt.Errorf("a batch could not be sent, as LCMD_BATCH asks: %w", err)
	}
	return nil
}

// mayHaveArrived reports whether the server may have acted on a call that failed.
func mayHaveArrived(err error) bool {
	failure, _ := errors.AsType[callError](err)
	return failure.cost != costsNothing
}

func (b batches) Find(ctx context.Context, batch *model.Batch) (mayExist bool, err error) {
	err = b.send(ctx, func(ctx context.Context) (err error) {
		mayExist, err = b.backend.find(ctx, batch)
		return err
	})
	return mayExist, unlessGone(err)
}

func (b batches) Collect(ctx context.Context, batch model.Batch, isLastTry bool) (*model.BatchResult, error) {
	var answers *batchAnswers
	err := b.send(ctx, func(ctx context.Context) (err error) {
		answers, err = b.backend.collect(ctx, batch)
		return err
	})
	if errors.Is(err, errNotFound) {
		return &model.BatchResult{IsLost: true}, nil
	}
	if err != nil || answers == nil {
		return nil, err
	}
	if got := len(answers.byID); got < answers.counted && (got == 0 || !isLastTry) {
		return &model.BatchResult{IsLost: true}, nil
	}
	c := b.client
	result := &model.BatchResult{Replies: map[string]model.Reply{}, IsRefused: answers.isRefused}
	result.Trouble = quote(answers.trouble, c.opts.APIKey)
	for id, got := range answers.byID {
		if got.cutOff && got.reasoned {
			c.reasoningRoom.CompareAndSwap(0, usualRoom)
		}
		spent := spentInBatch(batch, got)
		c.pay(0, spent, c.opts.Price.InBatch())
		result.Replies[strings.TrimPrefix(id, idPrefix(batch))] = model.Reply{
			Text: got.text, CutOff: got.cutOff, Failure: got.failure, PromptTokens: spent.prompt, ReplyTokens: spent.reply,
		}
	}
	return result, nil
}

// spentInBatch estimates what the server has not counted. The prompt is gone by then, but is seldom over half of the worst case.
func spentInBatch(batch model.Batch, got answer) usage {
	return usage{
		cmp.Or(max(got.usage.prompt, 0), batch.WorstCase/batch.Requests/2),
		cmp.Or(max(got.usage.reply, 0), tokens.Estimate(got.text)),
	}
}

func (b batches) Delete(ctx context.Context, batch model.Batch) error {
	return unlessGone(b.send(ctx, func(ctx context.Context) error { return b.backend.remove(ctx, batch) }))
}
