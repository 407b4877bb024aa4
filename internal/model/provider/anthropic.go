package provider

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"lcmd/internal/model"
)

// statusOverloaded is Anthropic's own status.
const statusOverloaded = 529

// anthropicLacks are the keywords that its structured outputs refuse.
var anthropicLacks = []string{
	"minItems", "maxItems", "uniqueItems", "minLength", "maxLength",
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
}

// anthropic speaks the Messages API.
type anthropic struct{ endpoint }

func newAnthropic(opts Options, base *url.URL, g *gate) anthropic {
	base.Path = strings.TrimSuffix(base.Path, "/v1") + "/v1"
	return anthropic{newEndpoint(opts, base, g, "X-Api-Key", map[string]string{"Anthropic-Version": "2023-06-01"})}
}

func (a anthropic) inspect(ctx context.Context) (limits, serverIdentity, error) {
	var described struct {
		Input        int `json:"max_input_tokens"`
		Output       int `json:"max_tokens"`
		Capabilities struct {
			Thinking struct {
				Types struct{ Adaptive struct{ Supported bool } }
			}
		}
	}
	err := a.describe(ctx, "models/"+url.PathEscape(a.opts.Model), &described)
	// Only models that choose when to think may do so unasked.
	found := limits{described.Input, described.Output, described.Capabilities.Thinking.Types.Adaptive.Supported}
	if err != nil || a.opts.IsHosted() {
		return found, serverIdentity{}, err
	}
	// Several local engines speak this API too.
	listed, shown, err := a.inspectCompatible(ctx)
	found.context = cmp.Or(found.context, listed.context)
	return found, shown, err
}

// body sets neither temperature nor thinking: the values that are allowed differ by model.
func (a anthropic) body(request model.Request) object {
	body := object{"model": a.opts.Model, "max_tokens": request.MaxTokens, "messages": []object{{"role": "user", "content": request.User}}}
	if request.System != "" {
		body["system"] = request.System
	}
	if request.Schema != "" {
		// Closing each part of an allOf would leave no value that fits them all.
		schema := dialect{without: anthropicLacks, closed: !strings.Contains(request.Schema, `"allOf"`)}.fit(request.Schema)
		body["output_config"] = object{"format": object{"type": "json_schema", "schema": schema}}
	}
	return body
}

type anthropicMessage struct {
	Content    []struct{ Type, Text string }
	StopReason string `json:"stop_reason"`
	Usage      struct {
		Input      int `json:"input_tokens"`
		CacheWrite int `json:"cache_creation_input_tokens"`
		CacheRead  int `json:"cache_read_input_tokens"`
		Output     int `json:"output_tokens"`
	}
}

func (a anthropic) send(ctx context.Context, request model.Request) (answer, error) {
	var message anthropicMessage
	if _, err := a.post(ctx, "messages", a.body(request), &message); err != nil {
		return answer{}, err
	}
	if message.Content == nil && message.StopReason == "" {
		return answer{}, a.noAnswer()
	}
	return message.answer(), nil
}

func (m anthropicMessage) answer() answer {
	got := answer{usage: usage{m.Usage.Input + m.Usage.CacheWrite + m.Usage.CacheRead, m.Usage.Output}}
	for _, block := range m.Content {
		switch block.Type {
		case "text":
			got.text += block.Text
		case "thinking", "redacted_thinking":
			got.reasoned = true
		}
	}
	got.dropThoughts()
	switch m.StopReason {
	case "end_turn":
	case "max_tokens", "model_context_window_exceeded":
		got.cutOff = true
	default:
		got.failure = stoppedBy(m.StopReason)
	}
	return got
}
