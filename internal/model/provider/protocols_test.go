package provider

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"lcmd/internal/model"
	"lcmd/internal/testkit"
)

func TestEachAPIsRequest(t *testing.T) {
	const (
		schema = `{"properties":{"maxItems":{"type":"array","maxItems":3,"items":{"enum":["a"]}},"b":{"type":"integer"}}}`
		strict = `{"properties":{"maxItems":{"type":"array","maxItems":3,"items":{"type":"string","enum":["a"]}},"b":{"type":"integer"}}}`
	)
	closed := strings.NewReplacer(`"maxItems":3,`, "", `}}}`, `}},"additionalProperties":false}`).Replace(strict)
	for provider, c := range map[string]struct {
		version, url, header, key string
		fields                    map[string]string
	}{
		Anthropic: {"/v1/", "/v1/messages", "X-Api-Key", testKey, map[string]string{
			"system": "Rules.", "messages.0.content": "Text.", "max_tokens": "100", "output_config.format.schema": closed,
		}},
		OpenAI: {"/v1", "/v1/chat/completions", "Authorization", "Bearer " + testKey, map[string]string{
			"messages.0.content": "Rules.", "messages.1.content": "Text.", "max_tokens": "100", "max_completion_tokens": "",
			"response_format.json_schema.schema": strict,
		}},
		Google: {"/v1beta", "/v1beta/models/small:generateContent", "X-Goog-Api-Key", testKey, map[string]string{
			"systemInstruction.parts.0.text": "Rules.", "contents.0.parts.0.text": "Text.",
			"generationConfig.maxOutputTokens": "100", "generationConfig.responseJsonSchema": strict,
		}},
	} {
		for _, version := range []string{"", c.version} {
			s := serve(t, nil, finished(provider))
			opts := s.options(provider)
			opts.BaseURL += version
			request := model.Request{System: "Rules.", User: "Text.", MaxTokens: 100, Schema: schema}
			reply, err := connect(t, opts).Complete(t.Context(), request)
			calls := s.calls()
			if err != nil || reply != (model.Reply{Text: "Done.", PromptTokens: 10, ReplyTokens: 5}) || len(calls) != 1 {
				t.Fatalf("%s: got %+v, %v in %d calls", provider, reply, err, len(calls))
			}
			if calls[0].url != c.url || calls[0].header.Get(c.header) != c.key {
				t.Errorf("%s: sent %v to %s", provider, calls[0].header, calls[0].url)
			}
			for path, want := range c.fields {
				if got := calls[0].Get(path).String(); got != want {
					t.Errorf("%s: %s is %s, want %s", provider, path, got, want)
				}
			}
		}
	}
}

func TestOutcomes(t *testing.T) {
	problem := func(status int, message string) page {
		return page{status: status, body: `{"error":{"message":"` + message + `"}}`}
	}
	for _, c := range []struct {
		provider string
		page     page
		want     string
	}{
		{Anthropic, ended(Anthropic, "Half", "max_tokens"), "cut off"},
		{Anthropic, ended(Anthropic, "Half", "model_context_window_exceeded"), "cut off"},
		{Anthropic, ended(Anthropic, "Half", "refusal"), "failure: .*refusal"},
		{Anthropic, ended(Anthropic, "Half", "pause_turn"), "failure: .*pause_turn"},
		{Anthropic, problem(413, ""), "overflow"},
		{Anthropic, problem(400, "Your credit balance is too low"), "outage: .*add credit"},
		{Anthropic, problem(529, "Overloaded"), "outage: .*LCMD_CONCURRENCY"},
		{Anthropic, problem(401, testKey), "outage: .*ANTHROPIC_API_KEY"},
		{Anthropic, page{body: `{}`}, "outage: .*ANTHROPIC_BASE_URL"},
		{OpenAI, ended(OpenAI, "Half", "length"), "cut off"},
		{OpenAI, ended(OpenAI, "Half", "content_filter"), "failure: .*content_filter"},
		{OpenAI, ended(OpenAI, "Half", ""), "failure: .*did not finish"},
		{OpenAI, ended(OpenAI, "<think>Hm.</think> Done.", "stop"), "text: Done."},
		{OpenAI, page{body: `{"choices":[{"message":{"content":[{"type":"thinking"},{"type":"text","text":"Done."}]},
			"finish_reason":"stop"}]}`}, "text: Done."},
		{OpenAI, page{body: `{"choices":[{"message":{"content":null,"refusal":"No."},"finish_reason":"stop"}]}`}, "failure: .*refused"},
		{OpenAI, page{status: 400, body: `{"error":{"code":"content_filter"}}`}, "failure: .*filter"},
		{OpenAI, page{status: 400, body: `{"error":{"message":"Failed","metadata":{"raw":"no roles"}}}`}, "outage: .*Failed: no roles"},
		{OpenAI, page{status: 429, body: `{"error":{"code":"insufficient_quota"}}`}, "outage: .*add credit"},
		{OpenAI, page{body: `{"error":{"code":429,"message":"upstream"}}`}, "outage: .*rate limit"},
		{OpenAI, page{body: `<html>`}, "outage: .*OPENAI_BASE_URL"},
		{OpenAI, problem(404, "unknown"), "outage: .*LCM_SUMMARY_MODEL"},
		{OpenAI, problem(500, "bad header "+testKey), "outage: .*bad header [key]"},
		{Google, ended(Google, "Half", "MAX_TOKENS"), "cut off"},
		{Google, ended(Google, "Half", "SAFETY"), "failure: .*SAFETY"},
		{Google, page{body: `{"promptFeedback":{"blockReason":"PROHIBITED_CONTENT"}}`}, "failure: .*PROHIBITED_CONTENT"},
		{Google, page{status: 400, body: `{"error":{"details":[{"reason":"API_KEY_INVALID"}]}}`}, "outage: .*GEMINI_API_KEY"},
		{Google, page{status: 429, body: `{"error":{"details":[{},{"retryDelay":"300s"}]}}`}, "outage: .*5m0s"},
	} {
		t.Run(c.provider, func(t *testing.T) {
			t.Parallel()
			reply, err := complete(t, serve(t, nil, c.page).options(c.provider))
			expectOutcome(t, reply, err, c.want)
		})
	}
}

