// Package summarize is the builtin summarizer. It needs no model and invents
// nothing: it quotes the sentences that carry decisions, exact values, open
// tasks and errors, in their order and under their day and speaker. The same
// source always gives the same summary.
package summarize

import (
	"cmp"
	"slices"
	"strings"

	"lcmd/internal/message"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/term"
	"lcmd/internal/text/tokens"
)

// Signature starts the closing line of the summaries that Summarize writes, and of no other.
const Signature = message.ExpandHint + "the full wording"

// additionsHeading stands between a model's summary and the sentences added to it.
const additionsHeading = "Also said, word for word:"

// WithoutAdditions returns a summary without the quotations and the closing line that Complete added.
func WithoutAdditions(summary string) string {
	summary, _, _ = strings.Cut(summary, "\n"+additionsHeading+"\n")
	lineStart := strings.LastIndexByte(summary, '\n') + 1
	if strings.HasPrefix(summary[lineStart:], message.ExpandHint) {
		return strings.TrimSuffix(summary[:lineStart], "\n")
	}
	return summary
}

// Source is a text with its sentences ranked. It serves one call of Summarize or Complete.
type Source struct {
	ranking *ranking
	files   []string
}

// Rank reads passages. fileIDs are the externalized files that they name.
func Rank(passages []message.Passage, fileIDs []string) *Source {
	return &Source{newRanking(message.WithoutHeartbeats(passages)), fileIDs}
}

// Summarize returns a summary in at most budget tokens, which should be 128 or more.
func (s *Source) Summarize(budget int) string {
	hintTokens := min(budget/6, 50)
	files := s.fileList(budget / 4)
	kept := s.ranking.choose(budget-hintTokens-tokens.Estimate(files), everySentence)
	return quote(s.ranking.sentences, kept) + s.ranking.hint(Signature, hintTokens) + files
}

// MustKeep estimates the tokens of the sentences in which people give exact values.
func (s *Source) MustKeep() (size int) {
	for _, c := range s.ranking.queue {
		if !c.isTool() && c.hasValue && !c.isSuperseded && c.score >= essentialScore {
			size += c.cost + 2
		}
	}
	return size
}

// Complete adds to a model's summary, in at most room tokens, the sentences
// whose decisions and exact values it left out, and ends it with what can be expanded.
func (s *Source) Complete(summary string, room int) string {
	text, hint := cutHint(summary)
	s.ranking.coverText(text)
	files := s.fileList(room / 3)
	const hintTokens = 30
	room -= tokens.Estimate(additionsHeading+files) + hintTokens
	if additions := quote(s.ranking.sentences, s.ranking.choose(room, onlyAdditions)); additions != "" {
		text += additionsHeading + "\n" + additions
	}
	if hint == "" || strings.HasPrefix(hint, Signature) {
		hint = s.ranking.hint(message.ExpandHint+"the original messages", hintTokens)
	}
	return text + hint + files
}

// cutHint takes the closing line out of a model's summary, wherever it stands and with whatever bullet or emphasis.
func cutHint(summary string) (body, hint string) {
	const longestDecoration = 5
	var lines []string
	for line := range strings.SplitSeq(summary, "\n") {
		decoration, subjects, found := strings.Cut(line, strings.TrimSpace(message.ExpandHint))
		subjects = strings.Trim(subjects, "* ")
		if !found || len(decoration) > longestDecoration {
			lines = append(lines, line)
		} else if subjects != "" {
			hint = message.ExpandHint + subjects
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n")) + "\n", hint
}

// fileList names as many of the newest files as fit.
func (s *Source) fileList(room int) string {
	const tokensPerID = 6
	count := min(len(s.files), room/tokensPerID)
	if count <= 0 {
		return ""
	}
	return "; " + strings.Join(s.files[len(s.files)-count:], ", ")
}

// quote writes one line for each turn, and marks where sentences were left out.
func quote(sentences []sentence, kept []bool) string {
	var lines []string
	day := ""
	previous := -1
	for i, s := range sentences {
		if !kept[i] {
			continue
		}
		if s.day != day && s.day != "" {
			day = s.day
			lines = append(lines, "["+day+"]")
		}
		opensLine := previous < 0 || sentences[previous].turn != s.turn
		switch {
		case opensLine && s.label == "":
			lines = append(lines, "- "+s.text)
		case opensLine:
			lines = append(lines, s.label+": "+s.text)
		case previous == i-1 && endsSentence(sentences[previous].text):
			lines[len(lines)-1] += " " + s.text
		default:
			lines[len(lines)-1] += " " + gap + " " + s.text
		}
		previous = i
	}
	return strings.Join(append(lines, ""), "\n")
}

func endsSentence(text string) bool { return strings.TrimRight(text, ".!?。！？") != text }

// hint names the subjects that came up most often and are not in the summary.
func (r *ranking) hint(hint string, room int) string {
	var subjects []*feature
	for _, f := range r.features {
		if !f.isCovered() && f.sentences >= 2 && f.isSubject() {
			subjects = append(subjects, f)
		}
	}
	slices.SortStableFunc(subjects, func(a, b *feature) int { return cmp.Compare(b.sentences, a.sentences) })
	for _, subject := range subjects[:min(len(subjects), 6)] {
		if longer := hint + ", " + subject.Text; tokens.Estimate(longer) <= room {
			hint = longer
		}
	}
	return hint
}

// isSubject passes over the "You" and the "ERR" of "npm ERR! You must".
func (f *feature) isSubject() bool {
	if f.Class != term.Name {
		return f.Class == term.Identifier
	}
	isLogPrefix := !f.isInText && f.Text == strings.ToUpper(f.Text)
	return !isLogPrefix && !prose.IsStopWord(strings.ToLower(f.Text))
}
