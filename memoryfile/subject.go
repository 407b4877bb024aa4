package memoryfile

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"lcmd/internal/text/prose"
)

// A flat list can hold records: a line names a subject, and those after it are about that. So two equal
// lines are one fact only if their own words fix the subject, or if nothing between them could change it.
// The weaker a line's anchor, the less may lie between.

// tally holds, at each index of a list, how many lines before it are of some kind.
type tally []int

func tallyOf(length int, isOfKind func(i int) bool) tally {
	t := make(tally, length+1)
	for i := range length {
		t[i+1] = t[i]
		if isOfKind(i) {
			t[i+1]++
		}
	}
	return t
}

// stretch is two places in a list.
type stretch struct{ first, second int }

func stretchOf(i, j int) stretch { return stretch{min(i, j), max(i, j)} }

func (t tally) between(s stretch) bool { return s.first < s.second && t[s.second] > t[s.first+1] }

// aboveAndBetween reports whether each of the two places has such a line of its own before it.
func (t tally) aboveAndBetween(s stretch) bool { return t[s.first] > 0 && t.between(s) }

// openers counts the lines that could open a record, by how plainly they do.
type openers struct {
	captions, fragments, boldStarts tally
	// introductions mention someone or something, and statements are all lines but attributes.
	introductions, statements tally
	// readable are the statements whose form we know.
	readable tally
}

func (l *list) read(i int) *reading { return l.doc.read(l.nodes[i]) }

func (l *list) openers() *openers {
	if l.opening == nil {
		count := func(test func(*reading) bool) tally {
			return tallyOf(len(l.nodes), func(i int) bool { return test(l.read(i)) })
		}
		l.opening = &openers{
			captions:      count(func(r *reading) bool { return r.form == caption }),
			fragments:     count(func(r *reading) bool { return r.form == fragment }),
			introductions: count(func(r *reading) bool { return r.introduces && r.form != predicate }),
			statements:    count(func(r *reading) bool { return !r.isAttribute() }),
			readable:      count(func(r *reading) bool { return !r.isAttribute() && r.form != unknownForm }),
			boldStarts:    tallyOf(len(l.nodes), l.startsInBold),
		}
	}
	return l.opening
}

func (l *list) startsInBold(i int) bool {
	return strings.HasPrefix(prose.WithoutBullet(l.doc.lines[l.nodes[i].first]), "**")
}

// isOneSubject reports whether a line that reads like r is about the same thing at both places.
func (l *list) isOneSubject(s stretch, r *reading) bool {
	if s.second-s.first <= 1 {
		return true
	}
	o := l.openers()
	if o.boldStarts.between(s) && !l.startsInBold(s.first) {
		return false
	}
	if r.anchor == named {
		return !o.captions.aboveAndBetween(s) && !l.followTwins(s, areCloseTwins)
	}
	if l.showsRecords(s) {
		return false
	}
	hasTwoSubjects := o.statements.between(s) && !l.opensWith(s.first)
	switch r.anchor {
	case specific:
		return true
	case definite:
		return !hasTwoSubjects
	case generic:
		return !hasTwoSubjects && !o.introductions.between(s)
	}
	return !o.statements.between(s) || !hasTwoSubjects && l.isAppendedToPlainList(s, r)
}

// opensWith reports whether nothing but the heading can be the subject of the line at index i.
func (l *list) opensWith(i int) bool { return !l.hasLeadIn && l.openers().statements[i] == 0 }

// showsRecords reports whether the lines around two places look like the heads of two records.
func (l *list) showsRecords(s stretch) bool {
	o := l.openers()
	isIntroducedTwice := o.introductions.between(s) && (l.hasLeadIn || o.introductions[s.first] > 0)
	return o.captions.between(s) || o.fragments.aboveAndBetween(s) || isIntroducedTwice ||
		l.followTwins(s, areTwins) || l.followTwinPairs(s)
}

// reach is how many lines back the head of a record is looked for.
const reach = 12

// isAppendedToPlainList is the test for a language whose sentences we cannot read: the copy
// closes the list, and no line before it is a name or mentions one.
func (l *list) isAppendedToPlainList(s stretch, r *reading) bool {
	o := l.openers()
	return r.form == unknownForm && s.second == len(l.nodes)-1 && !o.readable.between(s) && o.introductions[s.second] == 0
}

// followTwins reports whether the nearest lines in which the two places differ are built alike, and unlike the line itself.
func (l *list) followTwins(s stretch, areAlike func(a, b *reading) bool) bool {
	for back := 1; back <= min(reach, s.first, s.second-s.first-1); back++ {
		a, b := s.first-back, s.second-back
		if l.nodes[a].whole != l.nodes[b].whole {
			isOfTheirKind := l.read(s.first).anchor == named && areAlike(l.read(a), l.read(s.first))
			return areAlike(l.read(a), l.read(b)) && !isOfTheirKind
		}
	}
	return false
}

