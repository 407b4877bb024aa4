package memoryfile

import (
	"strings"
	"unicode/utf8"

	"lcmd/internal/text/lazy"
)

var (
	// Where a line's note on its history may begin.
	noteStart = lazy.Compile(` ?[(（\[]|[,;.] |[，；。]| [-—–] `)
	// Words that tie a value to a place, a time or a condition.
	restriction = lazy.Compile(`(?i) (?:on|in|for|from|if|when|after|during|ab|bei|wenn|si|desde) |\?`)
)

func hasNoteOnOldValue(n *node) bool {
	if !strings.ContainsAny(n.text, "(（[,;.，；。-—–") || strings.Contains(n.text, "~~") {
		return false
	}
	at := noteStart().FindStringIndex(n.text)
	return at != nil && oldValueWords.In(n.text[at[1]:])
}

// namesAsOld reports whether line, as in "Port: 81 (was 80)", names the value of other as its old one.
func namesAsOld(line, other string) bool {
	const mostNotes = 4
	for _, at := range noteStart().FindAllStringIndex(line, mostNotes) {
		statement, opener, note := line[:at[0]], line[at[0]:at[1]], line[at[1]:]
		// The German "war" is an English noun too, so it counts only in brackets.
		mayBeNoun := strings.HasPrefix(note, "war ") && !strings.ContainsAny(opener, "(（[")
		if statement != other && !mayBeNoun && givesValueOf(note, other, statement) {
			return true
		}
	}
	return false
}

// givesValueOf reports whether note has the whole value of other, or only the words in which statement differs from it.
func givesValueOf(note, other, statement string) bool {
	shared := len(openingOf(other))
	for shared < min(len(statement), len(other)) && statement[:shared] == other[:shared] {
		old, current := other[shared:], statement[shared:]
		if isNoteOnChange(note, old, current) && !isMoreRestricted(current, old) {
			return true
		}
		space := strings.IndexByte(old, ' ')
		if space < 0 {
			break
		}
		shared += space + 1
	}
	return false
}

// isMoreRestricted is true of "81 on staging", which leaves "80" standing elsewhere.
func isMoreRestricted(current, old string) bool {
	count := func(value string) int { return len(restriction().FindAllString(" "+value, -1)) }
	return count(current) > count(old)
}

// isNoteOnChange reports whether note calls a value old, and holds nothing else but the current one, dates and words for a change.
func isNoteOnChange(note, old, current string) bool {
	before, after, found := strings.Cut(note, old)
	if !found || joins(before, old) || joins(old, after) || startsWithNumber(after) {
		return false
	}
	rest := before + " " + strings.Replace(after, current, " ", 1)
	leftOver := strings.Fields(without(rest, oldValueWords, changeNotes))
	return oldValueWords.In(rest) && !strings.Contains(rest, "?") && all(leftOver, isDatePart)
}

// A number right after a value is more of it, not a date.
func startsWithNumber(after string) bool {
	return len(after) > 1 && after[0] == ' ' && '0' <= after[1] && after[1] <= '9'
}

// joins reports whether a and b would run together into one word or number, as "80" does with "80" or ".5".
func joins(a, b string) bool {
	if a == "" || b == "" || !isASCIIWordByte(a[len(a)-1]) {
		return false
	}
	joinsByMark := len(b) > 1 && strings.ContainsAny(b[:1], ".:,-/") && isASCIIWordByte(b[1])
	return isASCIIWordByte(b[0]) || joinsByMark
}

func isASCIIWordByte(c byte) bool { return c < utf8.RuneSelf && isInWord(rune(c)) }
