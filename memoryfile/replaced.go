package memoryfile

import (
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
)

// replaced removes struck lines and old values whose replacement is in the same list.
func (e *edit) replaced(l *list) {
	for i, n := range l.nodes {
		if text, isStruck := struckText(n); isStruck {
			e.struckLine(l, i, text)
		} else if hasNoteOnOldValue(n) {
			e.oldValueOf(l, i)
		}
	}
}

func (e *edit) struckLine(l *list, i int, text string) {
	// A subject with two live values is a list, from which the struck one was taken.
	live := l.linesOpeningLike(text)
	if len(live) == 1 && replaces(l.nodes[live[0]].text, text) && !l.nodes[i].under(tasksHeadings) {
		e.supersede(l, i, live[0], Struck)
	}
}

func (e *edit) oldValueOf(l *list, current int) {
	text := l.nodes[current].text
	var old []int
	for _, i := range l.linesOpeningLike(text) {
		if i != current && namesAsOld(text, l.nodes[i].text) {
			old = append(old, i)
		}
	}
	// An old value that stands twice may have come back.
	if len(old) == 1 {
		e.supersede(l, old[0], current, NamedAsOld)
	}
}

// linesOpeningLike returns the unstruck lines that open as text does, or none if they are too many to be values of one fact.
func (l *list) linesOpeningLike(text string) []int {
	const mostValues = 8
	if l.byOpening == nil {
		l.byOpening = map[string][]int{}
		for i, n := range l.nodes {
			if !strings.Contains(n.text, "~~") {
				opening := openingOf(n.text)
				l.byOpening[opening] = append(l.byOpening[opening], i)
			}
		}
	}
	lines := l.byOpening[openingOf(text)]
	if len(lines) > mostValues {
		return nil
	}
	return lines
}

// openingOf returns a line's key, or else its first words.
func openingOf(text string) string {
	if key, _, isPair := keyValue(text); isPair {
		return key + ": "
	}
	words := strings.SplitAfterN(text, " ", 3)
	if len(words) < 3 {
		return words[0]
	}
	return words[0] + words[1]
}

func (e *edit) supersede(l *list, old, current int, reason Reason) {
	if isExpendable(l.nodes[old]) {
		isProven := l.isSameFact(old, current) && !l.headsOldRecord(old, current)
		e.settle(l.nodes[old], l.nodes[current], reason, isProven)
	}
}

// headsOldRecord reports whether the line after an old value may tell of it, as a deposit does of a former tenant.
func (l *list) headsOldRecord(old, current int) bool {
	next := old + 1
	if next == len(l.nodes) || next == current || strings.Contains(l.nodes[next].text, "~~") || l.read(next).subject > generic {
		return false
	}
	key, _, _ := keyValue(strings.ReplaceAll(l.nodes[old].text, "~~", ""))
	return isRole(key) || len(l.topics().varying[topic(l.nodes[next])]) > 0
}

// isExpendable reports whether a line may go although no other has the same text.
func isExpendable(n *node) bool {
	return n.isFact() && len(n.children) == 0 && !n.frozen && !n.leads && !n.isEvent() && !n.isRule()
}

var outdatedMark = lazy.Compile(`(?i)^ \((?:outdated|obsolete|old|superseded)\)$`)

// struckText returns a line's text if all of it, or all of its value, is struck out.
func struckText(n *node) (string, bool) {
	before, rest, _ := strings.Cut(n.text, "~~")
	struck, after, isClosed := strings.Cut(rest, "~~")
	if !isClosed || struck == "" {
		return "", false
	}
	key, _, hasKey := keyValue(before)
	onlyKeyBefore := before == "" || hasKey && before == key+": "
	onlyMarkAfter := after == "" || outdatedMark().MatchString(after)
	return normalize(before + struck), onlyKeyBefore && onlyMarkAfter
}

// replaces reports whether live gives the subject of struck another value, and struck says nothing besides.
func replaces(live, struck string) bool {
	if hasOwnRemark(struck, live) {
		return false
	}
	if key, value, isPair := keyValue(struck); isPair {
		holdsOneValue := !manyValuedKeys.Is(key) && !startsWithTime(key)
		return holdsOneValue && isPlainValue(value, strings.TrimPrefix(live, key))
	}
	return differsOnlyInValues(struck, live)
}

var remark = lazy.Compile(`[(（;；—–!，。]|[,.] | - |\b(?:because|since|due to)\b`)

// hasOwnRemark recognizes "Quickhaul (lost two parcels)", which was kept for its remark, unless live is written the same way.
func hasOwnRemark(struck, live string) bool {
	return !all(remark().FindAllString(struck, -1), func(mark string) bool { return strings.Contains(live, mark) })
}

// isPlainValue tells "Room 204" from a story or a task.
func isPlainValue(value, liveValue string) bool {
	const mostWords = 3
	areNumbers := strings.ContainsAny(value, "0123456789") && strings.ContainsAny(liveValue, "0123456789")
	isValue := len(strings.Fields(value)) <= mostWords || areNumbers || typeOf(value) != noType
	return isValue && !imperatives.Starts(value)
}

// differsOnlyInValues is true of "is on Monday" and "is on Friday", and false of "is red" and "is insured".
func differsOnlyInValues(struck, live string) bool {
	words := strings.Fields(struck)
	isStatement := len(words) > 2 || len(words) == 2 && strings.HasSuffix(words[0], "s")
	if !isStatement || imperatives.Starts(struck) || manyValuedKeys.Is(words[0]) {
		return false
	}
	return slices.EqualFunc(words, strings.Fields(live), func(a, b string) bool {
		return a == b || typeOf(a) != noType && typeOf(a) == typeOf(b)
	})
}
