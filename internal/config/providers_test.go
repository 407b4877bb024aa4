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
	return strings.Join(strings.Fields(fmt.Sprintln(m.Provider, m.Name(), m.BaseURL, m.APIKey, condition(m))), " ")
}

func condition(m Model) string {
	if m.LocalOnly {
		return "if local"
	}
	return ""
}

// withEntry gives OpenClaw one provider, and its model m as the default.
func withEntry(name, fields string) string {
	return `{agents: {defaults: {model: "` + name + `/m"}}, models: {providers: {` + name + `: {` + fields + `}}}}`
}

func TestWhereAProviderIsAndWhichKeyItGets(t *testing.T) {
	const remote = `baseUrl: "https://a.example", `
	const local = `baseUrl: "http://127.0.0.1:1/v1", `
	for want, settings := range map[string][]given{
		"anthropic m https://a.example k": {
			{modelVariable: "anthropic/m", "ANTHROPIC_BASE_URL": "https://a.example", ".env": "ANTHROPIC_API_KEY=k"},
			{modelVariable: "anthropic/m", "ANTHROPIC_API_KEY": "the maker's", jsonFile: withEntry("anthropic", remote+`apiKey: "k"`)},
			{modelVariable: "x/m", jsonFile: withEntry("x", remote+`api: "anthropic-messages", apiKey: "k"`)},
		},
		"openai m https://a.example k": {
			{modelVariable: "x/m", ".env": "X=k", jsonFile: withEntry("x", remote+`apiKey: "${X}"`)},
			{modelVariable: "x/m", ".env": "X=k", jsonFile: withEntry("x", remote+`apiKey: "$X"`)},
			{modelVariable: "x/m", "X_KEY": "k", jsonFile: withEntry("x", remote+`api: "openai-responses", apiKey: "X_KEY"`)},
			{modelVariable: "x/m", ".env": "X=k", jsonFile: withEntry("x", remote+`apiKey: {source: "env", provider: "default", id: "X"}`)},
		},
		"openai m https://a.example": {
			{modelVariable: "x/m", "OPENAI_API_KEY": "the maker's", jsonFile: withEntry("x", remote)},
			{modelVariable: "openai/m", "OPENAI_API_KEY": "the maker's", jsonFile: withEntry("openai", remote)},
			{modelVariable: "openai/m", "OPENAI_BASE_URL": "https://a.example", jsonFile: withEntry("openai", `apiKey: "the maker's"`)},
		},
		"openai team/m " + openRouterService.URL + " k": {
			{modelVariable: "openrouter/team/m", "OPENAI_API_KEY": "other", "OPENROUTER_API_KEY": "k"},
		},
		"google m https://a.example k": {{modelVariable: "google/m", "GOOGLE_GEMINI_BASE_URL": "https://a.example", "GEMINI_API_KEY": "k"}},
		"command claude": {
			{modelVariable: "command//opt/claude -p"},
			{"LCM_SUMMARY_PROVIDER": "command", modelVariable: `bin/claude -p --tools ""`},
		},
		"openai m http://127.0.0.1:1/v1 if local": {{jsonFile: withEntry("vllm", local+`apiKey: "${UNSET}"`)}},
		"builtin": {
			{jsonFile: withEntry("x", remote+`apiKey: "k"`)},
			{jsonFile: withEntry("litellm", local)},
			{jsonFile: withEntry("x", local+`models: [{id: "m", cost: {input: 3}}]`)},
			{jsonFile: withEntry("openai", ""), "OPENAI_API_KEY": "k"},
		},
		"error: set GEMINI_API_KEY":           {{modelVariable: "google/m"}},
		"error: set OPENROUTER_API_KEY":       {{modelVariable: "openrouter/m"}},
		"error: names no model":               {{"LCM_SUMMARY_PROVIDER": "anthropic", jsonFile: withEntry("anthropic", `apiKey: "k"`)}},
		"error: OPENAI_BASE_URL is not a URL": {{modelVariable: "openai/m", "OPENAI_BASE_URL": "box:8000"}},
		"error: refers to UNSET":              {{modelVariable: "x/m", jsonFile: withEntry("x", remote+`apiKey: "${UNSET}"`)}},
		"error: does not read": {
			{modelVariable: "x/m", jsonFile: withEntry("x", remote+`apiKey: {source: "exec", id: "a"}`)},
		},
		`error: is "bedrock-converse-stream"`: {{modelVariable: "x/m", jsonFile: withEntry("x", remote+`api: "bedrock-converse-stream"`)}},
		"error: inside a quote":               {{modelVariable: `command/claude "`}},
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
	block := plugin(`fallbackProviders: [{provider: "command", model: "run a,b"}, {provider: "ollama", model: "a"}]`)
	for want, s := range map[string]given{
		"[b unusable builtin] 0 2": {
			modelVariable: "ollama/a", fallbacksVariable: "ollama/a, ollama/b,ollama/b,vendor/c,builtin", jsonFile: block,
		},
		"[run] 1000000 2": {modelVariable: "ollama/a", jsonFile: block},
		"[] 0 2":          {modelVariable: "ollama/a", fallbacksVariable: "", jsonFile: block},
		"[] 1000000 2":    {modelVariable: "ollama/a:cloud"},
		"[] 1000000 4":    {modelVariable: "openai/a", "OPENAI_BASE_URL": "https://a.example"},
		"[] 0 4":          {modelVariable: "openai/a", "OPENAI_BASE_URL": "https://a.example", "LCMD_MAX_TOKENS": "0"},
		"[b] 0 2":         {modelVariable: "openai/a", "OPENAI_BASE_URL": "http://127.0.0.1:1", fallbacksVariable: "openai/b"},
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
	_, err := LoadScratch(os.Environ(), t.TempDir())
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
		c, err := loadWith(t, given{jsonFile: file})
		testkit.Must(t, err)
		if note := c.Model.Declined; !strings.Contains(note, why) || !strings.Contains(note, "LCM_SUMMARY_MODEL=x/m") {
			t.Errorf("got %q, want %q", note, why)
		}
	}
}
