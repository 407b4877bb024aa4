package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

// A sentence of fewer characters may be said anywhere.
const shortestSentence = 12

var (
	sentenceEnd    = lazy.Compile(`[.!?]\s|[。！？\n]`)
	lineEnds       = lazy.Compile(`\s*\n\s*`)
	escapedLineEnd = lazy.Compile(`\\+n`)
	// cutAfter matches what follows a text that was cut short: an ellipsis, a masked secret, or the next line of an overview or of a stub.
	cutAfter = lazy.Compile(`^\s*(?:\[?(?:…|\.\.\.)|\[secret\]|$)|^(?:\s|\\+n)+(?:Ends:|\[(?:Truncated|Capped|LCM) )`)
	// cutBefore matches what precedes one that has lost its start.
	cutBefore = lazy.Compile(`(?:(?:…|\.\.\.)\]?|\[secret\]|Ends:)\s*`)
)

// Forms returns the matches in s as they stand there.
func (t Text) Forms(s string) (forms []string) {
	for _, match := range t.find(s) {
		forms = append(forms, strings.Clone(s[match.start:match.end]))
	}
	return forms
}

// Quoted returns the text as it may stand in a summary or an overview of a source that has it in the given forms.
// That has its single sentences and lines too, with or without their Markdown, and the start or the end of any of these beside a cut.
func (t Text) Quoted(forms ...string) Text {
	t.mayBeCut = true
	t.sentences = nil
	isKnown := map[string]bool{t.source: true}
	// A summary may put an ellipsis where a line ended.
	for _, form := range forms {
		if joined := lineEnds().ReplaceAllString(form, " … "); joined != form && !isKnown[joined] {
			isKnown[joined] = true
			t.sentences = append(t.sentences, newPattern(joined))
		}
	}
	all := t.source + "\n" + strings.Join(forms, "\n")
	// In a text with backslashes of its own, such as a path, none need be an escape.
	if !strings.Contains(t.source, `\`) {
		all = escapedLineEnd().ReplaceAllString(all, "\n")
	}
	lines := []string{all}
	for line := range strings.Lines(all) {
		lines = append(lines, prose.WithoutEmphasis(prose.WithoutBullet(strings.TrimLeft(line, "#> \t"))))
	}
	for _, sentence := range sentenceEnd().Split(strings.Join(lines, "\n"), -1) {
		sentence = strings.TrimFunc(sentence, func(r rune) bool { return unicode.IsSpace(r) || r == '.' })
		if !isKnown[sentence] && utf8.RuneCountInString(sentence) >= shortestSentence {
			isKnown[sentence] = true
			t.sentences = append(t.sentences, newPattern(sentence))
		}
	}
	return t
}

// findCut returns the distinctive starts and ends of the pattern that stand beside a cut.
func (p *pattern) findCut(s string) (found []span) {
	for at := range len(s) {
		if !p.opens[s[at]] {
			continue
		}
		count, size := p.follow(s[at:], p.runes)
		if count < distinctive {
			continue
		}
		// The match may have run into the blank or the dot with which the cut begins.
		end := at + len(strings.TrimRight(s[at:at+size], ". \n"))
		if cutAfter().MatchString(s[end:]) {
			found = append(found, span{at, end})
		}
	}
	for _, cut := range cutBefore().FindAllStringIndex(s, -1) {
		if size := p.endAtStartOf(s[cut[1]:]); size > 0 {
			found = append(found, span{cut[1], cut[1] + size})
		}
	}
	return found
}

// endAtStartOf returns the size of the longest distinctive end of the pattern with which s starts, or 0.
func (p *pattern) endAtStartOf(s string) int {
	for rest := p.runes; len(rest) >= distinctive; rest = rest[1:] {
		if count, size := p.follow(s, rest); count == len(rest) {
			return size
		}
	}
	return 0
}
