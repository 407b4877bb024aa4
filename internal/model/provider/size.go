package provider

import (
	"lcmd/internal/model"
	"lcmd/internal/text/tokens"
)

// estimate is the likely size of an answer that came with no count.
func (a answer) estimate(limit int) int {
	if a.cutOff && a.reasoned {
		return limit
	}
	return min(tokens.Estimate(a.text), limit)
}

// worstCase is what the budget must have left for one attempt.
func worstCase(r model.Request) int {
	const chatTemplate = 256
	return mostTokens(r.System) + mostTokens(r.User) + 2*mostTokens(r.Schema) + chatTemplate + r.MaxTokens
}

// mostTokens counts as a poor tokenizer would: a token for each byte, except
// that a small letter may join the letter or the space before it. That is about
// twice the estimate for prose, and allows for hashes, numbers and other scripts.
func mostTokens(text string) (n int) {
	length := 0
	canJoin := false
	for _, b := range []byte(text) {
		isSmall := 'a' <= b && b <= 'z'
		isCapital := 'A' <= b && b <= 'Z'
		if !isSmall || !canJoin {
			n++
			length = 0
		}
		if b != ' ' {
			length++
		}
		canJoin = length < 2 && (isSmall || isCapital || b == ' ')
	}
	return max(n, tokens.Estimate(text))
}