// expectOutcome takes the start of the outcome and, after ".*", words in the rest.
func expectOutcome(t *testing.T, reply model.Reply, err error, want string) {
	t.Helper()
	got := "text: " + reply.Text
	switch {
	case errors.Is(err, model.ErrTokenLimit):
		got = "over budget"
	case err != nil:
		got = "outage: " + err.Error()
	case reply.Overflow:
		got = "overflow"
	case reply.Failure != "":
		got = "failure: " + reply.Failure
	case reply.CutOff:
		got = "cut off"
	}
	start, words, _ := strings.Cut(want, ".*")
	if !strings.HasPrefix(got, start) || !strings.Contains(got, words) || strings.Contains(got, testKey) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUsageIsEstimatedWhereNoneIsGiven(t *testing.T) {
	s := serve(t, nil, page{body: `{"choices":[{"message":{"content":"A summary."},"finish_reason":"stop"}]}`})
	opts := s.options(OpenAI)
	opts.APIKey = ""
	reply, err := complete(t, opts)
	if err != nil || reply.PromptTokens != 5 || reply.ReplyTokens != 3 || s.calls()[0].header.Get("Authorization") != "" {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestReasoningGetsRoom(t *testing.T) {
	for provider, c := range map[string]struct{ reason, limit string }{
		Ollama: {"length", "options.num_predict"}, OpenAI: {"length", "max_tokens"},
		Anthropic: {"max_tokens", "max_tokens"}, Google: {"MAX_TOKENS", "generationConfig.maxOutputTokens"},
	} {
		s := serve(t, shown, ended(provider, "", c.reason), finished(provider))
		client := connect(t, s.options(provider))
		for _, tokens := range []int{20, 10} {
			reply, err := client.Complete(t.Context(), model.Request{User: "Text.", MaxTokens: 100})
			if err != nil || reply.Text != "Done." || reply.PromptTokens != tokens {
				t.Errorf("%s: got %+v, %v", provider, reply, err)
			}
		}
		if got := s.calls()[2].Get(c.limit).Int(); got != 100+usualRoom {
			t.Errorf("%s: the next request had a limit of %d", provider, got)
		}
	}
}

func TestConnectLearnsTheLimits(t *testing.T) {
	for _, c := range []struct {
		provider string
		pages    map[string]string
		want     limits
	}{
		{Anthropic, map[string]string{"/v1/models/small": `{"max_input_tokens":9000,"max_tokens":500,
			"capabilities":{"thinking":{"types":{"adaptive":{"supported":true}}}}}`}, limits{9000, 500, true}},
		{Google, map[string]string{
			"/v1beta/models/small": `{"inputTokenLimit":9000,"outputTokenLimit":500,"thinking":true}`,
		}, limits{9000, 500, true}},
		{OpenAI, map[string]string{
			"/v1/models": `{"data":[{"id":"other","max_model_len":1},{"id":"small","max_model_len":9000}]}`,
		}, limits{context: 9000}},
		{OpenAI, map[string]string{
			"/v1/models": `{"data":[{"owned_by":"llamacpp"}]}`, "/props": `{"default_generation_settings":{"n_ctx":9000}}`,
		}, limits{context: 9000}},
	} {
		if client := connect(t, serve(t, c.pages).options(c.provider)); client.limits != c.want || client.Window() != 9000 {
			t.Errorf("%v: got %+v", c.pages, client.limits)
		}
	}
}

func TestAProxyForOpenAIGetsItsNewerLimit(t *testing.T) {
	refusal := page{status: 400, body: `{"error":{"message":"Unsupported parameter. Use 'max_completion_tokens' instead."}}`}
	s := serve(t, nil, refusal, finished(OpenAI))
	reply, err := complete(t, s.options(OpenAI))
	expectOutcome(t, reply, err, "text: Done.")
	if c := s.calls()[1]; c.Get("max_completion_tokens").Int() != 100 || c.Get("max_tokens").Exists() || c.Get("temperature").Exists() {
		t.Errorf("sent %s", c.Raw)
	}
}

func TestAMakersOwnServerMustKnowTheModel(t *testing.T) {
	s := serve(t, nil)
	base, err := url.Parse(s.URL)
	testkit.Must(t, err)
	own := newOpenAI(s.options(OpenAI), base, &gate{})
	own.isOfficial = true
	if got, _, err := own.inspect(t.Context()); !got.reasons || err == nil || !strings.Contains(err.Error(), `no model "small"`) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestWhatConnectRefuses(t *testing.T) {
	stopped := serve(t, nil)
	stopped.Close()
	opts := stopped.options(OpenAI)
	reply, err := complete(t, opts)
	expectOutcome(t, reply, err, "outage: .*OPENAI_BASE_URL")
	opts.APIKey += "\nmore"
	reply, err = complete(t, opts)
	expectOutcome(t, reply, err, "outage: .*line break")
	if _, err := Connect(t.Context(), Options{Provider: Command, Model: "cat", LocalOnly: true}); !errors.As(err, &model.NotLocalError{}) {
		t.Errorf("got %v", err)
	}
}
