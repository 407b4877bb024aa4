package config

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"lcmd/internal/env"
	"lcmd/internal/host/openclaw"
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
	// alias is the provider as the user named it, such as openrouter, whatever protocol it speaks.
	alias string
	// relayed marks a server, perhaps a local one, that passes calls on to a paid model.
	relayed bool
}

// IsBuiltin reports whether the extractive summarizer serves.
func (m Model) IsBuiltin() bool { return m.Provider == model.Builtin }

// ProviderName is the provider as it is shown.
func (m Model) ProviderName() string { return cmp.Or(m.alias, m.Provider) }

// Label names the model with its provider.
func (m Model) Label() string { return strings.Trim(m.ProviderName()+"/"+m.Name(), "/") }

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

// modelChooser turns the settings that name models into the options for calling them.
type modelChooser struct {
	gateway openclaw.Config
	vars    env.Vars
	window  int
	timeout time.Duration
}

// choice is a provider and a model from one source. Either may be empty.
type choice struct{ provider, model, origin string }

// primary takes the first source that is set: the environment, the plugin's
// block, and then OpenClaw's default model, but that one only if it runs locally.
func (mc modelChooser) primary() Model {
	chosen := mc.parse(mc.refInVariables()).completedBy(mc.parse(mc.gateway.Plugin().SummaryModel()))
	hasProvider := chosen.provider != ""
	agentChoice := mc.parse(mc.gateway.DefaultModel())
	agent := mc.resolve(agentChoice, "summary")
	switch why := agent.whyNotInherited(); {
	case why != "" && chosen == choice{} && !agent.IsBuiltin():
		return agent.Decline(why)
	case why == "", agent.Provider == provider.Ollama && agent.Err == nil:
		chosen = chosen.completedBy(agentChoice)
	}
	m := mc.resolve(chosen, "summary")
	m.LocalOnly = !hasProvider && !m.IsBuiltin() && chosen.origin == agentChoice.origin
	return m
}

// refInVariables takes its origin from a file if either variable comes from one.
func (mc modelChooser) refInVariables() openclaw.ModelRef {
	ref := openclaw.ModelRef{Provider: mc.vars.Get(providerVariable), Model: mc.vars.Get(modelVariable), Origin: env.Process}
	for _, name := range []string{providerVariable, modelVariable} {
		if value, isSet := mc.vars[name]; isSet && value.Origin != env.Process {
			ref.Origin = value.Origin
		}
	}
	return ref
}

// fallbacks lists the models to try after the primary, each once.
func (mc modelChooser) fallbacks(primary Model) (models []Model) {
	for _, ref := range mc.fallbackRefs() {
		c := mc.parse(ref)
		m := mc.resolve(c, "fallback")
		if c != (choice{}) && !m.isSame(primary) && !slices.ContainsFunc(models, m.isSame) {
			models = append(models, m)
		}
	}
	return models
}

func (mc modelChooser) fallbackRefs() (refs []openclaw.ModelRef) {
	if !isGiven(mc.vars, fallbacksVariable) {
		return mc.gateway.Plugin().FallbackModels()
	}
	for _, name := range splitList(mc.vars.Get(fallbacksVariable)) {
		refs = append(refs, openclaw.ModelRef{Model: name, Origin: mc.vars.Locate(fallbacksVariable)})
	}
	return refs
}

func (m Model) isSame(other Model) bool {
	return m.Provider == other.Provider && m.Model == other.Model && m.BaseURL == other.BaseURL && m.APIKey == other.APIKey
}

// resolve finds out how to call a choice. The role names it in an error.
func (mc modelChooser) resolve(c choice, role string) Model {
	m := Model{
		Options: provider.Options{Provider: model.Builtin, Window: mc.window, Timeout: mc.timeout},
		Origin:  c.origin,
		ref:     strings.TrimPrefix(c.provider+"/"+c.model, "/"),
	}
	if c == (choice{}) || c.provider == model.Builtin {
		return m
	}
	m.Provider = c.provider
	m.alias = c.provider
	m.Model = c.model
	if err := mc.complete(&m); err != nil {
		m.Err = fmt.Errorf("the %s model chosen in %s cannot be used: %w", role, m.Origin, err)
	}
	return m
}

// complete adds what a call needs, and says what is missing.
func (mc modelChooser) complete(m *Model) error {
	name := m.Provider
	switch name {
	case "":
		return fmt.Errorf("it has no provider; write it as ollama/%s, or set LCM_SUMMARY_PROVIDER", m.Model)
	case provider.Command:
		return m.Check()
	}
	if err := mc.locate(m); err != nil {
		return err
	}
	if m.Model == "" && provider.CheckProvider(m.Provider) == nil {
		return fmt.Errorf("it names no model; set LCM_SUMMARY_MODEL to one that %s has", name)
	}
	return m.Check()
}

// parse splits provider/model. A provider that is named beside the model
// wins over such a prefix, which may be part of the name, as in hf.co/team/model.
func (mc modelChooser) parse(ref openclaw.ModelRef) choice {
	c := choice{strings.TrimSpace(ref.Provider), ref.Model, ref.Origin}
	if strings.Contains(c.provider, "/") && c.model == "" {
		c = choice{model: c.provider, origin: c.origin}
	}
	c.model = mc.gateway.ResolveAlias(c.model)
	if c.provider == "" && strings.EqualFold(c.model, model.Builtin) {
		return choice{provider: model.Builtin, origin: c.origin}
	}
	prefix, rest, hasPrefix := strings.Cut(c.model, "/")
	mayBeProvider := hasPrefix && !strings.Contains(prefix, ".")
	if mayBeProvider && (c.provider == "" || strings.EqualFold(prefix, c.provider)) {
		c = choice{prefix, rest, c.origin}
	}
	if lower := strings.ToLower(c.provider); isKnownProvider(lower) {
		c.provider = lower
	}
	if c.provider == "" && c.model == "" {
		return choice{}
	}
	return c
}

// completedBy fills in what c lacks from a source of lower rank.
func (c choice) completedBy(next choice) choice {
	if c.provider != "" && next.provider != "" && c.provider != next.provider {
		return c
	}
	return choice{cmp.Or(c.provider, next.provider), cmp.Or(c.model, next.model), cmp.Or(c.origin, next.origin)}
}
