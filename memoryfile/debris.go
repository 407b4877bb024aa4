package memoryfile

import (
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

// MoveDebris moves to the archive what code alone can tell to be spent, until it finds no more.
func MoveDebris(content []byte, c Circumstances) Result {
	const mostPasses = 4
	result := Result{Content: content}
	for range mostPasses {
		m := newMover(result.Content, c)
		pass := m.move(m.debris(), never)
		if pass.Changes == nil {
			break
		}
		result = result.Then(pass)
	}
	return result
}

func (m *mover) debris() []parcel {
	parcels := m.oldStamps()
	taken := m.newEdit(nil)
	for _, p := range parcels {
		taken.dropLines(p.span().start, p.span().end)
	}
	for _, n := range m.nodes {
		reason := m.whySpent(n)
		if reason != "" && !taken.isDropped(n) && m.isFree(n) && !n.any(m.isKnownLive) {
			parcels = append(parcels, parcel{blocks: []*node{n}, reason: reason})
			taken.dropLines(n.start, n.end)
		}
	}
	return parcels
}

// isFree reports whether n may move by itself. What is spent is no detail of a plan beside it.
func (m *mover) isFree(n *node) bool {
	hold := m.holdOn(n)
	return (hold == "" || hold == heldBesidePlan) && !n.holdsFrozen && !m.Protected.covers(n)
}

func (m *mover) whySpent(n *node) Reason {
	switch {
	case n.kind == section && m.isEmptyHeading(n):
		return EmptyHeading
	case n.kind != item:
		return ""
	case m.isStagingDebris(n):
		return StagingDebris
	case n.isPromoted() && len(n.children) == 0 && m.isNeverRecalled(n):
		return NeverRecalled
	case len(n.children) == 0 && !n.isPromoted() && isFinishedTask(n) && m.isPast(m.lastDate(n), daysUntilPast):
		return FinishedTask
	}
	return ""
}

var (
	// A task that is struck out, ticked or both, and what follows it.
	crossedOff = lazy.Compile(`^(?P<tick>\[[xX]\] |[✅✔✓☑]\x{FE0F}? ?)?(?:~~(?P<struck>[^~]+)~~|(?P<plain>[^~(—–]+))(?P<rest>.*)$`)
	// What would be lost with a task: code, an address, a path, a time or a long number.
	exactValue   = lazy.Compile("[`/@=]|\\w\\.\\w|\\d:\\d|\\d{3}")
	afterthought = lazy.Compile(`[:→]|, `)
)

// isFinishedTask recognizes a one-off task that is marked as done, and says nothing more.
func isFinishedTask(n *node) bool {
	if !n.isTicked() && !strings.HasPrefix(n.text, "~~") && !doneMark().MatchString(n.text) {
		return false
	}
	parts := namedGroups(crossedOff, withoutDates(n.text))
	if parts == nil || !saysOnlyDone(parts["rest"]) || n.under(sequenceHeadings) {
		return false
	}
	isTicked := parts["tick"] != ""
	if struck := parts["struck"]; struck != "" {
		return (isTicked || doneMark().MatchString(parts["rest"])) && isOneOff(struck)
	}
	// A tick alone may also record how things are set up.
	task := withoutDoneWords(parts["plain"])
	isOnTaskList := n.under(tasksHeadings) || n.parent.level > 0 && doneMark().MatchString(n.parent.text) || dateIn(n.text) != ""
	return isTicked && isOnTaskList && isOneOff(task) && !exactValue().MatchString(task) && !givesSetting(task)
}

var closingDone = lazy.Compile(`(?i)(?:[-:, ]|[✅✔✓☑]\x{FE0F}?|\b(?:done|completed?|finished|on)\b)*$`)

func withoutDoneWords(task string) string {
	return strings.Trim(closingDone().ReplaceAllString(task, ""), " :-")
}

func saysOnlyDone(text string) bool {
	return all(prose.LowerWords(text), func(word string) bool { return word == "on" || doneMark().MatchString(word) || !hasLetterOrDigit(word) })
}

func hasLetterOrDigit(text string) bool { return squashed(text) != "" }

func isOneOff(task string) bool {
	return !remark().MatchString(task) && !afterthought().MatchString(task) && !recurrences.In(task)
}

// givesSetting recognizes "Switch the bank to Fjord" and "Backups are encrypted", which may be the only word on how things are.
func givesSetting(task string) bool {
	words := prose.LowerWords(task)
	if len(words) == 0 {
		return true
	}
	changes := slices.Contains(roots(changeVerbs), prose.Stem(words[0])) || directives.Is(words[0])
	return changes || slices.ContainsFunc(words[1:], copulas.Is)
}

// isEmptyHeading recognizes a section with nothing in it. The last may be about to be filled.
func (m *mover) isEmptyHeading(n *node) bool {
	if len(withoutClosingDividers(n.children)) > 0 || m.isTitle(n) || !m.isMereName(n) {
		return false
	}
	if n.isPromotedSection() {
		return true
	}
	isLast := all(m.lines[n.end:], isBlank)
	return !isLast && n.level > 1 && !m.mayHeadSiblings(n)
}

// mayHeadSiblings recognizes a subject whose sections have the same level as itself: "Anna", "Contact", "Bram", "Contact".
func (m *mover) mayHeadSiblings(n *node) bool {
	later := n.later()
	if len(later) == 0 || len(n.children) > 0 {
		return false
	}
	next := later[0]
	isNamed := slices.ContainsFunc(bareWords(n.text), isGivenName) || environments.In(n.text)
	datesNext := dateIn(n.text) != "" && dateIn(next.text) == ""
	needsSubject := genericKeys.Is(next.text) || attributes.Is(next.text) || len(m.nodesWith(next.id())) > 1
	return isNamed || datesNext || needsSubject || next.start == n.end
}

// isMereName reports whether a heading only names what is under it, and states nothing of its own.
func (m *mover) isMereName(n *node) bool {
	const mostWords = 4
	if n.isPromotedSection() || n.parent.isPromotedSection() || isBareDate(n.text) {
		return true
	}
	name := strings.TrimFunc(withoutDates(n.text), func(r rune) bool { return !isInWord(r) })
	r := readText(name)
	isStatement := r.form != caption && r.form != fragment && r.form != phrase || strings.ContainsAny(n.text, "?？")
	hasDetail := strings.ContainsFunc(name, unicode.IsDigit) || exactValue().MatchString(name) || apposition().MatchString(name)
	return !isStatement && !hasDetail && len(r.words) <= mostWords && !slices.ContainsFunc(r.words, isVerbOrPreposition)
}

func isVerbOrPreposition(word string) bool {
	return isVerb(word) || changeVerb().MatchString(word) || prepositions.Is(word) && !strings.EqualFold(word, "and")
}
