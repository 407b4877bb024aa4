package mapper

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"lcmd/internal/config"
	"lcmd/internal/model"
	"lcmd/internal/model/provider"
	"lcmd/internal/models"
)

var errNoModel = errors.New("map needs a model; set LCM_SUMMARY_MODEL, for example to ollama/<model>, or give --agent")

// noModel adds why OpenClaw's default model does not serve, if there is one.
func noModel(declined string) error {
	if declined == "" {
		return errNoModel
	}
	return fmt.Errorf("%w. %s", errNoModel, strings.TrimSuffix(declined, "."))
}

// Answerer is who answers the lines: the configured models, or an agent.
type Answerer struct {
	// identity differs between any two that may answer differently. name is that of the one to try first.
	identity, name string
	// connect returns the models in the order in which to try them.
	connect func(context.Context) ([]model.Model, error)
	// notes tells the user, afterwards, what did not go as configured.
	notes func(*Schema) []string
}

// Agent gives each line to a process of its own.
func Agent(agent *provider.Agent) Answerer {
	return Answerer{
		identity: strings.Join(agent.Words(), "\x00"), name: agent.Name(),
		connect: func(context.Context) ([]model.Model, error) { return []model.Model{agent}, nil },
		notes:   func(*Schema) []string { return nil },
	}
}

// Models gives each line to the configured model, and then to its fallbacks. It makes no call.
func Models(cfg config.Config) (Answerer, error) {
	switch {
	case cfg.Model.IsBuiltin():
		return Answerer{}, noModel(cfg.Model.Declined)
	case cfg.Model.Err != nil && cfg.Fallbacks == nil:
		return Answerer{}, cfg.Model.Err
	}
	chain := models.NewChain(cfg).With(func(o *provider.Options) { o.Unrelated, o.Timeout = true, cfg.Model.Timeout })
	var clients []*provider.Client
	return Answerer{
		identity: cfg.Model.Provider + "/" + cfg.Model.Model, name: cfg.Model.Name(),
		connect: func(ctx context.Context) (all []model.Model, err error) {
			if clients, err = chain.Connect(ctx); clients == nil && err == nil {
				return nil, noModel(chain.NotInherited())
			}
			for _, client := range clients {
				all = append(all, client)
			}
			return all, err
		},
		notes: func(schema *Schema) (notes []string) {
			if clients == nil {
				return nil
			}
			for _, note := range chain.Notes() {
				notes = append(notes, strings.TrimSuffix(note, "."))
			}
			for _, err := range chain.Unusable() {
				notes = append(notes, fmt.Sprintf("One of the configured models was passed over: %v", err))
			}
			for _, client := range clients {
				if said := client.RefusalOf(schema.String()); said != "" {
					notes = append(notes, fmt.Sprintf("%s got the schema only in its prompt, as its server refused it as a format (%s)", client.Name(), said))
				}
			}
			return notes
		},
	}, nil
}
