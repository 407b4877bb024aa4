package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"lcmd/internal/model"
	"lcmd/internal/text/tokens"

	"github.com/tidwall/gjson"
)

// batchBackend is a protocol's batch API. Each method makes one attempt.
type batchBackend interface {
	// submit returns the batch with its ID and Files.
	submit(context.Context, map[string]model.Request) (model.Batch, error)
	// collect returns nil for a batch that has not ended.
	collect(context.Context, model.Batch) (*batchAnswers, error)
	remove(context.Context, model.Batch) error
}

// batchAnswers are by key. trouble is what the server said of a request that has none.
type batchAnswers struct {
	byKey   map[string]answer
	trouble string
}

// batchCallTimeout allows for a few megabytes on a slow line.
const batchCallTimeout = 5 * time.Minute

var errNotFound = errors.New("the server does not have it")

// MayHaveBatches reports whether the model's protocol has a batch API. A compatible server may still lack it.
func (o Options) MayHaveBatches() bool { return o.Provider == Anthropic || o.Provider == OpenAI }

// Serves reports whether the client was connected with these options.
func (c *Client) Serves(o Options) bool {
	return c.opts.Provider == o.Provider && c.opts.Model == o.Model && c.opts.BaseURL == o.BaseURL && c.opts.APIKey == o.APIKey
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

func (b batches) Server() string {
	base, _ := b.client.opts.base() // Connect has checked it
	return b.client.opts.Provider + " at " + origin(base)
}

func (b batches) withRoom(request model.Request) model.Request {
	return b.client.withRoom(request, b.client.reasoningRoom.Load())
}

func (b batches) Reserve(ctx context.Context, request model.Request) (func(used int), error) {
	budget := b.client.opts.Budget
	reserved := worstCase(b.withRoom(request))
	return func(used int) { budget.Settle(reserved, used) }, budget.Reserve(ctx, reserved)
}

func (b batches) Submit(ctx context.Context, requests map[string]model.Request) (sent model.Batch, err error) {
	sized := map[string]model.Request{}
	for key, request := range requests {
		sized[key] = b.withRoom(request)
	}
	err = b.client.retry(ctx, func() (err error) {
		// An interrupt must wait for the id of a batch that will be billed.
		sent, err = b.backend.submit(context.WithoutCancel(ctx), sized)
		if failure, _ := errors.AsType[callError](err); failure.cost == mayCostAll {
			// The server may have taken it, so it is not sent again.
			return errors.New(failure.message)
		}
		return err
	})
	if errors.Is(err, errNotFound) {
		return model.Batch{}, model.ErrNoBatches
	}
	if err != nil {
		return model.Batch{}, fmt.Errorf("a batch could not be sent, as LCMD_BATCH asks: %s", err.Error())
	}
	sent.Server = b.Server()
	sent.Model = b.client.Name()
	sent.SentAt = time.Now().UTC().Truncate(time.Second)
	sent.Keys = slices.Sorted(maps.Keys(requests))
	return sent, nil
}

func (b batches) Collect(ctx context.Context, batch model.Batch) (*model.BatchResult, error) {
	answers, err := b.backend.collect(ctx, batch)
	failure, _ := errors.AsType[callError](err)
	switch {
	case errors.Is(err, errNotFound):
		return &model.BatchResult{Trouble: "the server has lost the batch"}, nil
	case failure.isTransient:
		// The batch is paid for, and outlasts an outage.
		return nil, nil
	case err != nil || answers == nil:
		return nil, err
	}
	result := &model.BatchResult{Replies: map[string]model.Reply{}, Trouble: quote(answers.trouble, b.client.opts.APIKey)}
	for key, got := range answers.byKey {
		if got.cutOff && got.reasoned {
			b.client.reasoningRoom.CompareAndSwap(0, usualRoom)
		}
		result.Replies[key] = model.Reply{
			Text: got.text, CutOff: got.cutOff, Failure: got.failure,
			PromptTokens: max(got.usage.prompt, 0), ReplyTokens: cmp.Or(max(got.usage.reply, 0), tokens.Estimate(got.text)),
		}
	}
	return result, nil
}

func (b batches) Delete(ctx context.Context, batch model.Batch) error {
	return unlessGone(b.backend.remove(ctx, batch))
}

// unlessGone takes it for a success if what was to be deleted is not there.
func unlessGone(err error) error {
	if errors.Is(err, errNotFound) {
		return nil
	}
	return err
}

// payload is the body of a request. The zero payload is none.
type payload struct {
	contentType string
	data        []byte
}

// fetch returns the body of a good response as it is, since it may be many lines of JSON.
func (e endpoint) fetch(ctx context.Context, method string, to *url.URL, sent payload) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, batchCallTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(sent.data))
	if err != nil {
		return nil, err
	}
	if sent.contentType != "" {
		request.Header.Set("Content-Type", sent.contentType)
	}
	got, err := e.client.Do(request)
	if err != nil {
		return nil, e.unreachable(err)
	}
	defer got.Body.Close()
	data, err := io.ReadAll(io.LimitReader(got.Body, largestResponse))
	switch status := got.StatusCode; {
	case err != nil:
		return nil, e.unreachable(err)
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status == http.StatusNotImplemented:
		return nil, errNotFound
	case status >= http.StatusMultipleChoices:
		return nil, e.explain(parseResponse(status, data, e.opts.APIKey))
	}
	return data, nil
}

// create posts something, and returns the id that it was given.
func (e endpoint) create(ctx context.Context, path string, sent payload) (string, error) {
	data, err := e.fetch(ctx, http.MethodPost, e.base.JoinPath(path), sent)
	if err != nil {
		return "", err
	}
	id := gjson.GetBytes(data, "id").Str
	if id == "" {
		return "", e.noAnswer()
	}
	return id, nil
}

func (e endpoint) createFrom(ctx context.Context, path string, body object) (string, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return "", err
	}
	return e.create(ctx, path, payload{"application/json", data})
}
