package memoryfile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

const (
	changeVerbs = `renamed|moved|changed|switched|upgraded|updated|migrated|rescheduled|raised|lowered|increased|reduced`
	fullDate    = prose.FullDatePattern
)

var (
	changeVerb = lazy.Compile(`(?i)\b(?:` + changeVerbs + `)\b`)
	// What may stand before and after a statement of change: "Update (2026-03-08): ...", "... on March 8, 2026".
	newsFrame = lazy.Compile(`^(?i:update:? )?(?:(?:On )?[(\[]?(?P<date>` + fullDate + `)[)\]]?[:,]? (?:[-–—] )?)?` +
		`(?P<statement>.+?)` +
		`(?: on (?P<date>` + fullDate + `)| \((?P<date>` + fullDate + `)\))?$`)
	// "moved the briefing from 06:00 to 06:45", or "dog renamed to Tom".
	changeStatement = lazy.Compile(`^(?i:(?:we |i |(?:the )?user )?(?P<verb>` + changeVerbs + `) (?P<subject>.+?)|` +
		`(?P<subject>.+?) (?:was |were |has |has been |have been |got )?(?P<verb>` + changeVerbs + `))` +
		`(?: again)?(?: from (?P<old>.+?))?(?: to|, now) (?P<value>.+)$`)
	// Other ways to say "renamed to".
	renaming = lazy.Compile(`^(.+?)(?:'s name is now| is now (?:called|named)| (?:was |has been )?renamed) (\p{Lu}.*)$|` +
		`^(?i:(?:we |i |user )?renamed (the \pL+)) (\p{Lu}.*)$`)
	// "The dog's name is John", or "Wiki host: 192.0.2.60 (as of 2026-01-12)".
	valueStatement = lazy.Compile(`^.+(?::| is| are| at| on| called| named| version| port) ` +
		`(?P<value>.+?)(?P<date>\.? \((?:as of )?` + fullDate + `\))?$`)

	// Words that say how a subject has its value, or that it is the user's, and add no subject of their own.
	howStems  = stems("sent held runs goes out starts listens called named our my user")
	nameStems = stems("name named called")
)

// namedGroups returns what each named group of a pattern matches in text, or nil. Groups in two alternatives may share a name.
func namedGroups(pattern lazy.Regexp, text string) map[string]string {
	match := pattern().FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	byName := map[string]string{}
	for i, name := range pattern().SubexpNames() {
		byName[name] += match[i]
	}
	return byName
}

// news is a line that says, as a plain fact about the past, that something changed, and no more.
// A remark after the value may limit the change to a day or a place, and leaves the value with no type.
type news struct {
	// date is in dateIn's form, and writtenDate as the line has it.
	date, writtenDate string
	verb, old, value  string
	subject           []string
}

func readNews(n *node, now time.Time) (news, bool) {
	if !mayBeNews(n) {
		return news{}, false
	}
	frame := namedGroups(newsFrame, n.statement())
	text := renaming().ReplaceAllString(frame["statement"], "$1$3 renamed to $2$4")
	change := namedGroups(changeStatement, text)
	if change == nil || isHedged(text) || n.under(hedges) {
		return news{}, false
	}
	u := news{
		date:        cmp.Or(dateIn(frame["date"]), n.headingDate()),
		writtenDate: frame["date"],
		verb:        strings.ToLower(change["verb"]),
		old:         change["old"],
		value:       change["value"],
		subject:     stems(change["subject"]),
	}
	isPast := u.date <= now.Format(time.DateOnly)
	return u, isPast && len(u.subject) > 0 && typeOf(u.value) != noType && !u.isVague()
}

// mayBeNews spares most lines the patterns.
func mayBeNews(n *node) bool {
	const longest = 400
	text := n.statement()
	if !n.isAddressable() || len(text) > longest || len(n.children) > 0 {
		return false
	}
	return changeVerb().MatchString(text) || strings.Contains(text, " is now ")
}

// isHedged recognizes what is denied, planned, asked, quoted or struck out.
func isHedged(text string) bool { return hedges.In(text) || strings.ContainsAny(text, `?"“”«~`) }

// isVague is true of "Anna moved to Berlin" and "office moved to 12", which do not say which value that is.
func (u news) isVague() bool {
	isPlace := properName().MatchString(u.value) && typeOf(u.value) != weekdayType
	isBareNumber := plainNumber().MatchString(u.value) && len(u.subject) < 2
	return u.verb == "moved" && (isPlace || isBareNumber)
}

func (u news) isAbout(stem string) bool { return slices.Contains(u.subject, stem) }

func (n *node) headingDate() (date string) {
	for p := n.parent; p != nil && date == ""; p = p.parent {
		date = p.date()
	}
	return date
}

// value is what a line gives its subject, and since when.
type value struct{ text, date string }

// valueIn returns n's value if n states the very fact that u is about.
func (u news) valueIn(n *node) (value, bool) {
	stated := namedGroups(valueStatement, n.text)
	if stated == nil || n.kind == section || n.isPromoted() {
		return value{}, false
	}
	v := value{text: stated["value"], date: cmp.Or(dateIn(stated["date"]), n.headingDate())}
	lead := stems(strings.TrimSuffix(n.text, stated["value"]+stated["date"]))
	return v, typeOf(v.text) == typeOf(u.value) && u.agreesOnName(lead) && u.hasSubject(lead, n.parent)
}

// agreesOnName keeps "dog renamed to Tom" from changing "The dog is a Beagle".
func (u news) agreesOnName(lead []string) bool {
	givesName := slices.ContainsFunc(lead, func(stem string) bool { return slices.Contains(nameStems, stem) })
	return givesName == (u.verb == "renamed" || u.isAbout("name"))
}

// hasSubject reports whether the words before a value, with their heading, name u's subject and no more.
// "The neighbour's dog" is more than "dog".
func (u news) hasSubject(lead []string, heading *node) bool {
	allowed := slices.Concat(u.subject, howStems)
	switch u.verb {
	case "renamed":
		allowed = append(allowed, "name")
	case "upgraded":
		allowed = append(allowed, "version")
	}
	named := slices.Clone(lead)
	if heading.level != 1 {
		named = append(named, slices.DeleteFunc(stems(heading.text), func(stem string) bool { return !u.isAbout(stem) })...)
	}
	return holdsAll(named, u.subject) && holdsAll(allowed, named)
}

func holdsAll(words, wanted []string) bool {
	return all(wanted, func(word string) bool { return holdsFormOf(words, word) })
}
