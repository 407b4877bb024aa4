// Package markup recognizes what chat templates leave in a model's text: its reasoning, and its calls of tools.
package markup

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"lcmd/internal/text/lazy"
)

// tag is a mark such as <ns:name a="b">, [/NAME], <|name_end|> or ◁name▷.
type tag struct {
	start, end int
	// name is in lower case, with spaces between its words, and without a namespace or a word for start or end.
	name     string
	closes   bool
	isSquare bool
}

const longestTag = 200

var (
	anyTag = lazy.Compile(`^(?:<|\[|◁) ?(/?) ?([|｜]?)(/?)([A-Za-z_][\w:.▁｜-]*?)([|｜]?)(?:=[^<>\n]*|\s+[\w:-]+\s*=[^<>]*)? ?(?:>|\]|▷)`)
	// A channel's name follows its tag. A server that hides the tags leaves only the word "assistantfinal".
	channelTag = lazy.Compile(`^(?:<\|start\|>assistant)?<\|channel\|?>(analysis|thought|final|commentary)(?:<\|message\|>)?`)
)

const (
	bareFinal    = "assistantfinal"
	bracketFinal = "[BEGIN FINAL RESPONSE]"
)

// tagAt reads the tag that starts at a place in text.
func tagAt(text string, at int) (tag, bool) {
	window := text[at:min(len(text), at+longestTag)]
	for _, final := range []string{bareFinal, bracketFinal, "<channel|>", "<|content|>"} {
		if strings.HasPrefix(window, final) {
			return tag{start: at, end: at + len(final), name: "thought", closes: true}, true
		}
	}
	if channel := channelTag().FindStringSubmatch(window); channel != nil {
		t := tag{start: at, end: at + len(channel[0]), name: "thought", closes: channel[1] == "final"}
		if channel[1] == "commentary" {
			t.name = channel[1]
		}
		return t, true
	}
	match := anyTag().FindStringSubmatch(window)
	if match == nil {
		return tag{}, false
	}
	t := tag{start: at, end: at + len(match[0]), isSquare: window[0] == '['}
	t.name, t.closes = nameOf(match[4])
	hasOnlyLastBar := match[2] == "" && match[5] != ""
	t.closes = t.closes || match[1]+match[3] != "" || hasOnlyLastBar
	isLink := t.isSquare && strings.HasPrefix(text[t.end:], "(")
	return t, !isLink
}

func nameOf(written string) (name string, closes bool) {
	written = strings.ToLower(written)
	if at := strings.LastIndexAny(written, ":｜"); at >= 0 && !strings.HasPrefix(written, "think:") {
		_, size := utf8.DecodeRuneInString(written[at:])
		written = written[at+size:]
	}
	written, _, _ = strings.Cut(written, ":")
	var words []string
	for _, word := range strings.FieldsFunc(written, func(r rune) bool { return strings.ContainsRune("_-▁", r) }) {
		switch word {
		case "end", "suffix":
			closes = true
		case "start", "begin", "prefix", "of":
		default:
			words = append(words, word)
		}
	}
	return strings.Join(words, " "), closes
}

// nextTag returns the first tag from a place on that is wanted. With skipCode it passes over what stands in backticks.
func nextTag(text string, from int, skipCode bool, isWanted func(tag) bool) (tag, bool) {
	if !mayHoldTag(text[from:]) {
		return tag{}, false
	}
	for at := from; at < len(text); at++ {
		switch {
		case text[at] == '`' && skipCode:
			at = endOfCode(text, at) - 1
		case mayStartTag(text[at:]):
			if t, found := tagAt(text, at); found && isWanted(t) {
				return t, true
			}
		}
	}
	return tag{}, false
}

func mayHoldTag(text string) bool {
	return slices.ContainsFunc([]string{"<", "[", "◁", bareFinal}, func(start string) bool { return strings.Contains(text, start) })
}

// mayStartTag spares most of a text the patterns.
func mayStartTag(text string) bool {
	switch text[0] {
	case '<':
		return true
	case '[':
		return len(text) > 1 && text[1] > '9' || strings.HasPrefix(text, "[/")
	case "◁"[0]:
		return strings.HasPrefix(text, "◁")
	case bareFinal[0]:
		return strings.HasPrefix(text, bareFinal)
	}
	return false
}

// endOfCode returns the end of the fenced block or the code span that opens at a place, or of the backticks if they open none.
func endOfCode(text string, at int) int {
	rest := strings.TrimLeft(text[at:], "`")
	body := len(text) - len(rest)
	ticks := text[at:body]
	length := strings.Index(rest, ticks)
	if length < 0 || len(ticks) < len("```") && strings.Contains(rest[:length], "\n") {
		return body
	}
	return body + length + len(ticks)
}

// followsWord reports whether the text before a tag is a sentence that goes on with it.
func followsWord(before string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(before, " "))
	return unicode.IsLetter(last) || strings.ContainsRune(`,"'(/“‘「«、，`, last)
}

// leadsWord reports whether the text after a tag goes on with a sentence about it.
func leadsWord(after string) bool {
	word, hasSpace := strings.CutPrefix(after, " ")
	first, _ := utf8.DecodeRuneInString(word)
	return hasSpace && unicode.IsLower(first) || strings.ContainsRune(`,;)/”’」»、，`, first)
}

func startsWithOneOf(text, characters string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return strings.ContainsRune(characters, first)
}

func isBlank(text string) bool { return strings.TrimLeft(text, " \t\r\n\uFEFF") == "" }
