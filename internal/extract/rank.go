package extract

import (
	"container/heap"
	"math"
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/tokens"
	"lcmd/internal/transcript"
)

var classWeights = [...]float64{shortWord: 0.1, word: 1, name: 2, shortNumber: 2, identifier: 4, value: 10}

// What people said outranks what tools printed.
var kindWeights = map[transcript.Kind]float64{
	transcript.User: 1, transcript.Assistant: 0.7, transcript.Summary: 0.5, transcript.System: 0.4,
	transcript.ToolError: 0.4, transcript.ToolCall: 0.15, transcript.ToolResult: 0.08,
}

// A sentence with a value and this score is no mere detail.
const essentialScore = 0.15

// feature is a term, counted over the whole source.
type feature struct {
	term
	sentences int
	lastSeen  int
	weight    float64
	cues      cue
	// coveredAt is one more than the index of the last kept sentence that has it, or 0.
	coveredAt int
}

// candidate is a sentence with what keeping it would be worth.
type candidate struct {
	index    int
	features []int32
	cues     cue
	// shape is shared by sentences that differ only in their values.
	shape            uint64
	cost             int
	weight, rarity   float64
	score            float64
	hasValue, spoken bool
	// frame is the words around its best value. topic is its subject with that value's pattern.
	frame, topic uint64
	// isSuperseded is set if a later sentence gives the same subject another such value.
	isSuperseded bool
}

// ranking picks the sentences that cover most of a source for their size.
type ranking struct {
	sentences []sentence
	features  []feature
	featureOf map[uint64]int32
	queue     queue
}

func newRanking(sentences []sentence) *ranking {
	const termsPerSentence = 4
	featureOf := make(map[uint64]int32, termsPerSentence*len(sentences))
	r := &ranking{sentences: sentences, featureOf: featureOf, features: make([]feature, 0, termsPerSentence*len(sentences)), queue: make(queue, 0, len(sentences))}
	candidates := make([]candidate, len(sentences))
	shapes, frames, settled := make(map[uint64]int, len(sentences)), map[uint64]int{}, map[uint64]bool{}
	last := make(map[[2]string]int, len(sentences))
	ids := make([]int32, 0, 12*len(sentences))
	// Newest first: of sentences that repeat, the last shows what holds now.
	for i, s := range slices.Backward(sentences) {
		said := [2]string{s.label, s.text}
		if repeat, ok := last[said]; !ok {
			last[said] = i
		} else if !s.isReply {
			// It may still be quoted as another's context, and must not then seem the last word.
			if strings.ContainsFunc(s.text, unicode.IsDigit) {
				sentences[i].needs = append(sentences[i].needs, repeat)
			}
			continue
		}
		c := &candidates[i]
		c.index, c.cost = i, tokens.Estimate(s.text)+1
		first := len(ids)
		var o outline
		for t := range terms(s.text) {
			id, ok := featureOf[t.hash]
			if !ok {
				id = int32(len(r.features))
				featureOf[t.hash], r.features = id, append(r.features, feature{term: t, lastSeen: -1, cues: cues[t.hash]})
			}
			if f := &r.features[id]; f.lastSeen != i {
				f.lastSeen, f.sentences, ids = i, f.sentences+1, append(ids, id)
			}
			if t.class <= name {
				c.cues |= r.features[id].cues
			}
			o.add(t)
			if t.class <= word {
				c.shape = mix(c.shape, t.hash)
			}
			c.hasValue = c.hasValue || t.class >= identifier
		}
		c.features = ids[first:]
		shapes[c.shape]++
		if c.frame, c.topic = o.frame, o.topic(); !s.isTool() {
			frames[c.frame]++
			c.isSuperseded, settled[c.topic] = c.topic != 0 && settled[c.topic], true
		}
		r.queue = append(r.queue, c)
	}
	total := float64(len(r.queue))
	rarest := math.Log(1 + total)
	for i := range r.features {
		f := &r.features[i]
		f.weight = classWeights[f.class] * math.Log(1+total/float64(f.sentences)) / rarest
	}
	for _, c := range r.queue {
		alike := shapes[c.shape]
		if c.frame != 0 {
			alike = max(alike, frames[c.frame])
		}
		r.weigh(c, float64(alike))
		c.score = r.score(c)
	}
	heap.Init(&r.queue)
	return r
}

