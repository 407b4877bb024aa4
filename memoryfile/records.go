package memoryfile

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"lcmd/internal/text/prose"
)

// A flat list can hold records: one line, the head, names a subject, and those after it are about that. So two equal
// lines are one fact only if their own words fix the subject, or if nothing between them could change it.
// The less a line says of its subject, the less may lie between.

// reach is how many lines back the head of a record is looked for.
const reach = 12

// heads counts the lines that could head a record, by how plainly they do.
type heads struct {
	// captions include the lines that open with a time.
	captions, fragments, boldStarts tally
	// introductions mention someone or something, and statements are all lines but attributes.
	introductions, statements tally
	// readable are the statements whose form we know.
	readable tally
	// scopes are the statements to which an order after them could be limited.
	scopes tally
}

func (l *list) read(i int) *reading { return l.nodes[i].read() }

func (l *list) heads() *heads {
	if l.knownHeads != nil {
		return l.knownHeads
	}
	count := func(test func(*reading) bool) tally {
		return tallyOf(len(l.nodes), func(i int) bool { return test(l.read(i)) })
	}
	l.knownHeads = &heads{
		captions:      count(func(r *reading) bool { return r.form == caption || r.opensWithTime }),
		fragments:     count(func(r *reading) bool { return r.form == fragment }),
		introductions: count(func(r *reading) bool { return r.introduces && r.form != predicate }),
		statements:    count(func(r *reading) bool { return !r.isAttribute() }),
		readable:      count(func(r *reading) bool { return !r.isAttribute() && r.form != unknownForm }),
		scopes:        count(mayLimitOrder),
		boldStarts:    tallyOf(len(l.nodes), l.startsInBold),
	}
	return l.knownHeads
}

// mayLimitOrder is true of "Leo is 7", before "Never give peanuts". It is false of "The user likes tea" and of other orders.
func mayLimitOrder(r *reading) bool {
	isOnlyAboutUser := r.subject == theUser && !r.introduces
	return !r.isAttribute() && !r.isOrder && !isOnlyAboutUser
}

func (l *list) startsInBold(i int) bool {
	return strings.HasPrefix(prose.WithoutBullet(l.doc.lines[l.nodes[i].first]), "**")
}

// isOneSubject reports whether a line that reads like r is about the same thing at both places.
func (l *list) isOneSubject(s stretch, r *reading) bool {
	switch {
	case s.isAdjacent():
		return true
	case l.hasBoldHeadBetween(s):
		return false
	case r.subject.isNamed():
		return !l.showsRecordsOfNamed(s, r)
	case r.isOrder && l.isUnlimitedOrder(s):
		return true
	case (r.isOrder || r.subject >= definite) && l.isAmongMixedNotes(s):
		return true
	case l.showsRecords(s):
		return false
	}
	return l.keepsSubject(s, r)
}

// hasBoldHeadBetween recognizes "**Ironside** sells us hinges" between two plain lines.
func (l *list) hasBoldHeadBetween(s stretch) bool {
	return l.heads().boldStarts.between(s) && !l.startsInBold(s.first)
}

// showsRecordsOfNamed asks for plain records, since the line names its subject.
func (l *list) showsRecordsOfNamed(s stretch, r *reading) bool {
	if l.heads().captions.aboveAndBetween(s) {
		return true
	}
	a, b := l.differingLinesAbove(s)
	if a == nil || areCloselyParallel(a, r) {
		// A list of like sentences has no heads.
		return false
	}
	switch r.subject {
	case theUser:
		// The user is no attribute of another person.
		return areCloselyParallel(a, b) && a.subject < actor
	case person:
		return areCloselyParallel(a, b)
	case someone:
		return areCloselyParallel(a, b) || !l.isGeneral()
	case actor:
		return areParallel(a, b) || areTwoThings(a, b)
	}
	return areCloselyParallel(a, b) || areTwoThings(a, b) && !r.startsWithHost()
}

// areTwoThings recognizes the heads of two projects, firms or hosts. Each may have its own "Staging port" or "Port 22 is open".
func areTwoThings(a, b *reading) bool {
	startsWithThing := func(r *reading) bool { return r.subject < actor && (r.mayStartWithName() || r.startsWithHost()) }
	mentionsThing := b.introduces && b.subject < namedThing
	return startsWithThing(a) && (startsWithThing(b) || mentionsThing)
}

// isAmongMixedNotes reports whether a heading such as "Notes" is over lines of two kinds, as "Zoe is 7" and "The car is blue".
// The heads of two records would be of one kind.
func (l *list) isAmongMixedNotes(s stretch) bool {
	a, b := l.differingLinesAbove(s)
	if a == nil || !l.isGeneral() || l.heads().captions.between(s) {
		return false
	}
	return a.isOnlyAboutPerson() && b.isAboutThing() || b.isOnlyAboutPerson() && a.isAboutThing()
}

// isGeneral reports whether nothing over a list gives it a subject other than the user.
func (l *list) isGeneral() bool { return !l.hasLeadIn && l.doc.isGeneralHeading(l.nodes[0].parent) }

