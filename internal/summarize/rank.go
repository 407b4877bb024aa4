package summarize

import (
	"math"
	"strings"

	"lcmd/internal/text/prose"
	"lcmd/internal/text/term"
	"lcmd/internal/text/tokens"
)

// candidate is a quote with what keeping it would be worth.
type candidate struct {
	*quote
	index    int
	features []*feature
	cues     cue
	// value is its most exact term, or nil. frame is the words on either side of that.
	value *feature
	frame [2]*feature
	// pattern is the kind of its value.
	pattern string
	// cost is its size in tokens.
	cost     int
	priority priority
	// worth is its weight with its cues, and rarity scales the worth of its values.
	worth, rarity float64
	// newer lists the later quotes that may replace what it says.
	newer []int
	// isSuperseded is set if a later quote repeats it, or surely replaces its value.
	isSuperseded bool
	// isRoutine is set if many quotes are like it.
	isRoutine bool
}

// ranking picks the quotes that tell most for their size.
type ranking struct {
	candidates []candidate
	vocabulary
	// newest has the last statement on each topic.
	newest map[topic]*candidate
}

// rank returns the ranking of the notes, with nothing covered. It takes in the summaries before them, and then lets go of those.
func (n *Notes) rank() *ranking {
	if n.ranked == nil {
		n.ranked = newRanking(n.quotes)
	}
	if n.earlier != nil {
		n.ranked.raiseReplacements(n.earlier)
	}
	n.earlier = nil
	n.ranked.uncover()
	return n.ranked
}

func newRanking(quotes []quote) *ranking {
	r := &ranking{candidates: make([]candidate, len(quotes)), vocabulary: newVocabulary(len(quotes))}
	for i := range quotes {
		r.readTerms(&r.candidates[i], &quotes[i], i)
	}
	r.weighFeatures()
	r.weighCandidates()
	r.linkReplacements()
	return r
}

// readTerms also counts the quote in each of its features.
func (r *ranking) readTerms(c *candidate, q *quote, index int) {
	const usualBytes = 6
	*c = candidate{quote: q, index: index, cost: tokens.Estimate(q.bullet, q.text) + 1}
	c.features = make([]*feature, 0, len(q.text)/usualBytes)
	text := q.text
	if q.about != "" {
		text = q.about + " " + text
	}
	var previous *feature
	for t := range term.All(text) {
		f := r.featureOf(t)
		c.cues |= f.cues
		if f.lastSeen != index {
			f.lastSeen = index
			f.quotes++
			c.features = append(c.features, f)
		}
		switch {
		case f.IsExact() && (c.value == nil || f.Class > c.value.Class):
			c.value = f
			c.frame = [2]*feature{previous}
		case previous != nil && previous == c.value && c.frame[1] == nil:
			c.frame[1] = f
		}
		previous = f
	}
	if c.value != nil {
		c.pattern = patternOf(c.value.Text)
	}
}

var classWeights = [...]float64{term.ShortWord: 0.15, term.Word: 1, term.Name: 2, term.ShortNumber: 1.5, term.Identifier: 2, term.Value: 3}

// weighFeatures makes a feature worth less the more quotes have it.
func (r *ranking) weighFeatures() {
	// With few quotes, every word would seem common.
	const fewest = 100
	total := float64(max(len(r.candidates), fewest))
	rarest := math.Log(1 + total)
	for _, f := range r.features {
		if f.cues.hasAny(courtesyCue | fillerCue | selfCue | listenerCue) {
			continue
		}
		f.weight = classWeights[f.Class] * math.Log(1+total/float64(f.quotes)) / rarest
	}
}

func (r *ranking) weighCandidates() {
	frames := map[[2]*feature]int{}
	for i := range r.candidates {
		if c := &r.candidates[i]; c.value != nil {
			frames[c.frame]++
		}
	}
	r.markRoutine(frames)
	for i := range r.candidates {
		c := &r.candidates[i]
		// The values in many like sentences are readings, such as timings, and no settings.
		alike := max(frames[c.frame], 1)
		c.rarity = math.Pow(float64(alike), -0.4)
		c.priority = max(c.priorityAmong(alike), c.leastPriority)
		// Where space runs out, the older of two like statements goes first.
		c.worth = c.weight * c.factorOfCues() * (1 + 0.2*float64(i)/float64(len(r.candidates)))
	}
}

func (c *candidate) factorOfCues() float64 {
	factor := c.factorAtWork()
	if c.isChat() {
		factor = c.factorInChat()
	}
	if c.isRoutine {
		factor *= 0.35
	}
	if c.value != nil && isPlainValue(c.value.Term) {
		factor *= 1 + 2*c.rarity
	}
	return factor
}

// factorAtWork favours reasons and decisions, and the start of a message, which mostly has its upshot.
func (c *candidate) factorAtWork() float64 {
	factor := 1 / (1 + float64(c.position)/30)
	if c.cues.hasAny(reasonCue) {
		factor *= 1.8
	}
	if c.cues.hasAny(bindingCues | taskCue) {
		factor *= 1.4
	}
	if c.cues.hasAny(errorCue) {
		factor *= 1.3
	}
	return factor
}

// factorInChat favours what people tell of themselves over what they say to be kind.
func (c *candidate) factorInChat() float64 {
	factor := 1.0
	if c.source == chatted {
		factor = userWeight * 0.9
	}
	switch {
	case prose.IsQuestion(c.text):
		factor *= 0.3
	case strings.HasPrefix(c.text, "["):
		factor *= 0.6 // a note of an attachment, which nobody said
	case c.cues.hasAny(selfCue):
		factor *= 1.4
	case c.cues.hasAny(listenerCue):
		factor *= 0.5
	}
	if c.cues.hasAny(courtesyCue) {
		factor *= 0.7
	}
	if c.cues.hasAny(timeCue) {
		factor *= 1.4
	}
	if c.cues.hasAny(decisionCue | taskCue) {
		factor *= 1.3
	}
	return factor
}

// currentScore is what a quote adds to those already kept, for its size. It never rises.
func (c *candidate) currentScore() float64 {
	// A statement can say something new in words that were used before. The overhead counts against scraps.
	const restated, overhead = 0.3, 10
	if c.priority >= binding {
		// Each of these counts whatever its words, so the firm and the short ones go first.
		return c.firmness() * c.worth / float64(c.cost)
	}
	gain := 0.0
	for _, f := range c.features {
		weight := f.weight
		if f.IsExact() {
			weight *= c.rarity
		}
		if f.isCovered {
			weight *= restated
		}
		gain += weight
	}
	return c.worth * gain / float64(c.cost+overhead)
}

// cover counts the terms of a text as said.
func (r *ranking) cover(text string) {
	for t := range term.All(text) {
		r.featureOf(t).isCovered = true
	}
}

func (r *ranking) uncover() {
	for _, f := range r.features {
		f.isCovered = false
	}
}
