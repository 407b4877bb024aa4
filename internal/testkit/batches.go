package testkit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"lcmd/internal/text/tokens"
)

// BatchItem is one request of a batch. Batch counts from 1.
type BatchItem struct {
	Batch      int
	ID, Prompt string
}

// The fates of an item, other than an answer.
const (
	Expired = "expired"
	Errored = "errored"
)

// BatchScript is how a server of batches behaves. The zero BatchScript answers each item well, and at once.
type BatchScript struct {
	// Answer returns an item's text or its fate, or "" for a sound summary.
	Answer func(BatchItem) string
	// IsHeld keeps all batches from ending.
	IsHeld bool
	// ResultsAt, if set, is the server that Anthropic's results_url names.
	ResultsAt string
	// HasNoBatches leaves only ordinary calls.
	HasNoBatches bool
	// Breaks has, for each of the first calls that create a batch, what goes wrong with it.
	Breaks []Break
}

// Break is a fault in the call that creates a batch.
type Break struct {
	// IsCreated makes the batch all the same.
	IsCreated bool
	// Status is the response. With none, Then is called and the connection is dropped.
	Status int
	Then   func()
}

// Batches is a server on loopback with the batch APIs of Anthropic and OpenAI, as their SDKs describe them.
type Batches struct {
	*httptest.Server

	mu      sync.Mutex
	script  BatchScript
	batches [][]BatchItem
	// held has, by id, the batches and the files that are not deleted.
	held map[string][]byte
	// uploads are the names of the files, and listed what the list of batches shows, the newest first.
	uploads  []string
	listed   []object
	ordinary int
}

// BatchKey is the only key that Batches takes.
const BatchKey = "key-for-batches"

// NewBatches starts a server.
func NewBatches(t T, script BatchScript) *Batches {
	b := &Batches{script: script, held: map[string][]byte{}}
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(*http.Request) any{
		"POST /v1/messages":                     b.answerAtOnce(anthropicMessage),
		"POST /v1/messages/batches":             b.breaking(b.createForAnthropic),
		"GET /v1/messages/batches":              b.list("after_id"),
		"GET /v1/messages/batches/{id}":         b.pollForAnthropic,
		"GET /v1/messages/batches/{id}/results": b.content,
		"DELETE /v1/messages/batches/{id}":      b.remove,
		"POST /v1/chat/completions":             b.answerAtOnce(chatCompletion),
		"POST /v1/files":                        b.upload,
		"POST /v1/batches":                      b.breaking(b.createForOpenAI),
		"GET /v1/batches":                       b.list("after"),
		"GET /v1/files":                         b.listFiles,
		"GET /v1/batches/{id}":                  b.pollForOpenAI,
		"GET /v1/files/{id}/content":            b.content,
		"DELETE /v1/files/{id}":                 b.remove,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { b.serve(w, r, handle) })
	}
	b.Server = httptest.NewServer(mux)
	t.Cleanup(b.Close)
	return b
}

