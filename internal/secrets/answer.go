package secrets

import (
	"slices"
	"strings"
)

// Question returns the end of a message if that speaks of a password or a token, and so may be answered with one.
func Question(message string) string {
	const longest = 160
	end := message[max(len(message)-longest, 0):]
	if !slices.ContainsFunc(namesIn(end), isAskedFor) {
		return ""
	}
	return strings.Clone(end)
}

func isAskedFor(n name) bool {
	return n.kind == passwordName && !n.isAmbiguous || n.kind == tokenName || n.kind == pinName
}

// FindInAnswer returns the secrets in a short answer to a Question. They need no name, but must look the part.
func FindInAnswer(question, answer string) []string {
	var found []string
	values := bareValues(answer)
	s := scanner{text: question}
	for _, n := range slices.DeleteFunc(namesIn(question), func(n name) bool { return !isAskedFor(n) }) {
		for _, v := range values {
			isAll := len(values) == 1 && strings.Contains(question, "?")
			if isAll && s.fitsNextLine(n, v) || n.kind != pinName && v.mayBePassword() && len(values) <= shortAnswer {
				found = append(found, strings.Clone(v.text))
			}
		}
	}
	return found
}

// shortAnswer is a number of words.
const shortAnswer = 8
