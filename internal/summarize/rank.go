package summarize

import (
	"math"
	"slices"

	"lcmd/internal/ledger"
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
	// cost is its size in tokens.
	cost     int
	priority priority
	// worth is its weight with its cues, and rarity scales the worth of its values.
	worth, rarity float64
	score         float64
	// newer lists the later quotes that may replace what it says.
	newer []int
	// isSuperseded is set if a later quote repeats it, or surely replaces its value.
	isSuperseded bool
}

// priority orders candidates before their scores do.
type priority int

const (
	optional priority = iota
	// update may replace something that an earlier summary holds, which we cannot see from here.
	update
	// asked is the rest of what the user said at work.
	asked
	// binding is a veto, a rule, or an exact value that the user gave.
	binding
)

// A value is a reading, such as a timing, if more sentences than this give one between the same words.
const mostAlike = 3

// ranking picks the quotes that tell most for their size.
type ranking struct {
	candidates []candidate
	vocabulary
}

func newRanking(quotes []quote) *ranking {
	r := &ranking{candidates: make([]candidate, len(quotes))}
	r.byKey = make(map[string]*feature, 2*len(quotes))
	r.bySpelling = make(map[string]*feature, 2*len(quotes))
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
}

var classWeights = [...]float64{term.ShortWord: 0.15, term.Word: 1, term.Name: 2, term.ShortNumber: 1.5, term.Identifier: 2, term.Value: 3}

// weighFeatures makes a feature worth less the more quotes have it.
func (r *ranking) weighFeatures() {
	// With few quotes, every word would seem common.
	const fewest = 100
	total := float64(max(len(r.candidates), fewest))
	rarest := math.Log(1 + total)
	for _, f := range r.features {
		if f.cues.hasAny(courtesyCue|fillerCue|selfCue|listenerCue) || prose.IsStopWord(f.Text) {
			f.cues |= fillerCue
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
	for i := range r.candidates {
		c := &r.candidates[i]
		// The values in many like sentences are readings, such as timings, and no settings.
		alike := max(frames[c.frame], 1)
		c.rarity = math.Pow(float64(alike), -0.4)
		c.priority = c.priorityAmong(alike)
		// Where space runs out, the older of two like statements goes first.
		c.worth = c.weight * c.factorOfCues() * (1 + 0.2*float64(i)/float64(len(r.candidates)))
	}
}

func (c *candidate) priorityAmong(alike int) priority {
	switch {
	case c.source == vetoed, c.source == inherited, c.isSetting(alike), c.source > pasted && c.isRule():
		return binding
	case c.source == requested && (c.position > 0 || !c.isLastOfBlock || c.saysSomething()):
		return asked
	case c.mayBeUpdate(alike):
		return update
	}
	return optional
}

// mayBeUpdate holds for a short, plain statement with a value, a change or a choice: "The dentist is on Thursday now."
func (c *candidate) mayBeUpdate(alike int) bool {
	const longest = 24
	isChat := c.source == chatted || c.source == remarked
	if c.weight == 0 || c.cost > longest || prose.IsQuestion(c.text) || !c.hasAny((*feature).isSubject) {
		return false
	}
	if c.value != nil {
		return alike <= mostAlike && (isChat || c.source == concluded && isPlainValue(c.value.Term))
	}
	if !isChat || c.cues.hasAny(courtesyCue|listenerCue) {
		return false
	}
	return c.cues.hasAny(changeCue) || !c.cues.hasAny(selfCue) && c.opensWithName()
}

// opensWithName reports whether a sentence starts with a word that is never written in lower case.
func (c *candidate) opensWithName() bool {
	first := c.features[0]
	return first.isSubject() && !first.isCommonWord && first.quotes == 1
}

func (c *candidate) hasAny(is func(*feature) bool) bool { return slices.ContainsFunc(c.features, is) }

// saysSomething is false for "hi" and "please continue".
func (c *candidate) saysSomething() bool {
	return ledger.IsRefusal(c.text) || c.hasAny(func(f *feature) bool { return f.weight > 0 })
}

// isSetting reports whether a quote gives something an exact value.
func (c *candidate) isSetting(alike int) bool {
	if c.value == nil || c.weight == 0 || prose.IsQuestion(c.text) {
		return false
	}
	isDecided := c.cues.hasAny(bindingCues | taskCue)
	if c.source > pasted {
		return c.value.Class == term.Value || isDecided || alike <= mostAlike
	}
	return c.source != relayed && c.source != concluded && c.value.Class == term.Value && isDecided
}

// isRule passes over a chat's "Never give up!".
func (c *candidate) isRule() bool {
	return !(c.source == remarked && c.cues.hasAny(courtesyCue)) && ledger.IsRule(c.text)
}

func (c *candidate) factorOfCues() float64 {
	factor := 1.0
	if c.source == chatted || c.source == remarked {
		factor = c.factorInChat()
	} else {
		factor = c.factorAtWork()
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
