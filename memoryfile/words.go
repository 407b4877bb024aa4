package memoryfile

import (
	_ "embed"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

//go:embed words.txt
var wordLists string

// vocabulary is one list of words.txt.
type vocabulary struct {
	// byFirstWord has the entries of scripts with spaces, and unspaced the rest.
	byFirstWord map[string][][]string
	unspaced    []string
}

func readVocabulary(name string) *vocabulary {
	_, list, found := strings.Cut(wordLists, "\n["+name+"]\n")
	if !found {
		panic("words.txt has no list " + name)
	}
	list, _, _ = strings.Cut(list, "\n\n")
	v := &vocabulary{byFirstWord: map[string][][]string{}}
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '\n' }) {
		entry = strings.TrimSpace(entry)
		if words := lowerWords(entry); len(words) == 0 || strings.ContainsFunc(entry, isUnspaced) {
			v.unspaced = append(v.unspaced, entry)
		} else {
			v.byFirstWord[words[0]] = append(v.byFirstWord[words[0]], words)
		}
	}
	return v
}

var (
	ruleWords       = readVocabulary("rule")
	rulesHeadings   = readVocabulary("rules heading")
	logHeadings     = readVocabulary("log heading")
	stepsHeadings   = readVocabulary("steps heading")
	tasksHeadings   = readVocabulary("tasks heading")
	updatesHeadings = readVocabulary("updates heading")
	eventStarts     = readVocabulary("event start")
	eventWords      = readVocabulary("event")
	imperatives     = readVocabulary("imperative")
	weekdays        = readVocabulary("weekday")
	subjectKeys     = readVocabulary("subject key")
	stillCurrent    = readVocabulary("still current")
	changeNotes     = readVocabulary("change note")
	backReferences  = readVocabulary("back reference")
	genericKeys     = readVocabulary("generic key")
	manyValuedKeys  = readVocabulary("many values")
	polarityWords   = readVocabulary("polarity")
	oldValueWords   = readVocabulary("old value")
	hedges          = readVocabulary("hedge")

	sequenceHeadings = readVocabulary("sequence heading")
	factsHeadings    = readVocabulary("facts heading")
	articles         = readVocabulary("article")
	ownWords         = readVocabulary("own")
	indefinites      = readVocabulary("indefinite")
	vagueSubjects    = readVocabulary("vague subject")
	prepositions     = readVocabulary("preposition")
	objectPronouns   = readVocabulary("object pronoun")
	verbs            = readVocabulary("verb")
	personVerbs      = readVocabulary("person verb")
	placeVerbs       = readVocabulary("place verb")
	englishWords     = readVocabulary("english")
	directives       = readVocabulary("directive")
	titles           = readVocabulary("title")
	roles            = readVocabulary("role")
	attributes       = readVocabulary("attribute")
)

func isUnspaced(r rune) bool {
	return r >= 0x0E00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

func isWordRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '\'' || r > unicode.MaxLatin1 && r < 0xFE00 && unicode.IsMark(r)
}

func lowerWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(strings.ReplaceAll(text, "’", "'")), func(r rune) bool { return !isWordRune(r) })
}

// isPlainWord reports whether text is one run of ASCII letters and digits, which needs no splitting.
func isPlainWord(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII || !isWordRune(r) })
}

func (v *vocabulary) hasWord(word string) bool {
	return slices.ContainsFunc(v.byFirstWord[strings.ToLower(word)], func(entry []string) bool { return len(entry) == 1 })
}

// entryAt returns the length of the longest entry with which words begin.
func (v *vocabulary) entryAt(words []string) (length int) {
	if len(words) > 0 {
		for _, entry := range v.byFirstWord[words[0]] {
			if len(entry) <= len(words) && slices.Equal(entry, words[:len(entry)]) {
				length = max(length, len(entry))
			}
		}
	}
	return length
}

// in reports whether text holds an entry.
func (v *vocabulary) in(text string) bool {
	if isPlainWord(text) {
		return v.hasWord(text)
	}
	for words := lowerWords(text); len(words) > 0; words = words[1:] {
		if v.entryAt(words) > 0 {
			return true
		}
	}
	return len(text) != utf8.RuneCountInString(text) &&
		slices.ContainsFunc(v.unspaced, func(entry string) bool { return holdsUnspaced(text, entry) })
}

// holdsUnspaced does not find ログ in ブログ: a run of katakana is one word.
func holdsUnspaced(text, entry string) bool {
	before, after, found := strings.Cut(text, entry)
	previous, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(entry)
	next, _ := utf8.DecodeRuneInString(after)
	return found && (!unicode.Is(unicode.Katakana, first) || !unicode.Is(unicode.Katakana, previous) && !unicode.Is(unicode.Katakana, next))
}

// strip returns the words of text that are part of no entry.
func (v *vocabulary) strip(text string) (rest []string) {
	for _, entry := range v.unspaced {
		text = strings.ReplaceAll(text, entry, " ")
	}
	for words := lowerWords(text); len(words) > 0; {
		length := v.entryAt(words)
		if length == 0 {
			rest, length = append(rest, words[0]), 1
		}
		words = words[length:]
	}
	return rest
}

// starts reports whether text begins with an entry.
func (v *vocabulary) starts(text string) bool {
	return v.entryAt(lowerWords(text[:min(len(text), 40)])) > 0 ||
		slices.ContainsFunc(v.unspaced, func(entry string) bool { return strings.HasPrefix(text, entry) })
}

// is reports whether text is an entry, apart from case and punctuation.
func (v *vocabulary) is(text string) bool {
	if isPlainWord(text) {
		return v.hasWord(text)
	}
	words := lowerWords(text)
	return len(words) == 1 && slices.Contains(v.unspaced, words[0]) ||
		len(words) > 0 && slices.ContainsFunc(v.byFirstWord[words[0]], func(entry []string) bool { return slices.Equal(entry, words) })
}
