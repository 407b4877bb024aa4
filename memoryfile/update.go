package memoryfile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lcmd/internal/text/lazy"
)

// update acts on entry if it is the newest word on the fact that stale gives.
func (e *edit) update(stale, entry *node, now time.Time) {
	u, isNews := readNews(entry, now)
	if !isNews || !e.headingsAgree(u, entry, stale) || !e.neighboursAgree(u, entry, stale) {
		return
	}
	earlier, staleIsNews := readNews(stale, now)
	switch {
	case !staleIsNews:
		e.rewrite(stale, entry, u, now)
	case u.overtakes(earlier) && u.leadsUpToFact(stale, entry):
		e.remove(stale, entry, Outdated)
	}
}

// rewrite gives a fact the value that entry tells of, and removes an entry that then says nothing more.
func (e *edit) rewrite(fact, entry *node, u news, now time.Time) {
	v, isSameFact := u.valueIn(fact)
	if !isSameFact || !u.supersedes(v) || u.mayPrecede(fact, entry) || !e.isRewritable(fact, v) || e.isDisputed(u, fact, entry, v) {
		return
	}
	updated := e.withValue(fact, v, u)
	e.note(fact, entry, Outdated)
	e.rewritten[fact.first] = updated
	if e.isSpent(u, entry, now) {
		e.remove(entry, fact, Merged)
	}
	for i := range e.changes {
		e.changes[i].Survivor = strings.TrimSpace(updated)
	}
}

// headingsAgree reports whether each heading over entry is one of stale's too, or says only that updates follow.
// News under "Next door" is not about our dog.
func (d *document) headingsAgree(u news, entry, stale *node) bool {
	for p := entry.parent; p != d.root; p = p.parent {
		isShared := p.start <= stale.start && stale.start < p.end
		if !isShared && !p.isPromotedSection() && u.isOtherSubject(p.text) {
			return false
		}
	}
	return true
}

// isOtherSubject reports whether a heading holds more than a date, u's subject, and words such as "Updates" or "Log".
func (u news) isOtherSubject(heading string) bool {
	rest := stems(without(heading, updatesHeadings, logHeadings))
	return !all(rest, func(word string) bool { return isDatePart(word) || u.isAbout(word) })
}

// neighboursAgree reports whether no line around the two could give them different subjects.
func (d *document) neighboursAgree(u news, entry, stale *node) bool {
	if stale.read().startsWithName() {
		return true
	}
	if stale.parent == entry.parent {
		return !u.hasHeadIn(stale.parent, min(stale.start, entry.start)+1, max(stale.start, entry.start))
	}
	if u.hasHeadIn(stale.parent, 0, stale.start) || u.hasHeadIn(entry.parent, 0, entry.start) {
		return false
	}
	// "Phone changed" does not say whose, so it is not about the one under "Anna".
	namesHeading := slices.ContainsFunc(stems(stale.parent.text), u.isAbout)
	isUsersOwn := stale.parent == d.root || d.isTitle(stale.parent) || stale.parent.has(factsHeadings)
	return stale.read().subject >= definite || namesHeading || isUsersOwn
}

// hasHeadIn reports whether a child of parent in lines [start, end) may head a record that u does not name.
func (u news) hasHeadIn(parent *node, start, end int) bool {
	// "Port changed" could be about anything that was mentioned, but "dog renamed" only about another's dog.
	fitsAnything := all(u.subject, attributes.Is)
	return slices.ContainsFunc(parent.children, func(n *node) bool {
		if n.start < start || n.start >= end || !n.isFact() || startsWithTime(n.text) || changeVerb().MatchString(n.text) {
			return false
		}
		r := n.read()
		return r.form == caption || n.leads || r.startsWithName() || fitsAnything && !r.isAttribute()
	})
}

// overtakes reports whether u is later news of the same fact.
func (u news) overtakes(earlier news) bool {
	isLater := earlier.date != "" && earlier.date < u.date
	isSameFact := slices.Equal(earlier.subject, u.subject) && typeOf(earlier.value) == typeOf(u.value)
	return isLater && isSameFact
}

