// Package ledger keeps the part of a conversation that code can know for sure: what the
// user asked, ruled and vetoed, and the files, commits, checks and tasks of the work.
// It is made from messages alone, so it does not decay when summaries are condensed.
package ledger

import (
	"slices"
	"time"

	"lcmd/internal/message"
)

// Ledger is the record of a stretch of messages. Each list has the oldest entry first.
type Ledger struct {
	Statements []Statement
	Work

	// running are the commands that have not ended, by the host's numbers. ended has the messages of other slow ones, by their last.
	running map[string]running
	ended   map[int64][]int64
}

// Work is what the agent did, as it stood at the end of the stretch.
type Work struct {
	Files   []File
	Commits []Commit
	// Checks has the last result of each check.
	Checks []Check
	// Actions are the other calls that had an effect, or failed and were not made again.
	Actions []Action
	// Tasks has finished ones too, as they close tasks of an earlier stretch.
	Tasks []Task

	// looks are the last calls that only read.
	looks []Action
	// routine has the commands that worked and are no actions. They clear an earlier failure.
	routine []string
	// hasTaskList is set once a call has given the whole list, which replaces any before it.
	hasTaskList bool
}

// Origin is the message from which an entry comes. For work that is the tool's result.
type Origin struct {
	MessageID int64
	Session   string
	At        time.Time
}

// OriginOf returns where a passage is stored.
func OriginOf(p message.Passage) Origin { return Origin{p.MessageID, p.Session, p.At} }

// Of reads passages, in which secrets must be masked already. A call counts only with its result.
func Of(passages []message.Passage) *Ledger {
	r := reader{Ledger: &Ledger{running: map[string]running{}, ended: map[int64][]int64{}}, calls: map[string]Call{}}
	for i, p := range passages {
		r.index = i
		r.read(p)
	}
	r.finish()
	return r.Ledger
}

// Append adds the work of the next stretch.
func (w *Work) Append(later Work) {
	for _, file := range later.Files {
		w.addFile(file)
	}
	for _, commit := range later.Commits {
		w.addCommit(commit)
	}
	for _, check := range later.Checks {
		w.addCheck(check)
	}
	for _, call := range later.routine {
		w.addRoutine(call)
	}
	for _, action := range later.Actions {
		w.addAction(action)
	}
	w.looks = newestLooks(slices.Concat(w.looks, later.looks))
	if later.hasTaskList {
		w.setTasks(nil)
	}
	for _, task := range later.Tasks {
		w.addTask(task)
	}
}

// The most entries that a list of work holds, which is more than any summary has room for.
const longestList = 400

// appendNewest adds an entry to a list, and drops the oldest if the list is full.
func appendNewest[T any](list []T, entry T) []T {
	return append(list[max(len(list)+1-longestList, 0):], entry)
}

// reader is a ledger with what is needed to understand the next passage.
type reader struct {
	*Ledger
	index int
	// calls await their results, by id. Calls without ids are answered in turn.
	calls map[string]Call
	// lastReply is what the assistant said last, unless the user has spoken or a call was made since.
	lastReply message.Passage
	// hasResponded is set if the assistant has said or done anything since the user spoke.
	hasResponded bool
	// workedAfter lists, for each call, how many statements came before it.
	workedAfter []int
}

func (r *reader) read(p message.Passage) {
	switch p.Kind {
	case message.User:
		r.readTyped(p)
	case message.Assistant:
		r.hasResponded = true
		if !message.IsSilentReply(p.Text) {
			r.lastReply = p
		}
	case message.ToolCall:
		r.hasResponded = true
		r.lastReply = sentBy(p)
		r.calls[p.CallID] = CallOf(p)
		r.workedAfter = append(r.workedAfter, len(r.Statements))
	case message.ToolResult, message.ToolError:
		if call, isAwaited := r.calls[p.CallID]; isAwaited {
			delete(r.calls, p.CallID)
			r.readResult(call, p)
		}
	}
}

func (r *reader) readResult(call Call, result message.Passage) {
	if said, isRejected := Rejection(result); isRejected {
		r.addStatement(result, Statement{Kind: Veto, Text: said, About: call.Gist()})
		return
	}
	switch {
	case call.Use == Runs:
		r.addCommandOrWait(call, result)
	case call.isPoll():
		r.addPoll(call, result)
	case call.Use == Reads:
		r.addLook(call, result)
	case call.Use == Acts:
		r.addAction(actionOf(call.Gist(), result, hasFailed(result) || opensWithError(result)))
	case isError(result), opensWithError(result):
	case call.Use == Edits:
		r.addEdits(call, result)
	case call.Use == Plans:
		r.addPlan(call, result)
	case call.Use == Asks:
		r.readAnswers(call, result)
	}
}
