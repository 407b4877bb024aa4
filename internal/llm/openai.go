package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"
)

// openAI speaks Chat Completions, to OpenAI or to any compatible server.
type openAI struct {
	endpoint
	// modern is set for a server that wants max_completion_tokens, which many others ignore.
	modern atomic.Bool
}

func newOpenAI(opts Options, base *url.URL, g *gate) *openAI {
	base.Path = cmp.Or(base.Path, "/v1")
	o := &openAI{endpoint: newEndpoint(opts, base, g, "", nil)}
	o.modern.Store(o.makers)
	return o
}

func (o *openAI) inspect(ctx context.Context) (limits, error) {
	if o.makers {
		// OpenAI tells nothing but that the model exists.
		older := mentions(o.opts.Model, "gpt-3", "gpt-4")
		return limits{reasons: !older}, o.describe(ctx, "models/"+url.PathEscape(o.opts.Model), &struct{}{})
	}
	var list struct {
		Data []struct {
			ID         string
			Owner      string `json:"owned_by"`
			VLLM       int    `json:"max_model_len"`
			OpenRouter int    `json:"context_length"`
			Top        struct {
				Output int `json:"max_completion_tokens"`
			} `json:"top_provider"`
		}
	}
	err := o.describe(ctx, "models", &list)
	for _, model := range list.Data {
		switch {
		case model.Owner == "llamacpp":
			return o.inspectLlamaCpp(ctx)
		case model.ID == o.opts.Model:
			return limits{context: cmp.Or(model.VLLM, model.OpenRouter), output: model.Top.Output}, nil
		}
	}
	return limits{}, err
}

// inspectLlamaCpp reads the context of one slot, which is often far less than the model's.
func (o *openAI) inspectLlamaCpp(ctx context.Context) (limits, error) {
	var props struct {
		Slot struct {
			Context int `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	err := o.describe(ctx, "../props", &props)
	return limits{context: props.Slot.Context}, err
}

func (o *openAI) body(request Request, modern bool) object {
	var messages []object
	if request.System != "" {
		messages = append(messages, object{"role": "system", "content": request.System})
	}
	body := object{"model": o.opts.Model, "messages": append(messages, object{"role": "user", "content": request.User})}
	// Some servers reject a lower limit.
	limit := max(request.MaxTokens, 16)
	if modern {
		body["max_completion_tokens"] = limit
	} else {
		body["max_tokens"] = limit
	}
	// Hosted reasoning models reject a temperature.
	if !modern && !o.opts.IsHosted() {
		body["temperature"] = 0.2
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

func (o *openAI) send(ctx context.Context, request Request) (answer, error) {
	var completion chatCompletion
	modern := o.modern.Load()
	r, err := o.post(ctx, "chat/completions", o.body(request, modern), &completion)
	rejected := r.status == http.StatusBadRequest
	switch {
	case rejected && !modern && r.mentions("use 'max_completion_tokens'"):
		// A proxy stands before OpenAI.
		o.modern.Store(true)
		return answer{}, callError{message: err.Error(), mayPass: true}
	case rejected && r.mentions(`"content_filter"`, `"content_policy_violation"`, `"invalid_prompt"`):
		return answer{failure: "the server's filter refused the prompt: " + r.said}, nil
	case err != nil:
		return answer{}, err
	case len(completion.Choices) == 0:
		return answer{}, o.noAnswer()
	}
	choice, counted := completion.Choices[0], completion.Usage
	got := answer{
		// Some servers count reasoning only in the total.
		usage:    usage{counted.Prompt, max(counted.Completion, counted.Total-cmp.Or(counted.Prompt, counted.Total))},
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
		got.failure = "the model refused: " + quote(choice.Message.Refusal, o.opts.APIKey)
	case reason == "length":
		// A limit that was spent on no text went on hidden reasoning.
		got.cutOff, got.reasoned = true, got.reasoned || strings.TrimSpace(got.text) == ""
	case reason != "stop" && reason != "eos":
		got.failure = stoppedBy(reason)
	}
	return got, nil
}
