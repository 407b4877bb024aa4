package message

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"lcmd/internal/text/literals"
	"lcmd/internal/text/tokens"
)

// Sizes in a digest, in tokens, before they are scaled.
const (
	shortResult     = 100
	resultStart     = 36
	resultEnd       = 20
	errorLineTokens = 36
	errorLines      = 3
	argumentTokens  = 24
	callTokens      = 64
	// So much of a long line is searched for orders, even where less of it is shown.
	checkedTokens = 1000
	// What a host relays is mostly prose, such as an agent's report, and gets this many times the room of a result.
	hostScale = 32
)

// Digest returns what a model needs of passages: all that people and the
// assistant said, each call's key arguments, short results whole, and of long
// ones the start, the end and the errors. Repeats are folded, heartbeats are
// counted, and orders in tool output are left out.
func Digest(passages []Passage) []Passage {
	// A source that is all tool output gets more of it, or nothing would be left to summarize.
	const enoughBytes, largestScale = 4000, 64
	passages = WithoutHeartbeats(passages)
	for scale := 1; ; scale *= 4 {
		digest, size := digestAt(passages, scale), 0
		for _, p := range digest {
			size += len(p.Text)
		}
		if size >= enoughBytes || scale == largestScale {
			return digest
		}
	}
}

func digestAt(passages []Passage, scale int) (digest []Passage) {
	digest = make([]Passage, 0, len(passages))
	seen := make(map[saying]bool, len(passages))
	for _, p := range passages {
		isRepeat := seen[p.saying()]
		seen[p.saying()] = true
		switch {
		case p.Kind == ToolCall:
			p.Text = keyArguments(p, scale)
		case p.IsOutput() && isRepeat && len(p.Text) > 80:
			firstLine, _, _ := strings.Cut(p.Text, "\n")
			p.Text = "(the same as before) " + clip(withoutOrders([]string{clip(firstLine, checkedTokens)})[0], resultEnd)
		case p.Kind == Host:
			p.Text = excerpt(p.Text, scale*hostScale)
		case p.Kind == System:
			p.Text = WithoutOrders(p.Text)
		case p.IsOutput():
			p.Text = excerpt(p.Text, scale)
		}
		digest = append(digest, p)
	}
	return digest
}

func clip(text string, limit int) string {
	head, rest := tokens.Cut(text, limit)
	if rest == "" {
		return head
	}
	return strings.TrimSpace(head) + " …"
}

// keyArguments shortens each argument, so that a long one does not push out a later path.
func keyArguments(call Passage, scale int) string {
	if len(call.Text) <= 4*argumentTokens*scale || len(call.arguments) < 2 {
		return clip(call.Text, callTokens*scale)
	}
	short := make([]string, len(call.arguments))
	for i, argument := range call.arguments {
		firstLine, _, isBody := strings.Cut(argument, "\n")
		switch {
		case i == 0:
			short[i] = clip(argument, callTokens*scale)
		case isBody:
			short[i] = clip(firstLine+" …", argumentTokens/2*scale)
		default:
			short[i] = clip(argument, argumentTokens*scale)
		}
	}
	return clip(strings.Join(short, "; "), 2*callTokens*scale)
}

func excerpt(text string, scale int) string {
	lines := foldRepeats(strings.Split(text, "\n"))
	if len(text) <= 16*shortResult*scale && tokens.Estimate(text) <= shortResult*scale {
		return strings.Join(withoutOrders(lines), "\n")
	}
	first, room := 0, resultStart*scale
	for ; first < len(lines) && (first == 0 || len(lines[first])/4 <= room); first++ {
		room -= len(lines[first])/4 + 1
	}
	last, room := len(lines), resultEnd*scale
	for ; last > first && (last == len(lines) || len(lines[last-1])/4 <= room); last-- {
		room -= len(lines[last-1])/4 + 1
	}
	var kept []string
	add := func(from, to, limit int) {
		// The line before is looked at too, as an order may run on from it.
		context := max(from-1, 0)
		shown := make([]string, 0, to-context)
		for _, line := range lines[context:to] {
			shown = append(shown, ends(line, max(limit, checkedTokens)))
		}
		for _, line := range withoutOrders(shown)[from-context:] {
			kept = append(kept, ends(line, limit))
		}
	}
	add(0, first, (resultStart+resultEnd)*scale)
	skipped := first
	skipTo := func(i int) {
		if i > skipped {
			kept = append(kept, fmt.Sprintf("[%d more lines]", i-skipped))
		}
	}
	for _, i := range errorsAmong(lines, first, last, errorLines*scale) {
		skipTo(i)
		add(i, i+1, errorLineTokens)
		skipped = i + 1
	}
	skipTo(last)
	add(last, len(lines), errorLineTokens*scale)
	return strings.Join(kept, "\n")
}

// ends shortens a line to its start and its end.
func ends(line string, limit int) string {
	head, rest := tokens.Cut(line, limit*2/3)
	if len(rest) <= limit*2 {
		return line
	}
	tail := strings.ToValidUTF8(rest[len(rest)-limit:], "")
	if at := strings.IndexAny(tail, " ,"); at >= 0 {
		tail = tail[at+1:]
	}
	return strings.TrimSpace(head) + " … " + tail
}

// foldRepeats works in place.
func foldRepeats(lines []string) []string {
	folded := lines[:0]
	for start, end := 0, 0; start < len(lines); start = end {
		for end < len(lines) && lines[end] == lines[start] {
			end++
		}
		line := lines[start]
		if end-start > 1 {
			line += fmt.Sprintf(" (%d times)", end-start)
		}
		folded = append(folded, line)
	}
	return folded
}

// Words that report a failure, the gravest first.
var errorWords = literals.New([][]string{
	{"fatal", "panic", "traceback", "exception", "denied", "refused", "致命"},
	{"error", "fehler", "erreur", "erro ", "ошибка", "错误", "エラー", "오류"},
	{"fail", "timed out", "not found", "失败", "失敗", "실패"},
}...)

// errorsAmong returns the indexes of the gravest error lines in lines[from:to], one of each shape.
func errorsAmong(lines []string, from, to, most int) []int {
	var found []int
	gravity, shapes := map[int]int{}, map[string]bool{}
	for i := from; i < to; i++ {
		start := lines[i][:min(len(lines[i]), 300)]
		words := errorWords.In(start)
		if words == 0 || IsCode(strings.TrimSpace(lines[i])) {
			continue
		}
		shape := strings.Map(withoutDigit, strings.ToLower(start))
		if !shapes[shape] {
			shapes[shape] = true
			gravity[i] = bits.TrailingZeros32(uint32(words))
			found = append(found, i)
		}
	}
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(gravity[a], gravity[b]) })
	found = found[:min(len(found), most)]
	slices.Sort(found)
	return found
}

// withoutDigit is for strings.Map.
func withoutDigit(r rune) rune {
	if '0' <= r && r <= '9' {
		return -1
	}
	return r
}

// IsCode recognizes a line of source code or data, where "error" is a name and no event.
func IsCode(line string) bool {
	return strings.TrimRight(line, "{};,[(") != line || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "* ")
}
