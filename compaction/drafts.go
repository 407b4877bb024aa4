package compaction

// Drafts keeps paid work and failures from one run to the next. A scope is one
// conversation of one database, and a key one source for one model.
type Drafts interface {
	// Answer returns a finished summary, or "".
	Answer(key string) (string, error)
	SaveAnswer(scope, key, text string) error
	// Strike records a failure, and returns in how many separate runs there has been one.
	Strike(scope, key string) (int, error)
	// Chunks returns the first and last message ids of the chunks last planned.
	Chunks(scope string) ([][2]int64, error)
	SaveChunks(scope string, chunks [][2]int64) error
	// Forget drops all that is kept for a conversation whose work is stored.
	Forget(scope string) error
}
