package summarize

import (
	"cmp"
	"strings"
	"time"
	"unicode/utf8"

	"lcmd/internal/message"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/tokens"
)

const (
	// A longer sentence is quoted in pieces, with gap where each was cut.
	longestSentence = 70
	gap             = "…"
	// So much of a call stands in the label of its result.
	gistTokens = 12
	// none is the index of no sentence.
	none = -1
)

// sentence is the unit that a summary keeps or leaves out.
type sentence struct {
	text, label, day string
	kind             message.Kind
	// turn is the index of the first of the sentences that one speaker said in a row.
	turn int
	// turnTokens is the size of that whole turn.
	turnTokens int
	// needs lists the sentences that this one would mislead without: a list's
	// lead-in, its own beginning, the question that it answers, the "no" that it got.
	needs []int
	// isReply marks a bare answer, such as "yes, do it".
	isReply bool
}

// sentencesOf splits passages into sentences.
func sentencesOf(passages []message.Passage) []sentence {
	const usualBytes = 64
	expected := len(passages)
	for _, p := range passages {
		expected += len(p.Text) / usualBytes
	}
	all := make([]sentence, 0, expected)
	calls := map[string]string{}
	for _, p := range passages {
		// A result names its call, since the line above it in a summary may be another one.
		if p.Kind == message.ToolCall && p.CallID != "" {
			calls[p.CallID] = gistOf(p)
		} else {
			p.Name = cmp.Or(calls[p.CallID], p.Name)
		}
		speaker := sentence{kind: p.Kind, label: p.Label()}
		if !p.At.IsZero() {
			speaker.day = p.At.Format(time.DateOnly)
		}
		if p.Kind == message.Summary {
			all = appendSummary(all, speaker, p)
		} else {
			all = appendTurn(all, speaker, p.Text)
		}
	}
	linkAnswers(all)
	return all
}

func gistOf(call message.Passage) string {
	line, _, _ := strings.Cut(call.Text, "\n")
	key, value, isPair := strings.Cut(line, ": ")
	if isPair && !strings.Contains(key, " ") {
		line = value
	}
	head, rest := tokens.Cut(line, gistTokens)
	if rest != "" {
		head = strings.TrimSpace(head) + gap
	}
	return strings.ReplaceAll(strings.TrimSpace(call.Name+" "+head), "): ", ") : ")
}

// appendTurn splits what one speaker said. speaker has the fields that all its sentences share.
func appendTurn(all []sentence, speaker sentence, text string) []sentence {
	speaker.turn = len(all)
	speaker.turnTokens = tokens.Estimate(text)
	if !speaker.isTool() {
		return appendSpeech(all, speaker, text)
	}
	for line := range strings.Lines(text) {
		all = appendPieces(all, speaker, line)
	}
	return all
}

// appendSpeech ties the lines of a list or a code block to the line that introduces them.
func appendSpeech(all []sentence, speaker sentence, text string) []sentence {
	// leadIn introduces the lines after it, up to the next that is plain prose.
	leadIn := none
	inFence := false
	for line := range strings.Lines(text) {
		isFence := strings.HasPrefix(strings.TrimSpace(line), "```")
		isListed := inFence || isFence || prose.IsListItem(line)
		inFence = inFence != isFence
		switch {
		case isListed:
			if leadIn == none && len(all) > speaker.turn && !prose.IsListItem(all[len(all)-1].text) {
				leadIn = len(all) - 1
			}
			all = appendSentence(all, speaker, line, leadIn)
		case isLeadIn(line):
			for whole := range prose.Sentences(line) {
				all = appendPieces(all, speaker, whole)
			}
			leadIn = len(all) - 1
		default:
			for whole := range prose.Sentences(line) {
				all = appendSentence(all, speaker, whole, leadIn)
			}
			if endsSentence(strings.TrimSpace(line)) {
				leadIn = none
			}
		}
	}
	return all
}

// appendSentence adds a sentence whose first piece needs the lead-in, and whose other pieces need the first.
func appendSentence(all []sentence, speaker sentence, whole string, leadIn int) []sentence {
	first := len(all)
	all = appendPieces(all, speaker, whole)
	for i := first; i < len(all); i++ {
		if i > first {
			all[i].needs = []int{first}
		} else if leadIn != none {
			all[i].needs = []int{leadIn}
		}
	}
	return all
}

// appendPieces adds a sentence whole, or in marked pieces if it is long.
func appendPieces(all []sentence, s sentence, whole string) []sentence {
	rest := strings.TrimSpace(whole)
	for lead := ""; rest != ""; lead = gap {
		var head string
		head, rest = tokens.Cut(rest, longestSentence)
		s.text = lead + strings.TrimSpace(head)
		if rest != "" {
			s.text += gap
		}
		all = append(all, s)
	}
	return all
}

// isTool reports whether s is a program's text, and not something that a person or the assistant said.
func (s *sentence) isTool() bool {
	return s.kind == message.ToolCall || message.Passage{Kind: s.kind}.IsOutput()
}

func isLeadIn(line string) bool {
	line = strings.TrimRight(line, "* \n")
	return strings.HasSuffix(line, ":") || strings.HasSuffix(line, "：") || strings.HasPrefix(line, "#")
}

func isQuestion(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return strings.ContainsRune("?？؟", last)
}
