package provider

import (
	"context"
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"time"

	"lcmd/internal/model"
)

// google speaks the Gemini API.
type google struct {
	endpoint
	gate *gate
	path string
}

var endsInVersion = regexp.MustCompile(`/v\d\w*$`)

func newGoogle(opts Options, base *url.URL, g *gate) google {
	if !endsInVersion.MatchString(base.Path) {
		base.Path += "/v1beta"
	}
	path := "models/" + url.PathEscape(strings.TrimPrefix(opts.Model, "models/"))
	return google{newEndpoint(opts, base, g, "X-Goog-Api-Key", nil), g, path}
}

func (g google) inspect(ctx context.Context) (limits, serverIdentity, error) {
	var described struct {
		InputTokenLimit, OutputTokenLimit int
		Thinking                          bool
	}
	err := g.describe(ctx, g.path, &described)
	found := limits{described.InputTokenLimit, described.OutputTokenLimit, described.Thinking}
	return found, serverIdentity{doubt: g.fail("speaks the API of a hosted service")}, err
}

type generatedContent struct {
	Candidates []struct {
		FinishReason string
		Content      struct {
			Parts []struct {
				Text    string
				Thought bool
			}
		}
	}
	PromptFeedback struct{ BlockReason string }
	UsageMetadata  struct{ PromptTokenCount, CachedContentTokenCount, CandidatesTokenCount, ThoughtsTokenCount int }
}

func (g google) send(ctx context.Context, request model.Request) (answer, error) {
	config := object{"maxOutputTokens": request.MaxTokens}
	body := object{"contents": []object{{"role": "user", "parts": []object{{"text": request.User}}}}, "generationConfig": config}
	if request.System != "" {
		body["systemInstruction"] = object{"parts": []object{{"text": request.System}}}
	}
	if request.Schema != "" {
		config["responseMimeType"] = "application/json"
		config["responseJsonSchema"] = dialect{}.fit(request.Schema)
	}
	var generated generatedContent
	r, err := g.post(ctx, g.path+":generateContent", body, &generated)
	if err != nil {
		g.gate.hold(retryDelay(r.body))
		return answer{}, err
	}
	counted := generated.UsageMetadata
	prompt := withCached(counted.PromptTokenCount, counted.CachedContentTokenCount)
	got := answer{usage: usage{prompt, counted.CandidatesTokenCount + counted.ThoughtsTokenCount}, reasoned: counted.ThoughtsTokenCount > 0}
	if reason := generated.PromptFeedback.BlockReason; reason != "" {
		got.failure = stoppedBy(reason)
		return got, nil
	}
	if len(generated.Candidates) == 0 {
		return answer{}, g.noAnswer()
	}
	candidate := generated.Candidates[0]
	for _, part := range candidate.Content.Parts {
		if part.Thought {
			got.reasoned = true
		} else {
			got.text += part.Text
		}
	}
	switch candidate.FinishReason {
	case "STOP":
	case "MAX_TOKENS", "CONTINUATION":
		got.cutOff = true
	default:
		got.failure = stoppedBy(candidate.FinishReason)
	}
	return got, nil
}

// retryDelay reads the wait that Google puts in an error's details, in place of Retry-After.
func retryDelay(body []byte) time.Duration {
	var failed struct {
		Error struct{ Details []struct{ RetryDelay string } }
	}
	_ = json.Unmarshal(body, &failed) // any other body asks for no wait
	for _, detail := range failed.Error.Details {
		if delay, err := time.ParseDuration(detail.RetryDelay); err == nil {
			return delay
		}
	}
	return 0
}
