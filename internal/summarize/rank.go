package summarize

import (
	"container/heap"
	"math"
	"strings"
	"unicode"

	"lcmd/internal/message"
	"lcmd/internal/text/term"
	"lcmd/internal/text/tokens"
)

var classWeights = [...]float64{term.ShortWord: 0.1, term.Word: 1, term.Name: 2, term.ShortNumber: 2, term.Identifier: 4, term.Value: 10}

// What people said outranks what tools printed.
var kindWeights = map[message.Kind]float64{
	message.User: 1, message.Assistant: 0.7, message.Summary: 0.5, message.System: 0.4,
	message.ToolError: 0.4, message.Host: 0.15, message.ToolCall: 0.15, message.ToolResult: 0.08,
}

// A sentence with a value and this score is no mere detail.
const essentialScore = 0.15

// candidate is a sentence with what keeping it would be worth.
type candidate struct {
	*sentence
	outline
	index    int
	features []*feature
	cues     cue
	// cost is its size in tokens.
	cost int
	// weight is its worth apart from its terms, and rarity scales the worth of its values.
	weight, rarity float64
	score          float64
	hasValue       bool
	// isSuperseded is set if a later sentence gives the same subject another such value.
	isSuperseded bool
}

// ranking picks the sentences that cover most of a source for their size.
type ranking struct {
	sentences []sentence
	vocabulary
	queue queue
}

func newRanking(passages []message.Passage) *ranking {
	r := &ranking{sentences: sentencesOf(passages)}
	r.byKey = make(map[string]*feature, 2*len(r.sentences))
	r.readCandidates()
	r.weighFeatures()
	r.weighCandidates()
	heap.Init(&r.queue)
	return r
}

// readCandidates fills the queue, newest first: of sentences that repeat, the last shows what holds now.
func (r *ranking) readCandidates() {
	type saying struct{ label, text string }
	lastSaid := make(map[saying]int, len(r.sentences))
	var terms []occurrence
	for i := len(r.sentences) - 1; i >= 0; i-- {
		s := &r.sentences[i]
		repeat, isRepeated := lastSaid[saying{s.label, s.text}]
		if !isRepeated {
			lastSaid[saying{s.label, s.text}] = i
		} else if !s.isReply {
			// It may still be quoted as another's context, and must not then seem the last word.
			if strings.ContainsFunc(s.text, unicode.IsDigit) {
				s.needs = append(s.needs, repeat)
			}
			continue
		}
		terms = terms[:0]
		for t := range term.All(s.text) {
			terms = append(terms, occurrence{t, r.featureOf(t)})
		}
		r.queue = append(r.queue, newCandidate(s, i, terms))
	}
}

// newCandidate also counts the sentence in each of its features.
func newCandidate(s *sentence, index int, terms []occurrence) *candidate {
	c := &candidate{sentence: s, outline: outlineOf(terms), index: index, cost: tokens.Estimate(s.text) + 1}
	c.features = make([]*feature, 0, len(terms))
	for i, t := range terms {
		const longestLogPrefix = 3
		f := t.feature
		f.isInText = f.isInText || i >= longestLogPrefix || !s.isTool()
		if f.lastSeen != index {
			f.lastSeen = index
			f.sentences++
			c.features = append(c.features, f)
		}
		if !t.IsExact() {
			c.cues |= f.cues
		}
		c.hasValue = c.hasValue || t.Class >= term.Identifier
	}
	return c
}

// weighFeatures makes a feature worth less the more sentences have it.
func (r *ranking) weighFeatures() {
	total := float64(len(r.queue))
	rarest := math.Log(1 + total)
	for _, f := range r.features {
		rarity := math.Log(1 + total/float64(f.sentences))
		f.weight = classWeights[f.Class] * rarity / rarest
	}
}

// weighCandidates counts the sentences of each shape and frame first: the values in a hundred log lines are noise.
func (r *ranking) weighCandidates() {
	shapes := make(map[uint64]int, len(r.queue))
	frames := map[frame]int{}
	settled := map[topic]bool{}
	for _, c := range r.queue {
		shapes[c.shape]++
		if c.frame.hasValue && !c.isTool() {
			frames[c.frame]++
			c.isSuperseded = c.topic != topic{} && settled[c.topic]
			settled[c.topic] = true
		}
	}
	for _, c := range r.queue {
		alike := float64(max(shapes[c.shape], frames[c.frame]))
		if c.isTool() {
			c.weight = c.toolWeight()
			c.rarity = 1 / alike
		} else {
			c.weight = c.spokenWeight()
			c.rarity = math.Pow(alike, -0.4)
		}
		// Where space runs out, the older of two like statements goes first.
		c.weight *= 1 + 0.2*float64(c.index)/float64(len(r.sentences))
		c.score = c.currentScore()
	}
}

func (c *candidate) toolWeight() float64 {
	// A short result is an answer; a long one is a listing or a file.
	const short = 60
	weight := kindWeights[c.kind]
	opensTurn := c.turn == c.index
	if opensTurn && (c.kind != message.ToolResult || c.turnTokens <= short) {
		weight *= 2
	} else if c.turnTokens > short {
		weight /= 2
	}
	switch {
	case !opensTurn && message.IsCode(c.text):
		weight /= 4
	case c.cues.hasAny(errorCue) && c.kind != message.ToolCall:
		weight *= 3
	}
	return weight
}

func (c *candidate) spokenWeight() float64 {
	weight := kindWeights[c.kind]
	if c.isSuperseded {
		weight *= 0.2
	}
	if c.kind == message.Summary && message.IsCode(c.text) {
		weight /= 4
	}
	switch {
	case c.isReply, c.cues.hasAny(bindingCues):
		weight *= 2.5
	case c.cues.hasAny(taskCue):
		weight *= 2
	case c.cues.hasAny(errorCue):
		weight *= 1.5
	case isQuestion(c.text):
		weight *= 0.6
	}
	return weight
}

// currentScore is what a sentence adds to those already kept, for its size. It never rises.
func (c *candidate) currentScore() float64 {
	// A statement can reverse an earlier one in the very same words.
	restated := 0.0
	switch {
	case c.isTool():
	case c.cues.hasAny(bindingCues):
		restated = 0.5
	case c.hasValue:
		restated = 0.3
	}
	gain := 0.0
	if c.isReply {
		gain = classWeights[term.Name]
	}
	for _, f := range c.features {
		weight := f.weight
		if f.IsExact() {
			weight *= c.rarity
		}
		if f.coveredAt > c.index {
			weight *= restated / 4
		} else if f.isCovered() {
			weight *= restated
		}
		gain += weight
	}
	const labelTokens = 4
	return c.weight * gain / float64(c.cost+labelTokens)
}

// cover counts the terms of a sentence as kept.
func (c *candidate) cover() {
	for _, f := range c.features {
		f.coveredAt = max(f.coveredAt, c.index+1)
	}
}

// coverText counts the terms of a summary as kept.
func (r *ranking) coverText(text string) {
	for t := range term.All(text) {
		r.featureOf(t).coveredAt = len(r.sentences)
	}
}
