package config

import (
	"fmt"
	"strings"

	"lcmd/internal/host/openclaw"
	"lcmd/internal/model/provider"
)

// modelRef is a model with its provider. What is wrong with one shows when it is resolved, and stops only what needs it.
type modelRef string

func (r *modelRef) Decode(text string) error {
	*r = modelRef(strings.TrimSpace(text))
	return nil
}

// embedding returns the model for a search by meaning, or nil. It is found as a summary model is, and never inherited.
func (mc modelChooser) embedding(ref modelRef) *Model {
	if ref == "" {
		return nil
	}
	c := mc.parse(openclaw.ModelRef{Model: string(ref), Origin: mc.vars.Locate(provider.EmbeddingSetting)})
	m := mc.resolve(c, "embedding")
	if c.model == "" || m.Provider != provider.Ollama && m.Provider != provider.OpenAI {
		m.Err = fmt.Errorf("%s must be ollama/<model> or openai/<model>", m.Origin)
	}
	return &m
}