// serve sends what handle returns: a status, bytes, or a value as JSON.
func (b *Batches) serve(w http.ResponseWriter, r *http.Request, handle func(*http.Request) any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.Header.Get("X-Api-Key") != BatchKey && r.Header.Get("Authorization") != "Bearer "+BatchKey {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	switch reply := handle(r).(type) {
	case int:
		w.WriteHeader(reply)
	case []byte:
		_, _ = w.Write(reply)
	default:
		_ = json.NewEncoder(w).Encode(reply)
	}
}

func (b *Batches) breaking(create func(*http.Request) any) func(*http.Request) any {
	return func(r *http.Request) any {
		if len(b.script.Breaks) == 0 {
			return create(r)
		}
		fault := b.script.Breaks[0]
		b.script.Breaks = b.script.Breaks[1:]
		if fault.IsCreated {
			create(r)
		}
		if fault.Then != nil {
			fault.Then()
		}
		if fault.Status == 0 {
			panic(http.ErrAbortHandler)
		}
		return fault.Status
	}
}

// list gives one batch to a page.
func (b *Batches) list(cursor string) func(*http.Request) any {
	return func(r *http.Request) any {
		next := 1 + slices.IndexFunc(b.listed, func(batch object) bool { return batch["id"] == r.URL.Query().Get(cursor) })
		page := b.listed[next:min(next+1, len(b.listed))]
		for _, batch := range page {
			state, _ := b.stateForAnthropic(fmt.Sprint(batch["id"])).(object)
			maps.Copy(batch, state)
		}
		return object{"data": page, "has_more": next+1 < len(b.listed)}
	}
}

func (b *Batches) listFiles(*http.Request) any {
	var files []object
	for i, name := range slices.Backward(b.uploads) {
		files = append(files, object{"id": fmt.Sprint("file-", i+1), "filename": name, "created_at": time.Now().Unix()})
	}
	return object{"data": files, "has_more": false}
}

// AddTwin adds a batch like the newest one, as another installation on the same account would send it.
func (b *Batches) AddTwin() {
	b.mu.Lock()
	defer b.mu.Unlock()
	twin := maps.Clone(b.listed[0])
	b.held["twin"] = ownName.ReplaceAll(b.held[fmt.Sprint(twin["id"])], []byte(`"custom_id":"other-`))
	twin["id"] = "twin"
	twin["metadata"] = object{"lcmd": "other"}
	b.listed = slices.Insert(b.listed, 0, twin)
}

var ownName = regexp.MustCompile(`"custom_id":"\w+-`)

// Rescript changes how the server goes on.
func (b *Batches) Rescript(script BatchScript) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.script = script
}

// Seen returns the batches so far, the number of ordinary calls, and how many batches and files the server still holds.
func (b *Batches) Seen() (batches [][]BatchItem, ordinary, held int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.batches), b.ordinary, len(b.held)
}

func bodyOf(r *http.Request) gjson.Result {
	data, _ := io.ReadAll(r.Body)
	return gjson.ParseBytes(data)
}

func promptOf(body gjson.Result) string { return body.Get("messages.@reverse.0.content").Str }

func soundFor(prompt string) string { return Paraphrase(prompt, min(tokens.Estimate(prompt)/5, 200)) }

func anthropicMessage(prompt, text string) object {
	return object{
		"type": "message", "content": []object{{"type": "text", "text": text}}, "stop_reason": "end_turn",
		"usage": object{"input_tokens": tokens.Estimate(prompt), "output_tokens": tokens.Estimate(text)},
	}
}

func chatCompletion(prompt, text string) object {
	return object{
		"choices": []object{{"message": object{"role": "assistant", "content": text}, "finish_reason": "stop"}},
		"usage":   object{"prompt_tokens": tokens.Estimate(prompt), "completion_tokens": tokens.Estimate(text)},
	}
}

func (b *Batches) answerAtOnce(format func(prompt, text string) object) func(*http.Request) any {
	return func(r *http.Request) any {
		b.ordinary++
		prompt := promptOf(bodyOf(r))
		return format(prompt, soundFor(prompt))
	}
}

var customID = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// accept takes a batch, and returns its items with what becomes of each. It returns none if an id is bad or repeated.
func (b *Batches) accept(requests []gjson.Result, bodyField string) (items []BatchItem, answers []string) {
	for _, request := range requests {
		item := BatchItem{Batch: len(b.batches) + 1, ID: request.Get("custom_id").Str, Prompt: promptOf(request.Get(bodyField))}
		if !customID.MatchString(item.ID) || slices.Contains(items, item) {
			return nil, nil
		}
		answer := ""
		if b.script.Answer != nil {
			answer = b.script.Answer(item)
		}
		if answer == "" {
			answer = soundFor(item.Prompt)
		}
		items = append(items, item)
		answers = append(answers, answer)
	}
	b.batches = append(b.batches, items)
	return items, answers
}

func (b *Batches) addLine(id string, line object) {
	data, _ := json.Marshal(line)
	// Results come in any order.
	b.held[id] = slices.Concat(data, []byte("\n"), b.held[id])
}

