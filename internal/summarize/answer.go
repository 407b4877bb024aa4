package summarize

import (
	"slices"

	"lcmd/internal/text/literals"
	"lcmd/internal/text/prose"
)

// A turn this short, such as "the second", means nothing without the one before.
const longestBareReply = 10

var (
	refusals    = prose.ReadList(wordLists, "refusal")
	retractions = literals.New(prose.Entries(wordLists, "retraction"))
)

// linkAnswers ties questions and proposals to their answers, and statements to
// their retraction. Quoting one without the other would invent a decision.
func linkAnswers(all []sentence) {
	var turns [][]int // the spoken turns so far, as the indexes of their sentences
	for i := range all {
		s := &all[i]
		if s.isTool() {
			continue
		}
		retracts := retractions.In(s.text) != 0
		if s.turn != i {
			current := turns[len(turns)-1]
			if retracts {
				// Inside a turn, a retraction concerns what came just before.
				const reach = 3
				attach(all, current[max(len(current)-reach, 0):], i)
			}
			turns[len(turns)-1] = append(current, i)
			continue
		}
		if retracts {
			attach(all, ownLastTurn(all, turns, s.label), i)
		}
		if len(turns) > 0 && s.label != "" {
			linkToTurn(all, turns[len(turns)-1], i, retracts || refusals.Starts(s.text))
		}
		turns = append(turns, []int{i})
	}
}

// linkToTurn links the sentence that opens a turn to the turn before it.
func linkToTurn(all []sentence, previous []int, i int, saysNo bool) {
	isShort := all[i].turnTokens <= longestBareReply
	if all[previous[0]].label == all[i].label && !saysNo && !isShort {
		return
	}
	var questions []int
	offersChoice := false
	for _, j := range previous {
		if isQuestion(all[j].text) {
			questions = append(questions, j)
		}
		offersChoice = offersChoice || prose.IsListItem(all[j].text)
	}
	isBare := isShort && (len(questions) > 0 || offersChoice)
	if !saysNo && !isBare {
		attach(all, questions, i)
		return
	}
	attach(all, previous, i)
	all[i].isReply = isBare
	asked := previous
	if len(questions) > 0 {
		asked = questions
	}
	all[i].needs = append(all[i].needs, asked[len(asked)-1])
}

func ownLastTurn(all []sentence, turns [][]int, label string) []int {
	for _, turn := range slices.Backward(turns[max(len(turns)-2, 0):]) {
		if all[turn[0]].label == label {
			return turn
		}
	}
	return nil
}

func attach(all []sentence, sentences []int, answer int) {
	for _, j := range sentences {
		all[j].needs = append(all[j].needs, answer)
	}
}