// isUnlimitedOrder reports whether an order is known to hold as widely as its copy does.
func (l *list) isUnlimitedOrder(s stretch) bool {
	scopes := l.heads().scopes
	isForEverything := scopes[s.first] == 0 && l.isGeneral()
	return isForEverything || !scopes.between(s) && !l.followsPairHeads(s)
}

// isGeneralHeading recognizes a heading that names no subject but the user: none, the file's title, "Notes", "Rules".
func (d *document) isGeneralHeading(n *node) bool {
	if n == d.root || d.isTitle(n) {
		return true
	}
	isGeneral := generalHeadings.Is(n.text) || rulesHeadings.Is(n.text) || ruleWords.Is(n.text) || factsHeadings.Is(n.text)
	return isGeneral && d.isGeneralHeading(n.parent)
}

// showsRecords reports whether the lines around two places look like the heads of two records.
func (l *list) showsRecords(s stretch) bool {
	h := l.heads()
	isIntroducedTwice := h.introductions.between(s) && (l.hasLeadIn || h.introductions[s.first] > 0)
	if isIntroducedTwice || h.captions.between(s) || h.fragments.aboveAndBetween(s) {
		return true
	}
	a, b := l.differingLinesAbove(s)
	return a != nil && areParallel(a, b) || l.followsPairHeads(s)
}

// keepsSubject is the proof for a line with no name in it, where the list does not look like records.
func (l *list) keepsSubject(s stretch, r *reading) bool {
	h := l.heads()
	if r.subject == specific || !h.statements.between(s) {
		return true
	}
	if !l.opensWith(s.first) {
		return false
	}
	switch r.subject {
	case definite:
		return true
	case generic:
		return !h.introductions.between(s)
	}
	// In a language that we cannot read, only a name or a line in one that we can is known to bring a subject.
	return r.form == unknownForm && !h.readable.between(s) && h.introductions[s.second] == 0
}

// opensWith reports whether nothing but the heading can be the subject of the line at index i.
func (l *list) opensWith(i int) bool { return !l.hasLeadIn && l.heads().statements[i] == 0 }

// differingLinesAbove returns the nearest lines above two places that are not equal, or nil. They would be the heads.
func (l *list) differingLinesAbove(s stretch) (a, b *reading) {
	for back := 1; back <= min(reach, s.first, s.second-s.first-1); back++ {
		i, j := s.first-back, s.second-back
		if l.nodes[i].whole != l.nodes[j].whole {
			return l.read(i), l.read(j)
		}
	}
	return nil, nil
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

// areParallel recognizes "The shop is in town" and "The store is by the river".
func areParallel(a, b *reading) bool {
	shared := len(sharedWords(a, b))
	return a.form != pair && b.form != pair && (shared > 1 || shared == 1 && a.introduces && b.introduces)
}

// areCloselyParallel asks for two shared words that are more than articles.
func areCloselyParallel(a, b *reading) bool {
	return len(slices.DeleteFunc(sharedWords(a, b), isDeterminer)) > 1
}

// followsPairHeads recognizes records whose heads are pairs: "Kestrel: 9" and "Merlin: 6". Any two keys that we do
// not know may be names. Where the list seems to be of one subject, their values must be of one kind too.
func (l *list) followsPairHeads(s stretch) bool {
	seemsOneRecord := l.seemsOneRecord(s)
	above := l.nodes[max(0, s.first-reach):s.first]
	between := l.nodes[max(s.first+1, s.second-reach):s.second]
	return slices.ContainsFunc(between, func(n *node) bool {
		shape := n.read().headShape
		isOtherHead := func(other *node) bool {
			otherShape := other.read().headShape
			isOfOneKind := otherShape == shape && shape != wordShape
			return other.whole != n.whole && otherShape != noShape && (isOfOneKind || !seemsOneRecord)
		}
		// The heading may be the first subject, and "Merlin: goes to school" the second.
		describesSomeone := shape == phraseShape && !seemsOneRecord
		return describesSomeone || shape != noShape && slices.ContainsFunc(above, isOtherHead)
	})
}

// seemsOneRecord reports whether the heading is about the user, the file gives each record a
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

// orphansNext reports whether the line after index gone may be about it, and would come under another subject without it.
func (l *list) orphansNext(gone, survivor int) bool {
	next := gone + 1
	followsEqualLine := survivor == gone-1 && l.nodes[gone].whole == l.nodes[survivor].whole
	if next == len(l.nodes) || next == survivor || followsEqualLine {
		return false
	}
	if backReferences.Starts(l.nodes[next].text) {
		return true
	}
	head, line := l.read(gone), l.read(next)
	if line.isOrder && (l.isGeneral() || !mayLimitOrder(head)) {
		return false
	}
	mayBeHead := !head.isAttribute() && !head.isOrder
	lacksSubject := line.subject == dependent && line.form != sentence
	return mayBeHead && lacksSubject && l.heads().statements.between(stretchOf(gone, survivor)) && !l.repeatsOpening(next)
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