func (b *Batches) createForAnthropic(r *http.Request) any {
	if b.script.HasNoBatches {
		return http.StatusNotFound
	}
	items, answers := b.accept(bodyOf(r).Get("requests").Array(), "params")
	if items == nil {
		return http.StatusBadRequest
	}
	id := fmt.Sprint("msgbatch_", len(b.batches))
	for i, item := range items {
		result := object{"type": "succeeded", "message": anthropicMessage(item.Prompt, answers[i])}
		switch answers[i] {
		case Expired:
			result = object{"type": Expired}
		case Errored:
			fault := object{"type": "api_error", "message": "scripted fault"}
			result = object{"type": Errored, "error": object{"type": "error", "error": fault}}
		}
		b.addLine(id, object{"custom_id": item.ID, "result": result})
	}
	counts := object{"processing": len(items), "succeeded": 0}
	b.listed = slices.Insert(b.listed, 0, object{"id": id, "created_at": time.Now(), "request_counts": counts})
	return object{"id": id, "processing_status": "in_progress"}
}

func (b *Batches) pollForAnthropic(r *http.Request) any {
	return b.stateForAnthropic(r.PathValue("id"))
}

func (b *Batches) stateForAnthropic(id string) any {
	switch {
	case b.held[id] == nil:
		return http.StatusNotFound
	case b.script.IsHeld:
		return object{"id": id, "processing_status": "in_progress", "results_url": nil}
	}
	server := b.script.ResultsAt
	if server == "" {
		server = b.URL
	}
	return object{"id": id, "processing_status": "ended", "results_url": server + "/v1/messages/batches/" + id + "/results"}
}

func (b *Batches) upload(r *http.Request) any {
	file, header, err := r.FormFile("file")
	if err != nil || r.FormValue("purpose") != "batch" {
		return http.StatusBadRequest
	}
	b.uploads = append(b.uploads, header.Filename)
	id := fmt.Sprint("file-", len(b.uploads))
	b.held[id], _ = io.ReadAll(file)
	return object{"id": id}
}

func (b *Batches) createForOpenAI(r *http.Request) any {
	if b.script.HasNoBatches {
		return http.StatusNotFound
	}
	body := bodyOf(r)
	var requests []gjson.Result
	for line := range bytes.Lines(b.held[body.Get("input_file_id").Str]) {
		request := gjson.ParseBytes(line)
		if request.Get("method").Str != http.MethodPost || request.Get("url").Str != body.Get("endpoint").Str {
			return http.StatusBadRequest
		}
		requests = append(requests, request)
	}
	items, answers := b.accept(requests, "body")
	if items == nil || body.Get("completion_window").Str != "24h" {
		return http.StatusBadRequest
	}
	id := fmt.Sprint("batch_", len(b.batches))
	for i, item := range items {
		switch answers[i] {
		case Expired:
			fault := object{"code": "batch_expired", "message": Expired}
			b.addLine(id+"-error", object{"custom_id": item.ID, "response": nil, "error": fault})
		case Errored:
			response := object{"status_code": 500, "body": object{"error": object{"message": "scripted fault"}}}
			b.addLine(id+"-error", object{"custom_id": item.ID, "response": response, "error": nil})
		default:
			response := object{"status_code": 200, "body": chatCompletion(item.Prompt, answers[i])}
			b.addLine(id+"-output", object{"custom_id": item.ID, "response": response, "error": nil})
		}
	}
	b.listed = slices.Insert(b.listed, 0, object{
		"id": id, "created_at": time.Now().Unix(), "input_file_id": body.Get("input_file_id").Str, "metadata": body.Get("metadata").Value(),
	})
	return object{"id": id, "status": "validating"}
}

func (b *Batches) pollForOpenAI(r *http.Request) any {
	id := r.PathValue("id")
	if b.script.IsHeld {
		return object{"id": id, "status": "in_progress"}
	}
	state := object{"id": id, "status": "completed", "output_file_id": nil, "error_file_id": nil}
	for file := range b.held {
		if kind, isItsFile := strings.CutPrefix(file, id+"-"); isItsFile {
			state[kind+"_file_id"] = file
		}
	}
	return state
}

func (b *Batches) content(r *http.Request) any {
	if data := b.held[r.PathValue("id")]; data != nil {
		return data
	}
	return http.StatusNotFound
}

func (b *Batches) remove(r *http.Request) any {
	delete(b.held, r.PathValue("id"))
	return object{"id": r.PathValue("id")}
}
