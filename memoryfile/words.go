package memoryfile

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

//go:embed words.txt
var wordLists string

// vocabulary is one list of words.txt.
type vocabulary struct {
	entries []string
	// byFirstWord has the entries of scripts with spaces, and unspaced the rest.
	byFirstWord map[string][][]string
	unspaced    []string
}

func readVocabulary(name string) vocabulary {
	_, list, found := strings.Cut(wordLists, "\n["+name+"]\n")
	if !found {
		panic("words.txt has no list " + name)
	}
	list, _, _ = strings.Cut(list, "\n\n")
	v := vocabulary{byFirstWord: map[string][][]string{}}
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '\n' }) {
		entry = strings.TrimSpace(entry)
		v.entries = append(v.entries, entry)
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
	backReferences  = readVocabulary("back reference")
	genericKeys     = readVocabulary("generic key")
	manyValuedKeys  = readVocabulary("many values")
	polarityWords   = readVocabulary("polarity")
	oldValueWords   = readVocabulary("old value")
	hedges          = readVocabulary("hedge")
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

func (v vocabulary) startsWords(words []string) bool {
	return len(words) > 0 && slices.ContainsFunc(v.byFirstWord[words[0]], func(entry []string) bool {
		return len(entry) <= len(words) && slices.Equal(entry, words[:len(entry)])
	})
}

// in reports whether text holds an entry.
func (v vocabulary) in(text string) bool {
	for words := lowerWords(text); len(words) > 0; words = words[1:] {
		if v.startsWords(words) {
			return true
		}
	}
	return len(text) != utf8.RuneCountInString(text) &&
		slices.ContainsFunc(v.unspaced, func(entry string) bool { return strings.Contains(text, entry) })
}

// starts reports whether text begins with an entry.
func (v vocabulary) starts(text string) bool {
	return v.startsWords(lowerWords(text[:min(len(text), 40)])) ||
		slices.ContainsFunc(v.unspaced, func(entry string) bool { return strings.HasPrefix(text, entry) })
}

// is reports whether text is an entry, apart from case and punctuation.
func (v vocabulary) is(text string) bool {
	words := lowerWords(text)
	return len(words) == 1 && slices.Contains(v.unspaced, words[0]) ||
		len(words) > 0 && slices.ContainsFunc(v.byFirstWord[words[0]], func(entry []string) bool { return slices.Equal(entry, words) })
}

const months = `jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?`

var (
	numericDate = regexp.MustCompile(`\b((?:19|20)\d\d)(?:[-/.]|年 ?|년 ?)(\d\d?)(?:(?:[-/.]|月 ?|월 ?)(\d\d?)|月|\b)`)
	dottedDate  = regexp.MustCompile(`\b(\d\d?)\.(\d\d?)\.((?:19|20)\d\d)\b`)
	writtenDate = regexp.MustCompile(`(?i)\b(?:(\d\d?)(?:st|nd|rd|th)? )?(` + months + `)\.? (?:(\d\d?)(?:st|nd|rd|th)?,? )?((?:19|20)\d\d)\b`)
	// A date in any form, a weekday or a time of day, at the start of a text.
	timeAtStart = regexp.MustCompile(`(?i)^[^\pL\d]*(?:\d{4}[-/.年년]|\d\d?[-/]\d\d?\b|\d\d?\.\d\d?\.\d{4}|\d\d?[月월]|\d\d?:\d\d|` +
		`(?:\d\d?(?:st|nd|rd|th)? (?:` + months + `)|(?:` + months + `)\.? \d|(?:mon|tues|wednes|thurs|fri|satur|sun)day\b|(?:today|yesterday|day \d+|week \d+)\b))`)
)

// dateIn returns the first date in text as YYYY-MM-DD, with day 00 if it has none, or "".
func dateIn(text string) string {
	if !strings.Contains(text, "20") && !strings.Contains(text, "19") {
		return ""
	}
	var year, month, day string
	if m := numericDate.FindStringSubmatch(text); m != nil {
		year, month, day = m[1], m[2], m[3]
	} else if m := dottedDate.FindStringSubmatch(text); m != nil {
		year, month, day = m[3], m[2], m[1]
	} else if m := writtenDate.FindStringSubmatch(text); m != nil {
		n := strings.Index("janfebmaraprmayjunjulaugsepoctnovdec", strings.ToLower(m[2][:3]))/3 + 1
		year, month, day = m[4], string(rune('0'+n/10))+string(rune('0'+n%10)), m[1]+m[3]
	}
	twoDigits := func(s string) string { return ("00" + s)[len(s):] }
	if month = twoDigits(month); month < "01" || month > "12" {
		return ""
	}
	return year + "-" + month + "-" + twoDigits(day)
}
