package search

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"lcmd/internal/text/prose"
	"lcmd/store/history"
)

// FullText finds words and phrases in any order and any inflection. It has no operators.
type FullText struct {
	terms []term
	// anyTerm makes one term enough for a match.
	anyTerm bool
}

const mostTerms = 64

// ParseFullText returns a search for all of the words and quoted phrases in text.
func ParseFullText(text string) (*FullText, error) {
	var terms, symbols []term
	for _, field := range fieldsAndPhrases(text) {
		switch t := newTerm(field); {
		case t.start == "":
		case t.words == nil && readAlike(field):
			symbols = append(symbols, t)
		default:
			terms = append(terms, t)
		}
	}
	// Punctuation counts only where nothing else is asked for.
	if terms == nil {
		terms = symbols
	}
	switch {
	case len(terms) == 0:
		return nil, errors.New("the pattern has no word to search for")
	case len(terms) > mostTerms:
		return nil, fmt.Errorf("the pattern has %d words, and %d are allowed", len(terms), mostTerms)
	}
	return &FullText{terms: terms}, nil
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

// ParseQuestion returns a search for any of a question's words. Stop words count only where there are no others.
func ParseQuestion(question string) (*FullText, error) {
	var terms, stopWords []term
	for field := range strings.FieldsSeq(question) {
		for _, text := range termsOfField(field) {
			switch t := newTerm(text); {
			case t.words == nil:
			case len(t.words) == 1 && prose.IsStopWord(t.words[0].text):
				stopWords = withTerm(stopWords, t)
			default:
				terms = withTerm(terms, t)
			}
		}
	}
	if terms == nil {
		terms = stopWords
	}
	if terms == nil {
		return nil, errors.New("the question has no word to search for")
	}
	return &FullText{terms: terms, anyTerm: true}, nil
}

// termsOfField takes a name such as billing-worker whole and word by word, and a run without spaces by its pairs of characters.
func termsOfField(field string) (texts []string) {
	words := newTerm(field).words
	if len(words) > 1 && !prose.HasUnspaced(field) && words[len(words)-1].text != "s" {
		texts = append(texts, field)
	}
	for i, w := range words {
		startsRun := i+1 < len(words) && words[i+1].attached
		if w.attached {
			texts = append(texts, words[i-1].text+w.text)
		} else if !startsRun {
			texts = append(texts, w.text)
		}
	}
	return texts
}

// withTerm adds t, if it is new and there is room.
func withTerm(terms []term, t term) []term {
	hasSameStems := func(other term) bool {
		return slices.EqualFunc(t.words, other.words, func(a, b word) bool { return a.stem == b.stem })
	}
	if len(terms) == mostTerms || slices.ContainsFunc(terms, hasSameStems) {
		return terms
	}
	return append(terms, t)
}

// query writes an FTS5 query from what spell makes of each term. It is empty if that could miss a match.
func (q *FullText) query(spell func(term) string) string {
	var parts []string
	for _, t := range q.terms {
		if part := spell(t); part != "" {
			parts = append(parts, `"`+part+`"`)
		} else if q.anyTerm {
			return ""
		}
	}
	if q.anyTerm {
		return strings.Join(parts, " OR ")
	}
	return strings.Join(parts, " AND ")
}

func (q *FullText) wordQuery() string { return q.query(term.asPhrase) }

// summaryQuery is for lossless-claw's indexes of summaries. The one of trigrams finds what is inside a run without spaces.
func (q *FullText) summaryQuery() history.SummaryQuery {
	return history.SummaryQuery{Words: q.wordQuery(), Trigrams: q.query(term.asSubstring)}
}

type occurrence struct{ term, start, end int }

// Locate returns the occurrence that has the most of the other terms soon after it, and the share of the terms that text has.
func (q *FullText) Locate(text string) (start, end int, strength float64) {
	const mostTried = 200
	var all []occurrence
	var present, total float64
	folded := fold(text)
	for i, t := range q.terms {
		before := len(all)
		start, end := t.find(folded, 0)
		for start >= 0 && len(all) < before+mostTried {
			all = append(all, occurrence{i, start, end})
			start, end = t.find(folded, end)
		}
		total += t.weight
		if len(all) > before {
			present += t.weight
		}
	}
	if all == nil {
		return 0, 0, 0
	}
	slices.SortFunc(all, func(a, b occurrence) int { return a.start - b.start })
	var best occurrence
	var most float64
	for i, o := range all {
		if weight := q.weightAtStart(all[i:]); weight > most {
			best = o
			most = weight
		}
	}
	return unfold(text, best.start), unfold(text, best.end), present / total
}

// weightAtStart adds up the terms that occur at or soon after the first occurrence, each once.
func (q *FullText) weightAtStart(inOrder []occurrence) (weight float64) {
	const near = 150
	var isCounted [mostTerms]bool
	for _, o := range inOrder {
		if o.start > inOrder[0].start+near {
			break
		}
		if !isCounted[o.term] {
			isCounted[o.term] = true
			weight += q.terms[o.term].weight
		}
	}
	return weight
}
