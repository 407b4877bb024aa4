package summarize

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"lcmd/internal/ascii"
	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
)

// WithoutInventions returns a summary less each sentence that names an
// identifier, path, URL or number for which source gives no ground, or that
// gives an order which nobody in source gave.
func WithoutInventions(summary, source string) string {
	e := &evidence{text: ascii.Lower(source)}
	var kept []string
	for line := range strings.SplitSeq(summary, "\n") {
		marker := listMarker().FindString(line)
		var sentences []string
		whole := true
		for sentence := range splitLine(line[len(marker):], true) {
			if e.supports(sentence) {
				sentences = append(sentences, sentence)
			} else {
				whole = false
			}
		}
		if rest := strings.TrimSpace(strings.Join(sentences, " ")); whole {
			kept = append(kept, line)
		} else if rest != "" {
			kept = append(kept, marker+rest)
		}
	}
	return strings.TrimSpace(strings.Join(kept, "\n"))
}

var listMarker = lazy.Compile(`^[\s#*]*(?:[-*•]|\d{1,3}[.)])\s+`)

// evidence is a source in lower case, with indexes that are built when first needed.
type evidence struct {
	text      string
	lastFound int
	numbers   map[string]bool
	days      map[string]bool // as "MM-DD"
	dates     []time.Time
	// digits is the text without the punctuation of phone numbers.
	digits string
	units  map[measure][]string
}

func (e *evidence) supports(sentence string) bool {
	lower := ascii.Lower(sentence)
	overrides, hasDigit := message.Overrides(lower), strings.ContainsAny(sentence, "0123456789")
	if !overrides && !hasDigit && !namesValue(sentence) || e.holds(lower) {
		return true
	}
	if overrides && !strings.Contains(e.text, strings.Trim(lower, ".! ")) {
		return false
	}
	// A day is checked with its month: its number alone is somewhere in any long source.
	if hasDigit {
		for _, date := range writtenDay().FindAllString(sentence, -1) {
			if date = strings.ToLower(date); !e.holds(date) {
				if e.index(); strings.TrimSpace(e.withoutReformatted(date)) != "" {
					return false
				}
			}
		}
	}
	if hasDigit && e.changesUnit(lower) {
		return false
	}
	var unknown []term
	for t := range terms(sentence) {
		if t.class >= shortNumber && !e.holds(strings.ToLower(t.text)) {
			unknown = append(unknown, t)
		}
	}
	if unknown == nil {
		return true
	}
	e.index()
	rest := e.withoutReformatted(lower)
	for t := range terms(rest) {
		text := strings.TrimSuffix(strings.TrimSuffix(t.text, "'s"), "’s")
		isInQuestion := t.class >= shortNumber || slices.ContainsFunc(unknown, func(u term) bool { return strings.EqualFold(u.text, t.text) })
		if isInQuestion && !e.holdsParts(text) {
			return false
		}
	}
	return true
}

func namesValue(sentence string) bool {
	for t := range terms(sentence) {
		if t.class >= shortNumber {
			return true
		}
	}
	return false
}

// holds reports whether the source has text, not as a part of a longer word or number.
func (e *evidence) holds(text string) bool {
	// A summary follows the order of its source, so what it names next is usually near.
	return e.holdsFrom(e.lastFound, text) || e.lastFound > 0 && e.holdsFrom(0, text)
}

