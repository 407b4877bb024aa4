package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/ollama/ollama/api"
	ollamamodel "github.com/ollama/ollama/types/model"
)

// ollama uses the native API: the OpenAI-style one ignores num_ctx and think.
type ollama struct {
	opts   Options
	base   *url.URL
	http   *http.Client
	client *api.Client
	window int
	think  api.ThinkValue
}

func newOllama(opts Options, base *url.URL, g *gate) *ollama {
	base.Path = strings.TrimSuffix(base.Path, "/v1")
	through := httpClient(newTransport(bearer(opts.APIKey), g))
	return &ollama{opts: opts, base: base, http: through, client: api.NewClient(base, through)}
}

// inspect fixes the window: Ollama would lower too large a num_ctx without a word.
func (o *ollama) inspect(ctx context.Context) (limits, serverIdentity, error) {
	shown, err := o.client.Show(ctx, &api.ShowRequest{Model: o.opts.Model})
	switch {
	case err != nil:
		return limits{}, serverIdentity{}, o.explain(err)
	case shown.Capabilities != nil && !slices.Contains(shown.Capabilities, ollamamodel.CapabilityCompletion):
		return limits{}, serverIdentity{}, fmt.Errorf("%s cannot write text; set LCM_SUMMARY_MODEL to a chat model", o.opts.Model)
	}
	o.window = atMost(o.opts.Window, trainedContext(shown))
	o.think.Value = leastThinking(shown.Thinking)
	reasons := o.think.Bool() && o.think.String() != "none"
	return limits{context: o.window, reasons: reasons}, ollamaIdentity(shown, origin(o.base)), nil
}

// leastThinking is the lowest level that a model has. One that cannot stop thinking would take false for its default.
func leastThinking(levels *ollamamodel.Thinking) any {
	if !levels.Valid() {
		return false
	}
	for _, level := range []any{false, "none", "minimal", "low", "medium"} {
		if levels.Supports(level) {
			return level
		}
	}
	return levels.Default
}

// trainedContext is the largest context that the model can have, or 0 if that is not shown.
func trainedContext(shown *api.ShowResponse) int {
	most, _ := shown.ModelInfo[fmt.Sprint(shown.ModelInfo["general.architecture"], ".context_length")].(float64)
	return int(most)
}

func (o *ollama) name() string { return "Ollama at " + origin(o.base) }

func (o *ollama) fail(format string, args ...any) string {
	return o.name() + " " + fmt.Sprintf(format, args...)
}

// explain names the cure for an error of the client.
func (o *ollama) explain(err error) callError {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		message := o.fail("cannot be reached (%v); start it with `ollama serve`, or set %s", failed.Err, o.opts.urlSetting())
		return unreachable(message, err)
	}
	return o.explainResponse(ollamaResponse(err, o.opts.APIKey))
}

func (o *ollama) explainResponse(r response) callError {
	switch {
	case r.status == http.StatusUnauthorized, r.status == http.StatusForbidden:
		return callError{message: o.fail("refused the credentials; set %s to a valid key, or run `ollama signin`", o.opts.keySetting())}
	case r.status == http.StatusNotFound:
		return callError{message: o.fail("has no model %q; run `ollama pull %s`, or correct LCM_SUMMARY_MODEL", o.opts.Model, o.opts.Model)}
	case r.status == http.StatusTooManyRequests, r.status == http.StatusServiceUnavailable:
		return overloaded(o.name(), r)
	case r.status >= 400 && r.status < 500:
		message := o.fail("rejected the request (%d: %s); check %s, and update Ollama", r.status, r.said, o.opts.urlSetting())
		return rejected(message, r)
	}
	message := o.fail("failed (%s); see its log, restart it, and if it is short of memory lower LCMD_CONTEXT_WINDOW", r.said)
	return broken(message, r)
}

// ollamaResponse reads an error of the client. The status is 0 if it has none.
func ollamaResponse(err error, key string) response {
	if errors.As(err, &api.AuthorizationError{}) {
		return response{status: http.StatusUnauthorized}
	}
	failed, _ := errors.AsType[api.StatusError](err)
	said := cmp.Or(strings.TrimSpace(failed.ErrorMessage), http.StatusText(failed.StatusCode), err.Error())
	return response{status: failed.StatusCode, said: quote(said, key)}
}
