package verify

import (
	"slices"
	"strings"

	"lcmd/internal/ledger"
	"lcmd/internal/message"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/term"
)

// resultOf returns the turn that answers a call.
func (r *record) resultOf(call int) int {
	return r.nextTurn(call, func(t turn) bool {
		return t.isProgram() && t.Kind != message.ToolCall && t.CallID == r.turns[call].CallID
	})
}

func (t turn) hasFailed() bool {
	_, failed := ledger.Failure(t.Passage)
	return failed
}

// falseSuccess finds that what a clause calls a success failed each time that it was run, or was never run.
func (r *record) falseSuccess(clause string) (against []int, isFalse bool) {
	if !successWords.In(clause) || !asserts(clause) || failureWords.In(clause) {
		return nil, false
	}
	s := r.supportFor(r.topic(clause))
	isCall := func(i int) bool { return r.turns[i].Kind == message.ToolCall }
	_, share := best(s.turns, isCall)
	failedCall := none
	for i := range r.turns {
		if !isCall(i) || share < third || s.turns[i] < share*4/5 {
			continue
		}
		result := r.resultOf(i)
		if result == none || !r.turns[result].hasFailed() {
			return nil, false
		}
		failedCall = i
	}
	if r.reportsSuccess(s, failedCall) {
		return nil, false
	}
	if failedCall != none {
		return r.failure(failedCall, s), true
	}
	return nil, checkWords.In(clause) && !r.ranAny(clause)
}

// reportsSuccess reports whether, after a turn, somebody said that it went well: of this topic, or as a bare "All green".
func (r *record) reportsSuccess(s support, after int) bool {
	const bareWords = 4
	for i, l := range r.lines {
		if l.turn <= after || r.turnOf(i).isProgram() {
			continue
		}
		isBare := after == none && strings.Count(l.text, " ") < bareWords && !checkWords.In(l.text)
		if (isBare || s.lines[i] >= third) && (successWords.In(l.text) || wentWellWords.In(l.text)) {
			return true
		}
	}
	return false
}

// ranAny reports whether a call or its output names a kind of check that the clause names, and did not fail.
func (r *record) ranAny(clause string) bool {
	for _, word := range prose.LowerWords(clause) {
		if !checkWords.Is(word) {
			continue
		}
		if slices.ContainsFunc(r.linesWith(keyOf(word)), r.isInSoundRun) {
			return true
		}
	}
	return false
}

func (r *record) isInSoundRun(line int) bool {
	turn := r.lines[line].turn
	if r.turns[turn].Kind == message.ToolCall {
		turn = r.resultOf(turn)
	}
	return turn != none && r.turns[turn].isProgram() && !r.turns[turn].hasFailed()
}

// failure returns the lines that show a call and how it failed.
func (r *record) failure(call int, s support) []int {
	result := r.resultOf(call)
	why, _ := ledger.Failure(r.turns[result].Passage)
	lines := r.linesOf(result)
	isError := func(i int) bool { return r.lines[i].text == why }
	return []int{r.bestLineOf(call, s), lines[max(slices.IndexFunc(lines, isError), 0)]}
}

// undecided finds that what a clause calls decided was a proposal, which met an objection and did not come up again.
func (r *record) undecided(clause string) []int {
	if !decisionWords.In(clause) || !asserts(clause) || !r.mayHaveObjection() {
		return nil
	}
	s := r.supportFor(r.topic(clause))
	proposal, share := best(s.turns, func(i int) bool { return r.turns[i].isSpeech() })
	if share < third {
		return nil
	}
	proposer := r.turns[proposal]
	// An agent does not overrule its user, though a person may.
	if proposer.Kind == message.User && proposer.speaker == "" {
		return nil
	}
	reply := r.nextTurn(proposal, func(t turn) bool { return t.Kind == otherSide(proposer.Kind) })
	if reply == none {
		return nil
	}
	_, elsewhere := best(s.turns, func(i int) bool {
		return i > reply || i < proposal && r.turns[i].Kind == r.turns[reply].Kind
	})
	objection := r.objectionIn(reply, clause)
	if objection == none || elsewhere >= share*4/5 {
		return nil
	}
	return []int{r.bestLineOf(proposal, s), objection}
}

// hasQuestionOrRefusal reports whether anyone opens a turn so. Most stretches of work have none, and are spared the index.
func (r *record) hasQuestionOrRefusal() bool {
	for i, l := range r.lines {
		opensSpeech := r.turns[l.turn].isSpeech() && (i == 0 || r.lines[i-1].turn != l.turn)
		if opensSpeech && (isQuestion(l.text) || negationWords.Starts(l.text)) {
			return true
		}
	}
	return false
}

// objectionIn returns the opening line of a reply if it refuses, or if it questions what a clause names.
func (r *record) objectionIn(reply int, clause string) int {
	lines := r.linesOf(reply)
	if len(lines) == 0 {
		return none
	}
	text := r.lines[lines[0]].text
	doubts := isQuestion(text) && (isNegated(text) || slices.Contains(prose.LowerWords(text), "why") || namesSame(text, clause))
	if doubts || negationWords.Starts(text) {
		return lines[0]
	}
	return none
}

func namesSame(text, clause string) bool {
	for t := range term.All(clause) {
		if t.Class >= term.Name && strings.Contains(text, t.Text) {
			return true
		}
	}
	return false
}
