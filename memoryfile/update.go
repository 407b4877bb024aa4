package memoryfile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

// valueType keeps a time from replacing an address. A value of no type replaces nothing.
type valueType int

const noType valueType = 0

var valueTypes = []lazy.Regexp{
	properName,
	plainNumber,
	lazy.Compile(`^\d\d?(?::\d\d|(?::\d\d)? ?[ap]m)$`),
	lazy.Compile(`^\d+\.\d+\.\d+\.\d+(?::\d+)?$`),
	lazy.Compile(`^v?\d+(?:\.\d+){1,2}$`),
	lazy.Compile(`^https?://\S+$`),
	lazy.Compile(`^~?/\S+$`),
	lazy.Compile(`^\S+@\S+$`),
	lazy.Compile(`^(?:[$€£]\d[\d,.]*|\d[\d,.]* (?:[A-Z]{3}|[€£]))$`),
	lazy.Compile(`^\+?\d{3}[\d -]{4,}$`),
	lazy.Compile(`^[A-Z][a-z]+/[A-Z]\w+$`),
	lazy.Compile("^`[^`]+`$"),
}

var (
	properName  = lazy.Compile(`^\p{Lu}[\pL\d'’-]*(?: \p{Lu}[\pL\d'’-]*){0,3}$`)
	plainNumber = lazy.Compile(`^\d+$`)
)

const weekdayType = valueType(-1)

func typeOf(value string) valueType {
	if strings.HasSuffix(strings.TrimSuffix(value, "s"), "day") && weekdays.Is(strings.TrimSuffix(value, "s")) {
		return weekdayType
	}
	return valueType(1 + slices.IndexFunc(valueTypes, func(t lazy.Regexp) bool { return t().MatchString(value) }))
}

const changeVerbs = `renamed|moved|changed|switched|upgraded|updated|migrated|rescheduled|raised|lowered|increased|reduced`

var (
	changeVerb = lazy.Compile(`(?i)\b(?:` + changeVerbs + `)\b`)
	// What may stand before and after a statement of change: "Update (2026-03-08): ...", "... on March 8, 2026".
	newsFrame = lazy.Compile(`^(?i:update:? )?(?:(?:On )?[(\[]?(` + prose.FullDatePattern + `)[)\]]?[:,]? (?:[-–—] )?)?(.+?)(?: on (` + prose.FullDatePattern + `)| \((` + prose.FullDatePattern + `)\))?$`)
	// "dog renamed to Tom", or "moved the briefing from 06:00 to 06:45, which suits us".
	changeStatement = lazy.Compile(`^(?i:(?:we |i |(?:the )?user )?(` + changeVerbs + `) (.+?)|(.+?) (?:was |were |has |has been |have been |got )?(` + changeVerbs + `))` +
		`(?: again)?(?: from (.+?))?(?: to|, now) (.+?)((?:[,;] | \().*)?$`)
	// Other ways to say "renamed to".
	renaming = lazy.Compile(`^(.+?)(?:'s name is now| is now (?:called|named)| (?:was |has been )?renamed) (\p{Lu}.*)$|^(?i:(?:we |i |user )?renamed (the \pL+)) (\p{Lu}.*)$`)
	// A remark that leaves the change standing. Any other may limit it to a day or a place.
	harmlessTail = lazy.Compile(`^(?:|, (?:which|with|because) .*|; (?:the|its) (?:previous|old|former) .*)$`)
	// "The dog's name is John", or "Wiki host: 192.0.2.60 (as of 2026-01-12)".
	valueStatement = lazy.Compile(`^(.+)(?::| is| are| at| on| called| named| version| port) (.+?)(\.? \((?:as of )?` + prose.FullDatePattern + `\))?$`)
	// Words that say how a subject has its value, or that it is the user's, and add no subject of their own.
	howStems = stems("sent held runs goes out starts listens called named our my user")
)

// news is a line that says, as a plain fact about the past, that something changed.
type news struct {
	// date is in dateIn's form, and writtenDate as the line has it.
	date, writtenDate, verb, old, value string
	subject                             []string
	// saysMore is set if the line holds anything besides the change.
	saysMore bool
}

