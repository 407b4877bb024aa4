package mcpserver

import (
	"unicode/utf16"

	"lcmd/internal/content"
)

// Claude Code refuses a result of more than 25,000 tokens, and shows only 2 KB of one with more than 50,000 characters.
const (
	mostTokens = 24_000
	mostChars  = 50_000
)

// chars counts as JavaScript does.
func chars(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// fitted lowers a budget until what render makes of it can be shown whole. So a page still ends with its cursor.
func fitted(budget int, render func(budget int) (string, error)) (string, error) {
	for {
		text, err := render(budget)
		size := chars(text)
		if err != nil || size <= mostChars || budget <= 1 {
			return text, err
		}
		budget = max(budget*mostChars/size*19/20, 1)
	}
}

// cut is the last resort for a result that has no budget.
func cut(text string) string {
	const notice = "\n[The rest is left out, as the result is too long. Narrow the request.]\n"
	if chars(text) <= mostChars {
		return text
	}
	return content.Head(text, mostChars-len(notice)) + notice
}
