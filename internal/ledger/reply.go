package ledger

import (
	"slices"
	"strings"

	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

// So much of a question is quoted with its reply.
const questionTokens = 45

var (
	assents      = prose.ReadList(wordLists, "assent")
	refusals     = prose.ReadList(wordLists, "refusal")
	asksAmount   = prose.ReadList(wordLists, "asks for an amount")
	beforeAmount = prose.ReadList(wordLists, "before an amount")
	// A reply may pick by a letter or number: "B)", "option 2", "let's do 1".
	picked = lazy.Compile(`(?:^|[ #(])([A-E]|[1-9])(?:[).,!]|$| please)|(?i:option) ([A-Ea-e1-9])\b`)
)

// IsRefusal reports whether a text opens by saying no.
func IsRefusal(text string) bool { return refusals.Starts(text) }

// sentBy returns what the assistant says to the user through a call, as OpenClaw's does with its message tool.
func sentBy(call message.Passage) message.Passage {
	if call.Name != "message" || call.Argument("to", "target", "targets") != "" {
		return message.Passage{}
	}
	return message.Passage{Text: call.Argument("message"), Session: call.Session}
}

// referent returns the words of the assistant without which a reply would mean nothing, or "".
func referent(reply, asked string) string {
	const longestBare, longestLeaning = 4, 14
	if asked == "" {
		return ""
	}
	if option := optionIn(asked, reply); option != "" {
		return option
	}
	if prose.HasMoreWords(firstSentence(reply), longestLeaning) {
		return ""
	}
	isBare := !prose.HasMoreWords(reply, longestBare) && !prose.IsQuestion(reply)
	if !isBare && !assents.Starts(reply) && !IsRefusal(reply) {
		return ""
	}
	switch question := lastQuestion(asked); {
	case question != "":
		return question
	case assents.Is(reply), refusals.Is(reply):
		return lastSentence(asked)
	}
	return ""
}

// optionIn returns the last line of a text that offers the choice which a reply picks.
func optionIn(asked, reply string) string {
	const longestMention = len("#2 please")
	isQuestion := strings.Contains(asked, "?") || strings.Contains(asked, "？")
	if !isQuestion && len(reply) > longestMention {
		return ""
	}
	match := picked().FindStringSubmatch(firstSentence(reply))
	if match == nil || !isPick(match[0], reply, asked) || !isQuestion && len(reply) > len(match[0]) {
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

// isPick tells a choice from a number or a letter that a reply happens to have: in a list of its own, or as an amount.
func isPick(mention, reply, asked string) bool {
	const longest = 6
	if strings.HasSuffix(mention, ")") && !prose.IsListItem(reply) || strings.Contains(strings.ToLower(mention), "option") {
		return true
	}
	before, _, _ := strings.Cut(reply, mention)
	words := prose.LowerWords(before)
	isNumber := strings.ContainsAny(mention, "123456789")
	wantsAmount := len(words) > 0 && beforeAmount.Is(words[len(words)-1]) || asksAmount.In(lastQuestion(asked))
	return !prose.HasMoreWords(reply, longest) && (!isNumber || !wantsAmount)
}

// lastQuestion returns the question with which a text ends, if it does. A list of choices may follow it.
func lastQuestion(text string) string {
	lines := strings.Split(text, "\n")
	for at, line := range slices.Backward(lines) {
		sentences := sentencesOf(line)
		for i, sentence := range slices.Backward(sentences) {
			if !prose.IsQuestion(sentence) {
				continue
			}
			if at > 0 && prose.IsQuestion(lines[at-1]) {
				return withLeadUp(append(sentencesOf(lines[at-1]), sentences[:i+1]...))
			}
			return withLeadUp(sentences[:i+1])
		}
		if !prose.IsListItem(line) {
			break
		}
	}
	return ""
}

func sentencesOf(line string) []string {
	return slices.Collect(prose.Sentences(prose.WithoutEmphasis(line)))
}

// withLeadUp returns the last sentence, and the one before if it would mislead alone: "Shall I?", or the second of two questions.
func withLeadUp(sentences []string) string {
	const longestFragment = 6
	last := len(sentences) - 1
	text := sentences[last]
	if last > 0 && (!prose.HasMoreWords(text, longestFragment) || prose.IsQuestion(sentences[last-1])) {
		text = sentences[last-1] + " " + text
	}
	return strings.Clone(ends(prose.OneLine(text), questionTokens))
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
	return withLeadUp(sentencesOf(line))
}