func readNews(n *node, now time.Time) (news, bool) {
	const longest = 400
	text := n.statement()
	if !n.isAddressable() || len(text) > longest || len(n.children) > 0 || !changeVerb().MatchString(text) && !strings.Contains(text, " is now ") {
		return news{}, false
	}
	frame := newsFrame().FindStringSubmatch(text)
	u := news{writtenDate: frame[1] + frame[3] + frame[4]}
	text = renaming().ReplaceAllString(frame[2], "$1$3 renamed to $2$4")
	m := changeStatement().FindStringSubmatch(text)
	if m == nil || hedges.In(text) || strings.ContainsAny(text, `?"“”«~`) || !harmlessTail().MatchString(m[7]) || changeVerb().MatchString(m[7]) {
		return news{}, false
	}
	u.verb, u.subject, u.old, u.value, u.saysMore = strings.ToLower(m[1]+m[4]), stems(m[2]+m[3]), m[5], m[6], m[7] != ""
	u.date = cmp.Or(dateIn(u.writtenDate), n.headingDate())
	// "Anna moved to Berlin" does not say which of Anna's values that is.
	isVague := u.verb == "moved" && (properName().MatchString(u.value) && typeOf(u.value) != weekdayType || plainNumber().MatchString(u.value) && len(u.subject) < 2)
	return u, len(u.subject) > 0 && typeOf(u.value) != noType && !isVague && u.date <= now.Format(time.DateOnly) && !n.under(hedges)
}

func (n *node) headingDate() (date string) {
	for p := n.parent; p != nil && date == ""; p = p.parent {
		date = dateIn(p.text)
	}
	return date
}

// reaches reports whether news in survivor is about stale's subject: each heading
// over it is one of stale's too, or says only that updates follow.
func (d *document) reaches(u news, survivor, stale *node) bool {
	for p := survivor.parent; p != d.root; p = p.parent {
		rest := stems(strings.Join(logHeadings.Strip(strings.Join(updatesHeadings.Strip(p.text), " ")), " "))
		isPlain := !slices.ContainsFunc(rest, func(word string) bool { return !datePart().MatchString(word) && !slices.Contains(u.subject, word) })
		if !isPlain && !p.isPromotedSection() && (stale.start < p.start || stale.start >= p.end) {
			return false
		}
	}
	return true
}

// value is a line that gives a subject a value.
type value struct{ lead, text, date string }

// changes returns n's value if n states the very fact that u is about.
func (u news) changes(n *node) (value, bool) {
	m := valueStatement().FindStringSubmatch(n.text)
	if m == nil || n.kind == section || n.isPromoted() {
		return value{}, false
	}
	v := value{lead: strings.TrimSuffix(n.text, m[2]+m[3]), text: m[2], date: cmp.Or(dateIn(m[3]), n.headingDate())}
	named := stems(v.lead)
	allowed := slices.Concat(u.subject, howStems)
	isName := slices.ContainsFunc(named, func(stem string) bool { return slices.Contains(stems("name named called"), stem) })
	switch u.verb {
	case "renamed":
		allowed = append(allowed, stems("name")...)
	case "upgraded":
		allowed = append(allowed, stems("version")...)
	}
	if n.parent.level != 1 {
		named = append(named, slices.DeleteFunc(stems(n.parent.text), func(stem string) bool { return !slices.Contains(u.subject, stem) })...)
	}
	isSubset := func(part, all []string) bool {
		return !slices.ContainsFunc(part, func(stem string) bool { return !holdsFormOf(all, stem) })
	}
	return v, isSubset(u.subject, named) && isSubset(named, allowed) && typeOf(v.text) == typeOf(u.value) &&
		isName == (u.verb == "renamed" || slices.Contains(u.subject, "name"))
}

// update acts on survivor if it is the newest word on the fact that stale gives.
func (e *edit) update(stale, survivor *node, now time.Time) bool {
	u, ok := readNews(survivor, now)
	if !ok || !e.reaches(u, survivor, stale) || !e.isNewsOf(u, survivor, stale) {
		return false
	}
	if earlier, isNews := readNews(stale, now); isNews {
		return u.overtakes(earlier) && u.leadsUpToFact(stale, survivor) && e.remove(stale, survivor, Outdated)
	}
	v, ok := u.changes(stale)
	if !ok || !u.supersedes(v) || u.mayPrecede(stale, survivor) || !e.isRewritable(stale) || e.isDisputed(u, stale, survivor, v) {
		return false
	}
	updated, ok := e.withValue(stale, v, u)
	if !ok {
		return false
	}
	e.note(stale, survivor, Outdated)
	e.rewritten[stale.first] = updated
	if e.isSpent(u, survivor, now) {
		e.remove(survivor, stale, Merged)
	}
	for i := range e.changes {
		e.changes[i].Survivor = strings.TrimSpace(updated)
	}
	return true
}

// isNewsOf reports whether nothing around the two lines could give them different subjects.
func (d *document) isNewsOf(u news, survivor, stale *node) bool {
	r := stale.read()
	if r.subject.isNamed() && !isDeterminer(r.words[0]) {
		return true
	}
	if stale.parent == survivor.parent {
		return !d.hasSubjectLine(stale.parent, min(stale.start, survivor.start)+1, max(stale.start, survivor.start), u)
	}
	if d.hasSubjectLine(stale.parent, 0, stale.start, u) || d.hasSubjectLine(survivor.parent, 0, survivor.start, u) {
		return false
	}
	// "Phone changed" does not say whose, so it is not about the one under "Anna".
	namesHeading := slices.ContainsFunc(stems(stale.parent.text), func(stem string) bool { return slices.Contains(u.subject, stem) })
	isOwners := stale.parent == d.root || d.isTitle(stale.parent) || stale.parent.has(factsHeadings)
	return r.subject >= definite || namesHeading || isOwners
}

