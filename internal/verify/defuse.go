package verify

import (
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/literals"
	"lcmd/internal/text/markup"
)

// Text that would make lossless-claw's doctor, or its reader, take a summary for a damaged one.
var (
	damageMarker = lazy.Compile(`(?i)\[(?:LCM fallback summary|Truncated f|Capped)|</?(?:think|reasoning)`)
	damageHints  = literals.New([]string{"[lcm f", "[truncated f", "[capped", "<think", "</think", "<rea", "</rea"})
	otherBracket = strings.NewReplacer("[", "(", "<", "‹")
)

// Defuse alters quoted markers by one character, whoever wrote the summary.
func Defuse(summary string) string {
	if damageHints.In(summary) != 0 {
		summary = damageMarker().ReplaceAllStringFunc(summary, otherBracket.Replace)
	}
	return markup.Defused(summary)
}