// leadsUpToFact reports whether two entries stand beside the fact that they change. Without one, they are a history of their own.
func (u news) leadsUpToFact(earlier, later *node) bool {
	return earlier.parent == later.parent && !earlier.inLog && slices.ContainsFunc(earlier.parent.children, u.changes)
}

func (u news) changes(n *node) bool {
	_, isSameFact := u.valueIn(n)
	return isSameFact
}

// supersedes reports whether v is the value from before u.
func (u news) supersedes(v value) bool {
	return v.text != u.value && (u.old == "" || u.old == v.text) && (v.date == "" || v.date < u.date)
}

// mayPrecede reports whether the fact stands below the entry, and may have been written after it.
func (u news) mayPrecede(fact, entry *node) bool {
	return u.old == "" && entry.start < fact.start && (u.date == "" || fact.parent == entry.parent)
}

// isRewritable asks for a plain fact of one line, in which the old value has one place.
func (e *edit) isRewritable(fact *node, v value) bool {
	isOneLine := fact.end == fact.first+1
	return isExpendable(fact) && isOneLine && strings.Count(e.lines[fact.first], v.text) == 1 && !e.protected.covers(fact)
}

var asOf = lazy.Compile(` \((?:as of )?` + fullDate + `\)`)

// withValue returns the fact's line with the value of u, and its date if the file spells that out.
func (d *document) withValue(fact *node, v value, u news) string {
	line := d.lines[fact.first]
	before, after, _ := strings.Cut(trimEnd(line), v.text)
	updated := before + u.value + asOf().ReplaceAllString(after, "")
	date := cmp.Or(u.writtenDate, u.date)
	if date != "" && slices.ContainsFunc(d.lines, func(line string) bool { return strings.Contains(line, date) }) {
		updated += " (" + date + ")"
	}
	return updated + strings.TrimPrefix(line, trimEnd(line))
}

// isSpent reports whether the entry is no part of a log that is kept as such.
// Nor may an older entry be left to look like the last.
func (d *document) isSpent(u news, entry *node, now time.Time) bool {
	if entry.under(logHeadings) || entry.isRule() || entry.isPromoted() {
		return false
	}
	return !slices.ContainsFunc(d.nodes, func(n *node) bool {
		other, isNews := readNews(n, now)
		return isNews && n != entry && slices.Equal(other.subject, u.subject)
	})
}

// isDisputed reports whether another line could be the fact that changed, or may have changed it since.
func (d *document) isDisputed(u news, fact, entry *node, v value) bool {
	return slices.ContainsFunc(d.nodes, func(n *node) bool {
		if n == fact || n == entry || !n.isFact() {
			return false
		}
		return mayTakeBack(n, entry) || u.isMentionedIn(n) && (u.mayBeAbout(n) || u.mayBeOvertakenBy(n, v))
	})
}

// mayTakeBack recognizes "That was a joke" right after an entry.
func mayTakeBack(n, entry *node) bool {
	return n.parent == entry.parent && n.start == entry.end && hedges.In(n.text) && !n.isRule()
}

func (u news) isMentionedIn(n *node) bool {
	words := stems(n.text)
	return strings.Contains(n.text, u.value) || slices.ContainsFunc(u.subject, func(stem string) bool { return holdsFormOf(words, stem) })
}

var another = lazy.Compile(`(?i)\b(?:other|another|second|two|three|both)\b`)

// mayBeAbout recognizes a second dog, to which the news may belong.
func (u news) mayBeAbout(n *node) bool { return u.changes(n) || another().MatchString(n.text) }

// mayBeOvertakenBy recognizes "The dog answers only to John after all", unless it is dated before u.
func (u news) mayBeOvertakenBy(n *node, old value) bool {
	date := dateIn(n.text)
	if date != "" && u.date != "" && date < u.date {
		return false
	}
	doubtsNews := hedges.In(n.text) && (date != "" || strings.Contains(n.text, u.value))
	return doubtsNews || changeVerb().MatchString(n.text) || strings.Contains(n.text, old.text)
}
