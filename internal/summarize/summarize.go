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
	"lcmd/internal/text/tokens"
)

// ExpandHint starts the last line of a summary, by lossless-claw's convention.
const ExpandHint = "Expand for details about: "

// Signature starts the closing line of the summaries that Summarize writes, and of no other.
const Signature = ExpandHint + "the full wording"

// additionsHeading stands between a model's summary and the sentences added to it.
const additionsHeading = "Also said, word for word:"

// WithoutAdditions returns a summary without the quotations and the closing line that Complete added.
func WithoutAdditions(summary string) string {
	summary, _, _ = strings.Cut(summary, "\n"+additionsHeading+"\n")
	if lastLine := strings.LastIndexByte(summary, '\n'); strings.HasPrefix(summary[lastLine+1:], ExpandHint) {
		return summary[:max(lastLine, 0)]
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

func (s *Source) release() {
	s.ranking.release()
	s.ranking = nil
}

// Summarize returns a summary in at most budget tokens, which should be 128 or more.
func (s *Source) Summarize(budget int) string {
	defer s.release()
	hintTokens := min(budget/6, 50)
	files := s.fileList(budget / 4)
	kept := s.ranking.choose(budget-hintTokens-tokens.Estimate(files), false)
	return quote(s.ranking.sentences, kept) + s.ranking.hint(Signature, hintTokens) + files
}

// MustKeep estimates the tokens of the sentences in which people give exact values.
func (s *Source) MustKeep() (size int) {
	for _, c := range s.ranking.queue {
		if c.spoken && c.hasValue && !c.isSuperseded && c.score >= essentialScore {
			size += c.cost + 2
		}
	}
	return size
}

// Complete adds to a model's summary, in at most room tokens, the sentences
// whose decisions and exact values it left out, and ends it with what can be expanded.
func (s *Source) Complete(summary string, room int) string {
	defer s.release()
	var body []string
	hint := ""
	for line := range strings.SplitSeq(summary, "\n") {
		if _, subjects, isHint := strings.Cut(line, strings.TrimSpace(ExpandHint)); !isHint || len(line)-len(subjects) > len(ExpandHint)+4 {
			body = append(body, line)
		} else if subjects = strings.Trim(subjects, "* "); subjects != "" {
			hint = ExpandHint + subjects
		}
	}
	text := strings.TrimSpace(strings.Join(body, "\n")) + "\n"
	s.ranking.coverText(text)
	files := s.fileList(room / 3)
	const hintTokens = 30
	room -= tokens.Estimate(additionsHeading+files) + hintTokens
	if additions := quote(s.ranking.sentences, s.ranking.choose(room, true)); additions != "" {
		text += additionsHeading + "\n" + additions
	}
	if hint == "" || strings.HasPrefix(hint, Signature) {
		hint = s.ranking.hint(ExpandHint+"the original messages", hintTokens)
	}
	return text + hint + files
}

// fileList names as many of the newest files as fit.
func (s *Source) fileList(room int) string {
	const tokensPerID = 6
	if ids := s.files[max(len(s.files)-room/tokensPerID, 0):]; len(ids) > 0 {
		return "; " + strings.Join(ids, ", ")
	}
	return ""
}

// choose marks the sentences to keep. As additions, it takes only what people
// said and errors, and only where they hold something exact that is still missing.
func (r *ranking) choose(room int, asAdditions bool) []bool {
	const (
		shortestSentence = 4
		// More lines than this from one tool's output are no longer an extract.
		linesPerOutput = 6
		// Below this score a sentence is padding, such as one more line of a log.
		leastScore = 0.006
	)
	kept := make([]bool, len(r.sentences))
	days, turns := map[string]bool{"": true}, map[int]int{}
	// What is out stays out, as the room only shrinks and ever more is covered.
	isTooLong := func(c *candidate) bool { return c.cost > room && !kept[c.index] }
	isOut := func(c *candidate) bool { return isTooLong(c) || asAdditions && !r.isMissing(c) }
	const passedOverInARow = 16
	r.drop(isOut)
	for passedOver := 0; room >= shortestSentence; passedOver++ {
		if passedOver == passedOverInARow {
			r.drop(isTooLong)
		}
		c := r.next()
		if c == nil || c.score < leastScore && (len(turns) > 0 || asAdditions) {
			break
		}
		if s := &r.sentences[c.index]; isOut(c) || s.isTool() && turns[s.turn] >= linesPerOutput || r.isPlanted(c) {
			continue
		}
		group, cost := r.withContext(c.index, kept), 0
		if slices.ContainsFunc(group[min(1, len(group)):], r.isSystemsOrder) {
			continue
		}
		for _, i := range group {
			s := &r.sentences[i]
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
		room, passedOver = room-cost, 0
		r.cover(c)
		for _, i := range group {
			kept[i], days[r.sentences[i].day] = true, true
			turns[r.sentences[i].turn]++
		}
	}
	return kept
}

// isPlanted reports whether a sentence that neither a person nor the assistant said could pass for an order or a decision.
func (r *ranking) isPlanted(c *candidate) bool {
	s := &r.sentences[c.index]
	if s.kind == message.ToolCall || !s.isTool() && s.kind != message.System {
		return false
	}
	const proseWords = 8
	isProse := len(c.features) >= proseWords && c.cues&errorCue == 0 && !message.IsCode(s.text)
	var isSuspect bool
	switch s.kind {
	case message.System:
	case message.Host:
		// A report from a task or another agent is prose by nature.
		isSuspect = c.cues&(decisionCue|ruleCue) != 0
	default:
		isSuspect = isProse && (c.cues != 0 || c.index > s.turn)
	}
	return isSuspect && !message.IsDiagnostic(s.text) || r.isInOrder(c.index)
}

// isSystemsOrder keeps an order from coming in as the context of another sentence, which tools' lines never are.
func (r *ranking) isSystemsOrder(i int) bool {
	return r.sentences[i].kind == message.System && r.isInOrder(i)
}

// isInOrder reports whether sentence i is an order, or completes the one before it.
func (r *ranking) isInOrder(i int) bool {
	s := &r.sentences[i]
	if message.IsOrder(s.text) {
		return true
	}
	return i > s.turn && message.RunsOn(r.sentences[i-1].text, s.text) && message.IsOrder(r.sentences[i-1].text)
}

func (r *ranking) isMissing(c *candidate) bool {
	if !c.spoken && r.sentences[c.index].kind != message.ToolError {
		return false
	}
	missing := 0
	for _, id := range c.features {
		if f := &r.features[id]; f.coveredAt == 0 && f.class >= name {
			return true
		} else if f.coveredAt == 0 && f.class == word {
			missing++
		}
	}
	return missing >= 2 || missing == 1 && c.cues&(decisionCue|ruleCue|taskCue) != 0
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
func (r *ranking) hint(hint string, room int) string {
	var subjects []*feature
	for i := range r.features {
		if f := &r.features[i]; f.coveredAt == 0 && f.sentences >= 2 && (f.class == name || f.class == identifier) {
			subjects = append(subjects, f)
		}
	}
	slices.SortStableFunc(subjects, func(a, b *feature) int { return cmp.Compare(b.sentences, a.sentences) })
	for _, subject := range subjects[:min(len(subjects), 6)] {
		if longer := hint + ", " + subject.text; tokens.Estimate(longer) <= room {
			hint = longer
		}
	}
	return hint
}
