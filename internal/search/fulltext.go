package search

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"lcmd/internal/text/prose"
)

// FullText finds words and phrases in any order and any inflection. It has no operators.
type FullText struct{ terms []term }

// term is a word or a phrase.
type term struct {
	text string
	// phrase is its FTS5 query.
	phrase string
	clue   string
}

const mostTerms = 64

func newTerm(text string) term { return term{text, asPhrase(text), clueOf(text)} }

// ParseFullText returns a search for all of the words and quoted phrases in text.
// Punctuation counts only where nothing else is asked for.
func ParseFullText(text string) (Pattern, error) {
	var q FullText
	fields := fieldsAndPhrases(text)
	for _, field := range fields {
		field = strings.Trim(field, wideStops)
		if strings.ContainsFunc(field, isInToken) {
			q.terms = append(q.terms, newTerm(field))
		}
	}
	switch {
	case len(fields) == 0:
		return nil, errors.New("the pattern has no word to search for")
	case len(q.terms) == 0:
		return ParseRegex(regexp.QuoteMeta(strings.Join(fields, " ")), false)
	case len(q.terms) > mostTerms:
		return nil, fmt.Errorf("the pattern has %d words, and %d are allowed", len(q.terms), mostTerms)
	}
	return &q, nil
}

func fieldsAndPhrases(text string) (all []string) {
	pieces := strings.Split(strings.NewReplacer("“", `"`, "”", `"`).Replace(text), `"`)
	for i, piece := range pieces {
		isQuoted := i%2 == 1 && i < len(pieces)-1
		if isQuoted && strings.TrimSpace(piece) != "" {
			all = append(all, piece)
		} else {
			all = append(all, strings.Fields(piece)...)
		}
	}
	return all
}

// IsSentence tells a pattern in someone's own words from a name or a quoted phrase, of which a part is no use.
func IsSentence(pattern string) bool {
	const fewestWords, fewestCharacters = 3, 8
	fields := fieldsAndPhrases(pattern)
	words := len(wordsOf(pattern))
	isUnspacedSentence := prose.HasUnspaced(pattern) && words >= fewestCharacters && !strings.ContainsAny(pattern, `"“`)
	return min(len(fields), words) >= fewestWords || isUnspacedSentence
}

// Question is what Rank looks for.
type Question struct {
	FullText
	periods []period
	// Meaning is nil for a search by words alone.
	Meaning *Meaning
}

// ParseQuestion returns a search for any of a question's words. Stop words count only where there is nothing else.
func ParseQuestion(question string, now time.Time) (*Question, error) {
	var terms, stopWords []term
	var periods []period
	// A date counts as a whole, since its numbers by themselves stand everywhere.
	rest := question
	for _, d := range prose.Dates(question) {
		terms = withTerm(terms, question[d.Start:d.End])
		periods = append(periods, periodOf(d, now.Location()))
		rest = rest[:d.Start] + strings.Repeat(" ", d.End-d.Start) + rest[d.End:]
	}
	// Such a word is no term: whoever else wrote "yesterday" meant another day.
	for _, name := range distinct(relativeDate().FindAllString(rest, -1)) {
		periods = append(periods, periodBefore(now, name))
	}
	rest = relativeDate().ReplaceAllString(rest, " ")
	for field := range strings.FieldsSeq(rest) {
		for _, text := range termsOfField(field) {
			if prose.IsStopWord(strings.ToLower(text)) {
				stopWords = withTerm(stopWords, text)
			} else {
				terms = withTerm(terms, text)
			}
		}
	}
	if terms == nil && periods == nil {
		if stopWords == nil {
			return nil, errors.New("the question has no word to search for")
		}
		terms = stopWords
	}
	return &Question{FullText: FullText{terms}, periods: periods}, nil
}

// termsOfField takes a name such as billing-worker whole and word by word, and a run without spaces by its pairs of characters.
func termsOfField(field string) (texts []string) {
	words := wordsOf(field)
	isContraction := strings.ContainsAny(strings.Trim(field, "'’"), "'’")
	if len(words) > 1 && !prose.HasUnspaced(field) && !isContraction {
		texts = append(texts, strings.Join(words, " "))
	}
	for i, word := range words {
		switch {
		case i > 0 && isPair(field, words[i-1], word):
			texts = append(texts, words[i-1]+word)
		case i+1 < len(words) && isPair(field, word, words[i+1]):
		case i > 0 && isContraction && len(word) <= len("ll"):
		default:
			texts = append(texts, word)
		}
	}
	return append(texts, partsOfNames(field)...)
}

func isPair(field, first, second string) bool {
	return prose.HasUnspaced(first) && prose.HasUnspaced(second) && strings.Contains(field, first+second)
}

func wordsOf(text string) (words []string) {
	for start, end := range prose.Words(text, "") {
		words = append(words, text[start:end])
	}
	return words
}

// withTerm adds a term, if it is new and there is room.
func withTerm(terms []term, text string) []term {
	isSame := func(other term) bool { return prose.Stem(fold(other.text)) == prose.Stem(fold(text)) }
	if len(terms) == mostTerms || slices.ContainsFunc(terms, isSame) {
		return terms
	}
	return append(terms, newTerm(text))
}

// inPieces returns the search for an index. A long phrase may cross the end of a passage
// by more than their overlap, so it is asked for in pieces.
func (q *FullText) inPieces() *FullText {
	var pieces FullText
	for _, t := range q.terms {
		for rest := t.text; strings.ContainsFunc(rest, isInToken) && len(pieces.terms) < mostTerms; {
			end := endOfWords(rest, 0, overlapWords)
			pieces.terms = append(pieces.terms, newTerm(strings.Trim(rest[:end], wideStops)))
			rest = strings.TrimLeft(rest[end:], wideStops)
		}
	}
	return &pieces
}
