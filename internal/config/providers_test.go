package config

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"lcmd/internal/model/provider"
	"lcmd/internal/testkit"
)

func describe(m Model) string {
	if m.Err != nil {
		return "error: " + m.Err.Error()
	}
	return strings.Join(strings.Fields(fmt.Sprintln(m.Provider, m.Name(), m.BaseURL, m.APIKey, map[bool]string{true: "if local"}[m.LocalOnly])), " ")
}

// withEntry gives OpenClaw one provider, and its model m as the default.
func withEntry(name, fields string) string {
	return `{agents: {defaults: {model: "` + name + `/m"}}, models: {providers: {` + name + `: {` + fields + `}}}}`
}

func TestWhereAProviderIsAndWhichKeyItGets(t *testing.T) {
	const model, file, remote, local = "LCM_SUMMARY_MODEL", "openclaw.json", `baseUrl: "https://a.example", `, `baseUrl: "http://127.0.0.1:1/v1", `
	for want, settings := range map[string][]given{
		"anthropic m https://a.example k": {
			{model: "anthropic/m", "ANTHROPIC_BASE_URL": "https://a.example", ".env": "ANTHROPIC_API_KEY=k"},
			{model: "anthropic/m", "ANTHROPIC_API_KEY": "the maker's", file: withEntry("anthropic", remote+`apiKey: "k"`)},
			{model: "x/m", file: withEntry("x", remote+`api: "anthropic-messages", apiKey: "k"`)},
		},
		"openai m https://a.example k": {
			{model: "x/m", ".env": "X=k", file: withEntry("x", remote+`apiKey: "${X}"`)},
			{model: "x/m", ".env": "X=k", file: withEntry("x", remote+`apiKey: "$X"`)},
			{model: "x/m", "X_KEY": "k", file: withEntry("x", remote+`api: "openai-responses", apiKey: "X_KEY"`)},
			{model: "x/m", ".env": "X=k", file: withEntry("x", remote+`apiKey: {source: "env", provider: "default", id: "X"}`)},
		},
		"openai m https://a.example": {
			{model: "x/m", "OPENAI_API_KEY": "the maker's", file: withEntry("x", remote)},
			{model: "openai/m", "OPENAI_API_KEY": "the maker's", file: withEntry("openai", remote)},
			{model: "openai/m", "OPENAI_BASE_URL": "https://a.example", file: withEntry("openai", `apiKey: "the maker's"`)},
		},
		"openai team/m " + openRouterService.URL + " k": {{model: "openrouter/team/m", "OPENAI_API_KEY": "other", "OPENROUTER_API_KEY": "k"}},
		"google m https://a.example k":                  {{model: "google/m", "GOOGLE_GEMINI_BASE_URL": "https://a.example", "GEMINI_API_KEY": "k"}},
		"command claude":                                {{model: "command//opt/claude -p"}, {"LCM_SUMMARY_PROVIDER": "command", model: `bin/claude -p --tools ""`}},
		"openai m http://127.0.0.1:1/v1 if local":       {{file: withEntry("vllm", local+`apiKey: "${UNSET}"`)}},
		"builtin": {
			{file: withEntry("x", remote+`apiKey: "k"`)},
			{file: withEntry("litellm", local)},
			{file: withEntry("x", local+`models: [{id: "m", cost: {input: 3}}]`)},
			{file: withEntry("openai", ""), "OPENAI_API_KEY": "k"},
		},
		"error: set GEMINI_API_KEY":           {{model: "google/m"}},
		"error: set OPENROUTER_API_KEY":       {{model: "openrouter/m"}},
		"error: names no model":               {{"LCM_SUMMARY_PROVIDER": "anthropic", file: withEntry("anthropic", `apiKey: "k"`)}},
		"error: OPENAI_BASE_URL is not a URL": {{model: "openai/m", "OPENAI_BASE_URL": "box:8000"}},
		"error: refers to UNSET":              {{model: "x/m", file: withEntry("x", remote+`apiKey: "${UNSET}"`)}},
		"error: does not read":                {{model: "x/m", file: withEntry("x", remote+`apiKey: {source: "exec", id: "a"}`)}},
		`error: is "bedrock-converse-stream"`: {{model: "x/m", file: withEntry("x", remote+`api: "bedrock-converse-stream"`)}},
		"error: inside a quote":               {{model: `command/claude "`}},
	} {
		for _, s := range settings {
			c, err := loadWith(t, s)
			testkit.Must(t, err)
			got := describe(c.Model)
			if says, wantsError := strings.CutPrefix(want, "error: "); got != want && (!wantsError || !strings.Contains(got, says)) {
				t.Errorf("%v: got %s, want %s", s, got, want)
			}
		}
	}
}

