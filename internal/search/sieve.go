package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"lcmd/internal/text/prose"
)

// sieve spares a scratch index the text that cannot match, which is most of what a scan reads.
type sieve struct {
	*FullText
	isQuestion bool
	seen       map[group]int
	// passedOver counts the passages that may have a term and were not admitted, by its phrase.
	passedOver map[string]int
}

// group is the passages that may have a term among so many of a question's. Only its first few are
// worth indexing: the others have a rarer term, or would lose to a passage that has one, or more terms.
type group struct {
	term, terms int
	isTraffic   bool
}

func (g group) room() int {
	const forProse, forTraffic = 400, 20
	if g.isTraffic {
		return forTraffic
	}
	return forProse
}

func newSieve(q *FullText, isQuestion bool) *sieve {
	return &sieve{FullText: q, isQuestion: isQuestion, seen: map[group]int{}, passedOver: map[string]int{}}
}

// admit reports whether a passage is worth indexing, and counts it.
func (s *sieve) admit(text string, k kind) (isAdmitted bool) {
	phrases := s.possibleIn(text)
	if !s.isQuestion {
		return len(phrases) > 0
	}
	for term := range phrases {
		g := group{term, len(phrases), !k.isSpeech() && k != kindDocument}
		s.seen[g]++
		isAdmitted = isAdmitted || s.seen[g] <= g.room()
	}
	if !isAdmitted {
		for _, phrase := range phrases {
			s.passedOver[phrase]++
		}
	}
	return isAdmitted
}

// possibleIn returns the phrases, by the numbers of their terms, that FTS5 may find in text.
func (q *FullText) possibleIn(text string) (phrases map[int]string) {
	text = fold(text)
	for i, t := range q.terms {
		if !startsWordIn(text, t.clue) {
			continue
		}
		if phrases == nil {
			phrases = map[int]string{}
		}
		phrases[i] = t.phrase
	}
	return phrases
}

func startsWordIn(text, clue string) bool {
	for at := 0; ; at++ {
		found := strings.Index(text[at:], clue)
		if found < 0 {
			return false
		}
		at += found
		if at == 0 || clue == "" || !isLower(text[at-1]) || !isLower(clue[0]) {
			return true
		}
	}
}

// clueOf returns how a word starts, once folded, without which a term cannot match.
func clueOf(term string) (clue string) {
	term = fold(term)
	for start, end := range prose.Words(term, "") {
		// Porter's rules can leave a last letter that the word did not have.
		stem := prose.Stem(term[start:end])
		if n := len(stem); n > 1 && strings.ContainsAny(stem[n-1:], "eil") {
			stem = stem[:n-1]
		}
		if len(stem) > len(clue) {
			clue = stem
		}
	}
	return clue
}

// fold drops case, and the accents of Latin letters. strings.Map would too, at a third of the speed.
func fold(text string) string {
	folded := make([]byte, 0, len(text))
	for i := 0; i < len(text); {
		if b := text[i]; b < utf8.RuneSelf {
			if isUpper(b) {
				b += 'a' - 'A'
			}
			folded = append(folded, b)
			i++
			continue
		}
		r, width := utf8.DecodeRuneInString(text[i:])
		i += width
		if isAccent := 0x300 <= r && r < 0x370; !isAccent {
			folded = utf8.AppendRune(folded, unicode.ToLower(unicode.ToUpper(withoutAccent(r))))
		}
	}
	return string(folded)
}

func withoutAccent(r rune) rune {
	if isLatin := r < 0x250 || 0x1E00 <= r && r < 0x1F00; isLatin {
		if base := norm.NFD.PropertiesString(string(r)).Decomposition(); len(base) > 0 && base[0] < utf8.RuneSelf {
			return rune(base[0])
		}
	}
	return r
}
