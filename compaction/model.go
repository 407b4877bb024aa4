package compaction

import (
	"context"
	"errors"
	"sync"
)

// Builtin is the name of the extractive summarizer, as summaries record it.
const Builtin = "builtin"

// Model writes summaries. Its answers are checked before they are stored.
type Model interface {
	// Name is the model's name without its provider.
	Name() string
	// Window is the size of its context, for prompt and answer together.
	Window() int
	// Complete makes one call. An error means that the model cannot be used at
	// all, and ends the job. Trouble with this one request is told in the Reply.
	Complete(context.Context, Request) (Reply, error)
}

// Request is one prompt.
type Request struct {
	System, User string
	MaxTokens    int
}

// Reply is a model's answer, or the reason why a working model gave none.
type Reply struct {
	Text string
	// CutOff marks an answer that did not reach its end, and Overflow a prompt that did not fit.
	CutOff, Overflow bool
	// Failure is any other reason.
	Failure                   string
	PromptTokens, ReplyTokens int
}

// Ledger keeps paid work and failures from one run to the next. A scope is one
// conversation of one database, and a key one source for one model.
type Ledger interface {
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

// Usage counts model calls and their tokens.
type Usage struct {
	Calls        int `json:"calls"`
	PromptTokens int `json:"prompt_tokens"`
	ReplyTokens  int `json:"reply_tokens"`
	// Reused counts answers that an earlier run had paid for.
	Reused int `json:"reused_answers"`
}

func (u *Usage) add(other Usage) {
	u.Calls += other.Calls
	u.PromptTokens += other.PromptTokens
	u.ReplyTokens += other.ReplyTokens
	u.Reused += other.Reused
}

var errTokenLimit = errors.New("LCMD_MAX_TOKENS was reached")

// budget holds a run to its limit on tokens. A call reserves its worst case.
type budget struct {
	mu        sync.Mutex
	limit     int // 0 for none
	used      int
	exhausted bool
}

func (b *budget) reserve(tokens int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.exhausted = b.exhausted || b.limit > 0 && b.used+tokens > b.limit; b.exhausted {
		return errTokenLimit
	}
	b.used += tokens
	return nil
}

func (b *budget) settle(reserved, used int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used += used - reserved
}
