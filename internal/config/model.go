package config

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"lcmd/internal/model"
	"lcmd/internal/model/provider"
)

const (
	providerVariable  = "LCM_SUMMARY_PROVIDER"
	modelVariable     = "LCM_SUMMARY_MODEL"
	fallbacksVariable = "LCM_FALLBACK_PROVIDERS"
)

// Model is the choice of summarizer.
type Model struct {
	// Options.Provider is model.Builtin when no model is to be called.
	provider.Options
	// Origin names the setting that chose it, and is empty if none did.
	Origin string
	// Err says why the model that was chosen cannot be used.
	Err error
	// Declined says why builtin serves in the place of OpenClaw's default model, and how to choose that.
	Declined string
	// ref is the value of LCM_SUMMARY_MODEL that chooses it.
	ref string
	// relayed marks a server, perhaps a local one, that passes calls on to a paid model.
	relayed bool
}

// IsBuiltin reports whether the extractive summarizer serves.
func (m Model) IsBuiltin() bool { return m.Provider == model.Builtin }

// Decline returns builtin in the place of m, which is OpenClaw's default model.
func (m Model) Decline(why string) Model {
	builtin := Model{Options: provider.Options{Provider: model.Builtin, Window: m.Window, Timeout: m.Timeout}}
	builtin.Declined = fmt.Sprintf("OpenClaw's default model, %s, is not used, as %s.", m.ref, why)
	if provider.CheckProvider(m.Provider) == nil {
		builtin.Declined += fmt.Sprintf(" To use it all the same, set %s=%s.", modelVariable, m.ref)
	}
	return builtin
}

// whyNotInherited is empty for a model of which only its server can tell whether it runs locally.
func (m Model) whyNotInherited() string {
	switch {
	case provider.CheckProvider(m.Provider) != nil:
		return "lcmd cannot call its provider"
	case m.IsHosted():
		return m.WhyHosted()
	case m.relayed:
		return "it has a price or its provider is a proxy"
	case m.Err != nil:
		return "its settings in openclaw.json are not complete"
	case m.Provider != provider.Ollama && m.Provider != provider.OpenAI:
		return "its server speaks the API of a hosted service"
	}
	return ""
}

// isPaid reports whether a call may cost money.
func (m Model) isPaid() bool {
	return !m.IsBuiltin() && m.Err == nil && !m.LocalOnly && (m.relayed || m.IsHosted())
}

func (m Model) concurrency() int {
	switch {
	case m.IsBuiltin():
		return min(runtime.GOMAXPROCS(0), 4)
	case m.isPaid() && m.Provider != provider.Command && m.Provider != provider.Ollama:
		return 4
	}
	// A local server may answer one call at a time, with a second in its queue. A command is a whole process.
	return 2
}

// choice is a provider and a model from one source. Either may be empty.
type choice struct{ provider, model, origin string }

func (h host) fromPlugin() string { return "lossless-claw's block in " + h.configPath }

// chooseModel takes the first source that is set: the environment, the plugin's
// block, and then OpenClaw's default model, but that one only if it runs locally.
func (h host) chooseModel(v variables, plugin object) Model {
	agentModel := h.parseChoice("", modelRef(dig[any](h.config, "agents", "defaults", "model")), "agents.defaults.model in "+h.configPath)
	env := h.parseChoice(string(v.Provider), string(v.Model), cmp.Or(adopted[modelVariable].origin, originOf(providerVariable)))
	block := h.parseChoice(dig[string](plugin, "summaryProvider"), modelRef(plugin["summaryModel"]), h.fromPlugin())
	chosen := env.completedBy(block)
	localOnly := chosen.provider == ""
	agent := h.resolve(agentModel, "summary", v)
	switch why := agent.whyNotInherited(); {
	case why != "" && chosen == choice{} && !agent.IsBuiltin():
		return agent.Decline(why)
	case why == "", agent.Provider == provider.Ollama && agent.Err == nil:
		chosen = chosen.completedBy(agentModel)
	}
	m := h.resolve(chosen, "summary", v)
	m.LocalOnly = localOnly && !m.IsBuiltin() && chosen.origin == agentModel.origin
	return m
}

