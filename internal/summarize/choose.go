package summarize

import (
	"slices"

	"lcmd/internal/message"
	"lcmd/internal/text/term"
	"lcmd/internal/text/tokens"
)

// scope says which sentences may be chosen.
type scope int

const (
	everySentence scope = iota
	// onlyAdditions is what people said and errors, where they hold something exact that is still missing.
	onlyAdditions
)

// selection is the sentences chosen so far.
type selection struct {
	*ranking
	scope scope
	// room is the tokens that are left.
	room int
	kept []bool
	// days has the days whose heading is paid for, and turns how many sentences of each turn are kept.
	days  map[string]bool
	turns map[int]int
}

// choose marks the sentences to keep in so many tokens.
func (r *ranking) choose(room int, scope scope) []bool {
	const shortestSentence = 4
	// After so many candidates in a row that were no use, it pays to clear the queue.
	const passedOverInARow = 16
	s := selection{
		ranking: r, scope: scope, room: room,
		kept: make([]bool, len(r.sentences)), days: map[string]bool{"": true}, turns: map[int]int{},
	}
	// What is out stays out, as the room only shrinks and ever more is covered.
	r.queue.drop(s.isOut)
	for passedOver := 0; s.room >= shortestSentence; passedOver++ {
		if passedOver == passedOverInARow {
			r.queue.drop(s.isTooLong)
		}
		c := r.queue.next()
		if c == nil || s.isPadding(c) {
			break
		}
		if s.isOut(c) || s.hasEnoughOfOutput(c) || r.isPlanted(c) {
			continue
		}
		group := s.withContext(c.index)
		if s.costOf(group) <= s.room && !r.bringsInOrder(group) {
			s.keep(group)
			c.cover()
			passedOver = 0
		}
	}
	return s.kept
}

func (s *selection) isTooLong(c *candidate) bool { return c.cost > s.room && !s.kept[c.index] }

func (s *selection) isOut(c *candidate) bool {
	return s.isTooLong(c) || s.scope == onlyAdditions && !c.isMissing()
}

// isPadding holds for one more line of a log, say. A summary of its own gets at least one sentence.
func (s *selection) isPadding(c *candidate) bool {
	const leastScore = 0.006
	return c.score < leastScore && (len(s.turns) > 0 || s.scope == onlyAdditions)
}

// hasEnoughOfOutput reports whether more lines from c's tool output would no longer be an extract.
func (s *selection) hasEnoughOfOutput(c *candidate) bool {
	const linesPerOutput = 6
	return c.isTool() && s.turns[c.turn] >= linesPerOutput
}

// withContext returns sentence i and all that it needs, less any that are kept already.
func (s *selection) withContext(i int) []int {
	var group []int
	for waiting := []int{i}; len(waiting) > 0; waiting = waiting[1:] {
		next := waiting[0]
		if !s.kept[next] && !slices.Contains(group, next) {
			group = append(group, next)
			waiting = append(waiting, s.sentences[next].needs...)
		}
	}
	return group
}

// costOf counts the sentences with the labels and days that are not yet in the summary.
func (s *selection) costOf(group []int) int {
	cost := 0
	for _, i := range group {
		next := &s.sentences[i]
		cost += tokens.Estimate(next.text) + 1
		if s.turns[next.turn] == 0 {
			cost += tokens.Estimate(next.label)
		}
		if !s.days[next.day] {
			cost += tokens.Estimate(next.day) + 1
		}
	}
	return cost
}

func (s *selection) keep(group []int) {
	s.room -= s.costOf(group)
	for _, i := range group {
		s.kept[i] = true
		s.days[s.sentences[i].day] = true
		s.turns[s.sentences[i].turn]++
	}
}

// isMissing reports whether c says something that a model's summary should have had, and has not.
func (c *candidate) isMissing() bool {
	if c.isTool() && c.kind != message.ToolError {
		return false
	}
	missingWords := 0
	for _, f := range c.features {
		switch {
		case f.isCovered():
		case f.Class >= term.Name:
			return true
		case f.Class == term.Word:
			missingWords++
		}
	}
	return missingWords >= 2 || missingWords == 1 && c.cues.hasAny(bindingCues|taskCue)
}
