package provider

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"lcmd/internal/model"
	"lcmd/internal/testkit"
)

// counting connects to a server whose count of a prompt follows from its size in tokens.
func counting(t *testing.T, provider string, count func(size int) int) (*Client, *atomic.Int32) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Method != http.MethodPost || r.URL.Path == "/api/show" {
			_, _ = io.WriteString(w, "{}")
			return
		}
		calls.Add(1)
		n := fmt.Sprint(count(len(body) / 4))
		counted := strings.NewReplacer(`":10,`, `":`+n+`,`, `"input_tokens":7`, `"input_tokens":`+n)
		_, _ = counted.WriteString(w, finished(provider).body)
	}))
	t.Cleanup(server.Close)
	opts := options(server.URL)
	opts.Provider = provider
	return connect(t, opts), &calls
}

func askOfSize(t *testing.T, client *Client, size int) model.Reply {
	t.Helper()
	reply, err := client.Complete(t.Context(), model.Request{User: strings.Repeat("sea ", size), MaxTokens: 700})
	testkit.Must(t, err)
	return reply
}

func TestNoAnswerToACutPromptIsGiven(t *testing.T) {
	for name, count := range map[string]func(int) int{
		"to a quarter":           func(size int) int { return min(size, 2500) },
		"by a twentieth":         func(size int) int { return min(size, 9500) },
		"with a poor tokenizer":  func(size int) int { return min(size*3/2, 12288) },
		"to make room to answer": func(size int) int { return min(size*3/2, 12288-700) },
		"to half of the context": func(size int) int {
			if size > 6000 {
				return 3002
			}
			return size
		},
	} {
		for _, provider := range []string{Ollama, OpenAI, Anthropic, Google} {
			client, calls := counting(t, provider, count)
			reply := askOfSize(t, client, 10_000)
			if !reply.Overflow || reply.Text != "" || reply.CutChecks != 1 || reply.PromptTokens == 0 || client.CutAt() == 0 {
				t.Errorf("%s, %s: got %+v", provider, name, reply)
			}
			before := calls.Load()
			if reply := askOfSize(t, client, 10_000); !reply.Overflow || calls.Load() != before {
				t.Errorf("%s, %s: the same size again gave %+v, or was sent", provider, name, reply)
			}
			if reply := askOfSize(t, client, 2000); reply.Text != "Done." {
				t.Errorf("%s, %s: a prompt that fits gave %+v", provider, name, reply)
			}
		}
	}
}

func TestALowCountIsNoCut(t *testing.T) {
	seen := 0
	for name, count := range map[string]func(int) int{
		"no count":           func(int) int { return 0 },
		"a stand-in count":   func(int) int { return 100 },
		"a thrifty one":      func(size int) int { return size * 2 / 5 },
		"a round count":      func(size int) int { return size - 1830 },
		"a cache of its own": func(size int) (count int) { count, seen = size-min(seen, size)+5, size; return count / 2 },
	} {
		client, calls := counting(t, OpenAI, count)
		const requests = 20
		for i := range requests {
			if reply := askOfSize(t, client, 10_000-37*i); reply.Text != "Done." {
				t.Fatalf("%s: got %+v", name, reply)
			}
		}
		if checks := calls.Load() - requests; checks > 2 {
			t.Errorf("%s: %d checks for %d requests", name, checks, requests)
		}
	}
}

func TestACutIsFoundAfterWholePrompts(t *testing.T) {
	client, _ := counting(t, OpenAI, func(size int) int { return min(size*4/5, 7321) })
	for size := 3000; size < 12_000; size += 500 {
		if reply := askOfSize(t, client, size); reply.Overflow != (size > 9000) {
			t.Errorf("%d tokens gave %+v", size, reply)
		}
	}
}

func TestCachedTokensThatAreCountedApartAreAdded(t *testing.T) {
	for _, c := range []struct{ provider, old, counts string }{
		{Ollama, `"prompt_eval_count":10`, `"prompt_eval_count":300,"prompt_eval_cached_count":3700`},
		{Ollama, `"prompt_eval_count":10`, `"prompt_eval_count":4000,"prompt_eval_cached_count":3700`},
		{OpenAI, `"prompt_tokens":10`, `"prompt_tokens":300,"prompt_tokens_details":{"cached_tokens":3700}`},
		{OpenAI, `"usage":{"prompt_tokens":10`, `"timings":{"cache_n":3700},"usage":{"prompt_tokens":300`},
		{Google, `"promptTokenCount":10`, `"promptTokenCount":300,"cachedContentTokenCount":3700`},
		{Anthropic, `"input_tokens":7,"cache_read_input_tokens":2`, `"input_tokens":300,"cache_read_input_tokens":3699`},
	} {
		server := serve(t, shown, page{body: strings.Replace(finished(c.provider).body, c.old, c.counts, 1)})
		if reply := askOfSize(t, connect(t, server.options(c.provider)), 4000); reply.Text != "Done." || reply.PromptTokens != 4000 {
			t.Errorf("%s gave %+v", c.counts, reply)
		}
	}
}

func TestLlamaCppIsCheckedOnlyIfThePromptMayNotFitItsContext(t *testing.T) {
	for size, checks := range map[int]int{1500: 0, 7000: 1} {
		client, _ := counting(t, OpenAI, func(size int) int { return size * 9 / 10 })
		client.server.engine = llamaCpp
		client.limits.context = 8192
		if reply := askOfSize(t, client, size); reply.CutChecks != checks {
			t.Errorf("a prompt of %d tokens gave %+v", size, reply)
		}
	}
}
