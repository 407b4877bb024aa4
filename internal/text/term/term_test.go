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