func (e *evidence) holdsFrom(start int, text string) bool {
	sameRun := func(a, b byte) bool {
		return isDigit(a) && isDigit(b) || 'a' <= a && a <= 'z' && 'a' <= b && b <= 'z'
	}
	for at := start; text != ""; at++ {
		found := strings.Index(e.text[at:], text)
		if found < 0 {
			break
		}
		at += found
		end := at + len(text)
		endsVersion := at > 1 && e.text[at-1] == '.' && sameRun(e.text[at-2], text[0]) && isDigit(text[0]) && strings.Contains(text, ".")
		if !endsVersion && (at == 0 || !sameRun(e.text[at-1], text[0])) && (end == len(e.text) || !sameRun(e.text[end], text[len(text)-1])) {
			e.lastFound = at
			return true
		}
	}
	return false
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

var (
	// 30s, 5gb, 3-day, 2nd, v2
	numberWithUnit = lazy.Compile(`^v?(\d+(?:\.\d+)*)(?:-?\pL{1,8}|%)?$`)
	// 10-20, 80/443, host:8080, key=value, read/write
	joinedPair   = lazy.Compile(`^(?:(\d[\d.]*)-(\d[\d.]*\pL*)|([^/:=]+)[/:=]([^/:=]+))$`)
	hostAndPort  = lazy.Compile(`^([a-z-]+):\d{2,5}$`)
	phoneNumber  = lazy.Compile(`^\d[\d-]{7,}$`)
	phoneMarks   = strings.NewReplacer(" ", "", "-", "", "(", "", ")", "", ".", "")
	abbreviation = lazy.Compile(`^(?:\pL{1,2}\.)+\pL{1,2}$`)
)

func (e *evidence) holdsParts(text string) bool {
	if e.holds(text) || abbreviation().MatchString(text) || e.holds(strings.TrimSuffix(text, "s")) {
		return true
	}
	if m := numberWithUnit().FindStringSubmatch(text); m != nil {
		return e.holds(m[1]) || e.numbers[m[1]]
	}
	if phoneNumber().MatchString(text) && strings.Contains(e.digits, phoneMarks.Replace(text)) {
		return true
	}
	if m := hostAndPort().FindStringSubmatch(text); m != nil && m[1] != "port" && !e.holds(m[1]) {
		return false
	}
	m := joinedPair().FindStringSubmatch(text)
	isFileName := m != nil && strings.Contains(text, "/") && strings.ContainsAny(m[4], "._")
	return m != nil && !isFileName && !slices.ContainsFunc([]string{m[1] + m[3], m[2] + m[4]}, func(part string) bool {
		return strings.ContainsFunc(part, func(r rune) bool { return !unicode.IsLetter(r) && r != '-' }) && !e.holdsParts(part)
	})
}

const (
	monthNames   = `jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec`
	capitalMonth = `(?:January|February|March|April|May|June|July|August|September|October|November|December)`
)

var (
	groupedNumber = lazy.Compile(`\d{1,3}(?:[,.' ]\d{3})+\b|\d+,\d+|\d+(?:\.\d+)?k\b`)
	anyDate       = lazy.Compile(`\b(?:(\d{4})(?:[-/]|年 ?))?(\d\d?)(?:[-/.]|月 ?)(\d\d?)(?:[-/.](\d{4}))?(?:日|t|\b)|` +
		`\b(?:(\d\d?)(?:st|nd|rd|th|\.)? (?:of )?)?(` + monthNames + `)[a-z]*\.?(?: (\d\d?)(?:st|nd|rd|th)?\b)?`)
	writtenDay = lazy.Compile(`\b(?:\d\d?(?:st|nd|rd|th)? (?:of )?` + capitalMonth + `|` + capitalMonth + ` \d\d?(?:st|nd|rd|th)?)\b`)
	year       = lazy.Compile(`\b(?:19|20)\d\d\b`)
	clockTime  = lazy.Compile(`\b(\d\d?)(?::(\d\d))? ?([ap])\.?m\b|\b(\d\d?):(\d\d)\b`)
	// What a model can count for itself in a record.
	count = lazy.Compile(`\b\d\d? (?:[a-z]+ )?(?:file|test|message|error|call|command|commit|edit|change|step|item|task|issue|attempt|question|topic|option|` +
		`function|warning|failure|bug|fixe|check|heartbeat|decision|turn|session|result|participant)s\b`)
	// One group for each month, as other languages begin it.
	foreignDay = lazy.Compile(`\b(\d\d?)(?:\.|er)? (?:de )?(?:(янв|ene|genn)|(фев|f[eé]v)|(мар|mär|maart)|(апр|abr|avr)|(ма[йя]|mai|magg|mei)|(июн|juin|giu)|` +
		`(июл|juil|lug)|(авг|agos|aoû)|(сен|sete|sette)|(окт|okt|otto|outu)|(ноя)|(дек|dez|déc|dic))`)
	roundNumber = lazy.Compile(`\b(\w+) (hundred|thousand|million)\b`)
	noCents     = lazy.Compile(`\.00\b`)
	relative    = lazy.Compile(`yesterday|tomorrow|tonight|\bago\b|\b(?:last|next|this) (?:night|week|year|\w+day)|gestern|morgen|вчера|завтра|昨|明[天日]`)
)

var numberWords = strings.Fields(`zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty`)

// plainNumber returns a number without its grouping: 1,250 and 1.25k are 1250, and 1,5 is 1.5.
func plainNumber(text string) string {
	if thousands, ok := strings.CutSuffix(text, "k"); ok {
		n, _ := strconv.ParseFloat(thousands, 64)
		return strconv.FormatFloat(n*1000, 'f', -1, 64)
	}
	if comma := strings.LastIndexByte(text, ','); comma >= 0 && len(text)-comma != 4 {
		return strings.ReplaceAll(text, ",", ".")
	}
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsDigit(r) }), "")
}

