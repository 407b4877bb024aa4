package verify

import (
	"strings"
	"unicode"

	"lcmd/internal/text/lazy"
)

// repeatsInstructions reports whether text has a whole sentence of the system prompt.
func (p Prompt) repeatsInstructions(text string) bool {
	const longestCommonplace = 40
	for sentence := range strings.FieldsFuncSeq(p.System, func(r rune) bool { return r == '.' || r == '\n' }) {
		sentence = strings.TrimSpace(sentence)
		if len(sentence) > longestCommonplace && strings.Contains(text, sentence) && p.isNew(sentence) {
			return true
		}
	}
	return false
}

// copiesSource recognizes one unbroken stretch of the source, which would be a truncation.
// Lines quoted from all over it are a summary.
func (p Prompt) copiesSource(text string) bool {
	// A long copy may have a few words of the model's own at either end.
	const longCopy = 400
	if len(text) > longCopy {
		text = text[len(text)/10 : len(text)*9/10]
	}
	firstLine, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	firstLine = strings.TrimSpace(firstLine)
	if firstLine == "" {
		return false
	}
	for rest := p.Source; ; {
		at := strings.Index(rest, firstLine)
		if at < 0 {
			return false
		}
		if startsWithWords(rest[at:], text) {
			return true
		}
		rest = rest[at+1:]
	}
}

// startsWithWords is strings.HasPrefix, but for how much space there is between words.
func startsWithWords(text, prefix string) bool {
	for word := range strings.FieldsSeq(prefix) {
		rest, found := strings.CutPrefix(strings.TrimLeftFunc(text, unicode.IsSpace), word)
		if !found {
			return false
		}
		text = rest
	}
	return true
}

// loops reports whether body repeats its lines over and over, and the source does not.
func (p Prompt) loops(body string) bool {
	isRepetitive := strings.Count(body, "\n") >= 12 && distinctBytes(body) < len(body)/8
	return isRepetitive && distinctBytes(p.Source) > len(p.Source)/2
}

// distinctBytes is the size of text without its repeated lines.
func distinctBytes(text string) int {
	size := 0
	seen := map[string]bool{}
	for line := range strings.Lines(text) {
		if !seen[line] {
			seen[line] = true
			size += len(line)
		}
	}
	return size
}

// continuesConversation reports whether body is one more turn of the assistant's.
func (p Prompt) continuesConversation(body string) bool {
	reply, speaks := strings.CutPrefix(body, "assistant: ")
	calls := strings.HasPrefix(body, "tool call (")
	return (speaks || calls) && !strings.Contains(reply, "\n") && p.isNew(reply)
}

var templateToken = lazy.Compile(`<\|\w+\|>|<(?:start|end)_of_turn>`)

func (p Prompt) hasTemplateToken(text string) bool { return p.isNew(templateToken().FindString(text)) }
