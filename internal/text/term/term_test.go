package term

import (
	"slices"
	"testing"
)

func TestOnlyNamesCountAsNames(t *testing.T) {
	for sentence, want := range map[string][]string{
		"Gina: Wow, Jon went to Rome!": {"Jon", "Rome"},
		"Jon: Woohoo!":                 nil,
		"Owner: Marta":                 {"Marta"},
		"Owner: Marta.":                {"Marta"},
		"The owner: Marta, in Lisbon":  {"Marta", "Lisbon"},
	} {
		var names []string
		for term := range All(sentence) {
			if term.Class == Name {
				names = append(names, term.Text)
			}
		}
		if !slices.Equal(names, want) {
			t.Errorf("%q has the names %q, want %q", sentence, names, want)
		}
	}
}

func TestAShortFieldIsAValueExceptInALogLine(t *testing.T) {
	for sentence, want := range map[string]Class{
		"Set retries=3":                         Value,
		"2026-03-02T08:18:10Z failed retries=3": ShortNumber,
		"2026-03-02T08:18:10Z failed port=8443": Value,
	} {
		terms := slices.Collect(All(sentence))
		if got := terms[len(terms)-1].Class; got != want {
			t.Errorf("%q ends in a term of class %d, want %d", sentence, got, want)
		}
	}
}
