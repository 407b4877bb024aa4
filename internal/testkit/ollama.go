package testkit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"lcmd/internal/text/tokens"
)

// Call is a chat request as it came over the wire.
type Call struct {
	Model                  string
	Messages               []struct{ Role, Content string }
	Format                 json.RawMessage
	Think, Truncate, Shift *bool
	Options                struct {
		NumCtx     int `json:"num_ctx"`
		NumPredict int `json:"num_predict"`
	}
	Authorization string `json:"-"`
	// N counts the calls from 1.
	N int `json:"-"`
}

// Prompt is the text of the last message.
func (c Call) Prompt() string { return c.Messages[len(c.Messages)-1].Content }

// Tokens counts all of the messages, as a server does.
func (c Call) Tokens() (count int) {
	for _, m := range c.Messages {
		count += tokens.Estimate(m.Content)
	}
	return count
}

// Answer is a scripted reply. With a Status, Text is the whole body.
type Answer struct {
	Text, DoneReason string
	Status           int
	// CutAt, if set, is the most tokens of a prompt that the server counts.
	CutAt int
}

// Script answers a call.
type Script func(Call) Answer

// Paraphrase stands for a sound summary of about the given number of tokens.
// It has the prompt's commonest words, and depends on the prompt alone.
func Paraphrase(prompt string, tokens int) string {
	var text strings.Builder
	subjects := "They spoke of " + strings.Join(commonestWords(prompt, tokens/8), ", ") + ".\n"
	for point := 1; point <= 3 || text.Len()+len(subjects) < 4*tokens-64; point++ {
		fmt.Fprintf(&text, "The agent and its owner settled point %s in the record called %s.\n", spelt(point), spelt(len(prompt)))
	}
	return text.String() + subjects + "Expand for details about: the commands"
}

// commonestWords returns up to count of the long words in lower case that a text uses most.
func commonestWords(text string, count int) []string {
	uses := map[string]int{}
	for word := range strings.FieldsSeq(text) {
		if len(word) > 3 && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == "" {
			uses[word]++
		}
	}
	words := slices.SortedFunc(maps.Keys(uses), func(a, b string) int { return cmp.Or(uses[b]-uses[a], cmp.Compare(a, b)) })
	return words[:min(len(words), count)]
}

// spelt writes a number in letters: as digits it would be an invented value.
func spelt(n int) string {
	return strings.Map(func(digit rune) rune { return 'a' + digit - '0' }, fmt.Sprint(n))
}

// Sound answers every call well, at the length that was asked for.
func Sound(c Call) Answer { return Answer{Text: Paraphrase(c.Prompt(), c.Options.NumPredict/2)} }

// Ollama is a server on loopback that speaks Ollama's protocol.
type Ollama struct {
	*httptest.Server

	mu        sync.Mutex
	shown     map[string]any
	script    Script
	calls     []Call
	embedding Embedding
	embedded  []string
}

// NewOllama serves one model with the given context length.
func NewOllama(t T, contextLength int, script Script) *Ollama {
	o := &Ollama{script: script, shown: map[string]any{
		"capabilities": []string{"completion"},
		"model_info":   map[string]any{"general.architecture": "llama", "llama.context_length": contextLength},
	}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/show", o.show)
	mux.HandleFunc("POST /api/chat", o.chat)
	mux.HandleFunc("POST /api/embed", o.embed)
	mux.HandleFunc("POST /v1/embeddings", o.embed)
	o.Server = httptest.NewServer(mux)
	t.Cleanup(o.Close)
	return o
}

// Show sets a field of the reply to /api/show.
func (o *Ollama) Show(field string, value any) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.shown[field] = value
}

func (o *Ollama) show(w http.ResponseWriter, _ *http.Request) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_ = json.NewEncoder(w).Encode(o.shown)
}

// Rescript changes the answers, and forgets the calls so far.
func (o *Ollama) Rescript(script Script) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.script, o.calls, o.embedded = script, nil, nil
}

// Calls returns the chat requests so far.
func (o *Ollama) Calls() []Call {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.calls)
}

func (o *Ollama) chat(w http.ResponseWriter, r *http.Request) {
	call := Call{Authorization: r.Header.Get("Authorization")}
	if err := json.NewDecoder(r.Body).Decode(&call); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	o.mu.Lock()
	call.N = len(o.calls) + 1
	o.calls = append(o.calls, call)
	script := o.script
	o.mu.Unlock()

	answer := script(call)
	if answer.Status != 0 {
		w.WriteHeader(answer.Status)
		_, _ = fmt.Fprint(w, answer.Text)
		return
	}
	if answer.DoneReason == "" {
		answer.DoneReason = "stop"
	}
	stream := json.NewEncoder(w)
	_ = stream.Encode(map[string]any{"message": map[string]string{"role": "assistant", "content": answer.Text}})
	_ = stream.Encode(map[string]any{
		"done": true, "done_reason": answer.DoneReason,
		"prompt_eval_count": min(call.Tokens(), cmp.Or(answer.CutAt, math.MaxInt)), "eval_count": tokens.Estimate(answer.Text),
	})
}