// daysOf returns the readings of a match of anyDate as "MM-DD".
func daysOf(m []string) []string {
	format := func(month, day string) string { return fmt.Sprintf("%02s-%02s", month, day) }
	switch {
	case m[6] != "" && m[5]+m[7] != "":
		return []string{format(strconv.Itoa(strings.Index(monthNames, m[6])/4+1), (m[5] + m[7])[:max(len(m[5]), len(m[7]))])}
	case m[1] != "" || strings.Contains(m[0], "月"):
		return []string{format(m[2], m[3])}
	case m[4] != "":
		return []string{format(m[2], m[3]), format(m[3], m[2])}
	}
	return nil
}

func (e *evidence) index() {
	if e.numbers != nil {
		return
	}
	e.numbers, e.days = map[string]bool{}, map[string]bool{}
	for _, number := range groupedNumber().FindAllString(e.text, -1) {
		e.numbers[plainNumber(number)] = true
	}
	for n, word := range numberWords {
		e.numbers[strconv.Itoa(n)] = e.holds(word)
	}
	e.digits = phoneMarks.Replace(e.text)
	for _, m := range roundNumber().FindAllStringSubmatch(e.text, -1) {
		e.numbers[inDigits(m[1])+map[string]string{"hundred": "00", "thousand": "000", "million": "000000"}[m[2]]] = true
	}
	for _, m := range foreignDay().FindAllStringSubmatch(e.text, -1) {
		month := slices.IndexFunc(m[2:], func(name string) bool { return name != "" }) + 1
		e.days[fmt.Sprintf("%02d-%02s", month, m[1])] = true
	}
	for _, m := range anyDate().FindAllStringSubmatch(e.text, -1) {
		for _, day := range daysOf(m) {
			if date, err := time.Parse(time.DateOnly, m[1]+"-"+day); err == nil && !e.days[day] {
				e.dates = append(e.dates, date)
			}
			e.days[day] = true
		}
	}
	// "Yesterday" and "last year" may honestly be written out.
	if relative().MatchString(e.text) {
		const reach = 8
		for _, date := range e.dates {
			for offset := -reach; offset <= reach; offset++ {
				e.days[date.AddDate(0, 0, offset).Format("01-02")] = true
			}
			e.numbers[strconv.Itoa(date.Year()-1)], e.numbers[strconv.Itoa(date.Year()+1)] = true, true
		}
	}
}

// withoutReformatted blanks the dates, times, amounts and counts that the source gives in another form.
func (e *evidence) withoutReformatted(sentence string) string {
	blankIf := func(re lazy.Regexp, keep func(found string) string, isSupported func(m []string) bool) {
		sentence = re().ReplaceAllStringFunc(sentence, func(found string) string {
			if m := re().FindStringSubmatch(found); m != nil && isSupported(m) {
				return " " + keep(found) + " "
			}
			return found
		})
	}
	nothing := func(string) string { return "" }
	blankIf(anyDate, year().FindString, func(m []string) bool {
		return slices.ContainsFunc(daysOf(m), func(day string) bool { return e.days[day] })
	})
	blankIf(clockTime, nothing, func(m []string) bool {
		hour, _ := strconv.Atoi(m[1] + m[4])
		minutes := fmt.Sprintf("%02s", m[2]+m[5])
		if m[3] != "" {
			hour = hour%12 + map[string]int{"p": 12}[m[3]]
		}
		return slices.ContainsFunc([]string{"%02d:%s", "%d:%s"}, func(form string) bool { return e.holds(fmt.Sprintf(form, hour, minutes)) }) ||
			slices.ContainsFunc([]string{"%d:%s%sm", "%d:%s %sm", "%d%.0s%sm", "%d%.0s %sm"}, func(form string) bool {
				text := fmt.Sprintf(form, (hour+11)%12+1, minutes, "ap"[hour/12%2:][:1])
				return (minutes == "00" || strings.Contains(text, ":")) && e.holds(text)
			})
	})
	sentence = noCents().ReplaceAllString(sentence, "")
	blankIf(groupedNumber, nothing, func(m []string) bool { return e.numbers[plainNumber(m[0])] || e.holds(plainNumber(m[0])) })
	return count().ReplaceAllString(sentence, " ")
}
