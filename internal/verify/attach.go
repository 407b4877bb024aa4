package verify

import (
	"maps"
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/term"
)

// Kinds of value that can be mistaken for one another: an amount, a hash or a colour, and a ticket.
var shapes = []lazy.Regexp{
	lazy.Compile(`^\d\d+$`),
	lazy.Compile(`^[0-9a-f]{6,40}$`),
	lazy.Compile(`^[a-z]{2,}-\d+$`),
}

const amountShape = 0

// valuesIn returns the values of a text, in lower case and without grouping, with their shapes.
func valuesIn(text string) map[string]int {
	if !hasDigit(text) {
		return nil
	}
	values := map[string]int{}
	_, text = cutMarker(text)
	for t := range term.All(ungrouped(strings.ToLower(text))) {
		if !hasDigit(t.Text) {
			continue
		}
		shape := slices.IndexFunc(shapes, func(shape lazy.Regexp) bool { return shape().MatchString(t.Text) })
		if shape != none {
			values[t.Text] = shape
		}
	}
	return values
}

// misattached finds that a clause gives one thing the value of another.
func (r *record) misattached(clause string) []int {
	values := valuesIn(clause)
	if len(values) != 1 {
		return nil
	}
	for value, shape := range values {
		return r.rivalOf(value, shape, clause)
	}
	return nil
}

// rivalOf returns the line that says what the clause says, with another value. The lines that have this value must be about something else.
func (r *record) rivalOf(value string, shape int, clause string) []int {
	valueKeys := keysOf(value)
	topic := slices.DeleteFunc(r.topic(clause), func(key string) bool { return slices.Contains(valueKeys, key) })
	own := slices.DeleteFunc(slices.Clone(r.linesWith(valueKeys[len(valueKeys)-1])), func(i int) bool {
		_, holds := valuesIn(r.lines[i].text)[value]
		return !holds
	})
	if len(own) == 0 {
		return nil
	}
	s := r.supportFor(topic)
	_, ownShare := best(s.lines, func(i int) bool { return slices.Contains(own, i) })
	rival, share := best(s.lines, func(i int) bool {
		isParallel := func(j int) bool { return r.areParallel(i, j, shape) }
		return s.lines[i] >= half && !slices.Contains(own, i) && slices.ContainsFunc(own, isParallel)
	})
	if rival == none || ownShare >= share*4/5 {
		return nil
	}
	// Outside one table, a word or two in common prove nothing.
	const fewestKeys = 3
	inOneTable := slices.ContainsFunc(own, func(i int) bool { return r.lines[i].turn == r.lines[rival].turn })
	if !inOneTable && len(topic) < fewestKeys {
		return nil
	}
	return []int{rival}
}

// areParallel reports whether two lines give values of one shape as the rows of a table do. Amounts in two turns
// are not compared: the later may have replaced the earlier, as in "make that 9443".
func (r *record) areParallel(rival, own, shape int) bool {
	a, b := r.lines[rival], r.lines[own]
	rivals := valuesIn(a.text)
	if !slices.Contains(slices.Collect(maps.Values(rivals)), shape) || !r.isRow(rival, shape) || !r.isRow(own, shape) {
		return false
	}
	return shape != amountShape || a.turn == b.turn && len(rivals) == 1 && len(valuesIn(b.text)) == 1
}

// isRow holds for an item of a list and a line of output. An amount in a long line of output is mostly the line's number.
func (r *record) isRow(line, shape int) bool {
	const mostColumns = 3
	text := r.lines[line].text
	if r.turnOf(line).isProgram() {
		return shape != amountShape || len(strings.Fields(text)) <= mostColumns
	}
	marker, _ := cutMarker(text)
	return marker != "" || strings.HasPrefix(text, "|")
}
