package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lcmd/internal/model"
	"lcmd/internal/text/tokens"

	"github.com/ollama/ollama/api"
	ollamamodel "github.com/ollama/ollama/types/model"
)

// EmbeddingSetting names the embedding model.
const EmbeddingSetting = "LCMD_EMBEDDING_MODEL"

// embeddingBackend is a protocol that has embeddings.
type embeddingBackend interface {
	inspectEmbedding(context.Context) (serverIdentity, error)
	// embed makes one attempt. It returns the vectors in the order of the texts, and the tokens if the server counts them.
	embed(ctx context.Context, texts []string) ([][]float32, int, error)
}

// Embedding lets a caller reach an embedding model. err, if set, says why the settings rule it out.
func (o Options) Embedding(err error) model.Embedding {
	connect := func(ctx context.Context, budget *model.Budget, isPatient bool) (model.Embedder, error) {
		if err != nil {
			return nil, err
		}
		opts := o
		opts.Budget = budget
		opts.RetryFor = cmp.Or(opts.RetryFor, usualRetry)
		if !isPatient {
			opts.RetryFor = time.Nanosecond
		}
		return connectEmbedder(ctx, opts)
	}
	return model.Embedding{Name: o.Provider + "/" + strings.TrimSuffix(o.Model, ":latest"), Connect: connect}
}

// embedder has a Client for its retries and its gate.
type embedder struct {
	client  *Client
	backend embeddingBackend
	prefixes
}

func connectEmbedder(ctx context.Context, opts Options) (model.Embedder, error) {
	c := &Client{opts: opts}
	protocol, err := newBackend(opts, &c.gate)
	if err != nil {
		return nil, err
	}
	b, hasEmbeddings := protocol.(embeddingBackend)
	if !hasEmbeddings {
		return nil, fmt.Errorf("lcmd gets no embeddings from %s", opts.Provider)
	}
	e := &embedder{client: c, backend: b, prefixes: prefixesOf(opts.Model)}
	err = c.retry(ctx, func() error {
		return c.send(ctx, inspectTimeout, "check that its server is running and not overloaded", func(ctx context.Context) (err error) {
			c.server, err = b.inspectEmbedding(ctx)
			return err
		})
	})
	if err != nil {
		return nil, e.explain(err)
	}
	return e, nil
}

// prefixes are what a model was trained to find before a question and before a passage. No server adds them.
type prefixes struct{ question, passage string }

func prefixesOf(name string) prefixes {
	switch {
	case mentions(name, "embeddinggemma"):
		return prefixes{"task: search result | query: ", "title: none | text: "}
	case mentions(name, "nomic-embed-text"):
		return prefixes{"search_query: ", "search_document: "}
	case mentions(name, "qwen3-embedding"):
		return prefixes{question: "Instruct: Given a question, retrieve the passages of earlier conversations that answer it\nQuery:"}
	}
	return prefixes{}
}

func (e *embedder) WaitWith(patience *model.Patience) { e.client.WaitWith(patience) }

func (e *embedder) Doubt() string { return e.client.Doubt() }

