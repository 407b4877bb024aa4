package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"
)

// Options are the models that the settings name, and the ceiling on their tokens.
type Options struct {
	Chosen Choice
	// Fallbacks are tried after Chosen, in order.
	Fallbacks []Choice
	// NotInherited says why builtin was chosen in the place of OpenClaw's default model, if it was.
	NotInherited string
	// Decline gives NotInherited its words once the server of Chosen has ruled it out.
	Decline func(why string) string
	// Embedding is for a search by meaning.
	Embedding Embedding
	// MaxTokens is 0 for no ceiling.
	MaxTokens int
	// UnknownServerTokens takes the place of no ceiling if a server does not show itself to be a local engine.
	UnknownServerTokens int
	// Patience, if set, is for servers that are down.
	Patience *Patience
}

// Choice is a model that the settings name. The zero Choice is builtin.
type Choice struct {
	// Model is as it was set, and Name as it is shown. They differ for a command line.
	Provider, Model, Name string
	Price                 Price
	// Err says why the settings rule it out.
	Err error
	// Connect reaches it. All its calls are to be paid from budget.
	Connect func(ctx context.Context, budget *Budget) (Served, error)
}

// IsBuiltin reports whether there is no model to call.
func (c Choice) IsBuiltin() bool { return c.Connect == nil }

// NotLocalError is the error of Choice.Connect for a model that may serve only if it runs locally, and is not known to.
type NotLocalError struct{ Why string }

func (e NotLocalError) Error() string { return "the model is not known to run locally: " + e.Why }

// Connector reaches the models once for all the jobs of a run, which share one budget.
type Connector struct {
	opts   Options
	budget *Budget

	connecting  sync.Once
	served      []Served
	price       Price
	unusable    []error
	ceilingNote string
}

// NewConnector makes no call; Connect does.
func NewConnector(opts Options) *Connector {
	return &Connector{opts: opts, budget: NewBudget(opts.MaxTokens), price: opts.Chosen.Price}
}

// Name names the chosen model with its provider, or is empty for builtin.
func (c *Connector) Name() string {
	if c.opts.Chosen.IsBuiltin() {
		return ""
	}
	return c.opts.Chosen.Provider + "/" + c.opts.Chosen.Name
}

// Connect reaches the models on its first call, and returns those that answer in the order in
// which to try them: none for builtin. It returns an error only if some were configured and none can be used.
func (c *Connector) Connect(ctx context.Context) ([]Model, error) {
	c.connecting.Do(func() { c.connect(ctx) })
	if len(c.served) == 0 {
		return nil, errors.Join(c.unusable...)
	}
	var models []Model
	for _, m := range c.served {
		models = append(models, m)
	}
	return models, nil
}

func (c *Connector) connect(ctx context.Context) {
	if c.opts.Chosen.IsBuiltin() {
		return
	}
	choices := append([]Choice{c.opts.Chosen}, c.opts.Fallbacks...)
	short := c.opts.Patience
	if len(c.opts.Fallbacks) > 0 {
		short = short.shortened()
	}
	served, errs := c.awaitAny(ctx, choices, short)
	if refusal, ok := errors.AsType[NotLocalError](errs[0]); ok {
		// With no model chosen, there is none for the fallbacks to stand in for.
		c.opts.Chosen = Choice{}
		c.opts.NotInherited = c.opts.Decline(refusal.Why)
		return
	}
	for i, err := range errs {
		if err != nil {
			c.unusable = append(c.unusable, err)
		} else if served[i] != nil {
			c.served = append(c.served, served[i])
		}
	}
	if first := slices.IndexFunc(served, isServed); first >= 0 {
		c.price = choices[first].Price
	}
	for i, m := range c.served {
		c.limitUnknownServer(m.Name(), m.Doubt())
		if i == len(c.served)-1 && !c.endsInBuiltin() {
			m.WaitWith(c.opts.Patience)
		} else {
			m.WaitWith(short)
		}
	}
}

func isServed(m Served) bool { return m != nil }

func (c *Connector) endsInBuiltin() bool {
	return slices.ContainsFunc(c.opts.Fallbacks, func(fallback Choice) bool { return fallback.IsBuiltin() && fallback.Err == nil })
}

