package options

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"lcmd/internal/config"
	"lcmd/internal/model"
	"lcmd/internal/model/provider"
)

// Models returns the chosen model and its fallbacks. It makes no call.
func Models(cfg config.Config) model.Options {
	opts := model.Options{
		Chosen:              choice(cfg.Model),
		NotInherited:        cfg.Model.Declined,
		Decline:             func(why string) string { return cfg.Model.Decline(why).Declined },
		MaxTokens:           cfg.MaxTokens,
		UnknownServerTokens: cfg.UnknownServerTokens,
	}
	for _, fallback := range cfg.Fallbacks {
		opts.Fallbacks = append(opts.Fallbacks, choice(fallback))
	}
	if m := cfg.Embedding; m != nil {
		opts.Embedding = m.Embedding(m.Err)
	}
	return opts
}

// ModelsWith is Models, with a change to the options of each one.
func ModelsWith(cfg config.Config, change func(*provider.Options)) model.Options {
	change(&cfg.Model.Options)
	cfg.Fallbacks = slices.Clone(cfg.Fallbacks)
	for i := range cfg.Fallbacks {
		change(&cfg.Fallbacks[i].Options)
	}
	return Models(cfg)
}

func choice(m config.Model) model.Choice {
	if m.IsBuiltin() {
		return model.Choice{}
	}
	choice := m.Choice()
	choice.Err = m.Err
	return choice
}

var errSlow = errors.New("it gave no answer within a second")

// Settle returns the settings as a run would find them now, with notes on why. It asks
// a server what it is only if the model or the ceiling depends on that, and waits briefly.
func Settle(ctx context.Context, cfg config.Config) (config.Config, []string) {
	if cfg.Model.Declined != "" {
		return cfg, []string{cfg.Model.Declined}
	}
	if !dependsOnServer(cfg) {
		return cfg, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Second, errSlow)
	defer cancel()
	connector := model.NewConnector(ModelsWith(cfg, func(o *provider.Options) { o.RetryFor = time.Nanosecond }))
	_, err := connector.Connect(ctx)
	switch {
	case err != nil && cfg.Model.LocalOnly:
		note := fmt.Sprintf("OpenClaw's default model serves only if its server shows itself to be a local engine, but %v.", err)
		return cfg, []string{note}
	case err != nil:
		note := fmt.Sprintf("A run ends at %s tokens unless the model's server shows itself to be a local engine, but %v.",
			humanize.Comma(int64(cfg.UnknownServerTokens)), err)
		return cfg, []string{note}
	case connector.NotInherited() != "":
		cfg.Model = cfg.Model.Decline("")
		cfg.Model.Declined = connector.NotInherited()
		cfg.Fallbacks = nil
		return cfg, []string{cfg.Model.Declined}
	}
	cfg.MaxTokens = connector.MaxTokens()
	return cfg, connector.Notes()
}

// dependsOnServer reports whether only a server can tell which model serves, or under what ceiling.
func dependsOnServer(cfg config.Config) bool {
	noneCanServe := cfg.Model.Err != nil && cfg.Fallbacks == nil
	if cfg.Model.IsBuiltin() || noneCanServe {
		return false
	}
	ceilingIsOpen := cfg.MaxTokens == 0 && cfg.UnknownServerTokens > 0
	return cfg.Model.LocalOnly || ceilingIsOpen
}
