package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

func TestASlowModelHoldsUpNeitherOtherToolsNorSIGTERM(t *testing.T) {
	t.Parallel()
	const questions = 5
	waiting, release := make(chan struct{}, questions), make(chan struct{})
	defer close(release)
	server := testkit.NewOllama(t, 8192, func(testkit.Call) testkit.Answer {
		waiting <- struct{}{}
		<-release
		return testkit.Answer{}
	})
	m := newMachine(t, testkit.NewDB(t, "0.15"))
	m.Add("agent:a:main", []sample.Message{{Role: "user", Text: "Our veterinarian visits on Tuesdays."}})
	m.useModel(server.URL, "slow")
	session, process := m.startMCP("--all")
	defer session.Close()
	defer process.Kill() //nolint:errcheck // it should have ended
	ask := &mcp.CallToolParams{Name: "lcm_expand_query", Arguments: toolArguments{"prompt": "veterinarian?", "timeoutMs": 120_000}}
	answered := make(chan error, questions)
	for range questions {
		go func() {
			_, err := session.CallTool(t.Context(), ask)
			answered <- err
		}()
		<-waiting
	}
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "lcm_grep", Arguments: toolArguments{"pattern": "Tuesdays"}})
	if err != nil || !strings.HasPrefix(textOf(result), "msg#1 ") || len(answered) > 0 {
		t.Fatalf("got %v, %v, after %d answers", result, err, len(answered))
	}
	testkit.Must(t, process.Signal(syscall.SIGTERM))
	ended := make(chan error)
	go func() { ended <- session.Wait() }()
	select {
	case <-ended:
	case <-time.After(time.Minute):
		t.Error("the server is still running")
	}
}

func TestNoMCPResultIsLargerThanTheHostShows(t *testing.T) {
	t.Parallel()
	m := newMachine(t, testkit.NewDB(t, "0.15"))
	var messages []sample.Message
	for i := range 300 {
		messages = append(messages, sample.Message{Role: "user", Text: fmt.Sprint("walrus ", i, strings.Repeat(" and so forth", 80))})
	}
	long := strings.Repeat("and so forth ", 20_000) + "the end"
	m.Add("agent:a:main", append(messages, sample.Message{Role: "user", Text: long}))
	_, call := m.connect("--all")
	shown := func(name string, arguments toolArguments) {
		text := textOf(call(name, arguments))
		if len(text) > 50_000 || len(text) < 20_000 {
			t.Errorf("%s gave %d characters: %.200s", name, len(text), text)
		}
	}
	shown("lcm_grep", toolArguments{"pattern": "walrus", "limit": 200})
	shown("lcm_describe", toolArguments{"id": "301", "tokenCap": 24_000})
	shown("lcm_expand_query", toolArguments{"prompt": "walrus", "tokenCap": 24_000, "maxTokens": 24_000})

	page := toolArguments{"id": "301", "tokenCap": 24_000}
	read := 0
	for read < len(long) {
		text := textOf(call("lcm_expand", page))
		_, body, _ := strings.Cut(text, "\n")
		body, cursor, isCut := strings.Cut(body, "\n\nTruncated. To continue, repeat this call with cursor: ")
		body = strings.TrimSuffix(body, "\n")
		if len(text) > 50_000 || !strings.HasPrefix(long[read:], body) || isCut != (read+len(body) < len(long)) {
			t.Fatalf("after %d bytes, got a page of %d characters", read, len(text))
		}
		read += len(body)
		page["cursor"] = strings.Trim(cursor, "\"\n")
	}
}
