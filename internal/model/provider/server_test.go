package provider

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"lcmd/internal/testkit"
)

const testKey = "sk-test-0123456789"

// page is a scripted response.
type page struct {
	status           int
	body, retryAfter string
}

// sent is a POST as it arrived.
type sent struct {
	gjson.Result
	url    string
	header http.Header
	at     time.Time
}

type server struct {
	*httptest.Server
	mu    sync.Mutex
	posts []sent
}

// serve answers the paths in described from there, and each other POST with the next page, or the last.
func serve(t *testing.T, described map[string]string, pages ...page) *server {
	s := &server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, ok := described[r.URL.Path]; ok {
			_, _ = io.WriteString(w, body)
			return
		}
		if r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		p := pages[min(len(s.posts), len(pages)-1)]
		s.posts = append(s.posts, sent{gjson.ParseBytes(body), r.URL.String(), r.Header, time.Now()})
		s.mu.Unlock()
		if p.retryAfter != "" {
			w.Header().Set("Retry-After", p.retryAfter)
		}
		if strings.HasPrefix(p.body, "data:") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		w.WriteHeader(cmp.Or(p.status, http.StatusOK))
		_, _ = io.WriteString(w, p.body+"\n")
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *server) calls() []sent {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.posts)
}

func (s *server) options(provider string) Options {
	opts := options(s.URL)
	opts.Provider, opts.APIKey = provider, testKey
	return opts
}

func connect(t *testing.T, opts Options) *Client {
	t.Helper()
	client, err := Connect(t.Context(), opts)
	testkit.Must(t, err)
	return client
}

var shown = map[string]string{"/api/show": `{}`}

// ended is an answer in a provider's format that used 10 and 5 tokens.
func ended(provider, text, reason string) page {
	return page{body: strings.NewReplacer("TEXT", text, "REASON", reason).Replace(map[string]string{
		Ollama: `{"message":{"content":"TEXT","thinking":"Hm."},"done":true,"done_reason":"REASON","prompt_eval_count":10,"eval_count":5}`,
		Anthropic: `{"content":[{"type":"thinking","thinking":"Hm."},{"type":"text","text":"TEXT"}],"stop_reason":"REASON",
			"usage":{"input_tokens":7,"cache_read_input_tokens":2,"cache_creation_input_tokens":1,"output_tokens":5}}`,
		OpenAI: `{"choices":[{"message":{"content":"TEXT","reasoning_content":"Hm.","refusal":null},"finish_reason":"REASON"}],
			"usage":{"prompt_tokens":10,"completion_tokens":5}}`,
		Google: `{"candidates":[{"content":{"parts":[{"text":"Hm.","thought":true},{"text":"TEXT"}]},"finishReason":"REASON"}],
			"usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":2,"thoughtsTokenCount":3}}`,
	}[provider])}
}

func finished(provider string) page {
	return ended(provider, "Done.", cmp.Or(map[string]string{Anthropic: "end_turn", Google: "STOP"}[provider], "stop"))
}
