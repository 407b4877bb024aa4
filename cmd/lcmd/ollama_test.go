package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"lcmd/internal/model"
	"lcmd/internal/model/provider"
	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

// realOllama returns the server and model that scripts/with-ollama.sh has set up.
func realOllama(t *testing.T) provider.Options {
	url, model := os.Getenv("TEST_OLLAMA_URL"), os.Getenv("TEST_OLLAMA_MODEL")
	if url == "" {
		t.Skip("needs a real Ollama server; run `make test-ollama`")
	}
	return provider.Options{Provider: "ollama", Model: model, BaseURL: url, Window: 4096, Timeout: 10 * time.Minute}
}

func TestRealOllamaProtocol(t *testing.T) {
	opts := realOllama(t)
	client, err := provider.Connect(t.Context(), opts)
	testkit.Must(t, err)
	complete := func(prompt string, limit int) model.Reply {
		reply, err := client.Complete(t.Context(), model.Request{System: "Answer briefly.", User: prompt, MaxTokens: limit})
		testkit.Must(t, err)
		return reply
	}
	if r := complete("What is the capital of France?", 300); r.CutOff ||
		!strings.Contains(r.Text, "Paris") || r.PromptTokens == 0 || r.ReplyTokens == 0 {
		t.Errorf("a plain question gave %+v", r)
	}
	if r := complete("Write a long story about the sea.", 4); !r.CutOff {
		t.Errorf("an answer that hit its limit gave %+v", r)
	}
	if r := complete(strings.Repeat("A ship sailed past the old harbour. ", 900), 20); !r.Overflow {
		t.Errorf("a prompt larger than the window gave %+v", r)
	}

	opts.Window = 1 << 30
	if wide, err := provider.Connect(t.Context(), opts); err != nil || wide.Window() >= 1<<30 {
		t.Errorf("the window is not held to the model's own (%v)", err)
	}
	opts.Model = "no-such-model"
	if _, err := provider.Connect(t.Context(), opts); err == nil || !strings.Contains(err.Error(), "ollama pull no-such-model") {
		t.Errorf("a missing model gave %v", err)
	}
}

func TestRealOllamaBehindV1ShowsItselfAndItsCuts(t *testing.T) {
	opts := realOllama(t)
	opts.Provider, opts.BaseURL, opts.LocalOnly = provider.OpenAI, opts.BaseURL+"/v1", true
	client, err := provider.Connect(t.Context(), opts)
	testkit.Must(t, err)
	// This is more than the model's largest context, whichever the server has given it.
	reply, err := client.Complete(t.Context(),
		model.Request{User: strings.Repeat("A ship sailed past the old harbour. ", 1200), MaxTokens: 16})
	if err != nil || !reply.Overflow {
		t.Errorf("a prompt larger than the context gave %+v, %v", reply, err)
	}
}

func TestRealOllamaCompactsAConversation(t *testing.T) {
	opts := realOllama(t)
	m := newMachine(t, testkit.NewDB(t, "0.15"), "LCM_FRESH_TAIL_COUNT=2", "LCMD_MIN_BACKLOG=400",
		"LCM_LEAF_CHUNK_TOKENS=2400", "LCMD_CONTEXT_WINDOW=4096")
	m.useModel(opts.BaseURL, opts.Model)
	text, err := os.ReadFile(testkit.Root() + "/testdata/chat.txt")
	testkit.Must(t, err)
	var messages []sample.Message
	for line := range strings.Lines(string(text)) {
		role, said, _ := strings.Cut(strings.TrimSpace(line), ": ")
		messages = append(messages, sample.Message{Role: role, Text: said, At: testkit.Yesterday})
	}
	m.Add("agent:main:main", messages)
	before := m.History()
	// A small model may ramble, and then lcmd is right to store nothing that night.
	for range 3 {
		if p := m.start(); p.status() == exitOK {
			break
		} else if m.Summaries() > 0 {
			t.Fatalf("a failed run stored a summary:\n%s", &p.stdout)
		}
	}
	m.Check(before)
	t.Log(m.Text(`SELECT content FROM summaries`))
	if got := m.Text(`SELECT model, token_count < source_message_token_count, content LIKE '%garden%'
		FROM summaries`); got != opts.Model+"|1|1" {
		t.Errorf("got summaries %q", got)
	}
}