// weigh sets what a sentence is worth apart from its terms. alike is the number
// of sentences of its shape or frame: the values in a hundred log lines are noise.
func (r *ranking) weigh(c *candidate, alike float64) {
	s := r.sentences[c.index]
	c.weight = kindWeights[s.kind]
	if s.isTool() {
		// A short result is an answer; a long one is a listing or a file.
		const short = 60
		opensTurn := s.turn == c.index
		if opensTurn && (s.kind != transcript.ToolResult || s.turnTokens <= short) {
			c.weight *= 2
		} else if s.turnTokens > short {
			c.weight /= 2
		}
		switch {
		case !opensTurn && transcript.IsCode(s.text):
			c.weight /= 4
		case c.cues&errorCue != 0 && s.kind != transcript.ToolCall:
			c.weight *= 3
		}
		c.rarity = 1 / alike
	} else {
		c.spoken, c.rarity = true, math.Pow(alike, -0.4)
		if c.isSuperseded {
			c.weight *= 0.2
		}
		if s.kind == transcript.Summary && transcript.IsCode(s.text) {
			c.weight /= 4
		}
		switch {
		case s.isReply, c.cues&(decisionCue|ruleCue) != 0:
			c.weight *= 2.5
		case c.cues&taskCue != 0:
			c.weight *= 2
		case c.cues&errorCue != 0:
			c.weight *= 1.5
		case isQuestion(s.text):
			c.weight *= 0.6
		}
	}
	// Where space runs out, the older of two like statements goes first.
	c.weight *= 1 + 0.2*float64(c.index)/float64(len(r.sentences))
}

// score is what a sentence adds to those already kept, for its size. It never rises.
func (r *ranking) score(c *candidate) float64 {
	// A statement can reverse an earlier one in the very same words.
	restated := 0.0
	switch {
	case c.spoken && c.cues&(decisionCue|ruleCue) != 0:
		restated = 0.5
	case c.spoken && c.hasValue:
		restated = 0.3
	}
	gain := 0.0
	if r.sentences[c.index].isReply {
		gain = classWeights[name]
	}
	for _, id := range c.features {
		f := &r.features[id]
		weight := f.weight
		if f.class >= shortNumber {
			weight *= c.rarity
		}
		if f.coveredAt > c.index {
			weight *= restated / 4
		} else if f.coveredAt > 0 {
			weight *= restated
		}
		gain += weight
	}
	const labelTokens = 4
	return c.weight * gain / float64(c.cost+labelTokens)
}

// next returns the best sentence not yet offered, or nil after the last.
func (r *ranking) next() *candidate {
	for len(r.queue) > 0 {
		best := r.queue[0]
		if score := r.score(best); score < best.score {
			best.score = score
			heap.Fix(&r.queue, 0)
			continue
		}
		return heap.Pop(&r.queue).(*candidate)
	}
	return nil
}

func (r *ranking) cover(c *candidate) {
	for _, id := range c.features {
		r.features[id].coveredAt = max(r.features[id].coveredAt, c.index+1)
	}
}

// coverText counts the terms of a summary as kept.
func (r *ranking) coverText(text string) {
	for t := range terms(text) {
		if id, ok := r.featureOf[t.hash]; ok {
			r.features[id].coveredAt = len(r.sentences)
		}
	}
}

// queue is a heap with the best score on top, and the newer sentence on a tie.
type queue []*candidate

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q queue) Less(i, j int) bool {
	return q[i].score > q[j].score || q[i].score == q[j].score && q[i].index > q[j].index
}
func (q *queue) Push(c any) { *q = append(*q, c.(*candidate)) }
func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
