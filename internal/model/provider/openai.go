package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"lcmd/internal/model"

	"github.com/tidwall/gjson"
)

// openAI speaks Chat Completions, to OpenAI or to any compatible server.
type openAI struct {
	endpoint
	// newerLimit is set for a server that wants max_completion_tokens, which many others ignore.
	newerLimit atomic.Bool
	// Once a call has been answered, one of these says whether the server knows the field "store".
	takesStore, refusesStore atomic.Bool
}

func newOpenAI(opts Options, base *url.URL, g *gate) *openAI {
	base.Path = cmp.Or(base.Path, "/v1")
	o := &openAI{endpoint: newEndpoint(opts, base, g, "", nil)}
	o.newerLimit.Store(o.isOfficial)
	return o
}

func (o *openAI) inspect(ctx context.Context) (limits, serverIdentity, error) {
	if !o.isOfficial {
		found, identity, err := o.inspectCompatible(ctx)
		o.engine = identity.engine
		return found, identity, err
	}
	// OpenAI tells nothing but that the model exists.
	older := mentions(o.opts.Model, "gpt-3", "gpt-4")
	return limits{reasons: !older}, serverIdentity{}, o.describe(ctx, "models/"+url.PathEscape(o.opts.Model), &struct{}{})
}

func (o *openAI) body(request model.Request, newerLimit bool) object {
	var messages []object
	if request.System != "" {
		messages = append(messages, object{"role": "system", "content": request.System})
	}
	body := object{"model": o.opts.Model, "messages": append(messages, object{"role": "user", "content": request.User})}
	// Some servers reject a lower limit.
	limit := max(request.MaxTokens, 16)
	if newerLimit {
		body["max_completion_tokens"] = limit
	} else {
		body["max_tokens"] = limit
	}
	// Hosted reasoning models reject a temperature.
	if !newerLimit && !o.opts.IsHosted() {
		body["temperature"] = 0.2
	}
	// A stream shows that a slow model is still at work. llama.cpp also tells how far it has read.
	if o.engine != "" {
		body["stream"] = true
		body["stream_options"] = object{"include_usage": true}
	}
	if o.engine == llamaCpp {
		body["return_progress"] = true
	}
	if request.Schema != "" {
		body["response_format"] = object{"type": "json_schema", "json_schema": object{
			"name": "answer", "strict": isStrict(gjson.Parse(request.Schema)), "schema": dialect{}.fit(request.Schema),
		}}
	}
	return body
}

type chatCompletion struct {
	Choices []struct {
		FinishReason string `json:"finish_reason"`
		Message      struct {
			Content            chatContent
			Refusal, Reasoning string
			ReasoningContent   string `json:"reasoning_content"`
		}
	}
	Usage struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
		Total      int `json:"total_tokens"`
		Details    struct {
			Reasoning int `json:"reasoning_tokens"`
		} `json:"completion_tokens_details"`
		PromptDetails struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	}
	// Timings are llama.cpp's.
	Timings struct {
		Cached int `json:"cache_n"`
	}
}

// chatContent is a string, or on some servers a list of parts.
type chatContent []struct{ Type, Text string }

func (c *chatContent) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = chatContent{{"text", text}}
		return nil
	}
	return json.Unmarshal(data, (*[]struct{ Type, Text string })(c))
}

// postUnstored asks that the request not be kept, which OpenAI, also behind a proxy, may do otherwise.
// A compatible server that refuses the field is asked without it.
func (o *openAI) postUnstored(ctx context.Context, body object, into *chatCompletion) (response, error) {
	const path = "chat/completions"
	if o.refusesStore.Load() {
		return o.post(ctx, path, body, into)
	}
	body["store"] = false
	r, err := o.post(ctx, path, body, into)
	if err == nil {
		o.takesStore.Store(true)
	}
	if o.isOfficial || o.takesStore.Load() || !r.mayRefuseStore() {
		return r, err
	}
	delete(body, "store")
	r, err = o.post(ctx, path, body, into)
	if err == nil {
		o.refusesStore.Store(true)
	}
	return r, err
}

// mayRefuseStore reports whether a request was rejected for no other reason that we know. Not every server names the field.
func (r response) mayRefuseStore() bool {
	if r.status != http.StatusBadRequest && r.status != http.StatusUnprocessableEntity {
		return false
	}
	// An error may quote the whole request, so only its first words count.
	hasOtherCause := isSchemaRefusal(r.said) || r.isBadKey() || r.wantsNewerLimit() || r.isFiltered()
	return !hasOtherCause || mentions(r.said, "store")
}

func (r response) wantsNewerLimit() bool { return r.mentions("use 'max_completion_tokens'") }

func (r response) isFiltered() bool {
	return r.mentions(`"content_filter"`, `"content_policy_violation"`, `"invalid_prompt"`)
}

func (o *openAI) send(ctx context.Context, request model.Request) (answer, error) {
	var completion chatCompletion
	newerLimit := o.newerLimit.Load()
	r, err := o.postUnstored(ctx, o.body(request, newerLimit), &completion)
	isRejected := r.status == http.StatusBadRequest
	switch {
	case isRejected && !newerLimit && r.wantsNewerLimit():
		// A proxy stands before OpenAI.
		o.newerLimit.Store(true)
		return answer{}, callError{message: err.Error(), isTransient: true}
	case isRejected && r.isFiltered():
		return answer{failure: "the server's filter refused the prompt: " + r.said}, nil
	case err != nil:
		return answer{}, err
	case len(completion.Choices) == 0:
		return answer{}, o.noAnswer()
	}
	return completion.answer(o.opts.APIKey), nil
}

// answer reads the first choice. It keeps key out of any failure.
func (c chatCompletion) answer(key string) answer {
	choice := c.Choices[0]
	counted := c.Usage
	prompt := withCached(counted.Prompt, max(counted.PromptDetails.Cached, c.Timings.Cached))
	// Some servers count reasoning only in the total.
	reply := counted.Completion
	if prompt != 0 {
		reply = max(reply, counted.Total-prompt)
	}
	got := answer{
		usage:    usage{prompt, reply},
		reasoned: counted.Details.Reasoning > 0 || choice.Message.Reasoning+choice.Message.ReasoningContent != "",
	}
	for _, part := range choice.Message.Content {
		if part.Type == "text" {
			got.text += part.Text
		}
	}
	got.dropThoughts()
	switch reason := choice.FinishReason; {
	case choice.Message.Refusal != "":
		got.failure = "the model refused: " + quote(choice.Message.Refusal, key)
	case reason == "length":
		got.cutOff = true
		// A limit that was spent on no text went on hidden reasoning.
		got.reasoned = got.reasoned || strings.TrimSpace(got.text) == ""
	case reason != "stop" && reason != "eos":
		got.failure = stoppedBy(reason)
	}
	return got
}
