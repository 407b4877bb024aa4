package verify

import (
	"slices"
	"strings"
	"sync"

	"lcmd/internal/message"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/tokens"
)

// Shares of a statement's words. A passage that holds half of them is what the statement rests on.
const half, third = 0.5, 0.33

// checker holds a summary's statements against the passages that they rest on.
type checker struct {
	// sent is what the model read, and whole is the passages that it was cut from.
	sent             *evidence
	whole            func() *evidence
	record           func() *record
	capitalizesNouns func() bool
	// invented is the size of the statements that had a value with no ground.
	invented int
	quoted   map[string]bool
}

func (p Prompt) newChecker() *checker {
	c := &checker{sent: newEvidence(p.Source), quoted: map[string]bool{}}
	c.whole = sync.OnceValue(func() *evidence {
		e := newEvidence(p.Source + message.Format(p.Passages))
		if p.Earlier != nil {
			e.earlier = sync.OnceValue(func() *evidence { return newEvidence(p.Earlier()) })
		}
		return e
	})
	c.record = sync.OnceValue(func() *record { return newRecord(p.Passages) })
	c.capitalizesNouns = sync.OnceValue(func() bool { return capitalizesNouns(c.record().speech()) })
	return c
}

// corrected returns a statement if it holds, and otherwise what the source says in its place, if anything.
func (c *checker) corrected(statement string) string {
	if c.sent.holds(strings.ToLower(statement)) {
		return statement
	}
	if !c.sent.supports(statement) && !c.whole().supports(statement) {
		c.invented += len(statement)
		return c.quote(c.record().origin(statement))
	}
	if c.sent.lacksName(statement) && c.whole().lacksName(statement) && !isTitle(statement) && !c.capitalizesNouns() {
		// If nothing else of it is in the source either, it may be a translation.
		if c.record().shares(statement) {
			return c.quote(c.record().origin(statement))
		}
	}
	if against, isFalse := c.record().refute(statement); isFalse {
		return c.quote(against)
	}
	return statement
}

// refute reports whether the record shows a statement to be false, with the lines that show it.
func (r *record) refute(statement string) (against []int, isFalse bool) {
	for _, clause := range clausesOf(statement) {
		if against := firstFinding(clause, r.wrongSpeaker, r.agentsDeed, r.undecided); against != nil {
			return against, true
		}
		for _, phrase := range phrasesOf(clause) {
			if against := firstFinding(phrase, r.reversed, r.misattached); against != nil {
				return against, true
			}
			if against, isFalse := r.falseSuccess(phrase); isFalse {
				return against, true
			}
		}
	}
	return nil, false
}

// A rule returns the lines that speak against a part of a statement, or nothing.
type rule func(claim string) (against []int)

func firstFinding(claim string, rules ...rule) []int {
	for _, find := range rules {
		if against := find(claim); against != nil {
			return against
		}
	}
	return nil
}

// origin returns the sentence that a statement seems to rest on, with any that the speaker added at once: it may be a correction.
func (r *record) origin(statement string) []int {
	s := r.supportFor(r.topic(statement))
	line, share := best(s.lines, func(i int) bool { return r.turnOf(i).isTold() })
	next := line + 1
	switch {
	case share < third:
		return nil
	case next < len(r.lines) && r.turnOf(line).Kind == message.User && r.isAfterthought(next):
		return []int{line, next}
	}
	return []int{line}
}

func (r *record) isAfterthought(line int) bool {
	const mostWords = 6
	return r.turnOf(line).Kind == message.User && len(strings.Fields(r.lines[line].text)) <= mostWords
}

// shares reports whether a passage has a good part of a statement's words.
func (r *record) shares(statement string) bool {
	return slices.ContainsFunc(r.supportFor(r.topic(statement)).turns, func(share float64) bool { return share >= third })
}

// speech returns what people and the assistant said.
func (r *record) speech() string {
	var b strings.Builder
	for _, t := range r.turns {
		if t.isTold() {
			b.WriteString(t.Text + "\n")
		}
	}
	return b.String()
}

var (
	clausesOf = prose.Splitter("; ", ", and ", ", but ", ", so ", ", while ", ", whereas ", ", which ", ", then ",
		" but ", " while ", " because ", " after ", " instead of ", " rather than ")
	phrasesOf = prose.Splitter(", ", "; ", " - ", " – ", " — ", " and ", " but ", " against ", " versus ", " vs. ", " vs ")
)

// quote gives lines word for word under their speakers, unless the summary has them already.
func (c *checker) quote(lines []int) string {
	const longestQuote = 60
	var quotes []string
	for _, i := range lines {
		r := c.record()
		t, text := r.turnOf(i), prose.WithoutBullet(r.lines[i].text)
		if c.quoted[text] || !t.isTold() && message.IsOrder(text) {
			continue
		}
		c.quoted[text] = true
		head, rest := tokens.Cut(text, longestQuote)
		if rest != "" {
			head = strings.TrimSpace(head) + " …"
		}
		quotes = append(quotes, "("+t.Label()+": “"+head+"”)")
	}
	return strings.Join(quotes, " ")
}

// rewritten puts each sentence of a summary through a function, which may return nothing for it.
func rewritten(summary string, rewrite func(sentence string) string) string {
	var kept []string
	for line := range strings.SplitSeq(summary, "\n") {
		marker, text := cutMarker(line)
		sentences := slices.Collect(prose.Sentences(text))
		var results []string
		for _, sentence := range sentences {
			if result := rewrite(sentence); result != "" {
				results = append(results, result)
			}
		}
		if slices.Equal(results, sentences) {
			kept = append(kept, line)
		} else if len(results) > 0 {
			kept = append(kept, marker+strings.Join(results, " "))
		}
	}
	return strings.TrimSpace(strings.Join(kept, "\n"))
}
