package secrets

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Masked stands in for a secret.
const Masked = "[secret]"

// Known is a set of secrets, to be masked wherever they occur. It is never changed, and its zero value is empty.
type Known struct {
	sets []*valueSet
	// isWary also masks whatever looks like a password.
	isWary bool
}

// With returns k and the given values, also as they are spelt in an address or in JSON.
func (k *Known) With(values []string) *Known {
	var added []string
	for _, value := range values {
		if !slices.ContainsFunc(k.sets, func(set *valueSet) bool { return set.has(value) }) {
			added = append(added, spellings(value)...)
		}
	}
	if added == nil {
		return k
	}
	// The first set is a conversation's, which may be large. Each further one would cost a pass, so they are joined.
	sets := slices.Clone(k.sets)
	if len(sets) > 1 {
		added = append(added, sets[1].values...)
		sets = sets[:1]
	}
	return &Known{append(sets, newValueSet(added)), k.isWary}
}

// Values returns the secrets.
func (k *Known) Values() []string {
	var values []string
	for _, set := range k.sets {
		values = append(values, set.values...)
	}
	return values
}

// Wary returns k for a conversation that has not been read to its end, where any value may have been named as a secret.
func (k *Known) Wary() *Known { return &Known{k.sets, true} }

func spellings(value string) []string {
	all := append(cardSpellings(value), value)
	if consistsOf(value, isInToken) {
		return all
	}
	if decoded, err := url.PathUnescape(value); err == nil {
		all = append(all, decoded)
	}
	var unescaped string
	if json.Unmarshal([]byte(`"`+value+`"`), &unescaped) == nil {
		all = append(all, unescaped)
	}
	escaped, _ := json.Marshal(value) // a string cannot fail
	lightlyEscaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value)
	return append(all, url.QueryEscape(value), string(escaped[1:len(escaped)-1]), lightlyEscaped)
}

// Hide masks the secrets that k knows and those that text names, and withholds what is private.
func (k *Known) Hide(text string) string { return WithoutPrivate(k.With(Find(text)).Mask(text)) }

// Mask masks the secrets that k knows. A common word is masked only where it is used as a password.
func (k *Known) Mask(text string) string { return replaced(text, k.spans(text), Masked) }

func (k *Known) spans(text string) []Span {
	var spans, doubtful []Span
	for _, set := range k.sets {
		for found := range set.in(text) {
			if isOrdinaryUse(text, found) {
				doubtful = append(doubtful, found)
			} else {
				spans = append(spans, found)
			}
		}
	}
	if doubtful != nil {
		spans = append(spans, locate(text)...)
	}
	if k.isWary {
		spans = append(spans, passwordLike(text)...)
	}
	return merged(spans)
}

var (
	// commonWords are often passwords, and more often not. So is any short word.
	commonWords = newWordSet(`password postgres postgresql database rabbitmq keycloak wordpress raspberry administrator localhost
		development production kubernetes elasticsearch mongodb internet computer football baseball sunshine princess whatever
		1234 12345 123456 12345678 0000 1111 1000 3000 5000 8000 8080`)
	determiners = newWordSet("the a an this that some my our your his her their der die das le la el un une")
)

// isOrdinaryUse reports whether a word that was once a password may here be just a word.
func isOrdinaryUse(text string, found Span) bool {
	const longestCommonWord = 7
	word := text[found.Start:found.End]
	before, after := lineBefore(text, found.Start), lineAfter(text, found.End)
	isYear := len(word) == 4 && consistsOf(word, isDigit) && startsWithAny(word, "19", "20")
	isWord := consistsOf(word, unicode.IsLetter) && isPronounceable(word) && pieceEnd(word) == len(word)
	isCommon := commonWords.has(word) || isYear || isWord && utf8.RuneCountInString(word) <= longestCommonWord
	isNoun := determiners[lastWord(before)]
	switch {
	case !isCommon:
		return isWord && isNoun
	case isNoun, strings.HasPrefix(after, "://"):
		return true
	}
	namesLogin := func(n name) bool { return n.kind == passwordName || n.kind == loginName || n.kind == pinName }
	return !slices.ContainsFunc(namesIn(before+" "+after), namesLogin)
}

// passwordLike returns the words of text that are neither words nor numbers, paths, code or hashes.
func passwordLike(text string) []Span {
	var spans []Span
	for _, v := range bareValues(text) {
		isShortHash := strings.Trim(v.text, "0123456789abcdef") == ""
		if v.mayBePassword() || v.shape() == mixed && v.isMachineMade() && !isShortHash {
			spans = append(spans, v.Span)
		}
	}
	return spans
}

// Masker returns a function that hides the secrets and the private lines of texts wherever they occur,
// so that a line can be quoted without the context that gave them away.
func Masker(texts ...string) func(string) string {
	var values, privateLines []string
	for _, text := range texts {
		values = append(values, Find(text)...)
		for _, private := range privateSpans(text) {
			for line := range strings.Lines(text[private.Start:private.End]) {
				privateLines = append(privateLines, strings.Trim(line, " \t\r\n-*+#>"))
			}
		}
	}
	secrets, private := newValueSet(values), newValueSet(privateLines)
	return func(text string) string {
		text = replaced(text, merged(slices.AppendSeq(privateSpans(text), private.in(text))), Withheld)
		return replaced(text, merged(slices.Collect(secrets.in(text))), Masked)
	}
}
