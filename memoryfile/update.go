package memoryfile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lcmd/internal/lazy"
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
	if strings.HasSuffix(strings.TrimSuffix(value, "s"), "day") && weekdays.is(strings.TrimSuffix(value, "s")) {
		return weekdayType
	}
	return valueType(1 + slices.IndexFunc(valueTypes, func(t lazy.Regexp) bool { return t().MatchString(value) }))
}

const changeVerbs = `renamed|moved|changed|switched|upgraded|updated|migrated|rescheduled|raised|lowered|increased|reduced`

var (
	changeVerb = lazy.Compile(`(?i)\b(?:` + changeVerbs + `)\b`)
	// What may stand before and after a statement of change: "Update (2026-03-08): ...", "... on March 8, 2026".
	newsFrame = lazy.Compile(`^(?i:update:? )?(?:(?:On )?[(\[]?(` + anyDate + `)[)\]]?[:,]? (?:[-–—] )?)?(.+?)(?: on (` + anyDate + `)| \((` + anyDate + `)\))?$`)
	// "dog renamed to Tom", or "moved the briefing from 06:00 to 06:45, which suits us".
	changeStatement = lazy.Compile(`^(?i:(?:we |i |(?:the )?user )?(` + changeVerbs + `) (.+?)|(.+?) (?:was |were |has |has been |have been |got )?(` + changeVerbs + `))` +
		`(?: again)?(?: from (.+?))?(?: to|, now) (.+?)((?:[,;] | \().*)?$`)
	// Other ways to say "renamed to".
	renaming = lazy.Compile(`^(.+?)(?:'s name is now| is now (?:called|named)| (?:was |has been )?renamed) (\p{Lu}.*)$|^(?i:(?:we |i |user )?renamed (the \pL+)) (\p{Lu}.*)$`)
	// A remark that leaves the change standing. Any other may limit it to a day or a place.
	harmlessTail = lazy.Compile(`^(?:|, (?:which|with|because) .*|; (?:the|its) (?:previous|old|former) .*)$`)
	// "The dog's name is John", or "Wiki host: 192.0.2.60 (as of 2026-01-12)".
	valueStatement = lazy.Compile(`^(.+)(?::| is| are| at| on| called| named| version| port) (.+?)(\.? \((?:as of )?` + anyDate + `\))?$`)
	// Words that say how a subject has its value, or that it is the user's, and add no subject of their own.
	howStems = stems("sent held runs goes out starts listens called named our my user")
)

const anyDate = `(?:\d{4}-\d\d-\d\d|\p{Lu}\pL+ \d\d?, \d{4}|\d\d? \p{Lu}\pL+ \d{4})`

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
	if m == nil || hedges.in(text) || strings.ContainsAny(text, `?"“”«~`) || !harmlessTail().MatchString(m[7]) || changeVerb().MatchString(m[7]) {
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
		rest := stems(strings.Join(logHeadings.strip(strings.Join(updatesHeadings.strip(p.text), " ")), " "))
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
		return !slices.ContainsFunc(part, func(stem string) bool { return !slices.Contains(all, stem) })
	}
	return v, isSubset(u.subject, named) && isSubset(named, allowed) && typeOf(v.text) == typeOf(u.value) &&
		isName == (u.verb == "renamed" || slices.Contains(u.subject, "name"))
}

// update acts on survivor if it is the newest word on the fact that stale gives.
func (e *edit) update(stale, survivor *node, now time.Time) bool {
	u, ok := readNews(survivor, now)
	if !ok || !e.reaches(u, survivor, stale) {
		return false
	}
	if earlier, ok := readNews(stale, now); ok {
		// Without a fact that they lead up to, the entries are a history of their own.
		hasFact := slices.ContainsFunc(stale.parent.children, func(n *node) bool { _, ok := u.changes(n); return ok })
		return hasFact && stale.parent == survivor.parent && !stale.inLog && !earlier.saysMore && earlier.date != "" && earlier.date < u.date &&
			slices.Equal(earlier.subject, u.subject) && typeOf(earlier.value) == typeOf(u.value) && e.remove(stale, survivor, Outdated)
	}
	v, ok := u.changes(stale)
	// A fact below the entry may have been written after it.
	mayBeNewer := u.old == "" && survivor.start < stale.start && (u.date == "" || stale.parent == survivor.parent)
	if !ok || mayBeNewer || !isExpendable(stale) || stale.end != stale.first+1 || e.protected.covers(stale) || v.text == u.value ||
		u.old != "" && u.old != v.text || v.date != "" && v.date >= u.date || e.isDisputed(u, stale, survivor, v) {
		return false
	}
	line := e.lines[stale.first]
	at := strings.LastIndex(line, v.text)
	if at < 0 || strings.Count(line, v.text) > 1 {
		return false
	}
	ending := line[len(trimEnd(line)):]
	updated := line[:at] + u.value + asOf().ReplaceAllString(trimEnd(line[at+len(v.text):]), "")
	if date := cmp.Or(u.writtenDate, u.date); date != "" && strings.Contains(string(e.with(e.lines)), date) {
		updated += " (" + date + ")"
	}
	e.note(stale, survivor, Outdated)
	e.rewritten[stale.first] = updated + ending
	// The entry goes only if the fact now says all that it did, and is no part of a
	// log that is kept as such. Nor may an older entry be left to look like the last.
	hasOlder := slices.ContainsFunc(e.nodes, func(n *node) bool {
		other, ok := readNews(n, now)
		return ok && n != survivor && slices.Equal(other.subject, u.subject)
	})
	if !u.saysMore && !hasOlder && !survivor.under(logHeadings) && !survivor.isRule() && !survivor.isPromoted() && e.remove(survivor, stale, Merged) {
		e.changes[len(e.changes)-1].Survivor = strings.TrimSpace(updated)
	}
	e.changes[0].Survivor = strings.TrimSpace(updated)
	return true
}

var asOf = lazy.Compile(` \((?:as of )?` + anyDate + `\)`)

var another = lazy.Compile(`(?i)\b(?:other|another|second|two|three|both)\b`)

// isDisputed reports whether another line could be the fact that changed, or may have changed it since.
func (e *edit) isDisputed(u news, stale, survivor *node, v value) bool {
	return slices.ContainsFunc(e.nodes, func(n *node) bool {
		if n == stale || n == survivor || !n.isFact() {
			return false
		}
		// The next entry may take it back without naming it.
		if n.parent == survivor.parent && n.start == survivor.end && hedges.in(n.text) && !n.isRule() {
			return true
		}
		words := stems(n.text)
		if !slices.ContainsFunc(u.subject, func(stem string) bool { return slices.Contains(words, stem) }) && !strings.Contains(n.text, u.value) {
			return false
		}
		if _, alsoMatches := u.changes(n); alsoMatches || another().MatchString(n.text) {
			return true
		}
		date := dateIn(n.text)
		mayBeLater := date == "" || u.date == "" || date >= u.date
		return mayBeLater && (changeVerb().MatchString(n.text) || strings.Contains(n.text, v.text) || (date != "" || strings.Contains(n.text, u.value)) && hedges.in(n.text))
	})
}
