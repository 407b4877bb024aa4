package verify

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/literals"
)

var (
	groupedNumber = lazy.Compile(`\d{1,3}(?:[,.' ]\d{3})+\b|\d+,\d+|\d+(?:\.\d+)?k\b`)
	roundNumber   = lazy.Compile(`\b(\w+) (hundred|thousand|million)\b`)
	noCents       = lazy.Compile(`\.00\b`)
	// "3 files" or "12 tool calls"
	countedThings = lazy.Compile(`\b(\d\d?) (?:[a-z]*[a-rt-z] )??([a-z]{2,})s\b`)

	numberWords = strings.Fields(`zero one two three four five six seven eight nine ten
		eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty`)
	zeros = map[string]string{"hundred": "00", "thousand": "000", "million": "000000"}
)

// numberHints spare most lines the patterns for numbers in another form.
var numberHints = func() literals.Set {
	hints := slices.Collect(maps.Keys(zeros))
	for _, digit := range strings.Split("0123456789", "") {
		hints = append(hints, digit+",", digit+".", digit+"'", digit+"k")
		for _, next := range strings.Split("0123456789", "") {
			hints = append(hints, digit+" "+next)
		}
	}
	return literals.New(hints)
}()

func (e *evidence) findNumbers() map[string]bool {
	numbers := map[string]bool{}
	for n, word := range numberWords {
		numbers[strconv.Itoa(n)] = e.holds(word)
	}
	for line := range strings.Lines(e.text) {
		if numberHints.In(line) == 0 {
			continue
		}
		for _, number := range groupedNumber().FindAllString(line, -1) {
			numbers[plainNumber(number)] = true
		}
		for _, m := range roundNumber().FindAllStringSubmatch(line, -1) {
			numbers[inDigits(m[1])+zeros[m[2]]] = true
		}
	}
	for _, date := range e.referenceDates() {
		numbers[strconv.Itoa(date.Year()-1)] = true
		numbers[strconv.Itoa(date.Year()+1)] = true
	}
	return numbers
}

func (e *evidence) holdsGroupedNumber(match []string) bool {
	number := plainNumber(match[0])
	return e.numbers()[number] || e.holds(number)
}

// mayHaveCounted reports whether a model could have counted a match of countedThings for itself:
// the source names the thing at least so many times, and it is no unit.
func (e *evidence) mayHaveCounted(match []string) bool {
	count, _ := strconv.Atoi(match[1])
	thing := match[2]
	_, isUnit := units[thing]
	return !isUnit && strings.Count(e.text, " "+thing) >= count
}

// plainNumber returns a number without its grouping: 1,250 and 1.25k are 1250, and 1,5 is 1.5.
func plainNumber(text string) string {
	if thousands, ok := strings.CutSuffix(text, "k"); ok {
		n, _ := strconv.ParseFloat(thousands, 64)
		return strconv.FormatFloat(n*1000, 'f', -1, 64)
	}
	comma := strings.LastIndexByte(text, ',')
	if comma >= 0 && len(text[comma+1:]) != 3 {
		return strings.ReplaceAll(text, ",", ".")
	}
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsDigit(r) }), "")
}

// ungrouped writes 1,250 as 1250. It runs on every line of a source, so it uses no pattern.
func ungrouped(text string) string {
	for at := 1; at+3 < len(text); at++ {
		if text[at] == ',' && isDigit(text[at-1]) && strings.Trim(text[at+1:at+4], "0123456789") == "" {
			text = text[:at] + text[at+1:]
		}
	}
	return text
}

func inDigits(number string) string {
	if n := slices.Index(numberWords, number); n >= 0 {
		return strconv.Itoa(n)
	}
	return strings.ReplaceAll(number, ",", "")
}
