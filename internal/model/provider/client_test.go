package provider

import (
	"cmp"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"lcmd/internal/model"
	"lcmd/internal/testkit"
)

func options(url string) Options {
	return Options{Provider: "ollama", Model: "small", BaseURL: url, Window: 32768, Timeout: time.Minute, RetryFor: 400 * time.Millisecond}
}

func complete(t *testing.T, opts Options) (model.Reply, error) {
	t.Helper()
	client, err := Connect(t.Context(), opts)
	if err != nil {
		return model.Reply{}, err
	}
	return client.Complete(t.Context(), model.Request{System: "Rules.", User: "A long record.", MaxTokens: 100})
}

func TestARequestLeavesOllamaNoRoomToCutOrThink(t *testing.T) {
	for modelsLimit, want := range map[int]int{8192: 8192, 131072: 32768} {
		server := testkit.NewOllama(t, modelsLimit, func(testkit.Call) testkit.Answer { return testkit.Answer{Text: "A summary."} })
		opts := options(server.URL + "/v1/")
		opts.APIKey = "key"
		reply, err := complete(t, opts)
		if err != nil || reply != (model.Reply{Text: "A summary.", PromptTokens: 6, ReplyTokens: 3}) {
			t.Fatalf("got %+v, %v", reply, err)
		}
		c := server.Calls()[0]
		if *c.Think || *c.Truncate || *c.Shift || c.Options.NumCtx != want || c.Options.NumPredict != 100 ||
			c.Messages[0].Role != "system" || c.Authorization != "Bearer key" {
			t.Errorf("sent %+v", c)
		}
	}
}

func TestFailuresAreToldApart(t *testing.T) {
	status := func(code int, message string) testkit.Answer {
		return testkit.Answer{Status: code, Text: `{"error":"` + message + `"}`}
	}
	fine := testkit.Answer{Text: "OK"}
	for name, c := range map[string]struct {
		// first answers the first call, later its retries, and probe a trivial request.
		first, later, probe testkit.Answer
		reply               model.Reply
		cure                string
	}{
		"cut off":          {first: testkit.Answer{DoneReason: "length"}, reply: model.Reply{CutOff: true, PromptTokens: 6}},
		"a passing fault":  {first: status(500, "oops"), later: fine, reply: model.Reply{Text: "OK", PromptTokens: 6, ReplyTokens: 1}},
		"a server fault":   {first: status(500, "oops"), cure: "see its log"},
		"a bad key":        {first: status(401, "no"), later: fine, cure: "OLLAMA_API_KEY"},
		"a rate limit":     {first: status(429, "slow down"), probe: fine, cure: "LCMD_CONCURRENCY"},
		"no body":          {first: testkit.Answer{Status: 503}, probe: fine, cure: "not ready yet (503: Service Unavailable)"},
		"a bare refusal":   {first: testkit.Answer{Status: 401}, later: fine, cure: "OLLAMA_API_KEY"},
		"several lines":    {first: testkit.Answer{Status: 400, Text: "{\n\"error\": \"bad option\"\n}"}, cure: "(400: bad option)"},
		"a broken stream":  {first: testkit.Answer{Status: 200, Text: `{"message":{"content":"Half"}}`}, cure: "no complete answer"},
		"a web page":       {first: testkit.Answer{Status: 200, Text: "<html>"}, cure: "see its log"},
		"a missing model":  {first: status(404, "not found"), cure: "ollama pull small"},
		"this prompt only": {first: status(500, "runner crashed"), probe: fine, reply: model.Reply{Failure: "runner crashed"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testkit.NewOllama(t, 8192, func(call testkit.Call) testkit.Answer {
				switch {
				case call.N == 1:
					return c.first
				case call.Options.NumPredict == 1:
					return cmp.Or(c.probe, c.first)
				}
				return cmp.Or(c.later, c.first)
			})
			reply, err := complete(t, options(server.URL))
			if err != nil || reply.Failure != "" {
				reply.PromptTokens, reply.ReplyTokens = 0, 0
			}
			if c.reply.Failure != "" && strings.Contains(reply.Failure, c.reply.Failure) {
				reply.Failure = c.reply.Failure
			}
			if reply != c.reply || (err != nil) != (c.cure != "") || err != nil && !strings.Contains(err.Error(), c.cure) {
				t.Errorf("got %+v, %v; want %+v, %q", reply, err, c.reply, c.cure)
			}
		})
	}
}

