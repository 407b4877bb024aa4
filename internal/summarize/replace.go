package summarize

import (
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/text/prose"
	"lcmd/internal/text/term"
)

// topic is shared by the quotes that give one subject the same kind of value. The pattern is empty for a decision in plain words.
type topic struct {
	subject *feature
	pattern string
}

// linkReplacements ties each value to the newest statements that may have replaced it, so that an old value never stands alone.
func (r *ranking) linkReplacements() {
	type saying struct{ label, text string }
	said := make(map[saying]bool, len(r.candidates))
	newest := map[topic]*candidate{}
	for i := range slices.Backward(r.candidates) {
		c := &r.candidates[i]
		if c.weight == 0 {
			continue
		}
		// "Yes" means something else each time.
		const shortestRepeat = 3
		c.isSuperseded = said[saying{c.label, c.text}] && len(c.features) >= shortestRepeat
		said[saying{c.label, c.text}] = true
		pattern, statesSomething := c.pattern()
		if !statesSomething {
			continue
		}
		for _, f := range c.features {
			if !f.isSubject() || f == c.value {
				continue
			}
			c.linkTo(newest[topic{f, pattern}], f)
			if pattern != "" {
				c.linkTo(newest[topic{f, ""}], f)
			}
			if newest[topic{f, pattern}] == nil {
				newest[topic{f, pattern}] = c
			}
		}
	}
}

// pattern returns the kind of value that a quote states, if it states one or a user's decision.
func (c *candidate) pattern() (string, bool) {
	switch {
	case prose.IsQuestion(c.text):
		return "", false
	case c.value == nil:
		return "", c.isUsers() && c.cues.hasAny(decisionCue)
	case c.isUsers() || isPlainValue(c.value.Term):
		return patternOf(c.value.Text), true
	}
	return "", false
}

// linkTo notes a later statement with the same subject, unless that one word is all they share and a common one.
func (c *candidate) linkTo(later *candidate, subject *feature) {
	const mostUsesOfRare = 8
	if later == nil || later.value == c.value && c.value != nil {
		return
	}
	isNamed := subject.Class == term.Name && !subject.isCommonWord
	if c.subjectsSharedWith(later) < 2 && !isNamed && subject.quotes > mostUsesOfRare {
		return
	}
	if !slices.Contains(c.newer, later.index) {
		c.newer = append(c.newer, later.index)
	}
	hasLikeValue := c.value != nil && later.value != nil && c.value.Class == term.Value
	c.isSuperseded = c.isSuperseded || isNamed && hasLikeValue && c.source != requested && c.source != vetoed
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
