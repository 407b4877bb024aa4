// Package models reaches the configured model and its fallbacks, for every command that calls one.
package models

import (
	"context"
	"errors"
	"sync"

	"lcmd/internal/config"
	"lcmd/internal/model/provider"
)

// Chain is the chosen model and its fallbacks, which share one token budget.
type Chain struct {
	configured []config.Model
	// maxTokens is the ceiling, or 0. Connect lowers none to unknownServerTokens if a server calls for that.
	maxTokens, unknownServerTokens int
	ceilingNote                    string

	connecting sync.Once
	clients    []*provider.Client
	unusable   []error
}

// NewChain makes no call; Connect does.
func NewChain(cfg config.Config) *Chain {
	return &Chain{
		configured: append([]config.Model{cfg.Model}, cfg.Fallbacks...),
		maxTokens:  cfg.MaxTokens, unknownServerTokens: cfg.UnknownServerTokens,
	}
}

// With changes the options of every model. It must come before Connect.
func (c *Chain) With(change func(*provider.Options)) *Chain {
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
func (c *Chain) Connect(ctx context.Context) ([]*provider.Client, error) {
	c.connecting.Do(func() { c.connect(ctx) })
	if c.clients == nil {
		return nil, errors.Join(c.unusable...)
	}
	return c.clients, nil
}

func (c *Chain) connect(ctx context.Context) {
	if c.configured[0].IsBuiltin() {
		return
	}
	clients, errs := make([]*provider.Client, len(c.configured)), make([]error, len(c.configured))
	var all sync.WaitGroup
	for i, model := range c.configured {
		errs[i] = model.Err
		if model.Err == nil && !model.IsBuiltin() {
			all.Go(func() { clients[i], errs[i] = provider.Connect(ctx, model.Options) })
		}
	}
	all.Wait()
	if refusal, isRefused := errors.AsType[provider.NotLocalError](errs[0]); isRefused {
		// With no model chosen, there is none for the fallbacks to stand in for.
		c.configured[0] = c.configured[0].Decline(refusal.Why)
		return
	}
	for i, err := range errs {
		if err != nil {
			c.unusable = append(c.unusable, err)
		} else if clients[i] != nil {
			c.clients = append(c.clients, clients[i])
		}
	}
	c.settleCeiling()
}

// Unusable says why Connect passed over each of the other models.
func (c *Chain) Unusable() []error { return c.unusable }
