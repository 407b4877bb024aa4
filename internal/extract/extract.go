// Package extract is the builtin summarizer. It needs no model and invents
// nothing: it quotes the sentences that carry decisions, exact values, open
// tasks and errors, in their order and under their day and speaker. The same
// source always gives the same summary.
package extract

import (
	"cmp"
	"slices"
	"strings"

	"lcmd/internal/tokens"
	"lcmd/internal/transcript"
)

// ExpandHint starts the last line of a summary, by lossless-claw's convention.
const ExpandHint = "Expand for details about: "

// Summarize returns a summary of passages in at most budget tokens, which
// should be 128 or more.
func Summarize(passages []transcript.Passage, budget int) string {
	r := newRanking(sentencesOf(passages))
	hintTokens := min(budget/6, 50)
	kept := r.choose(budget - hintTokens)
	return quote(r.sentences, kept) + r.hint(hintTokens)
}

// choose marks the sentences to keep.
func (r *ranking) choose(room int) []bool {
	const (
		shortestSentence = 4
		// More lines than this from one tool's output are no longer an extract.
		linesPerOutput = 6
		// Below this score a sentence is padding, such as one more line of a log.
		leastScore = 0.006
	)
	kept := make([]bool, len(r.sentences))
	days, turns := map[string]bool{"": true}, map[int]int{}
	for room >= shortestSentence {
		c := r.next()
		if c == nil || c.score < leastScore && len(turns) > 0 {
			break
		}
		if s := r.sentences[c.index]; s.isTool() && turns[s.turn] >= linesPerOutput {
			continue
		}
		group, cost := r.withContext(c.index, kept), 0
		for _, i := range group {
			s := r.sentences[i]
			cost += tokens.Estimate(s.text) + 1
			if turns[s.turn] == 0 {
				cost += tokens.Estimate(s.label)
			}
			if !days[s.day] {
				cost += tokens.Estimate(s.day) + 1
			}
		}
		if cost > room {
			continue
		}
		room -= cost
		r.cover(c)
		for _, i := range group {
			kept[i], days[r.sentences[i].day] = true, true
			turns[r.sentences[i].turn]++
		}
	}
	return kept
}

// withContext returns sentence i and all that it needs, less any that are kept already.
func (r *ranking) withContext(i int, kept []bool) (group []int) {
	for waiting := []int{i}; len(waiting) > 0; waiting = waiting[1:] {
		if next := waiting[0]; !kept[next] && !slices.Contains(group, next) {
			group, waiting = append(group, next), append(waiting, r.sentences[next].needs...)
		}
	}
	return group
}

// quote writes one line for each turn, and marks where sentences were left out.
func quote(sentences []sentence, kept []bool) string {
	var lines []string
	day, previous := "", -1
	for i, s := range sentences {
		if !kept[i] {
			continue
		}
		if s.day != day && s.day != "" {
			lines, day = append(lines, "["+s.day+"]"), s.day
		}
		switch {
		case previous < 0 || sentences[previous].turn != s.turn:
			if s.label == "" {
				lines = append(lines, "- "+s.text)
			} else {
				lines = append(lines, s.label+": "+s.text)
			}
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
func (r *ranking) hint(room int) string {
	subjects := slices.DeleteFunc(slices.Clone(r.features), func(f feature) bool {
		return f.coveredAt > 0 || f.sentences < 2 || f.class != name && f.class != identifier
	})
	slices.SortStableFunc(subjects, func(a, b feature) int { return cmp.Compare(b.sentences, a.sentences) })
	const always = "the full wording"
	hint := ExpandHint + always
	for _, subject := range subjects[:min(len(subjects), 6)] {
		if longer := hint + ", " + subject.text; tokens.Estimate(longer) <= room {
			hint = longer
		}
	}
	return hint
}
