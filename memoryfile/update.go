package memoryfile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// valueType keeps a time from replacing an address. A value of no type replaces nothing.
type valueType int

const noType valueType = 0

var valueTypes = []*regexp.Regexp{
	regexp.MustCompile(`^\d\d?:\d\d$`),
	regexp.MustCompile(`^\d+\.\d+\.\d+\.\d+(?::\d+)?$`),
	regexp.MustCompile(`^v?\d+(?:\.\d+){1,2}$`),
	regexp.MustCompile(`^\d+$`),
	regexp.MustCompile(`^https?://\S+$`),
	regexp.MustCompile(`^~?/\S+$`),
	regexp.MustCompile(`^\S+@\S+$`),
	regexp.MustCompile(`^(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?$`),
	properName,
}

var properName = regexp.MustCompile(`^\p{Lu}[\pL\d'’-]*(?: \p{Lu}[\pL\d'’-]*){0,3}$`)

func typeOf(value string) valueType {
	return valueType(1 + slices.IndexFunc(valueTypes, func(t *regexp.Regexp) bool { return t.MatchString(value) }))
}

const changeVerbs = `renamed|moved|changed|switched|upgraded|updated|migrated|rescheduled|raised|lowered|increased|reduced`

var (
	changeVerb = regexp.MustCompile(`(?i)\b(?:` + changeVerbs + `)\b`)
	// "2026-03-08: dog renamed to Tom", or "moved the briefing from 06:00 to 06:45, which suits us".
	changeStatement = regexp.MustCompile(`^(?:[(\[]?(\d{4}-\d\d-\d\d)[)\]]?:? (?:[-–—] )?)?` +
		`(?i:(?:we |i )?(` + changeVerbs + `) (.+?)|(.+?) (?:was |were |has |has been |have been |got )?(` + changeVerbs + `))` +
		`(?: again)?(?: from (.+?))?(?: to|, now) (.+?)(?: on (\d{4}-\d\d-\d\d))?((?:[,;] | \().*)?$`)
	// "The dog's name is John", or "Wiki host: 192.0.2.60 (as of 2026-01-12)".
	valueStatement = regexp.MustCompile(`^(.+)(?::| is| are| at| on| called| named| version| port) (.+?)( \((?:as of )?\d{4}-\d\d-\d\d\)|\. \(\d{4}-\d\d-\d\d\))?$`)
	// Words that say how a subject has its value, and add no subject of their own.
	howStems = stems("sent held runs goes out starts listens currently now called named")
)

// news is a line that says, as a plain fact about the past, that something changed.
type news struct {
	date, verb, old, value string
	subject                []string
	// saysMore is set if the line holds anything besides the change.
	saysMore bool
}

func readNews(n *node, now time.Time) (news, bool) {
	text := n.statement()
	if !n.isAddressable() || !changeVerb.MatchString(text) || hedges.in(text) || strings.ContainsAny(text, `?"“”«~`) {
		return news{}, false
	}
	m := changeStatement.FindStringSubmatch(text)
	if m == nil {
		return news{}, false
	}
	u := news{
		date: cmp.Or(m[1], m[8]), verb: strings.ToLower(m[2] + m[5]), subject: stems(m[3] + m[4]), old: m[6], value: m[7],
		saysMore: m[9] != "" || len(n.children) > 0,
	}
	for p := n.parent; p != nil && u.date == ""; p = p.parent {
		u.date = dateIn(p.text)
	}
	return u, len(u.subject) > 0 && typeOf(u.value) != noType && u.date <= now.Format(time.DateOnly) && !n.under(hedges) && !changeVerb.MatchString(m[9])
}

// value is a line that gives a subject a value.
type value struct{ lead, text, date string }

// changes returns n's value if n states the very fact that u is about.
func (u news) changes(n *node) (value, bool) {
	m := valueStatement.FindStringSubmatch(n.text)
	if m == nil || n.kind == section || n.isPromoted() {
		return value{}, false
	}
	v := value{lead: strings.TrimSuffix(n.text, m[2]+m[3]), text: m[2], date: dateIn(m[3])}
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
	isNearby := stale.parent == survivor.parent || survivor.inLog || survivor.isPromoted() || survivor.under(updatesHeadings)
	if !ok || !isNearby {
		return false
	}
	if earlier, ok := readNews(stale, now); ok {
		return stale.parent == survivor.parent && !stale.inLog && !earlier.saysMore && earlier.date != "" && earlier.date < u.date &&
			slices.Equal(earlier.subject, u.subject) && typeOf(earlier.value) == typeOf(u.value) && e.remove(stale, survivor, Outdated)
	}
	v, ok := u.changes(stale)
	if !ok || !isExpendable(stale) || stale.end != stale.first+1 || e.protected.covers(stale) || v.text == u.value ||
		u.old != "" && u.old != v.text || v.date != "" && v.date >= u.date || e.isDisputed(u, stale, survivor, v) {
		return false
	}
	line := e.lines[stale.first]
	at := strings.LastIndex(line, v.text)
	if at < 0 || strings.Count(line, v.text) > 1 {
		return false
	}
	ending := line[len(trimEnd(line)):]
	updated := line[:at] + u.value + asOf.ReplaceAllString(trimEnd(line[at+len(v.text):]), "")
	if u.date != "" && strings.Contains(string(e.with(e.lines)), u.date) {
		updated += " (" + u.date + ")"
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

var asOf = regexp.MustCompile(` \((?:as of )?\d{4}-\d\d-\d\d\)`)

// isDisputed reports whether another line could be the fact that changed, or may have changed it since.
func (e *edit) isDisputed(u news, stale, survivor *node, v value) bool {
	return slices.ContainsFunc(e.nodes, func(n *node) bool {
		if n == stale || n == survivor || !n.isFact() {
			return false
		}
		words := stems(n.text)
		if !slices.ContainsFunc(u.subject, func(stem string) bool { return slices.Contains(words, stem) }) && !strings.Contains(n.text, u.value) {
			return false
		}
		if _, alsoMatches := u.changes(n); alsoMatches {
			return true
		}
		date := dateIn(n.text)
		mayBeLater := date == "" || u.date == "" || date >= u.date
		return mayBeLater && (changeVerb.MatchString(n.text) || strings.Contains(n.text, v.text) || (date != "" || strings.Contains(n.text, u.value)) && hedges.in(n.text))
	})
}
