package compaction

import (
	"context"
	"errors"
)

// What a summary records as its model if none wrote it: the extractive
// summarizer, or nothing at all for a source so small that it is kept whole.
const (
	Builtin  = "builtin"
	Verbatim = "verbatim"
)

// Model writes summaries. Its answers are checked before they are stored.
type Model interface {
	// Name is the model's name without its provider.
	Name() string
	// Window is the size of its context, for prompt and answer together.
	Window() int
	// Complete makes one call. An error means that the model cannot be used at
	// all. Trouble with this one request is told in the Reply.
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
	Failure string
	// OverBudget means that the run's limit on tokens allowed no call.
	OverBudget                bool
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
	// KeepOriginal saves what a summary said before it is rewritten.
	KeepOriginal(scope, summaryID string, original any) error
	// Forget drops all that is kept for a conversation whose work is stored.
	Forget(scope string) error
}

// Usage counts model calls and their tokens.
type Usage struct {
	Calls        int `json:"calls"`
	PromptTokens int `json:"prompt_tokens"`
	ReplyTokens  int `json:"reply_tokens"`
	// Rejected counts answers that failed the checks.
	Rejected int `json:"rejected_answers"`
	// Reused counts answers that an earlier run had paid for.
	Reused int `json:"reused_answers"`
}

func (u *Usage) add(other Usage) {
	u.Calls += other.Calls
	u.PromptTokens += other.PromptTokens
	u.ReplyTokens += other.ReplyTokens
	u.Rejected += other.Rejected
	u.Reused += other.Reused
}

var errTokenLimit = errors.New("LCMD_MAX_TOKENS was reached")
