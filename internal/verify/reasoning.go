package verify

import (
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/markup"
)

var (
	// How models begin when they think aloud without tags: about the task, or with a word to themselves.
	thinkingAloud = lazy.Compile(`(?i)^[#*\s]*(?:` +
		`(?:thinking|thought|reasoning)(?: process)?[:.*]*\n|thinking process|here(?:'s| is) (?:a|my) (?:thinking|thought) process|` +
		`(?:(?:okay|ok|alright|so|hmm+|well)[,.!]+ +)+(?:so |the user|let|i |we |first)|` +
		`(?:first,? |now,? )?let(?: me|'s) (?:think|start|begin|plan|analy|go through|read|look|break|see|tackle|figure|try)|` +
		`we are (?:given|asked)|` +
		`(?:first,? )?(?:the user (?:wants|asks|is asking|has asked|has provided)|(?:i|we) (?:need|have|am asked|should|must))\b` +
		`[^.\n]{0,40}` + theTask + `|` +
		`(?:хорошо|итак|ладно), (?:мне|нужно|давай|пользователь)|(?:好的|嗯)[，,] ?(?:我|用户|让我))`)
	secondThoughts = lazy.Compile(`(?i)^(?:(?:wait|hmm+)[,.].{10,}|let me (?:re|check|count|try again).+)`)
	summaryHeading = lazy.Compile(`(?im)^[#* ]*(?:final )?(?:summary|answer)[:* ]*\n`)
)

const theTask = `(?:summari[sz]e|condense|the record|` +
	`summary(?:[.,:]| of (?:the|this|a) (?:\w+ )?(?:conversation|segment|text|transcript|following)))`

// ThinksAloud reports whether text opens as a model's reasoning does.
func ThinksAloud(text string) bool { return thinkingAloud().MatchString(opening(text)) }

// withoutReasoning strips reasoning in tags, and a preamble of thinking aloud. A tag that is left must be a quotation.
func (p Prompt) withoutReasoning(answer string) (string, error) {
	text, isClear := markup.WithoutReasoning(answer)
	if !isClear || p.isNew(markup.ReasoningTag(text)) {
		return "", errReasoning
	}
	text = strings.TrimSpace(text)
	if ThinksAloud(text) || p.hasSecondThoughts(text) {
		text = afterLastHeading(text)
		if p.hasSecondThoughts(text) {
			return "", errReasoning
		}
	}
	if text == "" && answer != "" {
		return "", errReasoning
	}
	return strings.TrimSpace(text), nil
}

// afterLastHeading returns what follows the last line such as "Summary:", or nothing.
func afterLastHeading(text string) string {
	headings := summaryHeading().FindAllStringIndex(text, -1)
	if len(headings) == 0 {
		return ""
	}
	return text[headings[len(headings)-1][1]:]
}

func (p Prompt) hasSecondThoughts(text string) bool {
	for line := range strings.Lines(text) {
		if thought := secondThoughts().FindString(line); thought != "" {
			return p.isNew(thought)
		}
	}
	return false
}
