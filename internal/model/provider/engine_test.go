package provider

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"lcmd/internal/model"
)

func TestOnlyAnEngineThatShowsItselfIsLocal(t *testing.T) {
	type pages = map[string]string
	const weights = `{"model_info":{"general.architecture":"llama"}}`
	listing := func(entries ...string) string { return `{"data":[` + strings.Join(entries, ",") + `]}` }
	owned := func(id, owner string) string { return `{"id":"` + id + `","owned_by":"` + owner + `"}` }
	ollama := func(description string) pages {
		return pages{"/v1/models": listing(owned("small", "me")), "/api/version": `{"version":"0.24.0"}`, "/api/show": description}
	}
	for name, c := range map[string]struct {
		provider, engine string
		pages            pages
	}{
		"Ollama":                  {Ollama, "Ollama", ollama(weights)},
		"Ollama behind /v1":       {OpenAI, "Ollama", ollama(weights)},
		"Ollama as Anthropic":     {Anthropic, "Ollama", ollama(weights)},
		"a remote model":          {Ollama, "", ollama(`{"remote_host":"https://a.example",` + weights[1:])},
		"a remote one behind /v1": {OpenAI, "", ollama(`{"remote_host":"https://a.example",` + weights[1:])},
		"an imitation of Ollama":  {Ollama, "", ollama(`{"capabilities":["completion"]}`)},
		"llama.cpp by any name":   {OpenAI, "llama.cpp", pages{"/v1/models": listing(owned("a.gguf", "llamacpp"))}},
		"vLLM":                    {OpenAI, "vLLM", pages{"/v1/models": listing(owned("small", "vllm"))}},
		"LM Studio":               {OpenAI, "LM Studio", pages{"/v1/models": listing(owned("small", "organization_owner"))}},
		"LM Studio's own API":     {OpenAI, "LM Studio", pages{"/api/v0/models": listing(`{"id":"small","compatibility_type":"gguf"}`)}},
		"LiteLLM":                 {OpenAI, "", pages{"/v1/models": listing(owned("small", "openai"))}},
		"a router with an engine": {OpenAI, "", pages{"/v1/models": listing(owned("a", "llamacpp"), owned("small", "anthropic"))}},
		"a router's other models": {OpenAI, "", pages{"/v1/models": listing(owned("a", "vllm"), owned("b", "google"))}},
		"a web page":              {OpenAI, "", pages{"/v1/models": "<html>", "/api/version": "<html>"}},
		"a proxy for Google":      {Google, "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, c.pages, page{status: http.StatusNotFound})
			opts := server.options(c.provider)
			chosen := connect(t, opts)
			if chosen.server.engine != c.engine || (chosen.Doubt() == "") != (c.engine != "") {
				t.Errorf("got engine %q and doubt %q", chosen.server.engine, chosen.Doubt())
			}
			opts.LocalOnly = true
			_, err := Connect(t.Context(), opts)
			if errors.As(err, &model.NotLocalError{}) != (c.engine == "") || len(server.calls()) > 0 {
				t.Errorf("inheriting it gave %v after %d calls", err, len(server.calls()))
			}
		})
	}
}

func TestACloudTagIsHostedInAnyCase(t *testing.T) {
	for name, want := range map[string]bool{"a:cloud": true, "a:120B-Cloud": true, "a:CLOUD": true, "cloud:8b": false} {
		if got := (Options{Provider: OpenAI, Model: name, BaseURL: "http://LOCALHOST:1"}).IsHosted(); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestAnEngineThatIsDownIsNotTakenForAProxy(t *testing.T) {
	for _, status := range []int{http.StatusServiceUnavailable, http.StatusBadGateway, 0} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		if status == 0 {
			server.Close()
		}
		opts := options(server.URL)
		opts.Provider, opts.LocalOnly = OpenAI, true
		_, err := Connect(t.Context(), opts)
		if err == nil || errors.As(err, &model.NotLocalError{}) {
			t.Errorf("status %d gave %v", status, err)
		}
		server.Close()
	}
}
