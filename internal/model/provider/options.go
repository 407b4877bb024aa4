package provider

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"lcmd/internal/model"

	"github.com/ollama/ollama/envconfig"
)

// The providers that lcmd can call.
const (
	Ollama    = "ollama"
	Anthropic = "anthropic"
	OpenAI    = "openai"
	Google    = "google"
	Command   = "command"
)

// Service is a provider's usual address, and the variables that its maker defines.
type Service struct{ URL, URLVariable, KeyVariable string }

// Services are the providers that are reached over HTTP. Ollama's client finds its own address.
var Services = map[string]Service{
	Ollama:    {"", "OLLAMA_HOST", "OLLAMA_API_KEY"},
	Anthropic: {"https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"},
	OpenAI:    {"https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY"},
	Google:    {"https://generativelanguage.googleapis.com", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"},
}

// CheckProvider returns an error for a provider that lcmd cannot call.
func CheckProvider(provider string) error {
	if _, ok := Services[provider]; !ok && provider != Command {
		return fmt.Errorf("lcmd cannot call the provider %q; "+
			"set LCM_SUMMARY_PROVIDER to ollama, anthropic, openai, google, command or builtin, "+
			"or give it a baseUrl under models.providers in openclaw.json", provider)
	}
	return nil
}

// Options name a model and say how to reach it.
type Options struct {
	// For the provider Command, Model is a command line.
	Provider, Model string
	// BaseURL may be empty for the provider's usual address.
	BaseURL, APIKey string
	// URLSetting and KeySetting tell an error where those two are set, if not in the provider's variables.
	URLSetting, KeySetting string
	// Bearer sends the key as a bearer token even if the API has a header of its own.
	Bearer bool
	// Window is the context size to use, if the model has that much.
	Window int
	// Timeout limits one call, including its wait in the server's queue.
	Timeout time.Duration
	// LocalOnly refuses, with a model.NotLocalError, a model whose server does not show itself to be a local engine.
	LocalOnly bool
	// RetryFor is how long a failing server is tried again without the patience of a nightly run; 0 means 6 seconds.
	RetryFor time.Duration
	Price    model.Price
	// Budget, if set, limits the tokens of all attempts, and is charged for them.
	Budget *model.Budget
}

// Choice lets a model.Connector reach the model.
func (o Options) Choice() model.Choice {
	connect := func(ctx context.Context, budget *model.Budget) (model.Served, error) {
		opts := o
		opts.Budget = budget
		client, err := Connect(ctx, opts)
		if err != nil {
			return nil, err
		}
		return client, nil
	}
	return model.Choice{Provider: o.Provider, Model: o.Model, Name: o.Name(), Price: o.Price, Connect: connect}
}

// Check finds what is wrong with the options without calling anything.
func (o Options) Check() error {
	if err := CheckProvider(o.Provider); err != nil {
		return err
	}
	if o.Provider == Command {
		_, err := splitWords(o.Model, modelSetting)
		return err
	}
	base, err := o.base()
	switch {
	case err != nil:
		return err
	case o.APIKey == "" && o.isOfficial(base):
		return fmt.Errorf("%s needs a key; set %s", base.Host, o.keySetting())
	case strings.ContainsFunc(o.APIKey, unicode.IsControl):
		return fmt.Errorf("the key holds a line break or another control character; correct %s", o.keySetting())
	}
	return nil
}

// Name is the model's name, or a command's program: its arguments may be long or secret.
func (o Options) Name() string {
	if o.Provider != Command {
		return o.Model
	}
	if words, err := splitWords(o.Model, modelSetting); err == nil {
		return filepath.Base(words[0])
	}
	return Command
}

// IsHosted reports whether the model may run outside this machine and its
// private network, as far as the options tell. A command may call anything.
func (o Options) IsHosted() bool { return o.WhyHosted() != "" }

// WhyHosted gives the reason for IsHosted, or is empty.
func (o Options) WhyHosted() string {
	base, err := o.base()
	name := strings.ToLower(o.Model)
	switch {
	case err != nil:
		return "it has no address on this machine or its private network"
	case !isLocal(strings.ToLower(base.Hostname())):
		return "its server, " + base.Hostname() + ", is outside this machine and its private network"
	case strings.HasSuffix(name, ":cloud") || strings.HasSuffix(name, "-cloud"):
		return "its name has Ollama's tag for a cloud model"
	}
	return ""
}

// isLocal reports whether host is this machine or one on a private network.
func isLocal(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		tailnet := netip.MustParsePrefix("100.64.0.0/10")
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsUnspecified() || tailnet.Contains(ip)
	}
	return !strings.Contains(host, ".") || slices.ContainsFunc([]string{".local", ".lan", ".internal", ".home.arpa", ".localhost"},
		func(suffix string) bool { return strings.HasSuffix(host, suffix) })
}

// base is the server's address. The error leaves it out, as it may hold a password.
func (o Options) base() (*url.URL, error) {
	if o.Provider == Ollama && o.BaseURL == "" {
		return envconfig.ConnectableHost(), nil
	}
	base, err := url.Parse(strings.TrimRight(cmp.Or(o.BaseURL, Services[o.Provider].URL), "/"))
	if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("%s is not a URL such as http://127.0.0.1:8080", o.urlSetting())
	}
	return base, nil
}

// isOfficial tells the maker's own server, or a regional one, from a compatible server.
func (o Options) isOfficial(base *url.URL) bool {
	usual, err := url.Parse(Services[o.Provider].URL)
	return err == nil && usual.Host != "" && strings.HasSuffix("."+strings.ToLower(base.Hostname()), "."+usual.Host)
}

func (o Options) urlSetting() string { return cmp.Or(o.URLSetting, Services[o.Provider].URLVariable) }
func (o Options) keySetting() string { return cmp.Or(o.KeySetting, Services[o.Provider].KeyVariable) }

// origin is the part of an address that holds no secret.
func origin(u *url.URL) string { return u.Scheme + "://" + u.Host }
