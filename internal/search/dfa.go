package search

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// dfa tells whether a regular expression matches, with one table look-up for
// each character. Package regexp simulates all its threads at every character,
// which is ten to a hundred times slower over bulk text. States are made when
// first reached. A dfa serves one goroutine.
type dfa struct {
	prog   *syntax.Prog
	states map[string]*dfaState
	start  *dfaState
	// bytes is roughly what the states take, and read how much text they have served.
	bytes, read int
	// givenUp is set if states are used too seldom to be worth making, as for a.{40}z.
	givenUp bool

	seen []bool
}

type dfaState struct {
	ascii [utf8.RuneSelf]*dfaState
	other map[rune]*dfaState
	// threads are the instructions at which the matches in progress go on.
	threads []uint32
	// before stands for the previous character, as ^ and \b see it.
	before rune
}

const (
	endOfText = -1
	// Past this the states are dropped, and made again as needed.
	mostDFABytes  = 6 << 20
	dfaStateBytes = 1100
	dfaEdgeBytes  = 40
	// Making a state costs about as much as package regexp spends on this many bytes.
	worthwhileUse = 20
)

var dfaMatched = new(dfaState)

func newDFA(prog *syntax.Prog) *dfa {
	d := &dfa{prog: prog, seen: make([]bool, len(prog.Inst))}
	d.forget()
	return d
}

func (d *dfa) forget() {
	d.states = map[string]*dfaState{}
	d.bytes, d.read = 0, 0
	d.start = d.state(nil, endOfText)
}

// earliestEnd returns the first place in text at which a match ends, or -1.
// Once it has given up, the result means nothing.
func (d *dfa) earliestEnd(text string) int {
	s := d.start
	// The text before counted has been added to d.read.
	counted := 0
	defer func() { d.read += len(text) - counted }()
	for i := 0; ; {
		s, i = s.followASCII(text, i)
		r, width := rune(endOfText), 0
		if i < len(text) {
			r, width = utf8.DecodeRuneInString(text[i:])
		}
		next := s.other[r]
		if next == nil {
			d.read += i - counted
			counted = i
			d.makeRoom()
			if d.givenUp {
				return -1
			}
			next = d.step(s, r)
		}
		switch {
		case next == dfaMatched:
			return i
		case r == endOfText:
			return -1
		}
		s = next
		i += width
	}
}

// followASCII goes through text from i on, as far as the tables for ASCII lead.
func (s *dfaState) followASCII(text string, i int) (*dfaState, int) {
	for i < len(text) && text[i] < utf8.RuneSelf {
		next := s.ascii[text[i]]
		if next == nil {
			break
		}
		s = next
		i++
	}
	return s, i
}

// makeRoom drops the states once they take too much, or gives up if they have served too little text.
func (d *dfa) makeRoom() {
	switch {
	case d.bytes <= mostDFABytes:
	case d.read < worthwhileUse*len(d.states):
		d.givenUp = true
	default:
		d.forget()
	}
}

// step works out where r leads from s, and remembers it. A match is never entered in
// the table for ASCII, so that the inner loop has one thing to test.
func (d *dfa) step(s *dfaState, r rune) *dfaState {
	next := dfaMatched
	if threads, matched := d.advance(s, r); !matched {
		before := ' '
		if r == '\n' {
			before = r
		} else if syntax.IsWordChar(r) {
			before = 'a'
		}
		next = d.state(threads, before)
	}
	if 0 <= r && r < utf8.RuneSelf && next != dfaMatched {
		s.ascii[r] = next
		return next
	}
	if s.other == nil {
		s.other = map[rune]*dfaState{}
	}
	s.other[r] = next
	d.bytes += dfaEdgeBytes
	return next
}

// advance runs s's threads, and a new one, up to and over r.
func (d *dfa) advance(s *dfaState, r rune) (threads []uint32, matched bool) {
	holds := syntax.EmptyOpContext(s.before, r)
	clear(d.seen)
	for todo := append([]uint32{uint32(d.prog.Start)}, s.threads...); len(todo) > 0; {
		pc := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if d.seen[pc] {
			continue
		}
		d.seen[pc] = true
		switch inst := &d.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return nil, true
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				todo = append(todo, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if r != endOfText && inst.MatchRune(r) {
				threads = append(threads, inst.Out)
			}
		}
	}
	slices.Sort(threads)
	return slices.Compact(threads), false
}

func (d *dfa) state(threads []uint32, before rune) *dfaState {
	key := []byte{byte(before)}
	for _, pc := range threads {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	s := d.states[string(key)]
	if s == nil {
		s = &dfaState{threads: threads, before: before}
		d.states[string(key)] = s
		d.bytes += dfaStateBytes + len(key) + 4*cap(threads)
	}
	return s
}
