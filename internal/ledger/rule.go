package ledger

import (
	_ "embed"
	"slices"
	"strings"
	"unicode/utf8"

	"lcmd/internal/text/prose"
)

//go:embed words.txt
var wordLists string

var (
	softeners     = prose.ReadList(wordLists, "softener")
	ruleLabels    = prose.ReadList(wordLists, "rule label")
	ruleOpeners   = prose.ReadList(wordLists, "rule opener")
	afterVerb     = prose.ReadList(wordLists, "after the verb")
	obligations   = prose.ReadList(wordLists, "obligation")
	fromNowOn     = prose.ReadList(wordLists, "from now on")
	eachTime      = prose.ReadList(wordLists, "each time")
	addressee     = prose.ReadList(wordLists, "addressee")
	definite      = prose.ReadList(wordLists, "definite")
	linkWords     = prose.ReadList(wordLists, "link word")
	preferences   = prose.ReadList(wordLists, "preference")
	wherever      = prose.ReadList(wordLists, "wherever")
	advice        = prose.ReadList(wordLists, "advice")
	bans          = prose.ReadList(wordLists, "ban")
	lastingMarks  = prose.ReadList(wordLists, "lasting")
	forOnce       = prose.ReadList(wordLists, "for once")
	wishes        = prose.ReadList(wordLists, "wish")
	pronouns      = prose.ReadList(wordLists, "pronoun")
	objects       = prose.ReadList(wordLists, "object")
	notOrders     = prose.ReadList(wordLists, "no order")
	lastingSigns  = prose.ReadList(wordLists, "lasting, unspaced")
	requestSigns  = prose.ReadList(wordLists, "request, unspaced")
	finiteEndings = prose.Entries(wordLists, "finite ending")
	verbEndings   = prose.Entries(wordLists, "verb ending")
)

// anyLasting has each entry that can make an order last. Most sentences have none, and are spared the rest.
var anyLasting = prose.ReadList(wordLists, "rule label", "rule opener", "after the verb", "obligation", "from now on",
	"each time", "preference", "wherever", "lasting", "lasting, unspaced")

var clausesOf = prose.Splitter(", ", "; ", ": ", " - ", " – ", " — ", "—")

// IsRule reports whether a sentence that the user typed gives a standing rule, such as "Never deploy on Fridays."
// That takes both an order and a sign that it is to last.
func IsRule(sentence string) bool {
	const longest = 400
	if len(sentence) > longest || !anyLasting.MayBeIn(sentence) {
		return false
	}
	if prose.IsQuestion(sentence) && !clauseOf(sentence).starts(wishes) {
		return false
	}
	return hasFormOfRule(sentence) && !IsForOnce(sentence)
}

// IsForOnce reports whether a sentence limits itself to the task or the day at hand.
func IsForOnce(sentence string) bool { return forOnce.In(sentence) }

func hasFormOfRule(sentence string) bool {
	if lastingSigns.In(sentence) && requestSigns.In(sentence) {
		return true
	}
	if label, rest, hasLabel := strings.Cut(sentence, ":"); hasLabel && clauseOf(label).is(ruleLabels) {
		return clauseOf(rest).isDirection()
	}
	var clauses []clause
	for _, text := range clausesOf(sentence) {
		if c := clauseOf(text); len(c) > 0 {
			clauses = append(clauses, c)
		}
	}
	for i, c := range clauses {
		hasNext := i+1 < len(clauses)
		if c.isRule() || hasNext && c.leadsToRule(clauses[i+1]) {
			return true
		}
	}
	return false
}

// clause is the words of a clause, in lower case.
type clause []string

func clauseOf(text string) clause { return clause(prose.LowerWords(text)).without(softeners) }

func (c clause) starts(list *prose.List) bool { return list.EntryAt(c) > 0 }

func (c clause) is(list *prose.List) bool { return len(c) > 0 && list.EntryAt(c) == len(c) }

// without drops the list's entries from the start.
func (c clause) without(list *prose.List) clause {
	for c.starts(list) {
		c = c[list.EntryAt(c):]
	}
	return c
}

// cut divides a clause around its first entry of a list.
func (c clause) cut(list *prose.List) (before, after clause, found bool) {
	for i := range c {
		if length := list.EntryAt(c[i:]); length > 0 {
			return c[:i], c[i+length:], true
		}
	}
	return c, nil, false
}

func (c clause) has(list *prose.List) bool {
	_, _, found := c.cut(list)
	return found
}

// leadsToRule recognizes "From now on, …" and "Whenever you …, …".
func (c clause) leadsToRule(next clause) bool {
	if c.is(fromNowOn) {
		return next.isDirection()
	}
	// "Whenever you are ready" and the like name no deed.
	occasion := c.without(eachTime)
	isAtLeisure := occasion.starts(addressee) && !occasion.without(addressee).isOrder()
	return c.starts(eachTime) && !occasion.starts(linkWords) && !isAtLeisure && next.isOrder()
}

func (c clause) isRule() bool {
	c = c.without(wishes)
	if c.starts(ruleOpeners) && c.without(ruleOpeners).isOrder() {
		return true
	}
	if before, after, found := c.cut(fromNowOn); found && len(before)*len(after) == 0 {
		return slices.Concat(before, after).without(softeners).isDirection()
	}
	if subject, rest, found := c.cut(obligations); found {
		// What "it" or "the parser" must never do is a wish about the task at hand.
		return !subject.has(pronouns) && !subject.has(definite) && len(rest) > 1
	}
	if c.starts(bans) {
		return c.has(lastingMarks) && c.without(bans).isOrder()
	}
	return c.isPreference() || c.hasAdverbAfterVerb()
}

// isPreference recognizes "Prefer small commits" and "We should use types wherever we can". "Prefer the first" is a choice at hand.
func (c clause) isPreference() bool {
	if c.starts(preferences) {
		thing := c.without(preferences)
		return len(thing) > 1 && !thing.starts(definite) && !thing.starts(pronouns)
	}
	deed, _, found := c.cut(wherever)
	return found && (deed.isOrder() || deed.starts(advice))
}

// hasAdverbAfterVerb recognizes the order of other languages: "Antworte immer kurz", "Ne déploie jamais le vendredi".
func (c clause) hasAdverbAfterVerb() bool {
	c = c.without(objects)
	if len(c) < 3 || !c.isOrder() {
		return false
	}
	rest := c[1:].without(objects).without(softeners)
	return rest.starts(afterVerb) && len(rest) > 1
}

// isDirection tells what is to be from now on from what the speaker means to do or expects.
func (c clause) isDirection() bool {
	return len(c) > 1 && (c.starts(wishes) || !c.starts(pronouns) && !c.starts(linkWords))
}

// isOrder reports whether a clause can start with a verb in the imperative.
func (c clause) isOrder() bool {
	c = c.without(softeners).without(objects)
	if len(c) == 0 || slices.ContainsFunc([]*prose.List{notOrders, pronouns, definite, linkWords}, c.starts) {
		return false
	}
	const shortestInflected = 5
	ends := func(ending string) bool { return strings.HasSuffix(c[0], ending) }
	isInflected := utf8.RuneCountInString(c[0]) >= shortestInflected && slices.ContainsFunc(finiteEndings, ends)
	return !isInflected || slices.ContainsFunc(verbEndings, ends)
}
