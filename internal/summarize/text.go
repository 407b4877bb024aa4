package summarize

import (
	"slices"
	"strings"

	"lcmd/internal/ledger"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/tokens"
)

const (
	// A longer sentence is quoted in pieces, with a gap where each was cut.
	longestSentence = 90
	// none is the index of no quote.
	none = -1
)

// writing is one message as it is being split into quotes.
type writing struct {
	*reader
	// base has the fields that all its quotes share.
	base  quote
	first int
	// parents are the headings, lead-ins and list items that the next line may stand under, the outermost first.
	parents []parent
	// previous is the sentence that the next may go on from.
	previous int
	// isInList is set after a lead-in or an item, when a further item joins their block.
	isInList bool
	// isQuoting is set in a line that repeats someone else's words.
	isQuoting bool
}

// parent is a quote with the lines under it. A deeper one has a greater level.
type parent struct{ index, level int }

// Levels of the outline. A list item's is itemLevel plus its indentation.
const (
	boldLevel   = 7
	leadInLevel = 8
	itemLevel   = 10
)

// addText splits a message into quotes. Code is left out, unless a user typed it: their bulk has been cut already.
func (r *reader) addText(base quote, text string) {
	w := writing{reader: r, base: base, first: len(r.quotes), previous: none}
	var code []string
	for line, inFence := range ledger.Lines(text) {
		switch {
		case prose.IsFence(line):
			w.endCode(code)
			code = nil
		case !inFence:
			w.addLine(line, levelOf(line))
		case base.isUsers():
			w.addLine(line, itemLevel)
		default:
			code = append(code, line)
		}
	}
	for i := w.first; i < len(r.quotes) && !base.isUsers(); i++ {
		if q := &r.quotes[i]; !isStatement(q.text) || q.source == concluded && isMereIntention(q.text) {
			q.weight = 0
		}
	}
}

// endCode quotes a block that only sets off the value which its lead-in announces. Nothing goes on from any other.
func (w *writing) endCode(code []string) {
	if code == nil {
		return
	}
	isAnnounced := w.previous != none && isLeadIn(w.quotes[w.previous].text)
	if len(code) == 1 && isAnnounced && isLoneValue(code[0]) {
		w.addLine(code[0], leadInLevel)
		return
	}
	if isAnnounced {
		w.quotes[w.previous].leadsToCode = true
	}
	w.previous = none
	w.isInList = false
}

func (w *writing) addLine(line string, level int) {
	text := plainText(line, level)
	switch isUsers := w.base.isUsers(); {
	case text == "":
		return
	case !isUsers && strings.Trim(text, "-*_= ") == "":
		w.parents = nil // a rule across the page
		return
	case !isUsers && !isQuotable(text, level):
		return
	}
	w.climbTo(level, text)
	start := len(w.quotes)
	w.startLine(line, level)
	switch {
	case level <= boldLevel:
		w.addHeading(text, level)
	case isRow(line):
		w.addRow(text)
	default:
		for sentence := range prose.Sentences(text) {
			w.addSentence(sentence)
		}
		w.noteParent(start, level)
	}
	w.isInList = level >= itemLevel || isLeadIn(text)
}

var struckOut = lazy.Compile(`~~[^~\s][^~]*~~`)

// plainText returns a line without the marks of Markdown that only shape it, and without what is struck out.
func plainText(line string, level int) string {
	text := prose.WithoutEmphasis(prose.WithoutBullet(strings.TrimLeft(line, "> \t")))
	if strings.Contains(text, "~~") {
		text = struckOut().ReplaceAllString(text, "")
	}
	if level < boldLevel {
		text = strings.TrimLeft(text, "# ")
	}
	return prose.OneLine(text)
}

func isQuotable(text string, level int) bool {
	if !strings.ContainsFunc(text, prose.IsWordRune) {
		return false
	}
	return level <= boldLevel || isRow(text) || ledger.IsProse(text) || isLoneValue(text) || labelledValue().MatchString(text)
}

// labelledValue is a line such as "Flight: LH 438, 10:35", which has too few words to pass for prose.
var labelledValue = lazy.Compile(`^\pL[\pL -]{0,30}: [^{};=]{1,80}$`)

// isLoneValue holds for a number, an address or their like that stands by itself.
func isLoneValue(text string) bool {
	const longest = 100
	isOneWord := len(text) <= longest && !strings.ContainsAny(strings.TrimSpace(text), " (){};")
	return isOneWord && (cuesOf(text).hasAny(valueCue) || strings.Trim(text, "0123456789.,:%") == "")
}

func (w *writing) startLine(line string, level int) {
	w.base.line = len(w.quotes) - w.first
	if level < itemLevel || !w.isInList {
		w.base.block = w.base.line
	}
	w.base.isItem = level >= itemLevel
	w.isQuoting = strings.HasPrefix(strings.TrimSpace(line), "> ")
	w.base.bullet = ""
	if level > itemLevel {
		w.base.bullet = "  "
	}
	if prose.WithoutBullet(line) != strings.TrimSpace(line) {
		w.base.bullet += "- "
	}
}

