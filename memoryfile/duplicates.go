package memoryfile

import (
	"slices"
	"strings"
	"sync"

	"lcmd/internal/text/lazy"
)

// isCopy reports whether n repeats original, and is of a kind that the rules may take.
func (e *edit) isCopy(original, n *node) bool {
	if original.whole != n.whole || !n.isFact() || n.text == "" {
		return false
	}
	return !n.holdsFrozen && !n.isPromoted() && !n.any((*node).isEvent) && !e.protected.covers(n)
}

// isStatement reports whether n asserts something, which is no truer for being said twice.
// A name or a thing is an entry instead: twice on a rota, a set list or an inventory means two.
func isStatement(n *node) bool {
	if n.isOpenTask() {
		return n.under(tasksHeadings)
	}
	r := n.read()
	switch r.form {
	case pair, predicate, sentence:
		return true
	case unknownForm:
		mayTellOfEvent := slices.ContainsFunc(r.words[:min(len(r.words), 2)], isPastTense)
		return !mayTellOfEvent || n.parent.has(factsHeadings)
	}
	return r.isOrder || n.isRule() || n.parent.has(factsHeadings)
}

var (
	dose = lazy.Compile(`(?i)\d ?(?:(?:mg|mcg|µg|ml|iu|units?|drops?|puffs?)\b|мг|мл|毫克|毫升|片|粒|錠)|` +
		`\b(?:doses?|pills?|tablets?)\b|tablette|capsul|comprim[éi]|pastilla|таблет|[一两半]片`)
	money  = lazy.Compile(`(?i)[$€£¥] ?\d|\d ?(?:[$€£¥]|(?:eur|usd|gbp|euros?|dollars?|pounds?)\b)`)
	amount = lazy.Compile(`(?:^|[ $€£¥])\d+(?:[.,]\d+)?(?:[x×]\d+|\pL{1,3})?(?: |$)|\d[个件次本杯]`)
)

// mayCount reports whether a second n could mean one more: a dose, an amount, or a place in a sequence.
func (d *document) mayCount(n *node) bool {
	return d.isInSequence(n) || n.any(givesAmount)
}

// isInSequence reports whether n's heading is one such as "On-call order" or "Pills per day".
func (d *document) isInSequence(n *node) bool {
	return n.parent.has(sequenceHeadings) && !d.isTitle(n.parent)
}

func givesAmount(n *node) bool {
	if !n.isFact() {
		return false
	}
	text := n.statement()
	if dose().MatchString(text) {
		return true
	}
	if key, value, isPair := keyValue(text); isPair {
		return amount().MatchString(value) && !attributes.In(key)
	}
	r := n.read()
	if r.form == sentence || r.form == predicate {
		// "The fee is 5 euros" holds once, but "Tom owes me 5 euros" can hold twice.
		return money().MatchString(text) && !slices.ContainsFunc(r.words, verbs.Is)
	}
	return amount().MatchString(text)
}

// repeatedRuns removes statements that repeat, one for one, those just before them.
func (e *edit) repeatedRuns(siblings []*node) {
	last := map[uint64]int{}
	varies := sync.OnceValue(func() map[string]bool { return varyingKeys(siblings) })
	// kept is the run as it will remain, so that a third copy is compared with the first.
	var kept []*node
	for i := 0; i < len(siblings); {
		j, seen := last[siblings[i].whole]
		if !seen || !e.startsWithRun(siblings[i:], kept[j:]) {
			last[siblings[i].whole] = len(kept)
			kept = append(kept, siblings[i])
			i++
			continue
		}
		run := kept[j:]
		isProven := e.isWrittenTwice(run, varies())
		for k, original := range run {
			e.settle(siblings[i+k], original, Duplicate, isProven)
		}
		i += len(run)
	}
}

func (e *edit) startsWithRun(nodes, run []*node) bool {
	if len(nodes) < len(run) || !slices.EqualFunc(run, nodes[:len(run)], e.isCopy) {
		return false
	}
	isProcedure := len(run) > 1 && slices.ContainsFunc(run, (*node).isImperative)
	return !isProcedure && !nodes[len(run)-1].introduces()
}

