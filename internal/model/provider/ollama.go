package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"lcmd/internal/model"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/envconfig"
	ollamamodel "github.com/ollama/ollama/types/model"
)

// ollama uses the native API: the OpenAI-style one ignores num_ctx and think.
type ollama struct {
	opts   Options
	base   *url.URL
	http   *http.Client
	client *api.Client
	window int
}

func newOllama(opts Options, base *url.URL, g *gate) *ollama {
	base.Path = strings.TrimSuffix(base.Path, "/v1")
	client := httpClient(bearer(opts.APIKey), g)
	return &ollama{opts: opts, base: base, http: client, client: api.NewClient(base, client)}
}

// inspect fixes the window: Ollama would lower too large a num_ctx without a word.
func (o *ollama) inspect(ctx context.Context) (limits, standing, error) {
	shown, err := o.client.Show(ctx, &api.ShowRequest{Model: o.opts.Model})
	switch {
	case err != nil:
		return limits{}, standing{}, o.explain(err)
	case shown.Capabilities != nil && !slices.Contains(shown.Capabilities, ollamamodel.CapabilityCompletion):
		return limits{}, standing{}, fmt.Errorf("%s cannot write text; set LCM_SUMMARY_MODEL to a chat model", o.opts.Model)
	}
	o.window = atMost(o.opts.Window, trainedContext(shown))
	return limits{context: o.window}, ollamaStanding(shown, origin(o.base)), nil
}

// trainedContext is the largest context that the model can have, or 0 if that is not shown.
func trainedContext(shown *api.ShowResponse) int {
	most, _ := shown.ModelInfo[fmt.Sprint(shown.ModelInfo["general.architecture"], ".context_length")].(float64)
	return int(most)
}

func (o *ollama) send(ctx context.Context, request model.Request) (answer, error) {
	var messages []api.Message
	if request.System != "" {
		messages = append(messages, api.Message{Role: "system", Content: request.System})
	}
	var text strings.Builder
	var last api.ChatResponse
	var reasoned bool
	err := o.chat(ctx, &api.ChatRequest{
		Model:    o.opts.Model,
		Messages: append(messages, api.Message{Role: "user", Content: request.User}),
		Format:   json.RawMessage(request.Schema),
		Think:    &api.ThinkValue{Value: false},
		// By default Ollama drops the start of a prompt that is too long, and says nothing.
		Truncate: new(false),
		Shift:    new(false),
		Options:  map[string]any{"num_ctx": o.window, "num_predict": request.MaxTokens, "temperature": 0.2},
	}, func(response api.ChatResponse) error {
		text.WriteString(response.Message.Content)
		// Some models think whatever they are told.
		last, reasoned = response, reasoned || response.Message.Thinking != ""
		return nil
	})
	switch {
	case err != nil && isOverflow(err.Error()):
		return answer{}, errOverflow
	case err != nil:
		return answer{}, o.explain(err)
	case !last.Done:
		// A stream that breaks off between two pieces gives no error.
		return answer{}, callError{
			message: fmt.Sprintf("Ollama at %s sent no complete answer; check that it is running and not overloaded", origin(o.base)),
			mayPass: true, mayBeRequest: text.Len() > 0, cost: mayCostAll,
		}
	}
	got := answer{
		text: text.String(), cutOff: last.DoneReason != "stop", reasoned: reasoned,
		usage: usage{last.PromptEvalCount, last.EvalCount},
	}
	if cached := last.PromptEvalCachedCount; cached != nil {
		got.usage.prompt = withCached(got.usage.prompt, *cached)
	}
	got.dropThoughts()
	return got, nil
}

// chat does the work of api.Client.Chat, which clears a buffer of 8 MB for each
// call. That one still serves the requests that it signs with the user's key.
func (o *ollama) chat(ctx context.Context, request *api.ChatRequest, each api.ChatResponseFunc) error {
	if envconfig.UseAuth() || o.base.Hostname() == "ollama.com" {
		return o.client.Chat(ctx, request, each)
	}
	response, err := sendJSON(ctx, o.http, o.base.JoinPath("api/chat"), request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body := io.LimitReader(response.Body, largestResponse)
	if response.StatusCode >= http.StatusBadRequest {
		said, _ := io.ReadAll(body) // the status is enough
		failure := api.StatusError{StatusCode: response.StatusCode, Status: http.StatusText(response.StatusCode)}
		if json.Unmarshal(said, &failure) != nil {
			failure.ErrorMessage = string(said)
		}
		return failure
	}
	for stream := json.NewDecoder(body); stream.More(); {
		var piece struct {
			api.ChatResponse
			// This one is read in a single pass, unlike the api.Message that it hides.
			Message struct{ Content, Thinking string } `json:"message"`
			Error   string
		}
		if err := stream.Decode(&piece); err != nil {
			return err
		}
		if piece.Error != "" {
			return errors.New(piece.Error)
		}
		piece.ChatResponse.Message = api.Message{Content: piece.Message.Content, Thinking: piece.Message.Thinking}
		if err := each(piece.ChatResponse); err != nil {
			return err
		}
	}
	return nil
}

// explain names the cure for an error of the client.
func (o *ollama) explain(err error) callError {
	status, _ := errors.AsType[api.StatusError](err)
	_, unauthorized := errors.AsType[api.AuthorizationError](err)
	transport, unreachable := errors.AsType[*url.Error](err)
	said := quote(cmp.Or(status.ErrorMessage, err.Error()), o.opts.APIKey)
	fail := func(format string, args ...any) string {
		return "Ollama at " + origin(o.base) + " " + fmt.Sprintf(format, args...)
	}
	switch code := status.StatusCode; {
	case unreachable:
		return callError{message: fail("cannot be reached (%v); start it with `ollama serve`, or set %s", transport.Err, o.opts.urlSetting()), mayPass: true, cost: transportCost(err)}
	case unauthorized, code == http.StatusUnauthorized, code == http.StatusForbidden:
		return callError{message: fail("refused the credentials; set %s to a valid key, or run `ollama signin`", o.opts.keySetting())}
	case code == http.StatusNotFound:
		return callError{message: fail("has no model %q; run `ollama pull %s`, or correct LCM_SUMMARY_MODEL", o.opts.Model, o.opts.Model)}
	case code == http.StatusTooManyRequests, code == http.StatusServiceUnavailable:
		return callError{message: fail("is overloaded or over its rate limit (%d: %s); lower LCMD_CONCURRENCY, or run again later", code, said), mayPass: true}
	case code >= 400 && code < 500:
		return callError{message: fail("rejected the request (%d: %s); check %s, and update Ollama", code, said, o.opts.urlSetting()), said: said, mayBeRequest: true}
	}
	return callError{
		message: fail("failed (%s); see its log, restart it, and if it is short of memory lower LCMD_CONTEXT_WINDOW", said), said: said,
		mayPass: true, mayBeRequest: true, cost: mayCostPrompt,
	}
}
