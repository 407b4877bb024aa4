package chatrules

import (
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/text/prose"
)

var (
	fillers   = prose.ReadList(wordLists, "filler")
	negations = prose.ReadList(wordLists, "negation")
)

// subject is what a sentence is about, apart from its wording.
type subject struct {
	// stems stand for its words, and numbers for those that hold a digit. Both are sorted.
	stems, numbers []string
	isBan          bool
}

// subjectOf leaves out the entries of the given lists, besides the words that any rule may have.
func subjectOf(sentence string, lists ...*prose.List) subject {
	s := subject{isBan: negations.In(sentence)}
	for _, list := range append(lists, negations, fillers) {
		sentence = strings.Join(list.Strip(sentence), " ")
	}
	for word := range strings.FieldsSeq(sentence) {
		switch {
		case prose.IsStopWord(word):
		case prose.HasUnspaced(word):
			s.stems = append(s.stems, pairsOf(word)...)
		case strings.ContainsFunc(word, unicode.IsDigit):
			s.numbers = append(s.numbers, word)
		default:
			s.stems = append(s.stems, stemOf(word))
		}
	}
	slices.Sort(s.stems)
	slices.Sort(s.numbers)
	s.stems = slices.Compact(s.stems)
	return s
}

// stemOf also cuts a long word short, which does for "deployment" and for the endings of other languages.
func stemOf(word string) string {
	const longest = 5
	letters := []rune(prose.Stem(strings.TrimSuffix(word, "'s")))
	return string(letters[:min(len(letters), longest)])
}

// pairsOf stands in for the words of a script without spaces.
func pairsOf(run string) (pairs []string) {
	letters := []rune(run)
	for i := 1; i < len(letters); i++ {
		pairs = append(pairs, string(letters[i-1:i+1]))
	}
	return pairs
}

// shared counts the stems that both have.
func (s subject) shared(other subject) (count int) {
	for _, stem := range s.stems {
		if _, isShared := slices.BinarySearch(other.stems, stem); isShared {
			count++
		}
	}
	return count
}

// isSaidBy reports whether another sentence has all of its numbers and most of its words, for or against alike.
func (s subject) isSaidBy(other subject) bool {
	lacksNumber := slices.ContainsFunc(s.numbers, func(number string) bool { return !slices.Contains(other.numbers, number) })
	return s.isBan == other.isBan && !lacksNumber && 4*s.shared(other) >= 3*len(s.stems)
}

func (s subject) key() string {
	key := strings.Join(slices.Concat(s.stems, s.numbers), " ")
	if s.isBan {
		return "not " + key
	}
	return key
}

// mayBeIn is a quick test of a line in lower case, which rules out most. A stem's last letter may not be the word's.
func (s subject) mayBeIn(line string) bool {
	found := 0
	for _, stem := range s.stems {
		if strings.Contains(line, stem[:len(stem)-1]) {
			found++
		}
	}
	return 4*found >= 3*len(s.stems)
}