// isWrittenTwice reports whether a run that follows itself can only be a repeated write. The subject is the same in any case.
func (d *document) isWrittenTwice(run []*node, varies map[string]bool) bool {
	// "Cover: Ola" beside "Cover: Siv" is a slot in a sequence.
	key, _, _ := keyValue(run[0].text)
	isSlots := varies[key] && all(run, func(n *node) bool { return strings.HasPrefix(n.text, key+": ") })
	return !isSlots && slices.ContainsFunc(run, isStatement) && !slices.ContainsFunc(run, d.mayCount)
}

// varyingKeys returns the keys that have several values among nodes, and would normally have one.
func varyingKeys(nodes []*node) map[string]bool {
	values := map[string]string{}
	varies := map[string]bool{}
	for _, n := range nodes {
		key, value, isPair := keyValue(n.text)
		earlier, seen := values[key]
		if isPair && seen && earlier != value && !attributes.In(key) && !manyValuedKeys.Is(key) {
			varies[key] = true
		}
		values[key] = value
	}
	return varies
}

// introduces reports whether n is a bullet that labels the bullets after it.
func (n *node) introduces() bool { return n.leads && n.kind == item && isLabel(n.text) }

// duplicates removes later copies of a statement with its children, where other lines lie between.
func (e *edit) duplicates(l *list) {
	latest := map[uint64]int{}
	// A group after a blank line that opens with a line of its own may be about something else.
	groupStart, lastOwnGroup := 0, 0
	// previous is the index of the line of which the one above was a copy, or -1.
	previous := -1
	for i, n := range l.nodes {
		if i > 0 && l.nodes[i-1].end < n.start {
			groupStart = i
		}
		j, seen := latest[n.whole]
		if seen && j < i-1 && e.mayBeDuplicate(l, stretch{j, i}) {
			isInNewGroup := j < groupStart && lastOwnGroup == groupStart && !l.read(i).subject.isNamed()
			isProven := !isInNewGroup && l.isDuplicate(stretch{j, i}, previous)
			e.settle(n, l.nodes[j], Duplicate, isProven)
		}
		previous = -1
		if !e.isDropped(n) {
			latest[n.whole] = i
			lastOwnGroup = groupStart
		} else if seen {
			previous = j
		}
	}
}

// mayBeDuplicate rules out the copies that the list shows to be facts of their own, and which are not worth the user's time.
func (e *edit) mayBeDuplicate(l *list, s stretch) bool {
	n := l.nodes[s.second]
	if e.isDropped(n) || n.leads || !e.isCopy(l.nodes[s.first], n) || n.isImperative() || l.isUpdatedBetween(s) {
		return false
	}
	return !l.variesBetween(s, "") || l.read(s.second).subject > generic
}

// takesTurns recognizes a rota under any heading: "Maja walks the dog" after "Ravi walks the dog".
func (l *list) takesTurns(s stretch) bool {
	line, above := l.read(s.second), l.read(s.second-1)
	if line.form != sentence || above.form != sentence || len(line.words) < 2 || len(above.words) < 2 {
		return false
	}
	return line.words[0] != above.words[0] && slices.Equal(line.words[1:], above.words[1:])
}

// isDuplicate reports whether the second of two equal lines is proven to add nothing.
// If the line above it was a copy too, previous is the index of that one's original.
func (l *list) isDuplicate(s stretch, previous int) bool {
	n := l.nodes[s.second]
	isOneSubject := l.repeatsOpeningLines(s, previous) || l.isOneSubject(s, n.read())
	if !isOneSubject || needsNeighbour(n) || l.breaksBetween(s) || l.orphansNext(s.second, s.first) {
		return false
	}
	mayHaveComeBack := l.variesBetween(s, "") || l.isRestatedBetween(s)
	mayMeanOneMore := !isStatement(n) || l.doc.mayCount(n) || l.takesTurns(s)
	return !mayHaveComeBack && !mayMeanOneMore
}

// repeatsOpeningLines recognizes copies of a list's first lines, one after another. They are all about its heading.
func (l *list) repeatsOpeningLines(s stretch, previous int) bool {
	return previous >= 0 && l.opensWith(min(previous, s.first)) && l.isOneSubject(stretchOf(previous, s.first), l.read(s.second))
}
