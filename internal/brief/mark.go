package brief

import (
	"slices"

	"lcmd/internal/chatrules"
	"lcmd/internal/ledger"
	"lcmd/internal/message"
)

// A visit remembers so many messages of each kind, which is more than a briefing has room for.
const (
	mostTalk    = 600
	mostWork    = 240
	mostPlans   = 160
	mostSources = 40
	mostAwaited = 16
)

// mark notes the messages among the session's next passages that a briefing may need.
func (v *visit) mark(passages []message.Passage) {
	callOf := v.markTurns(passages)
	entries := ledger.Of(passages)
	for _, s := range entries.Statements {
		v.markStatement(s, source{Call: callOf[s.MessageID], Message: s.MessageID, Previous: v.LastSaid})
	}
	for _, result := range resultsIn(entries.Work) {
		v.Work = append(v.Work, source{Call: callOf[result], Message: result}.ids()...)
		v.Work = append(v.Work, entries.Before(result)...)
	}
	v.Awaited = newest(inOrder(v.Awaited, entries.Running()), mostAwaited)
	v.Talk = newest(inOrder(v.Talk), mostTalk)
	v.BeforeCalls = newest(inOrder(v.BeforeCalls), mostTalk)
	v.Work = newest(inOrder(v.Work), mostWork)
	v.Plans = newest(inOrder(v.Plans), mostPlans)
	v.Rules = newest(v.Rules, mostSources)
	v.Withdrawals = newest(v.Withdrawals, mostSources)
	v.Vetoes = newest(v.Vetoes, mostSources)
}

func (v *visit) markStatement(s ledger.Statement, from source) {
	v.LastSaid = s.MessageID
	v.Talk = append(v.Talk, from.ids()...)
	if s.Kind == ledger.Veto {
		v.Vetoes = append(v.Vetoes, from)
	} else if v.Opening == 0 && from.Call == 0 && s.CanOpen() {
		v.Opening = s.MessageID
	}
	notable := chatrules.NotableSentences(s.Text)
	if slices.ContainsFunc(notable, ledger.IsRule) {
		v.Rules = append(v.Rules, from)
	} else if len(notable) > 0 {
		v.Withdrawals = append(v.Withdrawals, from)
	}
}

// markTurns notes what was said and planned, and the calls that are left open. It maps each result to its call.
func (v *visit) markTurns(passages []message.Passage) map[int64]int64 {
	callOf := map[int64]int64{}
	open := map[string]message.Passage{}
	for _, p := range passages {
		call, isAwaited := open[p.CallID]
		switch {
		case p.Kind == message.User, p.Kind == message.Assistant, p.IsReport():
			v.Talk = append(v.Talk, p.MessageID)
		case p.Kind == message.ToolCall:
			open[p.CallID] = p
			if last := len(v.Talk) - 1; last >= 0 && v.Talk[last] <= p.MessageID {
				v.BeforeCalls = append(v.BeforeCalls, v.Talk[last])
			}
		case isAwaited && (p.Kind == message.ToolResult || p.Kind == message.ToolError):
			delete(open, p.CallID)
			callOf[p.MessageID] = call.MessageID
			v.markAnswered(call, p)
		}
	}
	v.Awaited = nil
	for _, call := range open {
		v.Awaited = append(v.Awaited, call.MessageID)
	}
	return callOf
}

func (v *visit) markAnswered(call, result message.Passage) {
	switch ledger.CallOf(call).Use {
	case ledger.Plans:
		// Each counts, as a change to a task means nothing without the call that made it.
		v.Plans = append(v.Plans, call.MessageID, result.MessageID)
	case ledger.Asks:
		v.Talk = append(v.Talk, call.MessageID, result.MessageID)
	}
}

// resultsIn returns the messages from which the work is known.
func resultsIn(work ledger.Work) (ids []int64) {
	for _, file := range work.Files {
		ids = append(ids, file.MessageID)
	}
	for _, commit := range work.Commits {
		ids = append(ids, commit.MessageID)
	}
	for _, check := range work.Checks {
		ids = append(ids, check.MessageID)
	}
	for _, action := range withoutFailures(work.Actions) {
		ids = append(ids, action.MessageID)
	}
	return ids
}

// withoutFailures drops the calls that failed: the later one that worked may be too routine to have been marked.
func withoutFailures(actions []ledger.Action) []ledger.Action {
	return slices.DeleteFunc(actions, func(a ledger.Action) bool { return a.Failed })
}

// inOrder returns the ids of all the lists, each once and oldest first.
func inOrder(lists ...[]int64) []int64 {
	ids := slices.Concat(lists...)
	slices.Sort(ids)
	return slices.Compact(ids)
}

func newest[T any](list []T, most int) []T { return list[max(len(list)-most, 0):] }
