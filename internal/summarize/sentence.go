package summarize

import (
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/tokens"
)

// isInterjection holds for "Great!" and its like.
func isInterjection(text string) bool {
	const longest = 3
	return tokens.Estimate(text) <= longest && !strings.ContainsFunc(text, unicode.IsDigit)
}

func isRow(line string) bool { return strings.HasPrefix(line, "|") }

func isLeadIn(text string) bool {
	return strings.HasSuffix(text, ":") || strings.HasSuffix(text, "：")
}

var offer = lazy.Compile(`^(?:[A-E]\) |Option \w\b)`)

func isOffer(text string) bool { return offer().MatchString(text) || prose.IsQuestion(text) }

// isStatement reports whether a sentence of the assistant's could stand in a summary for its own sake.
func isStatement(text string) bool {
	const shortestLeadIn = 14
	isMereLeadIn := isLeadIn(text) && tokens.Estimate(text) < shortestLeadIn
	return !isInterjection(text) && !prose.IsQuestion(text) && !isMereLeadIn && !offers.In(text)
}

// isMereIntention tells "I'll start with the tests" from a promise such as "I'll remind you on Friday".
func isMereIntention(text string) bool {
	return intentions.Starts(text) && !cuesOf(text).hasAny(taskCue|timeCue|listenerCue|reasonCue|bindingCues)
}

// withoutNarration drops from a message between two calls what only announces the next one.
func withoutNarration(text string) string {
	const shortestFinding = 36
	if tokens.Estimate(text) < shortestFinding && !cuesOf(text).hasAny(decisionCue|reasonCue|valueCue) {
		return ""
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		sentences := slices.Collect(prose.Sentences(line))
		kept := slices.DeleteFunc(slices.Clone(sentences), announces)
		if last := len(kept) - 1; i == len(lines)-1 && last >= 0 && pointsToCall(kept[last], line) {
			kept = kept[:last]
		}
		if len(kept) == len(sentences) {
			continue
		}
		lines[i] = strings.Join(kept, " ")
		if isLeadIn(line) {
			// What follows is a list of steps to take.
			return strings.Join(lines[:i+1], "\n")
		}
	}
	return strings.Join(lines, "\n")
}

// pointsToCall judges the last sentence before a call. In any language, one with a closing colon announces it.
// Where our lists do not know the language, any does that follows another in its paragraph.
func pointsToCall(sentence, line string) bool {
	if isLeadIn(sentence) {
		return !cuesOf(sentence).hasAny(reasonCue)
	}
	followsFinding := !strings.HasPrefix(line, sentence) && !prose.IsListItem(line)
	return followsFinding && !seemsEnglish(line) && !cuesOf(sentence).hasAny(reasonCue|valueCue|decisionCue)
}

func seemsEnglish(text string) bool {
	const longestAlikeAbroad = 2
	isEnglish := func(word string) bool { return len(word) > longestAlikeAbroad && prose.IsStopWord(word) }
	return slices.ContainsFunc(prose.LowerWords(text), isEnglish)
}

// announces reports whether a sentence says what the assistant is about to do. A finding may end in such a clause.
func announces(sentence string) bool {
	const reach = 36
	if !isLeadIn(sentence) {
		sentence = sentence[:min(len(sentence), reach)]
	}
	return intentions.In(sentence)
}
