package verify

import (
	"iter"
	"math"
	"slices"
	"strings"
	"sync"

	"lcmd/internal/ledger"
	"lcmd/internal/message"
	"lcmd/internal/text/prose"
)

// Of a program's output, so many lines at each end can bear a statement out.
const linesAtEachEnd = 12

// record is a source's passages, indexed so that those on which a statement rests can be found.
type record struct {
	turns []turn
	lines []line
	// speakers are the names that the turns have.
	speakers map[string]bool
	// index is built when a statement first needs it.
	index            func() *index
	mayHaveObjection func() bool
}

// turn is a passage with the name of its speaker in lower case, if the record gives it.
type turn struct {
	message.Passage
	speaker string
}

// line is a sentence that somebody said, or a line of a program's.
type line struct {
	text string
	turn int
}

func newRecord(passages []message.Passage) *record {
	r := &record{turns: withSpeakers(passages), speakers: map[string]bool{}}
	r.index = sync.OnceValue(func() *index { return newIndex(r.lines) })
	r.mayHaveObjection = sync.OnceValue(r.hasQuestionOrRefusal)
	isAboutFiles := map[string]bool{}
	for i, t := range r.turns {
		if t.speaker != "" {
			r.speakers[t.speaker] = true
		}
		if t.Kind == message.ToolCall {
			call := ledger.CallOf(t.Passage)
			isAboutFiles[t.CallID] = call.Use == ledger.Edits || call.ReadsFiles()
		}
		// What a file holds is no event, and is most of a source.
		if t.isProgram() && isAboutFiles[t.CallID] {
			continue
		}
		for text := range t.lines() {
			r.lines = append(r.lines, line{text, i})
		}
	}
	return r
}

// linesWith returns the indexes of the lines that hold a key, in order.
func (r *record) linesWith(key string) []int { return r.index().linesWith(key) }

func (t turn) isSpeech() bool { return t.Kind == message.User || t.Kind == message.Assistant }

// isTold holds for speech, and for a summary of it.
func (t turn) isTold() bool { return t.isSpeech() || t.Kind == message.Summary }

func (t turn) isProgram() bool {
	return t.Kind == message.ToolCall || t.Kind == message.ToolResult || t.Kind == message.ToolError
}

func (t turn) lines() iter.Seq[string] {
	const longestLine = 600
	return func(yield func(string) bool) {
		count := strings.Count(t.Text, "\n") + 1
		n := 0
		for text := range strings.SplitSeq(t.Text, "\n") {
			n++
			if t.isProgram() {
				isAtAnEnd := n <= linesAtEachEnd || n > count-linesAtEachEnd
				if isAtAnEnd && !yield(text[:min(len(text), longestLine)]) {
					return
				}
				continue
			}
			for sentence := range prose.Sentences(text) {
				if !yield(sentence) {
					return
				}
			}
		}
	}
}

// topic returns the keys of what a clause claims, without who claims it and how.
func (r *record) topic(clause string) []string {
	var words []string
	for word := range strings.FieldsSeq(clause) {
		if !framing.Is(word) && r.person(word) == "" {
			words = append(words, word)
		}
	}
	return keysOf(strings.Join(words, " "))
}

// support is the share of a topic that each line and each turn holds. A rare word counts for more.
type support struct{ lines, turns []float64 }

func (r *record) supportFor(topic []string) support {
	s := support{lines: make([]float64, len(r.lines)), turns: make([]float64, len(r.turns))}
	total := 0.0
	for _, key := range topic {
		total += r.weight(key)
	}
	for _, key := range topic {
		share := r.weight(key) / total
		lastTurn := none
		for _, i := range r.linesWith(key) {
			s.lines[i] += share
			if turn := r.lines[i].turn; turn != lastTurn {
				s.turns[turn] += share
				lastTurn = turn
			}
		}
	}
	return s
}

// weight treats a word that the record lacks as a fairly common one: it is the model's way to put things.
func (r *record) weight(key string) float64 {
	const asIfInLines = 8
	count := len(r.linesWith(key))
	if count == 0 {
		count = asIfInLines
	}
	return math.Log(2 + float64(len(r.lines))/float64(count))
}

// none is the index of no line or turn.
const none = -1

// best returns the first index with the highest share, among those that count, and that share.
func best(shares []float64, counts func(int) bool) (index int, share float64) {
	index = none
	for i, s := range shares {
		if s > share && counts(i) {
			index, share = i, s
		}
	}
	return index, share
}

// bestLineOf returns the line of a turn that holds most of a topic.
func (r *record) bestLineOf(turn int, s support) int {
	i, _ := best(s.lines, func(i int) bool { return r.lines[i].turn == turn })
	return i
}

func (r *record) turnOf(line int) turn { return r.turns[r.lines[line].turn] }

// nextTurn returns the first turn after the given one that is wanted.
func (r *record) nextTurn(after int, isWanted func(turn) bool) int {
	found := slices.IndexFunc(r.turns[after+1:], isWanted)
	if found < 0 {
		return none
	}
	return after + 1 + found
}

// linesOf returns the indexes of a turn's lines.
func (r *record) linesOf(turn int) []int {
	var indexes []int
	first, _ := slices.BinarySearchFunc(r.lines, turn, func(l line, turn int) int { return l.turn - turn })
	for i := first; i < len(r.lines) && r.lines[i].turn == turn; i++ {
		indexes = append(indexes, i)
	}
	return indexes
}
