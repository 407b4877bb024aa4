package openclaw

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// ModelRef is a choice of model as one source wrote it. Either part may be empty, and Model may start with its provider.
type ModelRef struct{ Provider, Model, Origin string }

// modelName reads a model setting, which is a string or an object with a primary.
func modelName(setting any) string {
	return strings.TrimSpace(cmp.Or(dig[string](setting), dig[string](setting, "primary")))
}

// DefaultModel is the model of OpenClaw's agents.
func (c Config) DefaultModel() ModelRef {
	return ModelRef{Model: modelName(dig[any](c.root, "agents", "defaults", "model")), Origin: "agents.defaults.model in " + c.Path}
}

// ResolveAlias returns the model that a name stands for, which is itself unless it is an alias.
func (c Config) ResolveAlias(name string) string {
	for ref, entry := range dig[object](c.root, "agents", "defaults", "models") {
		if name != "" && dig[string](entry, "alias") == name {
			return ref
		}
	}
	return name
}

// Provider is an entry under models.providers.
type Provider struct {
	BaseURL string
	// API is OpenClaw's name for the protocol that the server speaks.
	API string
	// AuthHeader is set if the key is sent as a bearer token.
	AuthHeader bool

	name   string
	entry  object
	config Config
}

// Provider returns the entry of that name, which may be empty.
func (c Config) Provider(name string) Provider {
	entry := dig[object](c.root, "models", "providers", name)
	return Provider{
		BaseURL:    strings.TrimSpace(dig[string](entry, "baseUrl")),
		API:        dig[string](entry, "api"),
		AuthHeader: dig[bool](entry, "authHeader"),
		name:       name,
		entry:      entry,
		config:     c,
	}
}

// Locate names a key of the entry in a message.
func (p Provider) Locate(key string) string {
	return fmt.Sprintf("models.providers.%s.%s in %s", p.name, key, p.config.Path)
}

// ListedModel is what an entry says of one of its models. A value of 0 is unknown.
type ListedModel struct {
	Window int
	// The costs are in dollars for a million tokens.
	InputCost, OutputCost float64
}

// Model looks up one of the entry's models.
func (p Provider) Model(id string) (listed ListedModel) {
	for _, model := range dig[[]any](p.entry, "models") {
		if dig[string](model, "id") == id {
			listed.Window = int(dig[float64](model, "contextWindow"))
			listed.InputCost = max(dig[float64](model, "cost", "input"), 0)
			listed.OutputCost = max(dig[float64](model, "cost", "output"), 0)
		}
	}
	return listed
}

// HasKey reports whether the entry has an apiKey.
func (p Provider) HasKey() bool { return p.entry["apiKey"] != nil }

// keyReference is a key that only names a variable: ${NAME} that was not set, $NAME, or a bare NAME_KEY.
var keyReference = regexp.MustCompile(`^(?:\$\{(\w+)\}|\$([A-Z_][A-Z0-9_]*)|([A-Z][A-Z0-9_]*_(?:KEY|TOKEN)))$`)

// Key resolves the apiKey, which is a string or one of OpenClaw's secret references.
func (p Provider) Key() (string, error) {
	secret := p.entry["apiKey"]
	if key, isText := secret.(string); isText {
		key = strings.TrimSpace(key)
		if parts := keyReference.FindStringSubmatch(key); parts != nil {
			return p.keyIn(cmp.Or(parts[1:]...))
		}
		return key, nil
	}
	if dig[string](secret, "source") != "env" {
		return "", fmt.Errorf("%s is a kind of secret that lcmd does not read; make it a reference to a variable", p.Locate("apiKey"))
	}
	return p.keyIn(dig[string](secret, "id"))
}

func (p Provider) keyIn(variable string) (string, error) {
	key := p.config.Variable(variable).Text
	if key == "" {
		return "", fmt.Errorf("%s refers to %s; set that in the environment or in the gateway's .env", p.Locate("apiKey"), variable)
	}
	return key, nil
}
