package summarize

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/text/prose"
	"lcmd/internal/text/term"
)

// topic is shared by the quotes that give one subject the same kind of value.
type topic struct {
	subject *feature
	pattern string
}

// linkReplacements ties each value to the newest statements that may have replaced it, so that an old value never stands alone.
func (r *ranking) linkReplacements() {
	type saying struct{ label, text string }
	said := make(map[saying]*candidate, len(r.candidates))
	r.newest = map[topic]*candidate{}
	for i := range slices.Backward(r.candidates) {
		c := &r.candidates[i]
		if c.weight == 0 {
			continue
		}
		// "Yes" means something else each time.
		const shortestRepeat = 3
		if repeat := said[saying{c.label, c.text}]; repeat == nil {
			said[saying{c.label, c.text}] = c
		} else if len(c.features) >= shortestRepeat || c.value != nil && c.value.Class == term.Value {
			c.giveWayTo(repeat)
		}
		patterns := c.patterns()
		for _, f := range c.features {
			if patterns == nil || !f.isSubject() || f == c.value {
				continue
			}
			c.linkTo(r.newest[topic{f, patterns[0]}], f)
			c.linkTo(r.newest[topic{f, anyPattern}], f)
			for _, pattern := range patterns {
				r.newest[topic{f, pattern}] = cmp.Or(r.newest[topic{f, pattern}], c)
			}
		}
	}
}

// anyPattern is that of a decision or a change in plain words, which may replace any kind of value.
const anyPattern = ""

// patterns returns the kinds of value that a quote may replace, its own first.
func (c *candidate) patterns() (patterns []string) {
	if prose.IsQuestion(c.text) {
		return nil
	}
	if c.value != nil && (c.source != concluded || isPlainValue(c.value.Term)) {
		patterns = append(patterns, c.pattern)
	}
	if c.source != concluded && (c.cues.hasAny(decisionCue|changeCue) || c.priority == update || c.opensWithChoice()) {
		patterns = append(patterns, anyPattern)
	}
	return patterns
}

// opensWithChoice holds for "Postgres it is for the ledger": a user starts with a word that is new, and does not speak of themselves.
func (c *candidate) opensWithChoice() bool {
	if !c.isUsers() || len(c.features) == 0 || c.cues.hasAny(selfCue|listenerCue|courtesyCue) {
		return false
	}
	first := c.features[0]
	return first.isSubject() && !first.isCommonWord && first.quotes == 1
}

// linkTo notes a later statement with the same subject, unless that one word is all they share and a common one.
func (c *candidate) linkTo(later *candidate, subject *feature) {
	if later == nil || later.value == c.value && c.value != nil {
		return
	}
	isMereTalk := c.isUsers() && !later.isUsers() && !c.hasValueLike(later)
	if !subject.isName() && !isSameSubject(subject.quotes, c.subjectsSharedWith(later), isMereTalk) {
		return
	}
	if !slices.Contains(c.newer, later.index) {
		c.newer = append(c.newer, later.index)
	}
	if subject.isName() && c.source < requested && c.hasValueLike(later) && c.value.Class == term.Value {
		c.giveWayTo(later)
	}
}

// isSameSubject judges two statements that share so many subjects, one of which has so many uses in all.
// One word does not make the assistant's mere talk, which has no such value, replace what the user has set.
func isSameSubject(uses, shared int, isMereTalk bool) bool {
	const mostUsesOfRare = 8
	return shared >= 2 || uses <= mostUsesOfRare && !isMereTalk
}

func (c *candidate) hasValueLike(other *candidate) bool {
	return c.value != nil && other.value != nil && c.pattern == other.pattern
}

// giveWayTo puts a quote last, as a later one repeats it or surely replaces its value. That one takes over its duty to be kept.
func (c *candidate) giveWayTo(later *candidate) {
	const factor = 0.2
	if !c.isSuperseded {
		c.worth *= factor
	}
	c.isSuperseded = true
	later.leastPriority = max(later.leastPriority, c.leastPriority)
	later.priority = max(later.priority, c.leastPriority)
	c.leastPriority = optional
	c.priority = optional
}

func (c *candidate) subjectsSharedWith(other *candidate) (count int) {
	for _, f := range c.features {
		if f.isSubject() && slices.Contains(other.features, f) {
			count++
		}
	}
	return count
}

// isPlainValue tells a port, version, date or ticket from a place in code or a hash.
func isPlainValue(t term.Term) bool {
	const shortestHash = 7
	if t.Class != term.Value {
		return false
	}
	value := t.Text
	isHash := len(value) >= shortestHash && strings.Trim(value, "0123456789abcdef") == "" && strings.ContainsFunc(value, unicode.IsLetter)
	name, line, hasLine := strings.Cut(value, ":")
	isPlace := hasLine && strings.Trim(line, "0123456789-:") == "" && strings.Count(name, ".") == 1
	return !isHash && !isPlace
}

// patternOf tells a number from a version, a name, a path, a URL or an address: "9", "a9.9.9", "a-a", "/", ":/", "@".
func patternOf(value string) string {
	if at := strings.IndexAny(value, "/@"); at >= 0 {
		if strings.HasSuffix(value[:at], ":") {
			return value[at-1 : at+1]
		}
		return value[at : at+1]
	}
	var pattern []rune
	for _, r := range value {
		if unicode.IsDigit(r) {
			r = '9'
		} else if unicode.IsLetter(r) {
			r = 'a'
		}
		if len(pattern) == 0 || pattern[len(pattern)-1] != r {
			pattern = append(pattern, r)
		}
	}
	return string(pattern)
}
