package memoryfile

import (
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

// replaced removes struck lines and old values whose replacement is in the same list.
func (e *edit) replaced(l *list) {
	const mostValues = 8
	var bySubject map[string][]int
	alike := func(text string) []int {
		if bySubject == nil {
			bySubject = map[string][]int{}
			for j, n := range l.nodes {
				if !strings.Contains(n.text, "~~") {
					bySubject[subjectOf(n.text)] = append(bySubject[subjectOf(n.text)], j)
				}
			}
		}
		if all := bySubject[subjectOf(text)]; len(all) <= mostValues {
			return all
		}
		return nil
	}
	for i, n := range l.nodes {
		if text, isStruck := struckText(n); isStruck {
			// A subject with two live values is a list, from which the struck one was taken.
			if live := alike(text); len(live) == 1 && replaces(l.nodes[live[0]].text, text) && !n.under(tasksHeadings) {
				e.supersede(l, i, live[0], Struck)
			}
		} else if hasNoteOnOldValue(n) {
			// An old value that stands twice may have come back.
			old := slices.DeleteFunc(slices.Clone(alike(n.text)), func(j int) bool { return j == i || !namesAsOld(n.text, l.nodes[j].text) })
			if len(old) == 1 {
				e.supersede(l, old[0], i, NamedAsOld)
			}
		}
	}
}

func (e *edit) supersede(l *list, old, current int, reason Reason) {
	if isExpendable(l.nodes[old]) {
		e.settle(l.nodes[old], l.nodes[current], reason, l.isSameFact(old, current) && !l.headsOldRecord(old, current))
	}
}

// headsOldRecord reports whether the line after an old value may tell of it, as a deposit does of a former tenant.
func (l *list) headsOldRecord(old, current int) bool {
	next := old + 1
	if next == len(l.nodes) || next == current || strings.Contains(l.nodes[next].text, "~~") || l.read(next).subject > generic {
		return false
	}
	key, _, _ := keyValue(strings.ReplaceAll(l.nodes[old].text, "~~", ""))
	return isRole(key) || len(l.turns().ofTopic[topic(l.nodes[next])]) > 0
}

// isExpendable reports whether a line may go although no other has the same text.
func isExpendable(n *node) bool {
	return n.isFact() && len(n.children) == 0 && !n.frozen && !n.leads && !n.isEvent() && !n.isRule()
}

// subjectOf returns a line's key, or else its first words.
func subjectOf(text string) string {
	if key, _, isPair := keyValue(text); isPair {
		return key + ": "
	}
	words := strings.SplitAfterN(text, " ", 3)
	if len(words) < 3 {
		return words[0]
	}
	return words[0] + words[1]
}

var outdatedMark = lazy.Compile(`(?i)^ \((?:outdated|obsolete|old|superseded)\)$`)

// struckText returns a line's text if all of it, or all of its value, is struck out.
func struckText(n *node) (string, bool) {
	before, rest, _ := strings.Cut(n.text, "~~")
	struck, after, closed := strings.Cut(rest, "~~")
	if !closed {
		return "", false
	}
	key, _, hasKey := keyValue(before)
	return normalize(before + struck), (after == "" || outdatedMark().MatchString(after)) && struck != "" && (before == "" || hasKey && before == key+": ")
}

// What a struck line may have been kept for, unless its replacement is written the same way.
var remark = lazy.Compile(`[(（;；—–!，。]|[,.] | - |\b(?:because|since|due to)\b`)

// replaces reports whether live gives the subject of struck another value, and struck says nothing besides.
func replaces(live, struck string) bool {
	const longestValue = 3
	key, value, isPair := keyValue(struck)
	if slices.ContainsFunc(remark().FindAllString(struck, -1), func(mark string) bool { return !strings.Contains(live, mark) }) {
		return false
	}
	if isPair {
		hasDigit := func(s string) bool { return strings.ContainsAny(s, "0123456789") }
		isValue := len(strings.Fields(value)) <= longestValue || hasDigit(value) && hasDigit(live[len(key):]) || typeOf(value) != noType
		return isValue && !manyValuedKeys.Is(key) && !startsWithTime(key) && !imperatives.Starts(value)
	}
	// Without a key, only values of one type may differ: "is on Monday", not "is red" and "is insured".
	x, y := strings.Fields(struck), strings.Fields(live)
	return len(x) > 1 && !imperatives.Starts(struck) && !manyValuedKeys.Is(x[0]) && (len(x) > 2 || strings.HasSuffix(x[0], "s")) &&
		slices.EqualFunc(x, y, func(a, b string) bool { return a == b || typeOf(a) != noType && typeOf(a) == typeOf(b) })
}

// noteStart is where a line's note on its history may begin.
var noteStart = lazy.Compile(` ?[(（\[]|[,;.] |[，；。]| [-—–] `)

func hasNoteOnOldValue(n *node) bool {
	if !strings.ContainsAny(n.text, "(（[,;.，；。-—–") || strings.Contains(n.text, "~~") {
		return false
	}
	at := noteStart().FindStringIndex(n.text)
	return at != nil && oldValueWords.In(n.text[at[1]:])
}

var (
	// Words that tie a value to a place, a time or a condition.
	restriction = lazy.Compile(`(?i) (?:on|in|for|from|if|when|after|during|ab|bei|wenn|si|desde) |\?`)
	datePart    = lazy.Compile(`(?i)^(?:[\d年月日]+|\d+(?:st|nd|rd|th)|` + prose.MonthPattern + `)$`)
)

// namesAsOld reports whether line, as in "Port: 81 (was 80)", names the value of
// other as its old one. The note may hold nothing else but dates and words for a change.
func namesAsOld(line, other string) bool {
	for _, at := range noteStart().FindAllStringIndex(line, 4) {
		head, note := line[:at[0]], line[at[1]:]
		// "War" and "era" are nouns too, so they count only in brackets.
		if isBracket := strings.ContainsAny(line[at[0]:at[1]], "(（["); head == other || !isBracket && strings.HasPrefix(note, "war ") {
			continue
		}
		// The note may give the whole value, or only the words in which it differs.
		for shared := len(subjectOf(other)); shared < min(len(head), len(other)) && head[:shared] == other[:shared]; {
			old, current := other[shared:], head[shared:]
			before, after, found := strings.Cut(note, old)
			if found && !joins(before, old) && !joins(old, after) && len(restriction().FindAllString(" "+current, -1)) <= len(restriction().FindAllString(" "+old, -1)) &&
				isNoteOnChange(before+" "+strings.Replace(after, current, " ", 1), after) {
				return true
			}
			space := strings.IndexByte(old, ' ')
			if space < 0 {
				break
			}
			shared += space + 1
		}
	}
	return false
}

// joins reports whether a and b would run together into one word or number.
func joins(a, b string) bool {
	isPart := func(c byte) bool { return c < 0x80 && isInWord(rune(c)) }
	return a != "" && b != "" && isPart(a[len(a)-1]) && (isPart(b[0]) || len(b) > 1 && strings.IndexByte(".:,-/", b[0]) >= 0 && isPart(b[1]))
}

func isNoteOnChange(note, afterValue string) bool {
	rest := changeNotes.Strip(strings.Join(oldValueWords.Strip(note), " "))
	// A number right after the value is more of it, not a date.
	continues := len(afterValue) > 1 && afterValue[0] == ' ' && '0' <= afterValue[1] && afterValue[1] <= '9'
	return oldValueWords.In(note) && !continues && !strings.Contains(note, "?") && !slices.ContainsFunc(rest, func(word string) bool { return !datePart().MatchString(word) })
}
