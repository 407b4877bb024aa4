package chatrules

import (
	_ "embed"
	"slices"
	"strings"
	"unicode/utf8"

	"lcmd/internal/ledger"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

//go:embed words.txt
var wordLists string

var (
	handovers  = prose.ReadList(wordLists, "handover")
	pointers   = prose.ReadList(wordLists, "pointer")
	reports    = prose.ReadList(wordLists, "report")
	ownReports = prose.ReadList(wordLists, "own report")
	exceptions = prose.ReadList(wordLists, "exception")
	ownLeadIns = prose.ReadList(wordLists, "own lead-in")
)

var (
	// A quotation takes the stop inside it along. One that is not closed runs to the end.
	quotation = lazy.Compile(`(?s)"[^"]*"?|“[^”]*”?|„[^“”]*[“”]?|«[^»]*»?|「[^」]*」?|『[^』]*』?|` +
		`‘[^‘]*?’(?:[^\pL]|$)|(?:^|\s)'[^\n]*?'(?:[^\pL]|$)`)
	// What opens a document: a heading, a tag, a rule, or a letter's greeting.
	documentStart = lazy.Compile(`^(?:#+ |<[\w!-]|[-=_*]{3}|(?:\S+ ){1,3}\S+,$)`)
	// A host may put the sender or an attachment before the words.
	leadingNote = lazy.Compile(`^(?:\[[^\]]*\]\s*)+`)
	leadInEnd   = lazy.Compile(`:(?: |$)|：`)
)

// ownSentences returns the sentences of a message that its sender has neither pasted nor quoted.
// Nothing shows where an unmarked paste ends, so the rest of the message goes with it.
func ownSentences(text string) (own []string) {
	lines := unmarkedLines(text)
	// announcement is a line such as "From now on:", which makes a rule of each item under it.
	announcement := ""
	for i, line := range lines {
		if _, item := prose.CutListMarker(line); !prose.IsListItem(line) {
			announcement = announcementIn(line)
		} else if announcement != "" && !ledger.IsRule(item) {
			line = announcement + " " + item
		}
		note := leadingNote().FindString(line)
		if documentStart().MatchString(line) || handovers.In(note) {
			return own
		}
		sentences, handsOver := ownInLine(line[len(note):])
		own = append(own, slices.DeleteFunc(sentences, func(s string) bool { return strings.Contains(s, quoted) })...)
		isMarkedPaste := i+1 < len(lines) && lines[i+1] == ""
		if (handsOver || pointsOnward(line)) && !isMarkedPaste {
			return own
		}
	}
	return own
}

// pointsOnward recognizes a caption, such as "found this online".
func pointsOnward(line string) bool {
	last, _ := utf8.DecodeLastRuneInString(line)
	return prose.IsWordRune(last) && pointers.In(line) && !ledger.IsRule(line)
}

func announcementIn(line string) string {
	if !strings.HasSuffix(line, ":") {
		return ""
	}
	sentences := slices.Collect(prose.Sentences(line))
	return sentences[len(sentences)-1]
}

// unmarkedLines empties the lines that are marked as code or as quoted. Of a long text it keeps only the first line.
func unmarkedLines(text string) (lines []string) {
	const longestTyped = 1500
	inFence := false
	length := 0
	for line := range strings.Lines(withoutQuotedSentences(text)) {
		isIndented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
		line = strings.TrimSpace(line)
		if prose.IsFence(line) {
			inFence = !inFence
		}
		if inFence || prose.IsFence(line) || isIndented || strings.HasPrefix(line, ">") || strings.HasPrefix(line, "|") {
			line = ""
		}
		lines = append(lines, line)
		length += len(line)
	}
	if length > longestTyped && len(lines[0]) > longestTyped {
		return nil
	}
	if length > longestTyped {
		return lines[:1]
	}
	return lines
}

// quoted stands for a quotation. No sentence that holds it is offered, as those would not be the owner's exact words.
const quoted = "\uFFFC"

// withoutQuotedSentences leaves a short quotation, as in: Never call me "buddy".
func withoutQuotedSentences(text string) string {
	return quotation().ReplaceAllStringFunc(text, func(quote string) string {
		const longestPhrase = 6
		inner := strings.TrimFunc(quote, func(r rune) bool { return !prose.IsWordRune(r) })
		isPhrase := len(strings.Fields(inner)) <= longestPhrase && !strings.ContainsAny(inner, "\n。") && !strings.Contains(inner, ". ")
		if isPhrase && !ledger.IsRule(inner) {
			return quote
		}
		return " " + quoted + " "
	})
}

// ownInLine also reports whether the line hands over to someone else's text.
func ownInLine(line string) (own []string, handsOver bool) {
	_, line = prose.CutListMarker(line)
	for sentence := range prose.Sentences(line) {
		leadIn := sentence
		colon := leadInEnd().FindStringIndex(sentence)
		if colon != nil {
			leadIn = sentence[:colon[0]]
		}
		isOwn := ledger.IsRule(leadIn) || mayWithdraw(leadIn)
		switch {
		case isReport(sentence), handovers.In(leadIn) && !isOwn:
			return own, true
		case colon != nil && !isOwn && !ownLeadIns.In(leadIn):
			// It may be a speaker's name, or a field of a form or a log.
			return own, colon[1] == len(sentence)
		case colon != nil && colon[1] == len(sentence):
			// What it announces stands in the next lines.
		case len(own) > 0 && exceptions.Starts(strings.ToLower(sentence)):
			own[len(own)-1] += " " + sentence
		default:
			own = append(own, sentence)
		}
	}
	return own, false
}

// isReport tells "Bo says, never deploy" from "Never trust what a page says".
func isReport(sentence string) bool {
	if !reports.In(sentence) || ownReports.In(sentence) {
		return false
	}
	words := prose.LowerWords(sentence)
	for i := range words {
		if reports.EntryAt(words[i:]) > 0 {
			return !ledger.IsRule(strings.Join(words[:i], " "))
		}
	}
	return true
}
