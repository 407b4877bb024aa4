package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"lcmd/internal/host/openclaw"
	"lcmd/internal/model"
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

// isKnownProvider reports whether a name needs no entry in openclaw.json.
func isKnownProvider(name string) bool {
	return name == model.Builtin || name == openRouter || provider.CheckProvider(name) == nil
}

// serviceVariables name the address and the key of each service.
func serviceVariables() (names []string) {
	services := append(slices.Collect(maps.Values(provider.Services)), openRouterService)
	slices.SortFunc(services, func(a, b provider.Service) int { return cmp.Compare(a.KeyVariable, b.KeyVariable) })
	for _, service := range services {
		if service.URLVariable != "" {
			names = append(names, service.URLVariable)
		}
		names = append(names, service.KeyVariable)
	}
	return names
}

func isServiceVariable(name string) bool { return slices.Contains(serviceVariables(), name) }

// server is what the variables and OpenClaw's entry say of one provider.
type server struct {
	name    string
	service provider.Service
	entry   openclaw.Provider
	// url is the value of the service's URLVariable.
	url string
}

// locate turns the name in m.Provider into a protocol, an address and a key.
func (mc modelChooser) locate(m *Model) error {
	s := server{name: m.Provider, service: provider.Services[m.Provider], entry: mc.gateway.Provider(m.Provider)}
	if s.name == openRouter {
		s.service = openRouterService
		m.Provider = provider.OpenAI
	}
	s.url = mc.gateway.Variable(s.service.URLVariable).Text
	if err := s.setAddress(m); err != nil {
		return err
	}
	m.KeySetting = s.entry.Locate("apiKey")
	if s.variableKeyFits(m.BaseURL) {
		m.APIKey = mc.gateway.Variable(s.service.KeyVariable).Text
		m.KeySetting = s.service.KeyVariable
	}
	keyErr := s.applyEntry(m)
	if s.name == "litellm" || s.name == openRouter {
		m.relayed = true
	}
	if s.name == provider.Ollama && s.url != "" {
		m.BaseURL = "" // Ollama's client has its own way to read the variable
	}
	// A local server may need no key, and says so if it does.
	if !m.IsHosted() {
		return nil
	}
	if keyErr == nil && s.name == openRouter && m.APIKey == "" {
		return fmt.Errorf("OpenRouter needs a key; set %s", m.KeySetting)
	}
	return keyErr
}

// setAddress also sets the protocol, if the address is the entry's.
func (s server) setAddress(m *Model) error {
	m.BaseURL = cmp.Or(s.url, s.entry.BaseURL, s.service.URL)
	isEntrys := s.url == "" && s.entry.BaseURL != ""
	if isEntrys || s.name == openRouter {
		m.URLSetting = s.entry.Locate("baseUrl")
	}
	_, isOurs := provider.Services[s.name]
	// Ollama's native API serves better than its imitation of OpenAI's.
	keepsProtocol := s.name == provider.Ollama || isOurs && s.entry.API == ""
	if !isEntrys || keepsProtocol {
		return nil
	}
	protocol, isKnown := protocols[cmp.Or(s.entry.API, "openai-completions")]
	if !isKnown {
		return fmt.Errorf("lcmd cannot call the provider %q, as %s is %q; set LCM_SUMMARY_MODEL to a model of another",
			s.name, s.entry.Locate("api"), s.entry.API)
	}
	m.Provider = protocol
	return nil
}

// variableKeyFits reports whether the key in the service's variable may go to an address. It belongs to the address in the other variable.
func (s server) variableKeyFits(address string) bool {
	if s.service.KeyVariable == "" {
		return false
	}
	return s.name == provider.Ollama || isSameServer(address, cmp.Or(s.url, s.service.URL))
}

// applyEntry takes the entry's key, and the model's context and price. They hold only for the entry's own address.
func (s server) applyEntry(m *Model) (err error) {
	if !isSameServer(m.BaseURL, cmp.Or(s.entry.BaseURL, s.service.URL)) {
		return nil
	}
	m.Bearer = s.entry.AuthHeader
	listed := s.entry.Model(m.Model)
	m.Price = model.Price{Prompt: listed.InputCost, Reply: listed.OutputCost}
	m.relayed = m.Price.IsKnown()
	if listed.Window > 0 && m.Provider != provider.Ollama {
		m.Window = min(m.Window, listed.Window)
	}
	if m.APIKey == "" && s.entry.HasKey() {
		m.KeySetting = s.entry.Locate("apiKey")
		m.APIKey, err = s.entry.Key()
	}
	return err
}

func isSameServer(a, b string) bool {
	x, errA := url.Parse(a)
	y, errB := url.Parse(b)
	return a == b || errA == nil && errB == nil && x.Host != "" && x.Scheme == y.Scheme && strings.EqualFold(x.Host, y.Host)
}
