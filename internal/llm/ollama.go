package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/envconfig"
	"github.com/ollama/ollama/types/model"

	"lcmd/internal/tokens"
)

const (
	// Describing a model takes a working server no time.
	inspectTimeout = 10 * time.Second
	smallestWindow = 2048
)

// ollama uses the native API: the OpenAI-style one ignores num_ctx and think.
type ollama struct {
	opts    Options
	address string
	client  *api.Client
	window  int
}

func newOllama(opts Options) (*ollama, error) {
	base := envconfig.ConnectableHost()
	if opts.BaseURL != "" {
		var err error
		if base, err = url.Parse(strings.TrimSuffix(strings.TrimRight(opts.BaseURL, "/"), "/v1")); err != nil || base.Host == "" {
			return nil, errors.New("the provider's baseUrl in openclaw.json is not a URL such as http://127.0.0.1:11434")
		}
	}
	if opts.LocalOnly && (!isLocal(base.Hostname()) || strings.HasSuffix(opts.Model, ":cloud") || strings.HasSuffix(opts.Model, "-cloud")) {
		return nil, ErrHosted
	}
	return &ollama{opts: opts, address: base.Redacted(), client: api.NewClient(base, httpClient(opts.APIKey))}, nil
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

// inspect fixes the window: Ollama would lower too large a num_ctx without a word.
func (o *ollama) inspect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	shown, err := o.client.Show(ctx, &api.ShowRequest{Model: o.opts.Model})
	switch {
	case err != nil:
		failure := o.explain(err)
		failure.mayPass = failure.mayPass && ctx.Err() == nil
		return failure
	case o.opts.LocalOnly && shown.RemoteHost != "":
		return ErrHosted
	case shown.Capabilities != nil && !slices.Contains(shown.Capabilities, model.CapabilityCompletion):
		return fmt.Errorf("%s cannot write text; set LCM_SUMMARY_MODEL to a chat model", o.opts.Model)
	}
	o.window = o.opts.Window
	if most, ok := shown.ModelInfo[fmt.Sprint(shown.ModelInfo["general.architecture"], ".context_length")].(float64); ok {
		o.window = min(o.window, int(most))
	}
	if o.window < smallestWindow {
		return fmt.Errorf("%s has a context of %d tokens; set LCM_SUMMARY_MODEL to a model with %d or more", o.opts.Model, o.window, smallestWindow)
	}
	return nil
}

func (o *ollama) chat(ctx context.Context, request Request) (Reply, error) {
	var messages []api.Message
	if request.System != "" {
		messages = append(messages, api.Message{Role: "system", Content: request.System})
	}
	var text strings.Builder
	var last api.ChatResponse
	err := o.client.Chat(ctx, &api.ChatRequest{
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
		last = response
		return nil
	})
	switch {
	case err != nil && isOverflow(err):
		return Reply{Overflow: true}, nil
	case err != nil:
		return Reply{}, o.explain(err)
	case !last.Done:
		// The client reports neither an error status with no body nor a stream that breaks off.
		return Reply{}, callError{
			message: fmt.Sprintf("Ollama at %s sent no complete answer; check that it is running and not overloaded", o.address),
			mayPass: true, mayBeRequest: text.Len() > 0,
		}
	}
	return Reply{
		Text: text.String(), CutOff: last.DoneReason != "stop",
		PromptTokens: last.PromptEvalCount, ReplyTokens: last.EvalCount,
	}, nil
}

// isOverflow knows the wordings of Ollama's own runner and of llama.cpp's.
func isOverflow(err error) bool {
	message := strings.ToLower(err.Error())
	return slices.ContainsFunc([]string{"exceeds the context", "exceeds the available context", "longer than the context"},
		func(wording string) bool { return strings.Contains(message, wording) })
}

// explain names the cure for an error of the client.
func (o *ollama) explain(err error) callError {
	status, _ := errors.AsType[api.StatusError](err)
	_, unauthorized := errors.AsType[api.AuthorizationError](err)
	transport, unreachable := errors.AsType[*url.Error](err)
	said, _ := tokens.Cut(strings.TrimSpace(cmp.Or(status.ErrorMessage, err.Error())), 60)
	fail := func(format string, args ...any) string {
		return "Ollama at " + o.address + " " + fmt.Sprintf(format, args...)
	}
	switch code := status.StatusCode; {
	case unreachable:
		return callError{message: fail("cannot be reached (%v); start it with `ollama serve`, or set OLLAMA_HOST", transport.Err), mayPass: true}
	case unauthorized, code == http.StatusForbidden:
		return callError{message: fail("refused the credentials; set OLLAMA_API_KEY to a valid key, or run `ollama signin`")}
	case code == http.StatusNotFound:
		return callError{message: fail("has no model %q; run `ollama pull %s`, or correct LCM_SUMMARY_MODEL", o.opts.Model, o.opts.Model)}
	case code == http.StatusTooManyRequests, code == http.StatusServiceUnavailable:
		return callError{message: fail("is overloaded or over its rate limit (%d: %s); lower LCMD_CONCURRENCY, or run again later", code, said), mayPass: true}
	case code >= 400 && code < 500:
		return callError{message: fail("rejected the request (%d: %s); check OLLAMA_HOST, and update Ollama", code, said), mayBeRequest: true}
	}
	return callError{
		message: fail("failed (%s); see its log, restart it, and if it is short of memory lower LCMD_CONTEXT_WINDOW", said),
		mayPass: true, mayBeRequest: true,
	}
}
