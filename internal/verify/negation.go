package verify

import (
	"slices"
	"strings"

	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/literals"
	"lcmd/internal/text/prose"
)

// reversed finds that a person said the opposite of a phrase, in nearly the same words, and nowhere said the same.
func (r *record) reversed(phrase string) []int {
	who, found := r.subjectOf(phrase)
	if !found || who.kind == message.Assistant || isOpen(phrase) {
		return nil
	}
	topic := r.topic(strings.Join(negationWords.Strip(withoutContractions(who.predicate)), " "))
	if len(topic) < 2 {
		return nil
	}
	var opposite []int
	for i, share := range r.supportFor(topic).lines {
		if share < half || !who.spoke(r.turnOf(i)) {
			continue
		}
		if !r.opposes(r.lines[i].text, topic, isNegated(phrase)) {
			return nil
		}
		opposite = []int{i}
	}
	return opposite
}

// opposes reports whether a sentence plainly affirms a topic that is said to be denied, or the reverse.
func (r *record) opposes(sentence string, topic []string, isDenied bool) bool {
	if isQuestion(sentence) {
		return false
	}
	for _, phrase := range phrasesOf(sentence) {
		keys := keysOf(phrase)
		if slices.ContainsFunc(topic, func(key string) bool { return !slices.Contains(keys, key) }) {
			continue
		}
		if isDenied {
			return !isNegated(sentence)
		}
		return r.denies(phrase, topic)
	}
	return false
}

// denies reports whether a "not" stands just before a word of the topic.
func (r *record) denies(phrase string, topic []string) bool {
	words := prose.LowerWords(withoutContractions(phrase))
	first := slices.IndexFunc(words, func(word string) bool { return slices.Contains(topic, keyOf(word)) })
	const reach = 2
	return first > 0 && slices.ContainsFunc(words[max(first-reach, 0):first], negationWords.Is)
}

var (
	contractedNot    = lazy.Compile(`(?i)\pL+n['’]t\b|\b(?:do|does|did|ca|is)nt\b`)
	contractionHints = literals.New([]string{"n't", "n’t", "dont", "doesnt", "didnt", "cant", "isnt"})
)

func withoutContractions(text string) string {
	if contractionHints.In(text) == 0 {
		return text
	}
	return contractedNot().ReplaceAllString(text, "not")
}

func isNegated(text string) bool { return negationWords.In(withoutContractions(text)) }
