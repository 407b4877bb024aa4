package secrets

import (
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/lazy"
)

// Masked stands in for a secret.
const Masked = "[secret]"

// Masker returns a function that replaces the secrets of texts wherever they
// occur, so that a line can be quoted without the context that gave them away.
func Masker(texts ...string) func(string) string {
	values := Find(strings.Join(texts, "\n#\n"))
	if len(values) == 0 {
		return func(text string) string { return text }
	}
	slices.SortStableFunc(values, func(a, b string) int { return len(b) - len(a) })
	var pairs, words []string
	for _, value := range values {
		if plainWord().MatchString(value) {
			words = append(words, value)
		} else {
			pairs = append(pairs, value, Masked)
		}
	}
	replacer := strings.NewReplacer(pairs...)
	if words == nil {
		return replacer.Replace
	}
	// The password "postgres" must not take the host postgres.internal with it.
	return func(text string) string {
		return token().ReplaceAllStringFunc(replacer.Replace(text), func(found string) string {
			// A number may follow its flag with no space, as in -p123456.
			for _, value := range []string{found, strings.TrimLeftFunc(found, unicode.IsLetter)} {
				if slices.Contains(words, value) {
					return strings.TrimSuffix(found, value) + Masked
				}
			}
			return found
		})
	}
}

var (
	plainWord = lazy.Compile(`^(?:[A-Za-z]{1,19}|\d{1,8})$`)
	token     = lazy.Compile(`[A-Za-z0-9]+(?:[./_-][A-Za-z0-9]+)*`)
)
