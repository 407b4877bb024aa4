package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/ollama/ollama/api"
)

// serverIdentity is what a server has shown of itself. A private address proves
// nothing, as a proxy there may pass every call on to a hosted model.
type serverIdentity struct {
	// engine names the program that runs the model on the server itself.
	engine string
	// doubt says why there is no engine.
	doubt string
	// cure is set if the server is in no state to tell, and says what to do about that.
	cure string
	// isTroubled is set if that state may pass by itself.
	isTroubled bool
}

// enginesByOwner has the owned_by that each engine gives its models. LiteLLM gives "openai".
var enginesByOwner = map[string]string{
	"llamacpp": llamaCpp, "vllm": "vLLM", "sglang": "SGLang", "organization_owner": lmStudio,
	"koboldcpp": "KoboldCpp", "tabbyAPI": "TabbyAPI", "tensorrt_llm": "TensorRT-LLM", "omlx": "oMLX",
}

const (
	llamaCpp = "llama.cpp"
	lmStudio = "LM Studio"
)

// listedModel is an entry of an OpenAI-style list of models.
type listedModel struct {
	ID         string
	Owner      string `json:"owned_by"`
	VLLM       int    `json:"max_model_len"`
	OpenRouter int    `json:"context_length"`
	Top        struct {
		Output int `json:"max_completion_tokens"`
	} `json:"top_provider"`
}

// findModel returns the entry for a name. Several engines answer to any name,
// so a list with a single owner tells that owner even if it lacks the name.
func findModel(list []listedModel, name string) listedModel {
	at := slices.IndexFunc(list, func(m listedModel) bool { return m.ID == name })
	if at >= 0 {
		return list[at]
	}
	if len(list) == 0 || slices.ContainsFunc(list, func(m listedModel) bool { return m.Owner != list[0].Owner }) {
		return listedModel{}
	}
	return listedModel{Owner: list[0].Owner}
}

// inspectCompatible learns a model's limits from a compatible server, and what that server is.
// It sends no text but the model's name.
func (e endpoint) inspectCompatible(ctx context.Context) (limits, serverIdentity, error) {
	var list struct{ Data []listedModel }
	listing, err := e.inquire(ctx, "models", &list)
	if err != nil {
		return limits{}, serverIdentity{}, err
	}
	listed := findModel(list.Data, e.opts.Model)
	found := limits{context: cmp.Or(listed.VLLM, listed.OpenRouter), output: listed.Top.Output}
	engine := enginesByOwner[listed.Owner]
	if engine == llamaCpp {
		found.context, err = e.slotContext(ctx)
	}
	if engine != "" || e.opts.IsHosted() {
		return found, serverIdentity{engine: engine}, err
	}
	if listing.status == http.StatusServiceUnavailable {
		// An engine that is still loading its model will tell its context afterwards.
		return found, e.troubled(listing), e.explain(listing)
	}
	if listing.isTrouble() {
		return found, e.troubled(listing), nil
	}
	if listing.isBadKey() {
		return found, serverIdentity{doubt: e.fail("does not say what it is without a valid key in %s", e.opts.keySetting())}, nil
	}
	shown, trained := e.askNatively(ctx, listed)
	found.context = cmp.Or(found.context, trained)
	return found, shown, nil
}

// askNatively tries the engines' own APIs, which lie beside /v1. It also returns the model's context, or 0.
func (e endpoint) askNatively(ctx context.Context, listed listedModel) (serverIdentity, int) {
	// Any other server may hang up on a path that it lacks, so an error here tells nothing.
	var about struct{ Version string }
	_, _ = e.inquire(ctx, "../api/version", &about)
	if about.Version != "" || listed.Owner == "library" {
		return e.askOllama(ctx)
	}
	var studio struct {
		Data []struct {
			ID     string
			Format string `json:"compatibility_type"`
		}
	}
	_, _ = e.inquire(ctx, "../api/v0/models", &studio)
	for _, m := range studio.Data {
		if m.ID == e.opts.Model && m.Format != "" {
			return serverIdentity{engine: lmStudio}, 0
		}
	}
	return e.unknownServer(), 0
}

func (e endpoint) askOllama(ctx context.Context) (serverIdentity, int) {
	client := api.NewClient(e.base.JoinPath(".."), e.client)
	shown, err := client.Show(ctx, &api.ShowRequest{Model: e.opts.Model})
	if err == nil {
		return ollamaIdentity(shown, origin(e.base)), trainedContext(shown)
	}
	r := ollamaResponse(err, e.opts.APIKey)
	switch {
	case r.isTrouble():
		return e.troubled(r), 0
	case r.status == http.StatusNotFound && strings.Contains(r.said, "model '"):
		return serverIdentity{doubt: e.fail("has no model %q", e.opts.Model), cure: "run `ollama pull " + e.opts.Model + "`"}, 0
	case r.status == http.StatusForbidden:
		return serverIdentity{doubt: e.fail("will not describe it (%s)", r.said)}, 0
	}
	return e.unknownServer(), 0
}

func (e endpoint) unknownServer() serverIdentity {
	return serverIdentity{doubt: e.fail("does not show itself to be a local engine, and may pass calls on to a hosted model")}
}

// ollamaIdentity judges a model by its description. Only weights on that machine have details to give.
func ollamaIdentity(shown *api.ShowResponse, server string) serverIdentity {
	switch {
	case shown.RemoteHost != "" || shown.RemoteModel != "":
		remote := cmp.Or(quote(shown.RemoteHost), "another host")
		return serverIdentity{doubt: fmt.Sprintf("Ollama at %s passes its calls on to %s", server, remote)}
	case len(shown.ModelInfo) == 0 && shown.Details.Format == "":
		doubt := fmt.Sprintf("the server at %s shows no weights for it, and may pass calls on to a hosted model", server)
		return serverIdentity{doubt: doubt}
	}
	return serverIdentity{engine: "Ollama"}
}

// slotContext reads the context of one of llama.cpp's slots, which is often far less than the model's.
func (e endpoint) slotContext(ctx context.Context) (int, error) {
	var props struct {
		Slot struct {
			Context int `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	_, err := e.inquire(ctx, "../props", &props)
	return props.Slot.Context, err
}

// inquire fills in what the server says of itself, if anything. Only a server that cannot be reached is an error.
func (e endpoint) inquire(ctx context.Context, path string, into any) (response, error) {
	r, err := e.exchange(ctx, path, nil)
	switch {
	case errors.Is(err, errRedirect):
	case err != nil:
		return r, e.unreachable(err)
	case r.status == http.StatusOK:
		_ = json.Unmarshal(r.body, into) // what does not fit stays unknown
	}
	return r, nil
}

// isTrouble reports whether a server that is starting, or is down behind a web server, may have sent this.
func (r response) isTrouble() bool {
	return r.status == http.StatusTooManyRequests || r.status >= 500 && r.status != http.StatusNotImplemented
}

func (e endpoint) troubled(r response) serverIdentity {
	doubt := e.fail("cannot say now what it is (%d: %s)", r.status, r.said)
	return serverIdentity{doubt: doubt, cure: "see its log, and run again later", isTroubled: true}
}
