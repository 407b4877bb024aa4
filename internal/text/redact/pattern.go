package redact

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"lcmd/internal/text/lazy"
)

// pattern is one spelling of a text.
type pattern struct {
	// runes are folded. One space stands for a run of white space, and one backslash for a run of them.
	runes   []rune
	isShort bool
	// opens has the bytes with which a match can begin.
	opens [256]bool
}

func newPattern(text string) pattern {
	var p pattern
	for _, r := range text {
		r = fold(r)
		isRun := (r == ' ' || r == '\\') && len(p.runes) > 0 && p.runes[len(p.runes)-1] == r
		if !isRun {
			p.runes = append(p.runes, r)
		}
	}
	p.isShort = utf8.RuneCountInString(norm.NFC.String(string(p.runes))) < distinctive
	for _, b := range []byte(escapeOpeners) {
		p.opens[b] = true
	}
	first := p.runes[0]
	p.opens["İ"[0]] = first == 'I'
	p.opens["’"[0]] = first == '\''
	p.opens[string(first)[0]] = true
	for other := unicode.SimpleFold(first); other != first; other = unicode.SimpleFold(other) {
		p.opens[string(other)[0]] = true
	}
	return p
}

// fold gives all cases of a letter the same rune, and so all white space and both apostrophes.
func fold(r rune) rune {
	switch {
	case 'a' <= r && r <= 'z':
		return r - 'a' + 'A'
	case unicode.IsSpace(r):
		return ' '
	case r < utf8.RuneSelf:
		return r
	case r == 'İ' || r == 'ı': // Turkish pairs them with i and I
		return 'I'
	case r == '’':
		return '\''
	}
	least := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}

func (p *pattern) find(s string) (found []span) {
	for at := 0; at < len(s); at++ {
		if !p.opens[s[at]] {
			continue
		}
		count, size := p.follow(s[at:], p.runes)
		if count == len(p.runes) && !p.isInWord(s[:at], s[at+size:]) {
			found = append(found, span{at, at + size})
			at += size - 1
		}
	}
	return found
}

// follow returns how many of the runes s starts with, and their size in s.
func (p *pattern) follow(s string, runes []rune) (count, size int) {
	for count < len(runes) {
		step := p.step(s[size:], runes[count:])
		if step == 0 && count > 0 {
			step = p.stepPastBreak(s[size:], runes[count:])
		}
		if step == 0 {
			break
		}
		count++
		size += step
	}
	return count, size
}

// step returns the size of the first of the runes at the start of s, or 0.
// A text that has something like an escape in it may stand as it is, or be escaped itself.
func (p *pattern) step(s string, runes []rune) int {
	want, rest := runes[0], runes[1:]
	plain, escaped := sizesOf(s, want)
	if plain > 0 && escaped > 0 && p.goesOn(s[escaped:], rest) {
		plain = 0
	}
	if want == ' ' && strings.HasPrefix(s, "+") { // as in a URL's query
		escaped = 1
	}
	size := cmp.Or(plain, escaped)
	hasLineEnd := false
	for at := 0; (want == ' ' || want == '\\') && at < size; {
		hasLineEnd = hasLineEnd || lineEndsIn(s[at:]) > 0
		at = size
		size += cmp.Or(sizesOf(s[at:], want))
	}
	if want == ' ' && hasLineEnd && !p.goesOn(s[size:], rest) {
		if past := size + len(margin().FindString(s[size:])); p.goesOn(s[past:], rest) {
			return past
		}
	}
	return size
}

// margin matches what a listing, a diff, a quotation or a comment puts before a line, and before any empty ones above that.
var margin = lazy.Compile(`^(?:` + marginMark + `(?:\r?\n|(?:\\+r)?\\+n) *){0,4}` + marginMark)

const marginMark = `(?:\d+[→:|-]?|[-+>#*]|//)(?:[ \t]|\\+t)*`

// stepPastBreak is step where a terminal's colour changes, as in what grep prints.
// In a long text a line may also end within a word, as it does between two parts of a message.
func (p *pattern) stepPastBreak(s string, runes []rune) int {
	gap := colourCodesIn(s)
	if gap == 0 && !p.isShort {
		gap = lineEndsIn(s)
	}
	if gap == 0 || !p.goesOn(s[gap:], runes) {
		return 0
	}
	return gap + p.step(s[gap:], runes)
}

const colourCode = `\[[0-9;]*[mK]`

var (
	startsWithColour = lazy.Compile(`^` + colourCode)
	// endsInColour matches what ends in a letter, though it is no part of a word.
	endsInColour = lazy.Compile(colourCode + `$`)
)

// colourCodesIn returns the size of the colour codes with which s starts.
func colourCodesIn(s string) (size int) {
	for {
		r, escape := firstIn(s[size:])
		if r != '\x1b' {
			return size
		}
		code := startsWithColour().FindString(s[size+escape:])
		if code == "" {
			return size
		}
		size += escape + len(code)
	}
}

// lineEndsIn returns the size of the line ends with which s starts.
func lineEndsIn(s string) (size int) {
	for {
		r, more := firstIn(s[size:])
		if r != '\n' && r != '\r' {
			return size
		}
		size += more
	}
}

// goesOn reports whether s starts with the next few of the runes.
func (p *pattern) goesOn(s string, runes []rune) bool {
	runes = runes[:min(len(runes), distinctive)]
	count, _ := p.follow(s, runes)
	return count == len(runes)
}

// sizesOf returns the size of the wanted character at the start of s, as itself and as an escape. Either may be 0.
func sizesOf(s string, want rune) (plain, escaped int) {
	first, size := utf8.DecodeRuneInString(s)
	if fold(first) == want {
		plain = size
	}
	if meant, size := unescape(s); size > 0 && fold(meant) == want {
		escaped = size
	}
	return plain, escaped
}

// isInWord reports whether a short text is only a piece of a longer word or number here.
func (p *pattern) isInWord(before, after string) bool {
	if !p.isShort {
		return false
	}
	if next, _ := firstIn(after); joins(p.runes[len(p.runes)-1], next) {
		return true
	}
	const longestEscape = 48
	before = before[max(len(before)-longestEscape, 0):]
	return joins(lastIn(before), p.runes[0]) && !endsInColour().MatchString(before)
}

// joins reports whether two characters side by side belong to one word.
func joins(a, b rune) bool { return isInSpacedWord(a) && isInSpacedWord(b) }

// isInSpacedWord is false for the scripts that put no space between words, or between a word and its particle.
func isInSpacedWord(r rune) bool {
	isUnspaced := unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
	return (isWordRune(r) || unicode.IsMark(r)) && !isUnspaced
}
