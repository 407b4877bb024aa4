package memoryfolder

import (
	"strings"
	"unicode/utf8"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/term"
)

// LongestLine is the most characters that Claude Code wants in a line of the index.
const LongestLine = 200

// goesOn tells the agent that the file has more.
const goesOn = " …"

func (f *Folder) findLongLines() {
	for i, line := range f.index.lines {
		if !line.IsProse || utf8.RuneCountInString(line.Text) <= LongestLine {
			continue
		}
		fault := Fault{Kind: LongLine, Line: i + 1}
		if l, isEntry := f.index.entryOf(i); isEntry {
			fault.File = l.file
			fault.mend = f.shortening(l)
		}
		f.faults = append(f.faults, fault)
	}
}

// shortening cuts an entry short if its file has what is cut. The entry for a piece of feedback is a rule, and stays whole.
func (f *Folder) shortening(l link) *mend {
	t := f.topicAt(l.file)
	if t == nil || t.kind == "feedback" || t.kind == "user" {
		return nil
	}
	text := f.index.lines[l.line].Text
	short := shortened(text, l.end+len(" — "))
	if short == text || !t.covers(text[len(short)-len(goesOn):]) {
		return nil
	}
	return &mend{Splice: f.index.replacing(l.line, 0, len(text), short)}
}

var clauseEnd = lazy.Compile(`[.;!?] | [—–] |[。；！？]`)

// shortened ends an overlong line at the last clause that fits, after the place from. It returns a line with no such clause as it is.
func shortened(line string, from int) string {
	if utf8.RuneCountInString(line) <= LongestLine {
		return line
	}
	short := line
	for _, at := range clauseEnd().FindAllStringIndex(line, -1) {
		head := line[:at[0]]
		if at[0] > from && isBalanced(head) && utf8.RuneCountInString(head+goesOn) <= LongestLine {
			short = head + goesOn
		}
	}
	return short
}

// isBalanced reports whether text closes each bracket, quotation, code span and bold run that it opens.
func isBalanced(text string) bool {
	count := func(mark string) int { return strings.Count(text, mark) }
	return count("(") == count(")") && count("（") == count("）") && count("`")%2 == 0 && count("**")%2 == 0 && count(`"`)%2 == 0
}

// covers reports whether the topic has every name and value of text, and nearly all of its other words.
func (t *topic) covers(text string) bool {
	own := fold(t.description + "\n" + t.body)
	words, missing := 0, 0
	for word := range term.All(text) {
		if word.Class == term.ShortWord {
			continue
		}
		words++
		switch folded := fold(word.Text); {
		case strings.Contains(own, folded):
		case word.Class >= term.Name:
			return false
		case !strings.Contains(own, prose.Stem(folded)):
			missing++
		}
	}
	return missing*10 <= words
}
