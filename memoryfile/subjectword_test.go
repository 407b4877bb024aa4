package memoryfile

import "testing"

func TestFormsOfOneWordBothHaveAnEnding(t *testing.T) {
	for _, c := range []struct {
		a, b   string
		isSame bool
	}{
		{"manager", "management", true},
		{"Printers", "the printer's", true},
		{"account", "accountant", false},
		{"Michel", "Michelle", false},
		{"Ann", "Anne", false},
		{"Tony", "Toni", false},
	} {
		a, b := stems(c.a), stems(c.b)
		if holdsFormOf(a, b[0]) != c.isSame || holdsFormOf(b, a[0]) != c.isSame {
			t.Errorf("%q and %q are one word: want %t", c.a, c.b, c.isSame)
		}
	}
}
