package markup

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"lcmd/internal/text/lazy"
)

var (
	// A tag is for reasoning if its name ends in one of these.
	reasoningWords = strings.Fields("think thinking antthinking thought thoughts reasoning scratchpad monologue inner")
	// These also head what is meant to be read, so they count only before the rest of a text.
	prefaceNames = strings.Fields("analysis reflection")

	// What some templates put around the text that follows reasoning.
	answerStart = lazy.Compile(`(?i)^\s*(?:<(?:answer|response|final)>|<\|(?:start_response|start_text|begin_of_solution)\|>)`)
	answerEnd   = lazy.Compile(`(?i)(?:</(?:answer|response|final)>|<\|(?:end_response|end_text|end_of_solution|return|end)\|>|` +
		`\[END FINAL RESPONSE\])\s*$`)
)

func (t tag) isPreface() bool { return slices.Contains(prefaceNames, t.name) }

func (t tag) isReasoning() bool {
	return t.isPreface() || slices.Contains(reasoningWords, t.name[strings.LastIndexByte(t.name, ' ')+1:])
}

// WithoutReasoning returns text without the reasoning in it. A tag in backticks or inside a sentence is being talked about, and stays.
// isClear is false if the tags leave it open where the reasoning ends.
func WithoutReasoning(text string) (said string, isClear bool) {
	var kept strings.Builder
	isClear = true
	for {
		b, found := firstBlock(text, isBlank(kept.String()))
		if !found {
			break
		}
		kept.WriteString(text[:b.start])
		text = unwrapped(text[b.end:])
		isClear = isClear && b.isClear
	}
	if kept.Len() == 0 {
		return text, isClear
	}
	return kept.String() + text, isClear
}

// AfterReasoning is WithoutReasoning for the start of a text alone. What follows may be data, which must not change.
func AfterReasoning(text string) string {
	for {
		b, found := firstBlock(text, true)
		if !found || !isBlank(text[:b.start]) {
			return text
		}
		text = strings.TrimSpace(unwrapped(text[b.end:]))
	}
}

// ReasoningTag returns the first tag for reasoning that is not in backticks, or an empty text.
func ReasoningTag(text string) string {
	t, _ := nextTag(text, 0, true, func(t tag) bool { return t.isReasoning() && !t.isSquare })
	return text[t.start:t.end]
}

// Defused alters the tags that WithoutReasoning would act on by one character, so that a quotation of them is not lost later.
func Defused(text string) string {
	if said, _ := WithoutReasoning(text); said == text {
		return text
	}
	var b strings.Builder
	for {
		t, found := nextTag(text, 0, false, tag.isReasoning)
		if !found {
			return b.String() + text
		}
		_, size := utf8.DecodeRuneInString(text[t.start:])
		b.WriteString(text[:t.start] + "‹")
		text = text[t.start+size:]
	}
}

// block is a stretch of reasoning with its tags.
type block struct {
	start, end int
	isClear    bool
}

// firstBlock finds reasoning in text. isStart is set if nothing was said before text.
func firstBlock(text string, isStart bool) (block, bool) {
	t, found := nextTag(text, 0, true, tag.isReasoning)
	if !found || isJSON(text) {
		return block{}, false
	}
	search := blockSearch{text: text, isStart: isStart, mayBeClosed: true}
	for found {
		if b, isBlock := search.blockAt(t); isBlock {
			return b, true
		}
		t, found = nextTag(text, t.end, true, tag.isReasoning)
	}
	return block{}, false
}

// blockSearch holds what the tags so far say about the next.
type blockSearch struct {
	text    string
	isStart bool
	// isTalk is set after an opening tag that was only mentioned. Its closing tag is part of the talk.
	isTalk bool
	// mayBeClosed is cleared once a search for a closing tag has failed, since the next would fail too.
	mayBeClosed bool
}

// blockAt returns the reasoning that a tag opens or closes, if it does.
func (s *blockSearch) blockAt(t tag) (block, bool) {
	before, after := s.text[:t.start], s.text[t.end:]
	switch {
	case t.isPreface() && (t.closes || !s.isStart || !isBlank(before)):
		return block{}, false
	case isMentioned(t, before, after), t.closes && s.isTalk:
		s.isTalk = !t.closes
		return block{}, false
	case t.closes && isBlank(after):
		return block{start: t.start, end: len(s.text)}, true
	case t.closes:
		// The chat template opened the reasoning for the model.
		return block{end: t.end, isClear: true}, true
	}
	return s.blockOpenedBy(t)
}

func (s *blockSearch) blockOpenedBy(t tag) (block, bool) {
	if s.mayBeClosed {
		end, isClosed := endOfBlock(s.text, t)
		if isClosed {
			// A preface with nothing after it was meant to be read.
			return block{start: t.start, end: end, isClear: true}, !t.isPreface() || !isBlank(s.text[end:])
		}
		s.mayBeClosed = t.isPreface()
	}
	isInSentence := followsWord(s.text[:t.start]) || leadsWord(s.text[t.end:])
	mayBeLabel := t.isSquare && t.name != "think"
	return block{start: t.start, end: len(s.text)}, !t.isPreface() && !isInSentence && !mayBeLabel
}

func isJSON(text string) bool {
	text = strings.TrimSpace(text)
	return (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && json.Valid([]byte(text))
}

// isMentioned reports whether a tag is a word in a sentence.
func isMentioned(t tag, before, after string) bool {
	if t.closes {
		isSetOff := strings.HasSuffix(before, " ") && !isJSON(after) || endsClause(after)
		return leadsWord(after) && !isBlank(before) || followsWord(before) && isSetOff
	}
	if followsWord(before) {
		return strings.HasPrefix(after, " ") || endsClause(after) || leadsWord(after) || placeholder().MatchString(after)
	}
	return leadsWord(after) && (placeholder().MatchString(after) || !startsLine(before) && clauseBetween().MatchString(after))
}

func endsClause(after string) bool { return startsWithOneOf(after, `.:"'。`) }

// What stands between a pair of tags in a sentence about them.
var (
	placeholder   = lazy.Compile(`^[^<\[\n]{0,5}[<\[]/`)
	clauseBetween = lazy.Compile(`^[^<\[\n.?]{0,80} [<\[]/`)
)

// endOfBlock returns the end of the closing tag that goes with an opening one.
func endOfBlock(text string, opening tag) (int, bool) {
	closing, found := nextTag(text, opening.end, false, func(t tag) bool {
		isQuoted := text[t.start-1] == '`' && strings.HasPrefix(text[t.end:], "`")
		return t.name == "commentary" || t.closes && t.isReasoning() && t.isPreface() == opening.isPreface() && !isQuoted
	})
	if found && !closing.closes {
		return closing.start, true // a call follows, which keeps its tag
	}
	if !found && strings.HasPrefix(text[opening.start:], "<|") {
		const endOfMessage = "<|end|>"
		length := strings.Index(text[opening.end:], endOfMessage)
		return opening.end + length + len(endOfMessage), length >= 0
	}
	return closing.end, found
}

// unwrapped takes the text after reasoning out of its own tags.
func unwrapped(text string) string {
	const longest = 40
	text = text[len(answerStart().FindString(text[:min(len(text), longest)])):]
	return text[:len(text)-len(answerEnd().FindString(text[max(len(text)-longest, 0):]))]
}
