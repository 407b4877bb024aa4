package secrets

import "lcmd/internal/text/lazy"

// listReach is how far from its name a phrase or a list of codes may run.
const listReach = 2 * reach

// readPhrases takes a wallet's phrase that stands before or after n.
func (s *scanner) readPhrases(n name) {
	const widestGap = 60
	if n.isAmbiguous && !startsWithAny(s.text[n.End:], ":", "=", " is", " =", `"`) {
		return
	}
	for _, words := range s.wordSeries(Span{max(n.Start-listReach, 0), n.Start}) {
		if n.Start-words[len(words)-1].End <= widestGap {
			s.addPhrases(words)
		}
	}
	for _, words := range s.wordSeries(Span{n.End, min(n.End+listReach, len(s.text))}) {
		if words[0].Start-n.End <= widestGap {
			s.addPhrases(words)
		}
	}
}

// addPhrases takes every twelve words in a row. The series may have a sentence's words at its ends, and be said again without them.
func (s *scanner) addPhrases(words []Span) {
	const shortestPhrase = 12
	for i := 0; i+shortestPhrase <= len(words); i++ {
		s.add(Span{words[i].Start, words[i+shortestPhrase-1].End})
	}
}

// wordSeries returns the unbroken series of words that can be in a wallet's phrase.
func (s *scanner) wordSeries(part Span) [][]Span {
	var all [][]Span
	var previous Span
	for word := range runs(s.text, part, isCased) {
		if !isPhraseWord(s.at(word)) {
			continue
		}
		gap := s.text[previous.End:word.Start]
		if all == nil || gap != " " && !phraseGap().MatchString(gap) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], word)
		previous = word
	}
	return all
}

var (
	// The words may be quoted, numbered or in a list.
	phraseGap    = lazy.Compile(`^["']?,?\s+(?:\d\d?[.):]? *|[-*] )?["']?$|^["']?,["']?$`)
	notInPhrases = newWordSet("the and for are was not with from should your")
)

func isPhraseWord(word string) bool {
	const shortest, longest = 3, 8
	return shortest <= len(word) && len(word) <= longest && consistsOf(word[1:], isLower) && !notInPhrases.has(word)
}

var oneTimeCode = lazy.Compile(`\b(?:[A-Za-z\d]{4,6}(?:-[A-Za-z\d]{4,6})+|\d{4} \d{4}|[A-Za-z\d]{8,16})\b`)

func (s *scanner) readCodes(n name) {
	const widestGap = 40
	last := 0
	for _, m := range oneTimeCode().FindAllStringIndex(s.text[n.End:min(n.End+listReach, len(s.text))], -1) {
		code := Span{n.End + m[0], n.End + m[1]}
		if m[0]-last > widestGap {
			return
		}
		isCode := hasDigit(s.at(code)) || consistsOf(s.at(code), func(r rune) bool { return isUpper(r) || r == '-' })
		if isCode && !isTerm(s.at(code)) {
			s.add(code)
			last = m[1]
		}
	}
}
