package memoryfolder

import (
	"strings"
	"unicode/utf8"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/term"
	"lcmd/memoryfile"
)

const (
	// longestLine is the most characters that Claude Code wants in a line of the index.
	longestLine = 200
	// shortestHook is the fewest bytes after a link that still tell the agent when to open the file.
	shortestHook = 40
	// goesOn tells the agent that the file has more.
	goesOn = " …"
)

func (f *Folder) findLongLines() {
	for i, line := range f.index.lines {
		if !line.IsProse || utf8.RuneCountInString(line.Text) <= longestLine {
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

func (f *Folder) shortening(l link) *mend {
	t := f.topicAt(l.file)
	if t == nil {
		return nil
	}
	text := f.index.lines[l.line].Text
	short := t.shortened(text, l.end)
	if short == text {
		return nil
	}
	return &mend{Splice: f.index.replacing(l.line, 0, len(text), short), group: string(LongLine)}
}

// shortened ends the topic's overlong entry after a clause, if the topic has the rest and that is no rule.
// What an entry says of feedback or of the user always binds. Its link ends at linkEnd.
func (t *topic) shortened(entry string, linkEnd int) string {
	if utf8.RuneCountInString(entry) <= longestLine || t.kind == "feedback" || t.kind == "user" {
		return entry
	}
	end := lastClauseEnd(entry)
	if rest := entry[end:]; end < linkEnd+shortestHook || memoryfile.MayHoldRule(rest) || !t.covers(rest) {
		return entry
	}
	return entry[:end] + goesOn
}

var clauseEnd = lazy.Compile(`[.!?] \p{Lu}|; | [—–] |[。；！？]`)

// lastClauseEnd returns the end of the last clause that fits in a line, or 0.
func lastClauseEnd(line string) (end int) {
	for _, at := range clauseEnd().FindAllStringIndex(line, -1) {
		head := line[:at[0]]
		if utf8.RuneCountInString(head+goesOn) > longestLine {
			break
		}
		if isBalanced(head) {
			end = at[0]
		}
	}
	return end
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
