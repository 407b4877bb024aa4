package message

import (
	"fmt"
	"testing"

	"lcmd/internal/text/literals/literalstest"
)

func TestEveryOrderHoldsAHintOfItsPattern(t *testing.T) {
	for i, p := range orderPatterns {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			literalstest.MatchImpliesHint(t, p.re(), func(text string) bool { return orderHints.In(text).Has(i) })
		})
	}
}