// sharedWords returns the words that two lines have in the same position.
func sharedWords(a, b *reading) (shared []string) {
	for i := range min(len(a.words), len(b.words)) {
		if strings.EqualFold(a.words[i], b.words[i]) {
			shared = append(shared, a.words[i])
		}
	}
	return shared
}

// areTwins recognizes "The shop is in town" and "The store is by the river".
func areTwins(a, b *reading) bool {
	shared := len(sharedWords(a, b))
	return a.form != pair && b.form != pair && (shared > 1 || shared == 1 && a.introduces && b.introduces)
}

func areCloseTwins(a, b *reading) bool {
	return len(slices.DeleteFunc(sharedWords(a, b), isDeterminer)) > 1
}

// followTwinPairs recognizes records whose heads are pairs: "Noa: 9" and "Eli: 6". Any two keys that we do
// not know may be names. Where the list seems to be of one subject, their values must be of one kind too.
func (l *list) followTwinPairs(s stretch) bool {
	seemsOneRecord := l.seemsOneRecord(s)
	above := l.nodes[max(0, s.first-reach):s.first]
	return slices.ContainsFunc(l.nodes[max(s.first+1, s.second-reach):s.second], func(n *node) bool {
		shape := l.doc.read(n).headShape
		isTwin := func(other *node) bool {
			otherShape := l.doc.read(other).headShape
			isOfOneKind := otherShape == shape && shape != wordShape
			return other.whole != n.whole && otherShape != noShape && (isOfOneKind || !seemsOneRecord)
		}
		// The heading may be the first subject, and "Leo: goes to school" the second.
		describesSomeone := shape == phraseShape && !seemsOneRecord
		return describesSomeone || shape != noShape && slices.ContainsFunc(above, isTwin)
	})
}

// seemsOneRecord reports whether the heading is about the owner, the file gives each record a
// heading, or the copy is spelt in another way, as the lines of two records would not be.
func (l *list) seemsOneRecord(s stretch) bool {
	const fewestRecords = 3
	a, b := l.nodes[s.first], l.nodes[s.second]
	key, _, isPair := keyValue(a.text)
	isRespelt := a.whole == b.whole && l.doc.quote(a) != l.doc.quote(b)
	return !isPair || isRespelt || a.parent.has(factsHeadings) || l.doc.headingsWith(key) >= fewestRecords
}

// headingsWith counts the headings, labels and parents under which a key stands.
func (d *document) headingsWith(key string) int {
	if d.parentsByKey == nil {
		d.parentsByKey = map[string]int{}
		lastParent := map[string]*node{}
		for _, n := range d.nodes {
			if key, _, isPair := keyValue(n.text); isPair && lastParent[key] != n.parent {
				lastParent[key] = n.parent
				d.parentsByKey[key]++
			}
		}
	}
	return d.parentsByKey[key]
}

type valueShape uint8

const (
	noShape valueShape = iota
	nameShape
	numberShape
	hostShape
	phraseShape
	wordShape
)

// headShapeOf returns the kind of value of a pair that could head a record.
func headShapeOf(n *node) valueShape {
	key, value, isPair := keyValue(n.text)
	if !isPair || attributes.In(key) || hasNoteOnOldValue(n) {
		return noShape
	}
	first, _ := utf8.DecodeRuneInString(value)
	switch {
	case unicode.IsUpper(first):
		return nameShape
	case strings.Contains(value, " "):
		return phraseShape
	case unicode.IsDigit(first):
		return numberShape
	case strings.ContainsAny(value, "-.@"):
		return hostShape
	}
	return wordShape
}

// strands reports whether the line after index gone may be about it, and would come under another subject without it.
func (l *list) strands(gone, survivor int) bool {
	next := gone + 1
	if next == len(l.nodes) || next == survivor || survivor == gone-1 && l.nodes[gone].whole == l.nodes[survivor].whole {
		return false
	}
	if backReferences.Starts(l.nodes[next].text) {
		return true
	}
	mayBeSubject := !l.read(gone).isAttribute() && l.openers().statements.between(stretchOf(gone, survivor))
	return mayBeSubject && l.read(next).anchor == dependent && l.read(next).form != sentence && !l.repeatsOpening(next)
}

// repeatsOpening reports whether the line at index i is a copy of one that stands before any subject.
func (l *list) repeatsOpening(i int) bool {
	if l.firstAt == nil {
		l.firstAt = map[uint64]int{}
		for at, n := range slices.Backward(l.nodes) {
			l.firstAt[n.whole] = at
		}
	}
	first := l.firstAt[l.nodes[i].whole]
	return first < i && l.opensWith(first)
}