// addHeading adds a heading, which is quoted only above its text.
// It needs the one above it, such as "Rejected", unless that is a mere title.
func (w *writing) addHeading(text string, level int) {
	start := len(w.quotes)
	w.addSentence(strings.TrimSuffix(text, ":") + ":")
	if q := &w.quotes[start]; !q.isUsers() {
		q.weight = 0
		if len(w.parents) == 1 && w.isTitle(w.parents[0]) {
			q.needs = nil
		}
	}
	w.parents = append(w.parents, parent{start, level})
}

func (w *writing) isTitle(p parent) bool {
	text := w.quotes[p.index].text
	return titles.Starts(text) || p.level == 1 && p.index == w.first && !isOffer(text)
}

// noteParent notes that further lines may stand under the one whose first quote is start.
func (w *writing) noteParent(start, level int) {
	if level >= itemLevel {
		w.parents = append(w.parents, parent{start, level})
		return
	}
	// With a colon or without, the sentence before a list may say that none of it is to be done.
	w.parents = append(w.parents, parent{len(w.quotes) - 1, leadInLevel})
}

func (w *writing) isInOffer() bool {
	return slices.ContainsFunc(w.parents, func(p parent) bool { return isOffer(w.quotes[p.index].text) })
}

// levelOf says how deep in the outline a line stands: a heading, bold text alone, a paragraph, or an item.
func levelOf(line string) int {
	text := strings.TrimSpace(line)
	title := strings.TrimLeft(text, "#")
	bare := strings.TrimSuffix(text, ":")
	isBold := strings.HasPrefix(bare, "**") && strings.HasSuffix(bare, "**") && strings.Count(bare, "**") == 2
	switch {
	case title != text && strings.HasPrefix(title, " "):
		return min(len(text)-len(title), boldLevel-1)
	case isBold && !isStatement(strings.Trim(bare, "*")+":"):
		return boldLevel
	case prose.IsListItem(line), isRow(line):
		return itemLevel + len(line) - len(strings.TrimLeft(line, " \t"))
	}
	return leadInLevel
}

// climbTo leaves the parents that a line at a level does not stand under.
func (w *writing) climbTo(level int, text string) {
	// "The cause is this:" can lead in to a paragraph as well as to a list.
	if last := len(w.parents) - 1; level == leadInLevel && last >= 0 && w.parents[last].index == w.previous && !isLeadIn(text) {
		if isLeadIn(w.quotes[w.previous].text) && w.parents[last].level == leadInLevel {
			return
		}
	}
	// Bold text heads only its list, and a paragraph after that is free of it.
	if level == leadInLevel && w.isInList && w.previous != none && w.quotes[w.previous].line != w.quotes[w.previous].block {
		level = boldLevel
	}
	for len(w.parents) > 0 && w.parents[len(w.parents)-1].level >= level {
		w.parents = w.parents[:len(w.parents)-1]
	}
}

func (w *writing) addSentence(sentence string) {
	goesOn := continuations.Starts(sentence)
	for lead := ""; sentence != ""; lead = ledger.Gap {
		q := w.base
		q.position = len(w.quotes) - w.first
		q.text, sentence = tokens.Cut(sentence, longestSentence)
		q.text = lead + strings.TrimSpace(q.text)
		if sentence != "" {
			q.text += ledger.Gap
		}
		if w.isQuoting {
			q.text = "> " + q.text
		}
		i := w.add(q)
		w.place(i, goesOn || lead != "")
		w.previous = i
	}
}

// place ties a new quote to what it stands under, and weighs it by that.
func (w *writing) place(i int, goesOn bool) {
	q := &w.quotes[i]
	if len(w.parents) > 0 {
		w.tie(i, w.parents[len(w.parents)-1].index)
	}
	const danglingFactor = 0.4
	switch {
	case !goesOn:
	case w.previous != none && (q.isUsers() || !isInterjection(w.quotes[w.previous].text)):
		w.tie(i, w.previous)
	case q.source != requested && q.source != vetoed:
		q.weight *= danglingFactor // it speaks of code, of a tool's output or of another's words
	}
	if q.isUsers() {
		return
	}
	// Of the choices that were offered, the user's reply names the one that counts.
	const offerFactor, itemFactor = 0.3, 0.8
	for _, p := range w.parents {
		if p.level >= leadInLevel {
			q.weight *= itemFactor
		}
	}
	if isOffer(q.text) || w.isInOffer() {
		q.weight *= offerFactor
	}
}

// addRow quotes a row of a table, which needs the row of column names.
func (w *writing) addRow(text string) {
	const rowFactor = 0.4
	start := len(w.quotes)
	w.addSentence(text)
	isHeader := start == w.first || !isRow(w.quotes[start-1].text)
	w.quotes[start].weight *= rowFactor
	if isHeader {
		w.quotes[start].weight = 0
		w.parents = append(w.parents, parent{start, itemLevel - 1})
	}
}
