package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"lcmd/internal/model"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/auth"
	"github.com/ollama/ollama/envconfig"
	"github.com/tidwall/gjson"
)

const ollamaChatPath = "/api/chat"

func (o *ollama) chatRequest(request model.Request) *api.ChatRequest {
	var messages []api.Message
	if request.System != "" {
		messages = append(messages, api.Message{Role: "system", Content: request.System})
	}
	return &api.ChatRequest{
		Model:    o.opts.Model,
		Messages: append(messages, api.Message{Role: "user", Content: request.User}),
		Format:   json.RawMessage(request.Schema),
		Think:    &o.think,
		// By default Ollama drops the start of a prompt that is too long, and says nothing.
		Truncate: new(false),
		Shift:    new(false),
		Options:  map[string]any{"num_ctx": o.window, "num_predict": request.MaxTokens, "temperature": 0.2},
	}
}

// send does the work of api.Client.Chat, which takes a buffer of 8 MB for each call.
func (o *ollama) send(ctx context.Context, request model.Request) (answer, error) {
	post, err := newRequest(ctx, o.base.JoinPath(ollamaChatPath), o.chatRequest(request))
	if err == nil {
		err = signForOllama(post)
	}
	if err != nil {
		return answer{}, err
	}
	got, err := o.http.Do(post)
	if err != nil {
		return answer{}, o.explain(err)
	}
	defer got.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(got.Body, largestResponse)) // a stream that broke off lacks its last piece
	if got.StatusCode >= http.StatusBadRequest {
		r := parseResponse(got.StatusCode, body, o.opts.APIKey)
		r.said = cmp.Or(r.said, http.StatusText(r.status))
		return answer{}, o.explainResponse(r)
	}
	return o.readStream(string(body))
}

// signForOllama proves who the user is with Ollama's own key, wherever its client does.
func signForOllama(post *http.Request) error {
	if !envconfig.UseAuth() && post.URL.Hostname() != "ollama.com" {
		return nil
	}
	post.URL.RawQuery = fmt.Sprint("ts=", time.Now().Unix())
	signature, err := auth.Sign(post.Context(), []byte(post.Method+","+ollamaChatPath+"?"+post.URL.RawQuery))
	post.Header.Set("Authorization", signature)
	return err
}

// readStream joins the pieces of an answer. There is one for each token, so only the last is decoded in full.
func (o *ollama) readStream(stream string) (got answer, err error) {
	var text strings.Builder
	var last api.ChatResponse
	for line := range strings.Lines(stream) {
		piece := gjson.Parse(line)
		if fault := piece.Get("error").Str; fault != "" {
			return answer{}, o.explainResponse(response{said: quote(fault, o.opts.APIKey)})
		}
		message := piece.Get("message")
		text.WriteString(message.Get("content").Str)
		// Some models think whatever they are told.
		got.reasoned = got.reasoned || message.Get("thinking").Str != ""
		if piece.Get("done").Bool() {
			err = json.Unmarshal([]byte(line), &last)
		}
	}
	if err != nil || !last.Done {
		return answer{}, callError{
			message:     o.fail("sent no complete answer; see its log, and check that it is running and not overloaded"),
			isTransient: true, mayBeRequest: true, cost: mayCostAll,
		}
	}
	got.text = text.String()
	got.cutOff = last.DoneReason != "stop"
	got.usage = usage{last.PromptEvalCount, last.EvalCount}
	if cached := last.PromptEvalCachedCount; cached != nil {
		got.usage.prompt = withCached(got.usage.prompt, *cached)
	}
	got.dropThoughts()
	return got, nil
}