// awaitAny gives the first choice a short wait. If no other can stand in then, it waits on for any of them.
func (c *Connector) awaitAny(ctx context.Context, choices []Choice, short *Patience) ([]Served, []error) {
	served := make([]Served, len(choices))
	errs := make([]error, len(choices))
	_ = short.KeepTrying(ctx, func() error { // errs has the outcome
		c.reach(ctx, choices, served, errs)
		return errs[0]
	})
	outage := func() error {
		if slices.ContainsFunc(served, isServed) || c.endsInBuiltin() || errors.As(errs[0], &NotLocalError{}) {
			return nil
		}
		return errors.Join(errs...)
	}
	if short != c.opts.Patience && errors.Is(outage(), ErrUnavailable) {
		_ = c.opts.Patience.KeepTrying(ctx, func() error { // errs has the outcome
			c.reach(ctx, choices, served, errs)
			return outage()
		})
	}
	return served, errs
}

// reach connects to the choices side by side, but for those that it has reached before.
func (c *Connector) reach(ctx context.Context, choices []Choice, served []Served, errs []error) {
	var all sync.WaitGroup
	for i, choice := range choices {
		errs[i] = choice.Err
		if choice.Err == nil && !choice.IsBuiltin() && served[i] == nil {
			all.Go(func() { served[i], errs[i] = choice.Connect(ctx, c.budget) })
		}
	}
	all.Wait()
}

// limitUnknownServer sets a ceiling where there is none, if a model may cost money.
func (c *Connector) limitUnknownServer(name, doubt string) {
	if c.budget.IsLimited() || c.opts.UnknownServerTokens == 0 || doubt == "" {
		return
	}
	c.budget.limit = c.opts.UnknownServerTokens
	c.ceilingNote = fmt.Sprintf(ceilingNote, humanize.Comma(int64(c.budget.limit)), name, doubt)
}

// Embedder reaches the embedding model, which must be set, under the same ceiling as the others. No call may be in flight.
func (c *Connector) Embedder(ctx context.Context, isPatient bool) (Embedder, error) {
	var embedder Embedder
	err := c.opts.Patience.KeepTrying(ctx, func() (err error) {
		embedder, err = c.opts.Embedding.Connect(ctx, c.budget, isPatient)
		return err
	})
	if err == nil {
		c.limitUnknownServer(c.opts.Embedding.Name, embedder.Doubt())
		embedder.WaitWith(c.opts.Patience)
	}
	return embedder, err
}

// MaxTokens is the ceiling in force, or 0.
func (c *Connector) MaxTokens() int { return c.budget.limit }

// Budget is the one that all the models are paid from.
func (c *Connector) Budget() *Budget { return c.budget }

// Patience is the run's, for what no fallback can take over.
func (c *Connector) Patience() *Patience { return c.opts.Patience }

// Price is that of the first model that was reached, or else of the chosen one.
func (c *Connector) Price() Price { return c.price }

// Unusable says why Connect passed over each of the other models.
func (c *Connector) Unusable() []error { return c.unusable }

// NotInherited says why OpenClaw's default model does not serve, and how to choose it. It is
// empty if there is no such model, if it serves, or if only its server can tell and was not asked.
func (c *Connector) NotInherited() string { return c.opts.NotInherited }

const (
	ceilingNote = "A run ends at %s tokens, as %s may cost money: %s. LCMD_MAX_TOKENS sets another limit, and 0 none."
	cutNote     = "The server of %s cuts a long prompt to %s tokens without saying so. No answer to a cut prompt was kept. " +
		"Give the server a larger context, or set LCMD_CONTEXT_WINDOW to the one that it has."
)

// Notes tell the user what the servers have shown so far.
func (c *Connector) Notes() []string {
	var notes []string
	if c.ceilingNote != "" {
		notes = append(notes, c.ceilingNote)
	}
	for _, m := range c.served {
		if m.CutAt() > 0 {
			notes = append(notes, fmt.Sprintf(cutNote, m.Name(), humanize.Comma(int64(m.CutAt()))))
		}
	}
	return notes
}
