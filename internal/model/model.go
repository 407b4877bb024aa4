// Package model is how a job asks language models: the first that can answer,
// under a check, with a bound on the calls in flight and on the tokens spent.
package model

import (
	"context"

	"lcmd/internal/text/tokens"
)

// Builtin stands for the extractive summarizer wherever a model or a provider is named.
const Builtin = "builtin"

// Model answers prompts.
type Model interface {
	// Name is the model's name without its provider.
	Name() string
	// Window is the size of its context, for prompt and answer together, as far as is known.
	Window() int
	// Complete answers one request. An error is ErrTokenLimit or ErrDeferred, or means that
	// the model cannot be used at all. Trouble with this one request is told in the Reply.
	Complete(context.Context, Request) (Reply, error)
}

// Served is a Model that knows what its server has shown of itself.
type Served interface {
	Model
	// Doubt says why the model may cost money. It is empty if the server has shown itself to be a local engine.
	Doubt() string
	// CutAt is the number of tokens to which the server has cut a prompt, or 0 if it has cut none.
	CutAt() int
	// RefusalOf returns the server's words if it has refused schema as the format of an answer.
	RefusalOf(schema string) string
	// WaitWith has its calls wait out outages for as long as patience lasts.
	WaitWith(patience *Patience)
}

// Request is one prompt.
type Request struct {
	System, User string
	MaxTokens    int
	// Schema, if set, is the JSON schema that the answer must follow.
	Schema string
	// Unrelated marks a request that has nothing in common with the others, so that any
	// number may fail in a row. A server is then down only if a trivial request fails too.
	Unrelated bool
	// Scope names the work that it belongs to. An answer that is kept for later is dropped with that work.
	Scope string
	// Sources name all that its answer may quote. Such an answer is also dropped with any of them.
	Sources []string
}

// Tokens is the likely size of the prompt.
func (r Request) Tokens() int { return tokens.Estimate(r.System, r.User, r.Schema) }

// SchemaOrder is the part of a prompt that asks for JSON. A format only limits
// what a model may write; most never see it, or the descriptions in it.
func SchemaOrder(schema string) string {
	return "Answer with nothing but JSON that follows this schema:\n" + schema
}

// Reply is a model's answer, or the reason why a working model gave none.
type Reply struct {
	Text string
	// CutOff marks an answer that did not reach its end, and Overflow a prompt that did not fit.
	CutOff, Overflow bool
	// Unsent marks an Overflow that was foreseen, so that no call was made.
	Unsent bool
	// Replayed marks a kept answer that has been counted before.
	Replayed bool
	// Failure is any other reason, or with Overflow what the server said.
	Failure string
	// CutChecks counts the further calls that checked whether the server had cut the prompt.
	CutChecks int
	// The counts cover every attempt, and hold even with an error.
	PromptTokens, ReplyTokens int
}

// Cost counts model calls and their tokens.
type Cost struct {
	Calls        int `json:"calls"`
	PromptTokens int `json:"prompt_tokens"`
	ReplyTokens  int `json:"reply_tokens"`
}

// Add counts other in.
func (c *Cost) Add(other Cost) {
	c.Calls += other.Calls
	c.PromptTokens += other.PromptTokens
	c.ReplyTokens += other.ReplyTokens
}

// Tokens is those of prompts and replies together.
func (c Cost) Tokens() int { return c.PromptTokens + c.ReplyTokens }

// Usage is a cost, and what became of the answers.
type Usage struct {
	Cost
	// Rejected counts answers that failed the checks.
	Rejected int `json:"rejected_answers"`
	// Reused counts answers that an earlier run had paid for.
	Reused int `json:"reused_answers"`
}

// Add counts other in.
func (u *Usage) Add(other Usage) {
	u.Cost.Add(other.Cost)
	u.Rejected += other.Rejected
	u.Reused += other.Reused
}