func TestAServerThatFailsOnEveryRealPromptIsDown(t *testing.T) {
	client, err := Connect(t.Context(), options(testkit.NewOllama(t, 8192, func(call testkit.Call) testkit.Answer {
		if call.Options.NumPredict == 1 {
			return testkit.Answer{Text: "OK"}
		}
		return testkit.Answer{Status: 500, Text: `{"error":"runner stopped"}`}
	}).URL))
	testkit.Must(t, err)
	for i, isDown := range []bool{false, false, true} {
		if _, err := client.Complete(t.Context(), model.Request{User: "A record.", MaxTokens: 9}); (err != nil) != isDown {
			t.Errorf("call %d gave %v", i+1, err)
		}
	}
}

func TestASlowAnswerIsThatRequestsFailure(t *testing.T) {
	release := make(chan struct{})
	server := testkit.NewOllama(t, 8192, func(call testkit.Call) testkit.Answer {
		if call.N == 1 {
			<-release
		}
		return testkit.Answer{Text: "OK"}
	})
	defer close(release)
	opts := options(server.URL)
	opts.Timeout = time.Second
	if reply, err := complete(t, opts); err != nil || !strings.Contains(reply.Failure, "LCMD_CALL_TIMEOUT") {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestConnectNamesTheCure(t *testing.T) {
	stopped := testkit.NewOllama(t, 8192, testkit.Sound)
	stopped.Close()
	embedder := testkit.NewOllama(t, 8192, testkit.Sound)
	tiny := testkit.NewOllama(t, 512, testkit.Sound)
	elsewhere := testkit.NewOllama(t, 8192, testkit.Sound)
	embedder.Show("capabilities", []string{"embedding"})
	redirecting := httptest.NewServer(http.RedirectHandler(elsewhere.URL+"/api/show", http.StatusTemporaryRedirect))
	defer redirecting.Close()
	for url, cure := range map[string]string{
		strings.Replace(stopped.URL, "//", "//me:secret@", 1): "ollama serve", embedder.URL: "chat model", tiny.URL: "context of 512",
		redirecting.URL: "redirects", "no url": "not a URL",
	} {
		_, err := Connect(t.Context(), options(url))
		if err == nil || !strings.Contains(err.Error(), cure) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want it to name %q", err, cure)
		}
	}
}

func TestAModelThatRunsElsewhereIsNotLocal(t *testing.T) {
	server := testkit.NewOllama(t, 8192, testkit.Sound)
	server.Show("remote_host", "https://hosted.example")
	opts := options(server.URL)
	if _, err := Connect(t.Context(), opts); err != nil {
		t.Errorf("a model that the user chose gave %v", err)
	}
	opts.LocalOnly = true
	if _, err := Connect(t.Context(), opts); !errors.As(err, &model.NotLocalError{}) {
		t.Errorf("got %v", err)
	}
	for host, want := range map[string]bool{
		"localhost": true, "::1": true, "192.168.1.9": true, "gpu.local": true, "ollama.com": false, "203.0.113.9": false,
	} {
		if isLocal(host) != want {
			t.Errorf("isLocal(%q) is not %t", host, want)
		}
	}
}

func TestAnOllamaCallTakesLittleMemory(t *testing.T) {
	client := connect(t, options(testkit.NewOllama(t, 8192, testkit.Sound).URL))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := client.Complete(t.Context(), small)
	testkit.Must(t, err)
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; taken > 2<<20 {
		t.Errorf("it took %d bytes", taken)
	}
}

func TestAnOllamaCallIsSignedAsOllamasClientSigns(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("OLLAMA_AUTH", "1")
	_, private, err := ed25519.GenerateKey(nil)
	testkit.Must(t, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	testkit.Must(t, err)
	testkit.Must(t, os.Mkdir(filepath.Join(home, ".ollama"), 0o700))
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})
	testkit.Must(t, os.WriteFile(filepath.Join(home, ".ollama", "id_ed25519"), key, 0o600))
	s := serve(t, shown, finished(Ollama))
	_, err = complete(t, options(s.URL))
	testkit.Must(t, err)
	call := s.calls()[0]
	signature := base64.StdEncoding.EncodeToString(ed25519.Sign(private, []byte("POST,"+call.url)))
	if got := call.header.Get("Authorization"); !strings.Contains(call.url, "?ts=") || !strings.HasSuffix(got, ":"+signature) {
		t.Errorf("%s was signed with %q", call.url, got)
	}
}

func TestAnOllamaConnectionThatBreaksOffMayHaveCostAll(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/chat" {
			w.Header().Set("Content-Length", "1000")
		}
		_, _ = io.WriteString(w, "{}\n")
	}))
	defer server.Close()
	opts := options(server.URL)
	opts.RetryFor = time.Nanosecond
	reply, err := complete(t, opts)
	expectOutcome(t, reply, err, "outage: .*no complete answer")
	if reply.ReplyTokens < 100 {
		t.Errorf("it counted %d tokens of answer", reply.ReplyTokens)
	}
}
