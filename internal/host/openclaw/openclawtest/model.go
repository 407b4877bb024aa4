package openclawtest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
)

type object = map[string]any

// Call is one use of a tool by the agent.
type Call struct {
	tool string
	args object
}

// Write has the agent write a whole file.
func Write(name, content string) Call { return Call{"write", object{"path": name, "content": content}} }

// Replace has the agent replace a piece of a file.
func Replace(name, old, replacement string) Call {
	return Call{"edit", object{"path": name, "edits": []object{{"oldText": old, "newText": replacement}}}}
}

// Search has the agent search its memory. The settings must allow the tool.
func Search(query string) Call { return Call{"memory_search", object{"query": query}} }

// model speaks OpenAI's chat protocol. It makes the calls it was given, and then says that it is done.
type model struct {
	mu      sync.Mutex
	calls   []Call
	prompts []string
}

// script sets the calls of the next answer, and returns the prompts seen since the last script.
func (m *model) script(calls []Call) (prompts []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	prompts, m.prompts, m.calls = m.prompts, nil, calls
	return prompts
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Messages json.RawMessage }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	m.mu.Lock()
	calls := m.calls
	m.calls, m.prompts = nil, append(m.prompts, string(request.Messages))
	m.mu.Unlock()

	delta, finish := object{"role": "assistant", "content": "Done."}, "stop"
	if len(calls) > 0 {
		var list []object
		for i, call := range calls {
			function := object{"name": call.tool, "arguments": encode(call.args)}
			list = append(list, object{"index": i, "id": fmt.Sprint("call", i), "type": "function", "function": function})
		}
		delta, finish = object{"role": "assistant", "tool_calls": list}, "tool_calls"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	id := rand.Text() // lossless-claw stores one reply for each
	for _, choice := range []object{{"index": 0, "delta": delta}, {"index": 0, "delta": object{}, "finish_reason": finish}} {
		fmt.Fprintf(w, "data: %s\n\n", encode(object{"id": id, "object": "chat.completion.chunk", "choices": []object{choice}}))
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
