package compaction

import "encoding/json"

// Drafts keeps paid work and failures from one run to the next. A scope is one
// conversation of one database, and a key one source for one model.
type Drafts interface {
	// Answer returns a finished summary, or "".
	Answer(key string) (string, error)
	// SaveAnswer keeps a text, and the ids of the messages or summaries that it was written from.
	SaveAnswer(scope, key, text string, sources ...string) error
	// Strike records a failure, and returns in how many separate runs there has been one.
	Strike(scope, key string) (int, error)
	// Chunks returns the first and last message ids of the chunks last planned.
	Chunks(scope string) ([][2]int64, error)
	SaveChunks(scope string, chunks [][2]int64) error
	// Forget drops all that is kept for a conversation whose work is stored.
	Forget(scope string) error
}

// load reads a value that save has put among the answers. If there is none, value stays as it is.
func load(drafts Drafts, key string, value any) error {
	saved, err := drafts.Answer(key)
	if err != nil || saved == "" {
		return err
	}
	return json.Unmarshal([]byte(saved), value)
}

func save(drafts Drafts, scope, key string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return drafts.SaveAnswer(scope, key, string(encoded))
}
