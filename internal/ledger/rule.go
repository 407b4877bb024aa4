package ledger

import (
	_ "embed"
	"strings"

	"lcmd/internal/text/prose"
)

//go:embed words.txt
var wordLists string

var (
	softeners   = prose.ReadList(wordLists, "softener")
	ruleOpeners = prose.ReadList(wordLists, "rule opener")
	ruleMarks   = prose.ReadList(wordLists, "rule mark")
)

// Rules returns the sentences of a statement that are meant to hold beyond the task at hand.
func (s Statement) Rules() (rules []string) {
	for line := range strings.SplitSeq(s.Text, "\n") {
		for sentence := range prose.Sentences(prose.WithoutBullet(line)) {
			if IsRule(sentence) {
				rules = append(rules, sentence)
			}
		}
	}
	return rules
}

// IsRule reports whether a sentence that the user typed gives a standing rule, such as "Never deploy on Fridays."
func IsRule(sentence string) bool {
	const fewestWords = 4
	words := prose.LowerWords(sentence)
	if prose.IsQuestion(sentence) || len(words) < fewestWords && !prose.HasUnspaced(sentence) {
		return false
	}
	for len(words) > 0 && softeners.Is(words[0]) {
		words = words[1:]
	}
	return ruleOpeners.Starts(strings.Join(words, " ")) || ruleMarks.In(sentence)
}
