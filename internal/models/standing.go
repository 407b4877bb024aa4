package models

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"lcmd/internal/config"
	"lcmd/internal/model/provider"
)

var errSlow = errors.New("it gave no answer within a second")

const cutNote = "The server of %s cuts a long prompt to %s tokens without saying so. No answer to a cut prompt was kept. " +
	"Give the server a larger context, or set LCMD_CONTEXT_WINDOW to the one that it has."

// NotInherited says why OpenClaw's default model does not serve, and how to choose it. It is
// empty if there is no such model, if it serves, or if only its server can tell and was not asked.
func (c *Chain) NotInherited() string { return c.configured[0].Declined }

// Notes tell the user what the servers have shown so far.
func (c *Chain) Notes() (notes []string) {
	if c.ceilingNote != "" {
		notes = append(notes, c.ceilingNote)
	}
	for _, client := range c.clients {
		if client.CutAt() > 0 {
			notes = append(notes, fmt.Sprintf(cutNote, client.Name(), humanize.Comma(int64(client.CutAt()))))
		}
	}
	return notes
}

// settleCeiling gives the clients their shared budget, now that their servers have shown what they are.
func (c *Chain) settleCeiling() {
	for _, client := range c.clients {
		if c.maxTokens == 0 && c.unknownServerTokens > 0 && client.Doubt() != "" {
			c.maxTokens = c.unknownServerTokens
			c.ceilingNote = fmt.Sprintf("A run ends at %s tokens, as %s may cost money: %s. LCMD_MAX_TOKENS sets another limit, and 0 none.",
				humanize.Comma(int64(c.maxTokens)), client.Name(), client.Doubt())
		}
	}
	budget := provider.NewBudget(c.maxTokens)
	for _, client := range c.clients {
		client.SetBudget(budget)
	}
}

// Settle returns the settings as a run would find them now, with notes on why. It asks
// a server what it is only if the model or the ceiling depends on that, and waits briefly.
func Settle(ctx context.Context, cfg config.Config) (config.Config, []string) {
	if cfg.Model.Declined != "" {
		return cfg, []string{cfg.Model.Declined}
	}
	ceilingIsOpen := cfg.MaxTokens == 0 && cfg.UnknownServerTokens > 0
	if cfg.Model.IsBuiltin() || cfg.Model.Err != nil && cfg.Fallbacks == nil || !cfg.Model.LocalOnly && !ceilingIsOpen {
		return cfg, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Second, errSlow)
	defer cancel()
	chain := NewChain(cfg).With(func(o *provider.Options) { o.RetryFor = time.Nanosecond })
	_, err := chain.Connect(ctx)
	switch {
	case err != nil && cfg.Model.LocalOnly:
		note := fmt.Sprintf("OpenClaw's default model serves only if its server shows itself to be a local engine, but %v.", err)
		return cfg, []string{note}
	case err != nil:
		return cfg, []string{fmt.Sprintf("A run ends at %s tokens unless the model's server shows itself to be a local engine, but %v.",
			humanize.Comma(int64(cfg.UnknownServerTokens)), err)}
	case chain.NotInherited() != "":
		cfg.Model, cfg.Fallbacks = chain.configured[0], nil
		return cfg, []string{chain.NotInherited()}
	}
	cfg.MaxTokens = chain.maxTokens
	return cfg, chain.Notes()
}