func TestFallbacksAndTheDefaultsThatFollowFromTheModels(t *testing.T) {
	const model, fallbacks = "LCM_SUMMARY_MODEL", "LCM_FALLBACK_PROVIDERS"
	block := plugin(`fallbackProviders: [{provider: "command", model: "run a,b"}, {provider: "ollama", model: "a"}]`)
	for want, s := range map[string]given{
		"[b unusable builtin] 0 2": {model: "ollama/a", fallbacks: "ollama/a, ollama/b,ollama/b,vendor/c,builtin", "openclaw.json": block},
		"[run] 1000000 2":          {model: "ollama/a", "openclaw.json": block},
		"[] 0 2":                   {model: "ollama/a", fallbacks: "", "openclaw.json": block},
		"[] 1000000 2":             {model: "ollama/a:cloud"},
		"[] 1000000 4":             {model: "openai/a", "OPENAI_BASE_URL": "https://a.example"},
		"[] 0 4":                   {model: "openai/a", "OPENAI_BASE_URL": "https://a.example", "LCMD_MAX_TOKENS": "0"},
		"[b] 0 2":                  {model: "openai/a", "OPENAI_BASE_URL": "http://127.0.0.1:1", fallbacks: "openai/b"},
	} {
		c, err := loadWith(t, s)
		var names []string
		for _, m := range c.Fallbacks {
			switch {
			case m.Err != nil:
				names = append(names, "unusable")
			case m.IsBuiltin():
				names = append(names, m.Provider)
			case m.Window == c.Model.Window && m.Timeout == c.Model.Timeout:
				names = append(names, m.Name())
			}
		}
		if got := fmt.Sprint(names, c.MaxTokens, c.Concurrency); err != nil || got != want {
			t.Errorf("%v: got %s, %v; want %s", s, got, err, want)
		}
	}
}

func TestAScratchHomeKeepsNoProvidersVariable(t *testing.T) {
	names := []string{"LCM_FALLBACK_PROVIDERS", openRouterService.KeyVariable}
	for _, service := range provider.Services {
		names = append(names, service.URLVariable, service.KeyVariable)
	}
	for _, name := range names {
		t.Setenv(name, "set")
	}
	_, err := LoadScratch(t.TempDir())
	testkit.Must(t, err)
	for _, name := range names {
		if os.Getenv(name) != "" {
			t.Errorf("%s is still set", name)
		}
	}
}

func TestADefaultModelThatIsDeclinedComesWithItsReasonAndItsLine(t *testing.T) {
	for why, file := range map[string]string{
		"a.example, is outside": withEntry("x", `baseUrl: "https://a.example", apiKey: "k"`),
		"has a price":           withEntry("x", `baseUrl: "http://127.0.0.1:1", models: [{id: "m", cost: {input: 3}}]`),
	} {
		c, err := loadWith(t, given{"openclaw.json": file})
		testkit.Must(t, err)
		if note := c.Model.Declined; !strings.Contains(note, why) || !strings.Contains(note, "LCM_SUMMARY_MODEL=x/m") {
			t.Errorf("got %q, want %q", note, why)
		}
	}
}
