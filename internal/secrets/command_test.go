package secrets

import (
	"testing"

	"lcmd/internal/text/literals/literalstest"
)

func TestEveryCommandHoldsOneOfItsHints(t *testing.T) {
	for i, c := range commands {
		t.Run(c.hints[0], func(t *testing.T) {
			literalstest.MatchImpliesHint(t, c.pattern(), func(text string) bool { return hints.In(text).Has(firstCommandHint + i) })
		})
	}
}
