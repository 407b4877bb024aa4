package summarize

import (
	_ "embed"
	"slices"
	"strings"

	"lcmd/internal/text/literals"
)

// A turn this short, such as "the second", means nothing without the one before.
const longestBareReply = 10

var (
	refusals    = byFirstByte(phrases("refusal"))
	retractions = literals.New(phrases("retraction"))
)

//go:embed answers.txt
var answerLists string

func phrases(name string) []string {
	_, list, _ := strings.Cut(answerLists, "["+name+"]\n")
	list, _, _ = strings.Cut(list, "\n\n")
	list = strings.ReplaceAll(strings.TrimSpace(list), "\n", ", ")
	return slices.Compact(slices.Sorted(strings.SplitSeq(list+", "+strings.ReplaceAll(list, "'", "’"), ", ")))
}

func byFirstByte(phrases []string) (groups [256][]string) {
	for _, phrase := range phrases {
		groups[phrase[0]] = append(groups[phrase[0]], phrase)
	}
	return groups
}

// refuses reports whether text opens with a refusal as whole words, in any letter case.
func refuses(text string) bool {
	const longestPhrase = 32
	text = strings.ToLower(text[:min(len(text), longestPhrase)])
	return text != "" && slices.ContainsFunc(refusals[text[0]], func(phrase string) bool {
		rest, ok := strings.CutPrefix(text, phrase)
		return ok && (strings.ContainsFunc(phrase, isUnspaced) || strings.IndexFunc(rest, isAlphanumeric) != 0)
	})
}

// linkAnswers ties questions and proposals to their answers, and statements to
// their retraction. Quoting one without the other would invent a decision.
func linkAnswers(all []sentence) {
	var turns [][]int // the spoken turns so far, as the indexes of their sentences
	indexes := make([]int, len(all))
	for i := range all {
		s := &all[i]
		indexes[i] = i
		if s.isTool() {
			continue
		}
		if s.turn == i {
			turns = append(turns, nil)
		}
		current := &turns[len(turns)-1]
		retracts := retractions.In(s.text) != 0
		if retracts {
			// Where the retraction is spoken, it concerns what came just before.
			const reach = 3
			attach(all, (*current)[max(len(*current)-reach, 0):], i)
			if own := ownLastTurn(all, turns[:len(turns)-1], s.label); len(*current) == 0 {
				attach(all, own, i)
			}
		}
		if len(*current) == 0 && len(turns) > 1 && s.label != "" {
			linkToTurn(all, turns[len(turns)-2], i, retracts || refuses(s.text))
		}
		*current = indexes[s.turn : i+1]
	}
}

// linkToTurn links the sentence that opens a turn to the turn before it.
func linkToTurn(all []sentence, previous []int, i int, saysNo bool) {
	if all[previous[0]].label == all[i].label && !saysNo && all[i].turnTokens > longestBareReply {
		return
	}
	var questions []int
	for _, j := range previous {
		if isQuestion(all[j].text) {
			questions = append(questions, j)
		}
	}
	isBare := all[i].turnTokens <= longestBareReply && (questions != nil || slices.ContainsFunc(previous, func(j int) bool { return isListItem(all[j].text) }))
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
