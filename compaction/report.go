package compaction

import (
	"slices"

	"lcmd/internal/model"
)

// Status is what became of a conversation.
type Status string

// The statuses. Partial means that some summaries were stored, and others are still to do.
const (
	Compacted Status = "compacted"
	Planned   Status = "planned"
	Partial   Status = "partial"
	Skipped   Status = "skipped"
	Failed    Status = "failed"
)

// Report says what a run did to each conversation, or in a dry run would do.
type Report struct {
	// Model is the summarizer's name; it is empty if there was nothing to summarize.
	Model string `json:"model,omitempty"`
	// TokensBefore and TokensAfter add up the conversations that were measured.
	TokensBefore int `json:"tokens_before"`
	TokensAfter  int `json:"tokens_after"`
	model.Usage
	// Conversations lists those with work first, biggest gain first.
	Conversations []Outcome `json:"conversations"`
	// Leftovers are the unused summaries that the opening audit removed.
	Leftovers []string `json:"removed_leftovers,omitempty"`
	// Outages says which models were down while a fallback served.
	Outages []string `json:"outages,omitempty"`
	// Stopped says what ended the run early, if that was no fault.
	Stopped string `json:"stopped,omitempty"`
}

// Failed reports whether a fault left work undone in any conversation.
func (r Report) Failed() bool {
	for _, o := range r.Conversations {
		if o.Reason == Fault {
			return true
		}
	}
	return false
}

// StandIns counts the summaries that builtin wrote, in whole or in part, because the model kept failing.
func (r Report) StandIns() int { return r.countSteps(func(s Step) bool { return s.stoodIn }) }

// Adopted counts the leaves that the gateway had prepared.
func (r Report) Adopted() int { return r.countSteps(func(s Step) bool { return s.Adopted }) }

func (r Report) countSteps(counts func(Step) bool) (n int) {
	for _, o := range r.Conversations {
		for _, step := range o.Steps {
			if counts(step) {
				n++
			}
		}
	}
	return n
}

// Outcome is the report on one conversation.
type Outcome struct {
	ID      int64  `json:"id"`
	Session string `json:"session"`
	Status  Status `json:"status"`
	Reason  Reason `json:"reason,omitempty"`
	Detail  string `json:"detail,omitempty"`
	// Damage is what the audit before the work found. The run's report lists it.
	Damage string `json:"-"`
	// Measured is unset for a conversation that was ruled out without reading its context.
	Measured     bool `json:"measured"`
	TokensBefore int  `json:"tokens_before"`
	TokensAfter  int  `json:"tokens_after"`
	Leaves       int  `json:"leaves"`
	Condensed    int  `json:"condensed"`
	// Repaired counts older summaries that were written anew, or in which a secret was masked.
	Repaired int `json:"repaired"`
	model.Usage
	Steps []Step `json:"steps,omitempty"`

	// deferred counts the summaries that wait for a batch.
	deferred int
}

// Step is one summary that a run wrote, tried or plans to write.
type Step struct {
	Depth int `json:"depth"`
	// Rewrites is the id of the older summary that this one replaces, if it is a repair.
	Rewrites string `json:"rewrites,omitempty"`
	// Adopted is set for a leaf that the gateway had prepared.
	Adopted bool `json:"adopted,omitempty"`
	// Sources counts messages at depth 0, and summaries above.
	Sources      int    `json:"sources"`
	SourceTokens int    `json:"source_tokens"`
	Tokens       int    `json:"tokens"`
	Calls        int    `json:"calls"`
	Model        string `json:"model,omitempty"`
	Error        string `json:"error,omitempty"`

	stoodIn bool
	// start is its first message, if it is a leaf.
	start int64
}

// HasChanged reports whether the run stored anything.
func (o *Outcome) HasChanged() bool { return o.Leaves+o.Condensed+o.Repaired > 0 }

// LeftBacklog reports whether the run had work on the conversation, that the user had not ruled out, and stored none of it.
func (o *Outcome) LeftBacklog() bool {
	return !o.HasChanged() && slices.Contains([]Reason{Active, Busy, Woke, FocusBrief, Damaged, Limit, Fault}, o.Reason)
}

func (o *Outcome) skip(s skip) {
	o.Status, o.Reason, o.Detail = Skipped, s.reason, s.detail
	switch {
	case o.HasChanged():
		o.Status = Partial
	case s.reason == Fault:
		o.Status = Failed
	}
}
