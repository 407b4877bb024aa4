package config

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"lcmd/internal/model/provider"
)

const openRouter = "openrouter"

var openRouterService = provider.Service{URL: "https://openrouter.ai/api/v1", KeyVariable: "OPENROUTER_API_KEY"}

// protocols maps the api of an entry under models.providers to the provider that
// speaks it. Servers of the Responses API also have Chat Completions.
var protocols = map[string]string{
	"ollama": provider.Ollama, "anthropic-messages": provider.Anthropic, "google-generative-ai": provider.Google,
	"openai": provider.OpenAI, "openai-completions": provider.OpenAI, "openai-responses": provider.OpenAI,
}

func isServiceVariable(name string) bool {
	for _, service := range provider.Services {
		if name == service.URLVariable || name == service.KeyVariable {
			return true
		}
	}
	return name == openRouterService.KeyVariable
}

// locate turns the name in m.Provider into a protocol, an address and a key.
func (h host) locate(m *Model) error {
	name := m.Provider
	entry := dig[object](h.config, "models", "providers", name)
	setting := func(key string) string { return fmt.Sprintf("models.providers.%s.%s in %s", name, key, h.configPath) }
	service, isKnown := provider.Services[name]
	if name == openRouter {
		service, m.Provider = openRouterService, provider.OpenAI
	}
	envURL, entryURL := h.variable(service.URLVariable), strings.TrimSpace(dig[string](entry, "baseUrl"))
	m.BaseURL = cmp.Or(envURL, entryURL, service.URL)
	if envURL == "" && entryURL != "" {
		m.URLSetting = setting("baseUrl")
		// Ollama's native API serves better than its imitation of OpenAI's.
		if api := dig[string](entry, "api"); name != provider.Ollama && (api != "" || !isKnown) {
			protocol, ok := protocols[cmp.Or(api, "openai-completions")]
			if !ok {
				return fmt.Errorf("lcmd cannot call the provider %q, as %s is %q; set LCM_SUMMARY_MODEL to a model of another", name, setting("api"), api)
			}
			m.Provider = protocol
		}
	} else if name == openRouter {
		m.URLSetting = setting("baseUrl")
	}

	// A variable's key belongs to the address in its twin, and an entry's key to the entry's.
	var keyErr error
	m.KeySetting = setting("apiKey")
	if service.KeyVariable != "" && (name == provider.Ollama || isSameServer(m.BaseURL, cmp.Or(envURL, service.URL))) {
		m.APIKey, m.KeySetting = h.variable(service.KeyVariable), service.KeyVariable
	}
	if isSameServer(m.BaseURL, cmp.Or(entryURL, service.URL)) {
		m.Bearer = dig[bool](entry, "authHeader")
		m.readModelEntry(entry)
		if m.APIKey == "" && entry["apiKey"] != nil {
			m.KeySetting = setting("apiKey")
			m.APIKey, keyErr = h.secret(entry["apiKey"], m.KeySetting)
		}
	}
	m.relayed = m.relayed || name == "litellm" || name == openRouter
	if name == provider.Ollama && envURL != "" {
		m.BaseURL = "" // Ollama's client has its own way to read the variable
	}
	// A local server may need no key, and says so if it does.
	if !m.IsHosted() {
		return nil
	}
	if keyErr == nil && name == openRouter && m.APIKey == "" {
		return fmt.Errorf("OpenRouter needs a key; set %s", m.KeySetting)
	}
	return keyErr
}

// readModelEntry takes the model's context and price from the provider's list.
func (m *Model) readModelEntry(entry object) {
	for _, model := range dig[[]any](entry, "models") {
		if dig[string](model, "id") != m.Model {
			continue
		}
		m.relayed = dig[float64](model, "cost", "input") > 0 || dig[float64](model, "cost", "output") > 0
		if most := int(dig[float64](model, "contextWindow")); most > 0 && m.Provider != provider.Ollama {
			m.Window = min(m.Window, most)
		}
	}
}

func isSameServer(a, b string) bool {
	x, errA := url.Parse(a)
	y, errB := url.Parse(b)
	return a == b || errA == nil && errB == nil && x.Host != "" && x.Scheme == y.Scheme && strings.EqualFold(x.Host, y.Host)
}

// keyReference is a key that only names a variable: ${NAME} that was not set, $NAME, or a bare NAME_KEY.
var keyReference = regexp.MustCompile(`^(?:\$\{(\w+)\}|\$([A-Z_][A-Z0-9_]*)|([A-Z][A-Z0-9_]*_(?:KEY|TOKEN)))$`)

// secret resolves a key, which is a string or one of OpenClaw's secret references.
func (h host) secret(value any, setting string) (string, error) {
	key, isText := value.(string)
	name := dig[string](value, "id")
	if isText {
		key = strings.TrimSpace(key)
		parts := keyReference.FindStringSubmatch(key)
		if parts == nil {
			return key, nil
		}
		name = strings.Join(parts[1:], "")
	} else if dig[string](value, "source") != "env" {
		return "", fmt.Errorf("%s is a kind of secret that lcmd does not read; make it a reference to a variable", setting)
	}
	if key = h.variable(name); key == "" {
		return "", fmt.Errorf("%s refers to %s; set that in the environment or in the gateway's .env", setting, name)
	}
	return key, nil
}