// fallbacks lists the models to try after the primary, each once.
func (h host) fallbacks(v variables, plugin object, primary Model) (models []Model) {
	var choices []choice
	if value, isSet := os.LookupEnv(fallbacksVariable); isSet {
		var refs list
		_ = refs.Decode(value) // any text is a list
		for _, ref := range refs {
			choices = append(choices, h.parseChoice("", ref, located(fallbacksVariable)))
		}
	} else {
		for _, entry := range dig[[]any](plugin, "fallbackProviders") {
			choices = append(choices, h.parseChoice(dig[string](entry, "provider"), cmp.Or(dig[string](entry), modelRef(dig[any](entry, "model"))), h.fromPlugin()))
		}
	}
	for _, c := range choices {
		m := h.resolve(c, "fallback", v)
		same := func(other Model) bool {
			return m.Provider == other.Provider && m.Model == other.Model && m.BaseURL == other.BaseURL && m.APIKey == other.APIKey
		}
		if c != (choice{}) && !same(primary) && !slices.ContainsFunc(models, same) {
			models = append(models, m)
		}
	}
	return models
}

// resolve finds out how to call a choice. The role names it in an error.
func (h host) resolve(c choice, role string, v variables) Model {
	m := Model{Origin: c.origin, ref: strings.TrimPrefix(c.provider+"/"+c.model, "/"), Options: provider.Options{
		Provider: c.provider, Model: c.model, Window: int(v.ContextWindow), Timeout: time.Duration(v.CallTimeout),
	}}
	switch {
	case c == choice{}, m.IsBuiltin():
		m.Provider, m.Model = model.Builtin, ""
		return m
	case c.provider == "":
		m.Err = fmt.Errorf("it has no provider; write it as ollama/%s, or set LCM_SUMMARY_PROVIDER", c.model)
	case c.provider != provider.Command:
		m.Err = h.locate(&m)
	}
	if m.Err == nil && c.model == "" && c.provider != provider.Command && provider.CheckProvider(m.Provider) == nil {
		m.Err = fmt.Errorf("it names no model; set LCM_SUMMARY_MODEL to one that %s has", c.provider)
	}
	if m.Err = cmp.Or(m.Err, m.Check()); m.Err != nil {
		m.Err = fmt.Errorf("the %s model chosen in %s cannot be used: %w", role, m.Origin, m.Err)
	}
	return m
}

// modelRef reads a model setting, which is a string or an object with a primary.
func modelRef(setting any) string {
	return strings.TrimSpace(cmp.Or(dig[string](setting), dig[string](setting, "primary")))
}

// parseChoice splits provider/model. A provider that is named beside the model
// wins over such a prefix, which may be part of the name, as in hf.co/team/model.
func (h host) parseChoice(provider, name, origin string) choice {
	if provider = strings.TrimSpace(provider); strings.Contains(provider, "/") && name == "" {
		provider, name = "", provider
	}
	for ref, entry := range dig[object](h.config, "agents", "defaults", "models") {
		if name != "" && dig[string](entry, "alias") == name {
			name = ref
			break
		}
	}
	if provider == "" && strings.EqualFold(name, model.Builtin) {
		provider, name = name, ""
	}
	if prefix, rest, ok := strings.Cut(name, "/"); ok && !strings.Contains(prefix, ".") && (provider == "" || strings.EqualFold(prefix, provider)) {
		provider, name = prefix, rest
	}
	if lower := strings.ToLower(provider); lower == model.Builtin || lower == openRouter || isOwnProvider(lower) {
		provider = lower
	}
	if provider == "" && name == "" {
		return choice{}
	}
	return choice{provider, name, origin}
}

// completedBy fills in what c lacks from a source of lower rank.
func (c choice) completedBy(next choice) choice {
	if c.provider != "" && next.provider != "" && c.provider != next.provider {
		return c
	}
	return choice{cmp.Or(c.provider, next.provider), cmp.Or(c.model, next.model), cmp.Or(c.origin, next.origin)}
}

func isOwnProvider(name string) bool { return provider.CheckProvider(name) == nil }
