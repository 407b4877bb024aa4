package summarize

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/tokens"
)

const (
	// A longer sentence is quoted in pieces, with gap where each was cut.
	longestSentence = 70
	gap             = "…"
	// So much of a call stands in the label of its result.
	gistTokens = 12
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

// appendSentences splits passages into sentences.
func appendSentences(all []sentence, passages []message.Passage) []sentence {
	const usualBytes = 64
	size := 0
	for i := range passages {
		size += len(passages[i].Text)
	}
	all = slices.Grow(all, len(passages)+size/usualBytes)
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
	if key, value, ok := strings.Cut(line, ": "); ok && !strings.Contains(key, " ") {
		line = value
	}
	head, rest := tokens.Cut(line, gistTokens)
	if rest != "" {
		head = strings.TrimSpace(head) + gap
	}
	return strings.ReplaceAll(strings.TrimSpace(call.Name+" "+head), "): ", ") : ")
}

func appendTurn(all []sentence, s sentence, text string) []sentence {
	s.turn, s.turnTokens = len(all), tokens.Estimate(text)
	// leadIn introduces the lines after it, up to the next that is plain prose.
	leadIn, inFence := -1, false
	for line := range strings.Lines(text) {
		isFence := strings.HasPrefix(strings.TrimSpace(line), "```")
		isListed := inFence || isFence || isListItem(line)
		if inFence = inFence != isFence; isListed && leadIn < 0 && len(all) > s.turn && !isListItem(all[len(all)-1].text) {
			leadIn = len(all) - 1
		}
		for whole := range splitLine(line, !s.isTool() && !isListed) {
			needed, beginning := leadIn, len(all)
			for piece := range pieces(whole) {
				if s.text, s.needs = piece, nil; needed >= 0 && !s.isTool() && (isListed || !isLeadIn(line)) {
					s.needs = []int{needed}
				}
				all, needed = append(all, s), beginning
			}
		}
		if !isListed && isLeadIn(line) {
			leadIn = len(all) - 1
		} else if !isListed && endsSentence(strings.TrimSpace(line)) {
			leadIn = -1
		}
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

func isListItem(line string) bool {
	marker, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	rest := strings.TrimLeft(marker, "0123456789")
	return marker == "-" || marker == "*" || marker == "•" || rest != marker && (rest == "." || rest == ")")
}

func isQuestion(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return strings.ContainsRune("?？؟", last)
}

var (
	dayLine     = lazy.Compile(`^\[(\d{4}-\d\d-\d\d(?: to \d{4}-\d\d-\d\d)?)[^\]]*\]$`)
	headingLine = lazy.Compile(`^(?:#+ +(.{1,60}?):?|\*\*(.{1,60}?):?\*\*:?|([^-*].{0,59}):)$`)
	speakers    = []message.Kind{
		message.User, message.Assistant, message.System, message.Host,
		message.ToolCall, message.ToolResult, message.ToolError,
	}
)

// headingIn spares most lines the pattern.
func headingIn(line string) []string {
	if !strings.HasPrefix(line, "#") && !strings.HasSuffix(line, ":") && !strings.HasSuffix(line, "*") {
		return nil
	}
	return headingLine().FindStringSubmatch(line)
}

// labelOf returns the "user" or "tool call (exec)" that a line gives as its speaker, if it does.
func labelOf(line string) (message.Kind, string) {
	const longestName = 140
	for _, kind := range speakers {
		rest, ok := strings.CutPrefix(line, string(kind))
		if ok && strings.HasPrefix(rest, ": ") {
			return kind, string(kind)
		}
		if rest, isNamed := strings.CutPrefix(rest, " ("); ok && isNamed {
			if name, _, ends := strings.Cut(rest, "): "); ends && name != "" && utf8.RuneCountInString(name) <= longestName {
				return kind, line[:len(line)-len(rest)+len(name)+1]
			}
		}
	}
	return "", ""
}

// appendSummary reads a summary again. In one of ours it finds the days and
// speakers; in a model's, a heading stays on as the label of its lines.
func appendSummary(all []sentence, base sentence, p message.Passage) []sentence {
	base.label = ""
	// A heading holds up to the next, but a lead-in only for the list under it.
	section, isFirstUnder := "", false
	if until := p.Until.Format(time.DateOnly); !p.Until.IsZero() && until != base.day {
		base.day += " to " + until
	}
	// speaker has the label of the last line that had one. A text that was kept whole goes on in indented lines.
	var speaker sentence
	for line := range strings.Lines(p.Text) {
		if strings.HasPrefix(line, "\t") && speaker.label != "" {
			all = appendTurn(all, speaker, line)
			continue
		}
		line, speaker = strings.TrimSpace(line), sentence{}
		if strings.HasPrefix(line, ExpandHint) || line == additionsHeading {
			section, base.label = "", ""
			continue
		}
		if strings.HasPrefix(line, "[") {
			if day := dayLine().FindStringSubmatch(line); day != nil {
				base.day = day[1]
				continue
			}
		}
		if !isListItem(line) && !isFirstUnder {
			base.label = section
		}
		s, heading := base, headingIn(line)
		line, isFirstUnder = strings.TrimPrefix(line, "- "), false
		if kind, label := labelOf(line); label != "" {
			s.kind, s.label, line = kind, label, line[len(label)+len(": "):]
			speaker = s
		} else if heading != nil {
			if base.label, isFirstUnder = strings.Join(heading[1:], ""), true; heading[1] != "" {
				section = base.label
			}
			continue
		}
		all = appendTurn(all, s, strings.ReplaceAll(line, " "+gap+" ", "\n"))
	}
	return all
}

// splitLine yields the sentences of a line of prose, or any other line whole.
func splitLine(line string, isProse bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for end := 0; isProse; {
			i := end + indexOfStop(line[end:])
			if i < end {
				break
			}
			r, size := utf8.DecodeRuneInString(line[i:])
			if end = i + size; r < utf8.RuneSelf && !strings.HasPrefix(line[end:], " ") {
				continue
			}
			if r == '.' {
				if wordStart := strings.LastIndexByte(line[:i], ' ') + 1; isAbbreviation(line[wordStart:i], wordStart <= start+1, line[end+1:]) {
					continue
				}
			}
			if !yield(strings.TrimSpace(line[start:end])) {
				return
			}
			start = end
		}
		yield(strings.TrimSpace(line[start:]))
	}
}

const stops = ".!?。！？।؟۔"

var startsStop = func() (set [256]bool) {
	for i := range stops {
		set[stops[i]] = true
	}
	return set
}()

// indexOfStop is strings.IndexAny, which is slow where some of the characters are not ASCII.
func indexOfStop(text string) int {
	for i, b := range []byte(text) {
		if startsStop[b] {
			if r, _ := utf8.DecodeRuneInString(text[i:]); strings.ContainsRune(stops, r) {
				return i
			}
		}
	}
	return -1
}

// isAbbreviation reports whether the full stop after a word leaves the sentence
// open: "Dr. Lee", "e.g. this", "am 3. Mai", "approx. 40", or a list's "12.".
func isAbbreviation(word string, isFirst bool, following string) bool {
	length := utf8.RuneCountInString(word)
	first, _ := utf8.DecodeRuneInString(word)
	next, _ := utf8.DecodeRuneInString(following)
	switch {
	case unicode.IsDigit(first):
		return length <= 2 || isFirst && length <= 3
	case length <= 3 && (unicode.IsUpper(first) || strings.Contains(word, ".")):
		return true
	}
	return length <= 6 && unicode.IsLetter(first) && unicode.IsDigit(next)
}

// pieces yields a sentence whole, or in marked pieces if it is long.
func pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for lead := ""; text != ""; lead = gap {
			var head string
			head, text = tokens.Cut(text, longestSentence)
			piece := lead + strings.TrimSpace(head)
			if text != "" {
				piece += gap
			}
			if !yield(piece) {
				return
			}
		}
	}
}
