package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lcmd/compaction"
	"lcmd/internal/llm"
)

// Model is the choice of summarizer.
type Model struct {
	// Options.Provider is compaction.Builtin when no model is to be called.
	llm.Options
	// Origin names the setting that chose it, and is empty if none did.
	Origin string
	// Err says why the model that was chosen cannot be used.
	Err error
}

// IsBuiltin reports whether the extractive summarizer serves.
func (m Model) IsBuiltin() bool { return m.Provider == compaction.Builtin }

const ollama = "ollama"

var knownProviders = []string{compaction.Builtin, ollama, "anthropic", "openai", "google", "command"}

// choice is a provider and a model from one source. Either may be empty.
type choice struct{ provider, model, origin string }

// chooseModel takes the first source that is set: the environment, the plugin's
// block, and then OpenClaw's default model, but that one only if it runs locally.
func (h host) chooseModel(v variables, plugin object) Model {
	agentModel := h.parseChoice("", modelRef(dig[any](h.config, "agents", "defaults", "model")), "agents.defaults.model in "+h.configPath)
	env := h.parseChoice(string(v.Provider), string(v.Model), "the environment")
	block := h.parseChoice(dig[string](plugin, "summaryProvider"), modelRef(plugin["summaryModel"]), "lossless-claw's block in "+h.configPath)
	chosen := env.completedBy(block)
	localOnly := chosen.provider == ""
	if h.speaksOllama(agentModel.provider) {
		chosen = chosen.completedBy(agentModel)
	}

	m := Model{Origin: chosen.origin, Options: llm.Options{Provider: chosen.provider, Model: chosen.model}}
	switch {
	case chosen == choice{}, m.IsBuiltin():
		m.Options = llm.Options{Provider: compaction.Builtin}
		return m
	case chosen.provider == "":
		m.Err = fmt.Errorf("it has no provider; write it as ollama/%s, or set LCM_SUMMARY_PROVIDER", chosen.model)
	case !h.speaksOllama(chosen.provider):
		m.Err = llm.CheckProvider(chosen.provider)
	case chosen.model == "":
		m.Err = errors.New("it names no model; set LCM_SUMMARY_MODEL to one that `ollama list` shows")
	}
	if m.Err != nil {
		m.Err = fmt.Errorf("the summary model chosen in %s cannot be used: %w", m.Origin, m.Err)
		return m
	}
	entry := dig[object](h.config, "models", "providers", chosen.provider)
	m.Provider, m.LocalOnly = ollama, localOnly && chosen.origin == agentModel.origin
	// OLLAMA_HOST and its key belong to the provider of that name, not to other servers of its kind.
	m.BaseURL, m.APIKey = dig[string](entry, "baseUrl"), dig[string](entry, "apiKey")
	if chosen.provider == ollama {
		if v.OllamaHost != "" {
			m.BaseURL, m.APIKey = "", ""
		}
		m.APIKey = cmp.Or(string(v.OllamaKey), m.APIKey)
	}
	return m
}

// modelRef reads a model setting, which is a string or an object with a primary.
func modelRef(setting any) string {
	return strings.TrimSpace(cmp.Or(dig[string](setting), dig[string](setting, "primary")))
}

func (h host) speaksOllama(provider string) bool {
	return provider == ollama || dig[string](h.config, "models", "providers", provider, "api") == ollama
}

// parseChoice splits provider/model. A provider that is named beside the model
// wins over such a prefix, which may be part of the name, as in hf.co/team/model.
func (h host) parseChoice(provider, model, origin string) choice {
	if provider = strings.TrimSpace(provider); strings.Contains(provider, "/") && model == "" {
		provider, model = "", provider
	}
	for ref, entry := range dig[object](h.config, "agents", "defaults", "models") {
		if model != "" && dig[string](entry, "alias") == model {
			model = ref
			break
		}
	}
	if provider == "" && strings.EqualFold(model, compaction.Builtin) {
		provider, model = model, ""
	}
	if prefix, rest, ok := strings.Cut(model, "/"); ok && !strings.Contains(prefix, ".") && (provider == "" || strings.EqualFold(prefix, provider)) {
		provider, model = prefix, rest
	}
	if lower := strings.ToLower(provider); slices.Contains(knownProviders, lower) {
		provider = lower
	}
	if provider == "" && model == "" {
		return choice{}
	}
	return choice{provider, model, origin}
}

// completedBy fills in what c lacks from a source of lower rank.
func (c choice) completedBy(next choice) choice {
	if c.provider != "" && next.provider != "" && c.provider != next.provider {
		return c
	}
	return choice{cmp.Or(c.provider, next.provider), cmp.Or(c.model, next.model), cmp.Or(c.origin, next.origin)}
}
