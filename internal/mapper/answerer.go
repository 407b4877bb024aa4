package mapper

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"lcmd/internal/model"
)

var errNoModel = errors.New("map needs a model; set LCM_SUMMARY_MODEL, for example to ollama/<model>, or give --agent")

// noModel adds why OpenClaw's default model does not serve, if there is one.
func noModel(notInherited string) error {
	if notInherited == "" {
		return errNoModel
	}
	return fmt.Errorf("%w. %s", errNoModel, strings.TrimSuffix(notInherited, "."))
}

// Answerer is who answers the lines: an agent, or else the configured models.
type Answerer struct {
	// identity differs between any two that may answer differently. name is that of the one to try first.
	identity, name string

	agent     model.Model
	connector *model.Connector
}

// Agent gives each line to a process of its own, which has these words as its command line.
func Agent(agent model.Model, words []string) Answerer {
	return Answerer{identity: strings.Join(words, "\x00"), name: agent.Name(), agent: agent}
}

// Models gives each line to the chosen model, and then to its fallbacks. It makes no call.
func Models(opts model.Options) (Answerer, error) {
	chosen := opts.Chosen
	if chosen.IsBuiltin() {
		return Answerer{}, noModel(opts.NotInherited)
	}
	if chosen.Err != nil && len(opts.Fallbacks) == 0 {
		return Answerer{}, chosen.Err
	}
	return Answerer{identity: chosen.Provider + "/" + chosen.Model, name: chosen.Name, connector: model.NewConnector(opts)}, nil
}

func (a Answerer) isAgent() bool { return a.agent != nil }

// connect returns one model or more, in the order in which to try them.
func (a Answerer) connect(ctx context.Context) ([]model.Model, error) {
	if a.isAgent() {
		return []model.Model{a.agent}, nil
	}
	models, err := a.connector.Connect(ctx)
	if err == nil && len(models) == 0 {
		return nil, noModel(a.connector.NotInherited())
	}
	return models, err
}

// notes tells the user, afterwards, what did not go as configured.
func (r *run) notes() []string {
	if r.chain == nil {
		return nil
	}
	var notes []string
	if connector := r.Answerer.connector; connector != nil {
		for _, note := range connector.Notes() {
			notes = append(notes, strings.TrimSuffix(note, "."))
		}
		for _, err := range connector.Unusable() {
			notes = append(notes, fmt.Sprintf("One of the configured models was passed over: %v", err))
		}
	}
	for _, m := range r.chain.Models() {
		if served, ok := m.(model.Served); ok && served.RefusalOf(r.Schema.String()) != "" {
			notes = append(notes, fmt.Sprintf("%s got the schema only in its prompt, as its server refused it as a format (%s)",
				m.Name(), served.RefusalOf(r.Schema.String())))
		}
	}
	for _, outage := range r.chain.Outages() {
		if !errors.Is(r.stopped, outage) {
			notes = append(notes, fmt.Sprintf("One of the models went down: %v", outage))
		}
	}
	return notes
}
