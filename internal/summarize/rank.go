package summarize

import (
	"container/heap"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"

	"lcmd/internal/message"
	"lcmd/internal/text/tokens"
)

var classWeights = [...]float64{shortWord: 0.1, word: 1, name: 2, shortNumber: 2, identifier: 4, value: 10}

// What people said outranks what tools printed.
var kindWeights = map[message.Kind]float64{
	message.User: 1, message.Assistant: 0.7, message.Summary: 0.5, message.System: 0.4,
	message.ToolError: 0.4, message.Host: 0.15, message.ToolCall: 0.15, message.ToolResult: 0.08,
}

// A sentence with a value and this score is no mere detail.
const essentialScore = 0.15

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
	vocabulary
	queue queue

	// The rest is only kept for its memory.
	candidates []candidate
	ids        []int32
	last       map[[2]string]int
	shapes     map[uint64]int
}

// spareRankings saves each summary half a megabyte of memory that is not in the processor's cache.
var spareRankings = sync.Pool{New: func() any { return &ranking{last: map[[2]string]int{}, shapes: map[uint64]int{}} }}

// release ends the use of r. It must not keep its source's text alive.
func (r *ranking) release() {
	const largestKept = 4000
	if len(r.sentences) > largestKept {
		return
	}
	clear(r.sentences)
	clear(r.candidates)
	clear(r.last)
	clear(r.shapes)
	r.forgetTerms()
	r.sentences, r.queue, r.ids = r.sentences[:0], r.queue[:0], r.ids[:0]
	spareRankings.Put(r)
}

func newRanking(passages []message.Passage) *ranking {
	r := spareRankings.Get().(*ranking)
	r.sentences = appendSentences(r.sentences, passages)
	r.candidates = slices.Grow(r.candidates[:0], len(r.sentences))[:len(r.sentences)]
	sentences, last, shapes, frames, settled := r.sentences, r.last, r.shapes, map[uint64]int{}, map[uint64]bool{}
	// Newest first: of sentences that repeat, the last shows what holds now.
	for i := len(sentences) - 1; i >= 0; i-- {
		s := &sentences[i]
		said := [2]string{s.label, s.text}
		if repeat, ok := last[said]; !ok {
			last[said] = i
		} else if !s.isReply {
			// It may still be quoted as another's context, and must not then seem the last word.
			if strings.ContainsFunc(s.text, unicode.IsDigit) {
				s.needs = append(s.needs, repeat)
			}
			continue
		}
		c := &r.candidates[i]
		c.index, c.cost = i, tokens.Estimate(s.text)+1
		first := len(r.ids)
		var o outline
		for t := range terms(s.text) {
			id := r.enter(t)
			if f := &r.features[id]; f.lastSeen != i {
				f.lastSeen, f.sentences, r.ids = i, f.sentences+1, append(r.ids, id)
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
		c.features = r.ids[first:]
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
		f, rarity := &r.features[i], rarest
		if f.sentences > 1 {
			rarity = math.Log(1 + total/float64(f.sentences))
		}
		f.weight = classWeights[f.class] * rarity / rarest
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
	s := &r.sentences[c.index]
	c.weight = kindWeights[s.kind]
	if s.isTool() {
		// A short result is an answer; a long one is a listing or a file.
		const short = 60
		opensTurn := s.turn == c.index
		if opensTurn && (s.kind != message.ToolResult || s.turnTokens <= short) {
			c.weight *= 2
		} else if s.turnTokens > short {
			c.weight /= 2
		}
		switch {
		case !opensTurn && message.IsCode(s.text):
			c.weight /= 4
		case c.cues&errorCue != 0 && s.kind != message.ToolCall:
			c.weight *= 3
		}
		c.rarity = 1 / alike
	} else {
		c.spoken, c.rarity = true, math.Pow(alike, -0.4)
		if c.isSuperseded {
			c.weight *= 0.2
		}
		if s.kind == message.Summary && message.IsCode(s.text) {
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

// drop takes candidates out of the running, which costs much less than to come to each in turn.
func (r *ranking) drop(isOut func(*candidate) bool) {
	r.queue = slices.DeleteFunc(r.queue, isOut)
	heap.Init(&r.queue)
}

func (r *ranking) cover(c *candidate) {
	for _, id := range c.features {
		r.features[id].coveredAt = max(r.features[id].coveredAt, c.index+1)
	}
}

// coverText counts the terms of a summary as kept.
func (r *ranking) coverText(text string) {
	for t := range terms(text) {
		r.features[r.enter(t)].coveredAt = len(r.sentences)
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
