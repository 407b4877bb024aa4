package summarize

import (
	"container/heap"
	"slices"
	"strings"
	"time"

	"lcmd/internal/ledger"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/tokens"
)

// Size is the room for a summary, in tokens. Only the user's own words may take it past its target.
type Size struct{ Target, Ceiling int }

// An optional quote with a lower score is padding, however much room is left.
const leastScore = 0.11

// Once so many optional quotes have not fitted, the room that is left would take only scraps.
const mostMisses = 40

// A quote that needs more others than this is passed over. Following every chain to its start takes cubic time.
const largestGroup = 48

func anyQuote(*candidate) bool { return true }

// selection is the quotes chosen so far.
type selection struct {
	*ranking
	used int
	kept []bool
	// paid has the days and the messages whose headings are paid for.
	paid map[heading]bool
}

// heading is a day, or a message's label.
type heading struct {
	day     time.Time
	session string
	message ledger.Origin
	label   string
}

// choose marks the quotes to keep, of those that are allowed.
func (r *ranking) choose(size Size, isAllowed func(*candidate) bool) []bool {
	s := selection{ranking: r, kept: make([]bool, len(r.candidates)), paid: map[heading]bool{}}
	waiting := make(queue, 0, len(r.candidates))
	for i := range r.candidates {
		if c := &r.candidates[i]; c.weight > 0 && isAllowed(c) {
			waiting = append(waiting, bid{c, c.priority, c.currentScore()})
		}
	}
	waiting.demoteRequestsOver(size.Ceiling * 3 / 4)
	heap.Init(&waiting)
	room := size.Ceiling
	var conclusions []*candidate
	misses := 0
	for b, found := waiting.next(); found; b, found = waiting.next() {
		if b.priority == optional && (b.score < leastScore || misses > mostMisses) {
			break
		}
		if b.priority < asked {
			// However much the user said, some room is left for what came of it.
			room = min(room, max(size.Target, s.used+size.Target/4))
		}
		isKept := s.keepIfFits(b.candidate, room)
		if isKept && b.source == concluded {
			conclusions = append(conclusions, b.candidate)
		}
		if !isKept && b.priority == optional {
			misses++
		}
	}
	for _, c := range conclusions {
		s.makeWhole(c, room, isAllowed)
	}
	return s.kept
}

// makeWhole adds the rest of a conclusion's paragraph. Of its list it adds all if that
// is short, and else the start of each main item, as part of a list would pass for the whole.
func (s *selection) makeWhole(c *candidate, room int, isAllowed func(*candidate) bool) {
	const shortList, longList = 130, 320
	block, size := s.blockOf(c)
	for i := range block {
		other := &block[i]
		belongs := size <= shortList || other.line == c.line || other.opensMainItem() && size <= longList
		isWorthSaying := other.weight > 0 && !other.isRoutine || other.isItem && !prose.IsQuestion(other.text)
		if belongs && isWorthSaying && isAllowed(other) {
			s.keepIfFits(other, room)
		}
	}
}

// blockOf returns the paragraph or list in which c stands, and its size.
func (r *ranking) blockOf(c *candidate) (block []candidate, size int) {
	first := c.index
	for first > 0 && r.candidates[first-1].isInBlockOf(c.quote) {
		first--
	}
	end := first
	for ; end < len(r.candidates) && r.candidates[end].isInBlockOf(c.quote); end++ {
		size += r.candidates[end].cost
	}
	return r.candidates[first:end], size
}

func (q *quote) opensMainItem() bool {
	return q.isItem && q.position == q.line && !strings.HasPrefix(q.bullet, " ")
}

// demoteRequestsOver has requests compete with the rest if they cannot all be kept.
func (q queue) demoteRequestsOver(room int) {
	const labelTokens = 2
	for _, b := range q {
		if b.priority >= asked {
			room -= b.cost + labelTokens
		}
	}
	for i := range q {
		if room < 0 && q[i].priority == asked {
			q[i].priority = optional
		}
	}
}

// keepIfFits reports whether c is among the kept quotes.
func (s *selection) keepIfFits(c *candidate, room int) bool {
	if s.kept[c.index] || s.used+c.cost > room {
		return s.kept[c.index]
	}
	group := s.withContext(c.index)
	if len(group) > largestGroup {
		return false
	}
	cost, headings := s.costOf(group)
	if s.used+cost > room {
		return false
	}
	s.used += cost
	for _, h := range headings {
		s.paid[h] = true
	}
	for _, i := range group {
		s.kept[i] = true
		for _, f := range s.candidates[i].features {
			f.isCovered = true
		}
	}
	return true
}

// withContext returns quote i and all that it needs, less any that are kept already. It stops past largestGroup.
func (s *selection) withContext(i int) []int {
	group := []int{i}
	include := func(needed int) {
		if !s.kept[needed] && !slices.Contains(group, needed) {
			group = append(group, needed)
		}
	}
	for next := 0; next < len(group) && len(group) <= largestGroup; next++ {
		c := &s.candidates[group[next]]
		for _, distance := range c.needs {
			include(c.index + distance)
		}
		for _, newer := range c.newer {
			include(newer)
		}
	}
	return group
}

// costOf counts quotes with the labels and days that are not yet in the summary.
func (s *selection) costOf(group []int) (cost int, headings []heading) {
	// A second session gives the day a second heading, and both name their session.
	const dayTokens, sessionTokens = 4, 13
	pay := func(h heading, price int) {
		if !s.paid[h] && !slices.Contains(headings, h) {
			headings = append(headings, h)
			cost += price
		}
	}
	for _, i := range group {
		c := &s.candidates[i]
		cost += c.cost
		pay(heading{message: c.Origin, label: c.label}, tokens.Estimate(c.label, ": "))
		day := heading{day: dayOf(c.At)}
		price := 0
		if s.paid[day] || slices.Contains(headings, day) {
			price = sessionTokens
		}
		pay(day, dayTokens)
		pay(heading{day: day.day, session: c.Session}, price)
	}
	return cost, headings
}

func dayOf(t time.Time) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}