func (e *embedder) EmbedQuestion(ctx context.Context, question string) ([]float32, error) {
	vectors, _, err := e.embed(ctx, e.question, []string{question})
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

func (e *embedder) EmbedPassages(ctx context.Context, texts []string) ([][]float32, int, error) {
	return e.embed(ctx, e.passage, texts)
}

func (e *embedder) embed(ctx context.Context, prefix string, texts []string) (vectors [][]float32, spent int, err error) {
	var inputs []string
	for _, text := range texts {
		inputs = append(inputs, prefix+text)
	}
	err = e.client.retry(ctx, func() (err error) {
		var used int
		vectors, used, err = e.attempt(ctx, inputs)
		spent += used
		return err
	})
	if err != nil {
		return nil, spent, e.explain(err)
	}
	isUneven := func(vector []float32) bool { return len(vector) == 0 || len(vector) != len(vectors[0]) }
	if len(vectors) != len(texts) || slices.ContainsFunc(vectors, isUneven) {
		return nil, spent, fmt.Errorf("%s gave no vector for each text; set %s to an embedding model", e.client.Name(), EmbeddingSetting)
	}
	return vectors, spent, nil
}

// attempt makes one call within the budget.
func (e *embedder) attempt(ctx context.Context, inputs []string) (vectors [][]float32, used int, err error) {
	c := e.client
	estimate := tokens.Estimate(inputs...)
	reserved := estimate * 3 / 2
	if err := c.opts.Budget.Reserve(ctx, reserved); err != nil {
		return nil, 0, err
	}
	// A few passages take no working server as long as a summary may.
	timeout := min(c.opts.Timeout, stuckAfter*usualSilence)
	err = c.send(ctx, timeout, "restart its server, or choose a smaller model", func(ctx context.Context) (err error) {
		vectors, used, err = e.backend.embed(ctx, inputs)
		return err
	})
	if failure, _ := errors.AsType[callError](err); err == nil || failure.mayBeBilled() {
		used = cmp.Or(max(used, 0), estimate)
	}
	if err == nil {
		c.gate.passed()
	}
	c.pay(reserved, usage{prompt: used}, c.opts.Price)
	if failure, failed := errors.AsType[callError](err); failed && failure.said == "" {
		// Only a server that finds fault with a text gives reason to stop waiting for it.
		failure.mayBeRequest = false
		err = failure
	}
	return vectors, used, err
}

// explain names our setting in a cure, and marks a failure that may lie in a text.
func (e *embedder) explain(err error) error {
	failure, isCall := errors.AsType[callError](err)
	failure.message = strings.ReplaceAll(failure.message, modelSetting, EmbeddingSetting)
	switch {
	case errors.Is(err, model.ErrOverflow):
		return fmt.Errorf("%w: one is too long for %s", model.ErrRefused, e.client.Name())
	case failure.said != "":
		return fmt.Errorf("%w: %w", model.ErrRefused, failure)
	case isCall:
		return failure
	}
	return err
}

func (o *ollama) inspectEmbedding(ctx context.Context) (serverIdentity, error) {
	shown, err := o.client.Show(ctx, &api.ShowRequest{Model: o.opts.Model})
	switch {
	case err != nil:
		return serverIdentity{}, o.explain(err)
	case shown.Capabilities != nil && !slices.Contains(shown.Capabilities, ollamamodel.CapabilityEmbedding):
		return serverIdentity{}, fmt.Errorf("%s makes no embeddings; set %s to a model that does", o.opts.Model, EmbeddingSetting)
	}
	return ollamaIdentity(shown, origin(o.base)), nil
}

// embed lets Ollama cut a text that is too long, as its start still says what it is about.
func (o *ollama) embed(ctx context.Context, texts []string) ([][]float32, int, error) {
	response, err := o.client.Embed(ctx, &api.EmbedRequest{Model: o.opts.Model, Input: texts, Truncate: new(true)})
	if err != nil {
		return nil, 0, o.explain(err)
	}
	return response.Embeddings, response.PromptEvalCount, nil
}

func (o *openAI) inspectEmbedding(ctx context.Context) (serverIdentity, error) {
	_, identity, err := o.inspect(ctx)
	return identity, err
}

func (o *openAI) embed(ctx context.Context, texts []string) ([][]float32, int, error) {
	var reply struct {
		Data []struct {
			Index     int
			Embedding []float32
		}
		Usage struct {
			Prompt int `json:"prompt_tokens"`
		}
	}
	_, err := o.post(ctx, "embeddings", object{"model": o.opts.Model, "input": texts, "encoding_format": "float"}, &reply)
	if err != nil {
		return nil, 0, err
	}
	vectors := make([][]float32, len(texts))
	for _, item := range reply.Data {
		if 0 <= item.Index && item.Index < len(texts) {
			vectors[item.Index] = item.Embedding
		}
	}
	return vectors, reply.Usage.Prompt, nil
}
