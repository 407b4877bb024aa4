package recall

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"lcmd/internal/text/prose"
	"lcmd/store/history"
)

// fullText finds words and phrases in any order and any inflection. It has no operators.
type fullText struct {
	terms []term
	// anyTerm makes one term enough for a match.
	anyTerm bool
}

// term is a word, a phrase, or else symbols that must stand as they are.
type term struct {
	words []word
	// start is how each occurrence begins, once folded.
	start  string
	weight float64
}

type word struct {
	text, stem string
	// attached is set if nothing may stand between it and the word before.
	attached bool
}

const mostTerms = 64

func parseFullText(text string) (*fullText, error) {
	var q fullText
	var symbols []term
	pieces := strings.Split(strings.NewReplacer("“", `"`, "”", `"`).Replace(text), `"`)
	for i, piece := range pieces {
		fields := strings.Fields(piece)
		if isQuoted := i%2 == 1 && i < len(pieces)-1; isQuoted && len(fields) > 0 {
			fields = []string{piece}
		}
		for _, field := range fields {
			switch t := newTerm(field); {
			case t.start == "":
			case t.words == nil && readAlike(field):
				symbols = append(symbols, t)
			default:
				q.terms = append(q.terms, t)
			}
		}
	}
	// Punctuation counts only where nothing else is asked for.
	if q.terms == nil {
		q.terms = symbols
	}
	switch {
	case len(q.terms) == 0:
		return nil, badRequest("the pattern has no word to search for")
	case len(q.terms) > mostTerms:
		return nil, badRequest("the pattern has %d words, and %d are allowed", len(q.terms), mostTerms)
	}
	return &q, nil
}

func newTerm(text string) term {
	text = fold(text)
	t := term{start: text, weight: 1}
	previous := -1
	for start, end := range prose.Words(text, "") {
		w := word{text: text[start:end], stem: prose.Stem(text[start:end])}
		// Latin inside Chinese is written with and without spaces.
		w.attached = start == previous && prose.HasUnspaced(w.text) && prose.HasUnspaced(t.words[len(t.words)-1].text)
		t.words, previous = append(t.words, w), end
	}
	if t.words != nil {
		t.start = t.words[0].start()
	}
	return t
}

// start is what all words of this stem begin with. Porter's rules can leave a last letter that the word did not have.
func (w word) start() string {
	if n := len(w.stem); n > 1 && strings.ContainsAny(w.stem[n-1:], "eil") {
		return w.stem[:n-1]
	}
	return w.stem
}

// find returns the first occurrence of t in a folded text at or after from. start is -1 if there is none.
func (t term) find(text string, from int) (start, end int) {
	for {
		found := strings.Index(text[from:], t.start)
		if found < 0 {
			return -1, -1
		}
		start = from + found
		if end = t.endFrom(text, start); end > 0 {
			return start, end
		}
		from = start + len(t.start)
	}
}

// endFrom returns the end of an occurrence that begins at start, or 0.
func (t term) endFrom(text string, start int) int {
	if t.words == nil {
		return start + len(t.start)
	}
	first, _ := utf8.DecodeRuneInString(t.start)
	if before, _ := utf8.DecodeLastRuneInString(text[:start]); prose.ContinuesWord(before) && prose.ContinuesWord(first) {
		return 0
	}
	at := start
	for _, w := range t.words {
		from, end := prose.NextWord(text, at, "")
		if found := text[from:end]; w.attached && from > at || found != w.text && (!strings.HasPrefix(found, w.start()) || prose.Stem(found) != w.stem) {
			return 0
		}
		at = end
	}
	return at
}

// join writes an FTS5 query from what quote makes of each term. It is empty if that could miss a match.
func (q *fullText) join(quote func(term) string) string {
	var parts []string
	for _, t := range q.terms {
		if part := quote(t); part != "" {
			parts = append(parts, part)
		} else if q.anyTerm {
			return ""
		}
	}
	if q.anyTerm {
		return strings.Join(parts, " OR ")
	}
	return strings.Join(parts, " AND ")
}

// wordQuery is for an index of words. A word holds no quotation mark, so nothing in it is an operator.
func (q *fullText) wordQuery() string {
	return q.join(func(t term) string {
		if t.words == nil {
			return ""
		}
		var phrase []string
		for _, w := range t.words {
			phrase = append(phrase, w.text)
		}
		return `"` + strings.Join(phrase, " ") + `"`
	})
}

// summaryQuery is for the owner's indexes of summaries. The one of trigrams finds what is inside a run without spaces.
func (q *fullText) summaryQuery() history.SummaryQuery {
	return history.SummaryQuery{Words: q.wordQuery(), Trigrams: q.join(func(t term) string {
		var longest, run string
		for _, w := range t.words {
			if !w.attached {
				run = ""
			}
			if run += w.start(); utf8.RuneCountInString(run) > utf8.RuneCountInString(longest) {
				longest = run
			}
		}
		if utf8.RuneCountInString(longest) < 3 {
			return ""
		}
		return `"` + longest + `"`
	})}
}

func (q *fullText) matcher(context.Context) matcher {
	return &fullTextMatcher{fullText: q, counts: make([]int, len(q.terms))}
}

type fullTextMatcher struct {
	*fullText
	counts []int
	bytes  int
}

// Further occurrences add next to nothing to a score.
const mostCounted = 20

func (m *fullTextMatcher) reset() { clear(m.counts); m.bytes = 0 }

func (m *fullTextMatcher) feed(text string) bool {
	m.bytes += len(text)
	text = fold(text)
	for i, t := range m.terms {
		for start, end := 0, 0; m.counts[i] < mostCounted; m.counts[i]++ {
			if start, end = t.find(text, end); start < 0 {
				break
			}
		}
	}
	return false
}

// score is BM25 with its usual constants, which puts messages, summaries and notes on one scale.
func (m *fullTextMatcher) score() (sum float64) {
	const k1, b, usualBytes = 1.2, 0.75, 400
	if !m.anyTerm && slices.Contains(m.counts, 0) {
		return 0
	}
	for i, n := range m.counts {
		sum += m.terms[i].weight * float64(n) * (k1 + 1) / (float64(n) + k1*(1-b+b*float64(m.bytes)/usualBytes))
	}
	return sum
}

// locate returns the occurrence that has the most of the other terms soon after it.
func (m *fullTextMatcher) locate(text string) (start, end int, strength float64) {
	const near, mostTried = 150, 200
	type occurrence struct{ term, start, end int }
	var all []occurrence
	var present, total float64
	folded := fold(text)
	for i, t := range m.terms {
		before := len(all)
		for start, end := t.find(folded, 0); start >= 0 && len(all) < before+mostTried; start, end = t.find(folded, end) {
			all = append(all, occurrence{i, start, end})
		}
		if total += t.weight; len(all) > before {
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
		var counted uint64
		var weight float64
		for _, later := range all[i:] {
			if later.start > o.start+near {
				break
			}
			if counted&(1<<later.term) == 0 {
				counted, weight = counted|1<<later.term, weight+m.terms[later.term].weight
			}
		}
		if weight > most {
			best, most = o, weight
		}
	}
	return unfold(text, best.start), unfold(text, best.end), present / total
}
