package model

import (
	"context"

	"lcmd/internal/text/tokens"
)

// Model answers prompts. Its answers are checked before they are stored.
type Model interface {
	// Name is the model's name without its provider.
	Name() string
	// Window is the size of its context, for prompt and answer together, as far as is known.
	Window() int
	// Complete makes one call. An error means that the model cannot be used at
	// all. Trouble with this one request is told in the Reply.
	Complete(context.Context, Request) (Reply, error)
}

// Request is one prompt.
type Request struct {
	System, User string
	MaxTokens    int
	// Schema, if set, is the JSON schema that the answer must follow.
	Schema string
}

// Tokens is the likely size of the prompt.
func (r Request) Tokens() int { return tokens.Estimate(r.System, r.User, r.Schema) }

// Reply is a model's answer, or the reason why a working model gave none.
type Reply struct {
	Text string
	// CutOff marks an answer that did not reach its end, and Overflow a prompt that did not fit.
	CutOff, Overflow bool
	// Unsent marks an Overflow that was foreseen, so that no call was made.
	Unsent bool
	// Failure is any other reason.
	Failure string
	// OverBudget means that the limit on tokens had no room, so no further call was made.
	OverBudget bool
	// The counts cover every attempt.
	PromptTokens, ReplyTokens int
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

// Add counts other in.
func (u *Usage) Add(other Usage) {
	u.Calls += other.Calls
	u.PromptTokens += other.PromptTokens
	u.ReplyTokens += other.ReplyTokens
	u.Rejected += other.Rejected
	u.Reused += other.Reused
}
