package testkit

import (
	"encoding/json"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"

	"lcmd/internal/text/prose"
)

// Embedding is a scripted embedding model. The server refuses a call if it gives nil for any text.
type Embedding func(text string) []float32

// BagOfWords adds up a random vector for each word. The words in one of the groups share theirs.
func BagOfWords(dimensions int, groups ...string) Embedding {
	return func(text string) []float32 {
		vector := make([]float32, dimensions)
		for _, word := range prose.LowerWords(text) {
			if i := slices.IndexFunc(groups, func(group string) bool { return slices.Contains(strings.Fields(group), word) }); i >= 0 {
				word = groups[i]
			}
			seed := fnv.New64a()
			seed.Write([]byte(word))
			random := rand.NewPCG(seed.Sum64(), 0)
			for i := range vector {
				vector[i] += float32(int8(random.Uint64()))
			}
		}
		return vector
	}
}

// Embeds makes the model an embedding model too, in Ollama's own protocol and in OpenAI's.
func (o *Ollama) Embeds(embedding Embedding) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.embedding = embedding
	o.shown["capabilities"] = []string{"completion", "embedding"}
}

// Embedded returns the texts that were sent so far.
func (o *Ollama) Embedded() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.embedded)
}

func (o *Ollama) embed(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input []string }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	o.mu.Lock()
	o.embedded = append(o.embedded, request.Input...)
	embedding := o.embedding
	o.mu.Unlock()

	var vectors [][]float32
	var data []map[string]any
	for i, text := range request.Input {
		vector := embedding(text)
		if vector == nil {
			http.Error(w, `{"error":"the text is not valid"}`, http.StatusBadRequest)
			return
		}
		vectors = append(vectors, vector)
		data = append(data, map[string]any{"index": i, "embedding": vector})
	}
	reply := map[string]any{"embeddings": vectors}
	if strings.HasPrefix(r.URL.Path, "/v1/") {
		// Only the index says which text a vector is for.
		slices.Reverse(data)
		reply = map[string]any{"data": data}
	}
	_ = json.NewEncoder(w).Encode(reply)
}
