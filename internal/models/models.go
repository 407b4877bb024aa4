// Package models reaches the configured model and its fallbacks, for every command that calls one.
package models

import (
	"context"
	"errors"
	"sync"

	"lcmd/internal/config"
	"lcmd/internal/llm"
)

// Chain is the chosen model and its fallbacks, which share one token budget.
type Chain struct {
	configured []config.Model
	budget     *llm.Budget

	connecting sync.Once
	clients    []*llm.Client
	unusable   []error
}

// NewChain makes no call; Connect does.
func NewChain(cfg config.Config) *Chain {
	return &Chain{configured: append([]config.Model{cfg.Model}, cfg.Fallbacks...), budget: llm.NewBudget(cfg.MaxTokens)}
}

// With changes the options of every model. It must come before Connect.
func (c *Chain) With(change func(*llm.Options)) *Chain {
	for i := range c.configured {
		change(&c.configured[i].Options)
	}
	return c
}

// Name names the chosen model, or is empty for builtin.
func (c *Chain) Name() string {
	if chosen := c.configured[0]; !chosen.IsBuiltin() {
		return chosen.Provider + "/" + chosen.Name()
	}
	return ""
}

// Connect reaches the models on its first call, and returns those that answer in
// the order in which to try them. It returns an error only if some were
// configured and none can be used.
func (c *Chain) Connect(ctx context.Context) ([]*llm.Client, error) {
	c.connecting.Do(func() {
		if c.configured[0].IsBuiltin() {
			return
		}
		clients, errs := make([]*llm.Client, len(c.configured)), make([]error, len(c.configured))
		var all sync.WaitGroup
		for i, model := range c.configured {
			if model.Budget, errs[i] = c.budget, model.Err; model.Err == nil && !model.IsBuiltin() {
				all.Go(func() { clients[i], errs[i] = llm.Connect(ctx, model.Options) })
			}
		}
		all.Wait()
		for i, err := range errs {
			if err == nil && clients[i] != nil {
				c.clients = append(c.clients, clients[i])
			} else if err != nil && !errors.Is(err, llm.ErrHosted) {
				c.unusable = append(c.unusable, err)
			}
		}
	})
	if c.clients == nil {
		return nil, errors.Join(c.unusable...)
	}
	return c.clients, nil
}

// Unusable says why Connect passed over each of the other models.
func (c *Chain) Unusable() []error { return c.unusable }
