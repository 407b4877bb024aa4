package ledger

import (
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

// So much of a question is quoted with its reply.
const questionTokens = 45

var (
	assents  = prose.ReadList(wordLists, "assent")
	refusals = prose.ReadList(wordLists, "refusal")
	// A reply may pick by a letter or number: "B)", "option 2", "let's do 1".
	picked = lazy.Compile(`(?:^|[ #(])([A-E]|[1-9])(?:[).,!]|$| please)|(?i:option) ([A-Ea-e1-9])\b`)
)

// IsRefusal reports whether a text opens by saying no.
func IsRefusal(text string) bool { return refusals.Starts(text) }

// referent returns the words of the assistant without which a reply would mean nothing, or "".
func referent(reply, asked string) string {
	const longestBare, longestLeaning = 4, 14
	if asked == "" {
		return ""
	}
	opening := firstSentence(reply)
	isShort := len(prose.LowerWords(opening)) <= longestLeaning
	if option := optionIn(asked, opening); option != "" && (isShort || strings.Contains(opening, ")")) {
		return option
	}
	if !isShort {
		return ""
	}
	isYesOrNo := assents.Starts(reply) || IsRefusal(reply)
	question := lastQuestion(asked)
	switch {
	case question != "" && (isYesOrNo || len(prose.LowerWords(reply)) <= longestBare && !prose.IsQuestion(reply)):
		return question
	case assents.Is(reply), refusals.Is(reply):
		return lastSentence(asked)
	}
	return ""
}

// optionIn returns the last line of a text that offers the choice which a reply picks.
func optionIn(asked, reply string) string {
	match := picked().FindStringSubmatch(reply)
	if match == nil {
		return ""
	}
	choice := strings.ToUpper(match[1] + match[2])
	for _, line := range slices.Backward(strings.Split(asked, "\n")) {
		plain := prose.WithoutEmphasis(strings.TrimLeft(line, "#|- "))
		rest, isChoice := strings.CutPrefix(strings.TrimPrefix(plain, "Option "), choice)
		if isChoice && strings.IndexAny(rest, ").:") == 0 {
			option, _, _ := strings.Cut(plain, "|")
			return clip(option, questionTokens)
		}
	}
	return ""
}

// lastQuestion returns the question with which a text ends, if it does. A list of choices may follow it.
func lastQuestion(text string) string {
	for _, line := range slices.Backward(strings.Split(text, "\n")) {
		sentences := slices.Collect(prose.Sentences(prose.WithoutEmphasis(line)))
		for i, sentence := range slices.Backward(sentences) {
			if prose.IsQuestion(sentence) {
				return withLeadUp(sentences[:i+1])
			}
		}
		if !prose.IsListItem(line) {
			break
		}
	}
	return ""
}

// withLeadUp returns the last sentence. "Shall I?" says too little, and gets the one before it.
func withLeadUp(sentences []string) string {
	const fewestWords = 7
	count := 1
	if len(prose.LowerWords(sentences[len(sentences)-1])) < fewestWords {
		count = min(2, len(sentences))
	}
	return clip(ends(strings.Join(sentences[len(sentences)-count:], " "), questionTokens*3/4), questionTokens)
}

func firstSentence(text string) string {
	for sentence := range prose.Sentences(firstLine(text)) {
		return sentence
	}
	return ""
}

func lastSentence(text string) string {
	line := text[strings.LastIndexByte(text, '\n')+1:]
	if !IsProse(line) {
		return ""
	}
	return withLeadUp(slices.Collect(prose.Sentences(prose.WithoutEmphasis(line))))
}
