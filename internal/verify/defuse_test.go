package verify

import (
	"testing"

	"lcmd/internal/text/literals/literalstest"
)

func TestEveryMarkerHoldsAHint(t *testing.T) {
	literalstest.MatchImpliesHint(t, damageMarker(), func(text string) bool { return damageHints.In(text) != 0 })
}