// hasSubjectLine reports whether a child of parent in lines [start, end) may open a record that u does not name.
func (d *document) hasSubjectLine(parent *node, start, end int, u news) bool {
	// "Port changed" could be about anything that was mentioned, but "dog renamed" only about another's dog.
	isVague := all(u.subject, attributes.Is)
	return slices.ContainsFunc(parent.children, func(n *node) bool {
		if n.start < start || n.start >= end || !n.isFact() || startsWithTime(n.text) || changeVerb().MatchString(n.text) {
			return false
		}
		r := n.read()
		return r.form == caption || n.leads || isVague && !r.isAttribute() || r.subject.isNamed() && !isDeterminer(r.words[0])
	})
}

// overtakes reports whether u is later news of the same fact, and earlier says nothing besides.
func (u news) overtakes(earlier news) bool {
	return !earlier.saysMore && earlier.date != "" && earlier.date < u.date &&
		slices.Equal(earlier.subject, u.subject) && typeOf(earlier.value) == typeOf(u.value)
}

// leadsUpToFact reports whether two entries stand beside the fact that they change. Without one, they are a history of their own.
func (u news) leadsUpToFact(earlier, later *node) bool {
	return earlier.parent == later.parent && !earlier.inLog && slices.ContainsFunc(earlier.parent.children, func(n *node) bool {
		_, isFact := u.changes(n)
		return isFact
	})
}

// supersedes reports whether v is the value from before u.
func (u news) supersedes(v value) bool {
	return v.text != u.value && (u.old == "" || u.old == v.text) && (v.date == "" || v.date < u.date)
}

// mayPrecede reports whether the fact stands below the entry, and may have been written after it.
func (u news) mayPrecede(fact, entry *node) bool {
	return u.old == "" && entry.start < fact.start && (u.date == "" || fact.parent == entry.parent)
}

func (e *edit) isRewritable(n *node) bool {
	return isExpendable(n) && n.end == n.first+1 && !e.protected.covers(n)
}

// withValue returns the fact's line with the value and the date of u, if the old value has one place in it.
func (d *document) withValue(fact *node, v value, u news) (string, bool) {
	line := d.lines[fact.first]
	if strings.Count(line, v.text) != 1 {
		return "", false
	}
	before, after, _ := strings.Cut(trimEnd(line), v.text)
	updated := before + u.value + asOf().ReplaceAllString(after, "")
	if date := cmp.Or(u.writtenDate, u.date); date != "" && strings.Contains(string(d.with(d.lines)), date) {
		updated += " (" + date + ")"
	}
	return updated + line[len(trimEnd(line)):], true
}

// isSpent reports whether the updated fact says all that the entry did, and the entry is no
// part of a log that is kept as such. Nor may an older entry be left to look like the last.
func (d *document) isSpent(u news, entry *node, now time.Time) bool {
	if u.saysMore || entry.under(logHeadings) || entry.isRule() || entry.isPromoted() {
		return false
	}
	return !slices.ContainsFunc(d.nodes, func(n *node) bool {
		other, isNews := readNews(n, now)
		return isNews && n != entry && slices.Equal(other.subject, u.subject)
	})
}

var asOf = lazy.Compile(` \((?:as of )?` + prose.FullDatePattern + `\)`)

var another = lazy.Compile(`(?i)\b(?:other|another|second|two|three|both)\b`)

// isDisputed reports whether another line could be the fact that changed, or may have changed it since.
func (e *edit) isDisputed(u news, stale, survivor *node, v value) bool {
	return slices.ContainsFunc(e.nodes, func(n *node) bool {
		if n == stale || n == survivor || !n.isFact() {
			return false
		}
		// The next entry may take it back without naming it.
		if n.parent == survivor.parent && n.start == survivor.end && hedges.In(n.text) && !n.isRule() {
			return true
		}
		words := stems(n.text)
		if !slices.ContainsFunc(u.subject, func(stem string) bool { return holdsFormOf(words, stem) }) && !strings.Contains(n.text, u.value) {
			return false
		}
		if _, alsoMatches := u.changes(n); alsoMatches || another().MatchString(n.text) {
			return true
		}
		date := dateIn(n.text)
		mayBeLater := date == "" || u.date == "" || date >= u.date
		return mayBeLater && (changeVerb().MatchString(n.text) || strings.Contains(n.text, v.text) || (date != "" || strings.Contains(n.text, u.value)) && hedges.In(n.text))
	})
}
