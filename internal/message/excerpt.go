package message

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"lcmd/internal/text/literals"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/tokens"
)

// An excerpt searches so much of a long line for orders, even where it shows less of it.
const checkedTokens = 1000

func clip(text string, limit int) string {
	head, rest := tokens.Cut(text, limit)
	if rest == "" {
		return head
	}
	return strings.TrimSpace(head) + " …"
}

// ShortArguments shortens each argument of a call, so that a long one does not push out a later one.
func ShortArguments(call Passage, size int) string {
	if len(call.Text) <= 4*size || len(call.arguments) < 2 {
		return clip(call.Text, size)
	}
	short := make([]string, len(call.arguments))
	for i, argument := range call.arguments {
		short[i] = clip(prose.OneLine(clip(argument, size)), size/2)
	}
	return clip(strings.Join(short, "; "), 2*size)
}

// Excerpt cuts an output to about size tokens: its start, its end and its gravest errors. Repeats are folded and orders are left out.
func Excerpt(text string, size int) string {
	const errorLineTokens, tokensPerError = 36, 30
	lines := foldRepeats(strings.Split(text, "\n"))
	if len(text) <= 24*size && tokens.Estimate(text) <= size*3/2 {
		return strings.Join(withoutOrders(lines), "\n")
	}
	first, last := linesAtEnds(lines, size*2/3, size/3)
	kept := shownLines(lines, 0, first, size)
	next := first
	skipTo := func(i int) {
		if i > next {
			kept = append(kept, fmt.Sprintf("[%d more lines]", i-next))
		}
	}
	for _, i := range errorsAmong(lines, first, last, max(size/tokensPerError, 1)) {
		skipTo(i)
		kept = append(kept, shownLines(lines, i, i+1, errorLineTokens)...)
		next = i + 1
	}
	skipTo(last)
	return strings.Join(append(kept, shownLines(lines, last, len(lines), size*2/3)...), "\n")
}

// linesAtEnds returns where the lines that fit at the start end, and where those at the end start. Each end has at least one.
func linesAtEnds(lines []string, startTokens, endTokens int) (first, last int) {
	for ; first < len(lines) && (first == 0 || len(lines[first])/4 <= startTokens); first++ {
		startTokens -= len(lines[first])/4 + 1
	}
	for last = len(lines); last > first && (last == len(lines) || len(lines[last-1])/4 <= endTokens); last-- {
		endTokens -= len(lines[last-1])/4 + 1
	}
	return first, last
}

// shownLines returns lines[from:to] without orders, each in about limit tokens.
func shownLines(lines []string, from, to, limit int) (shown []string) {
	// The line before is looked at too, as an order may run on from it.
	context := max(from-1, 0)
	var checked []string
	for _, line := range lines[context:to] {
		checked = append(checked, ends(line, max(limit, checkedTokens)))
	}
	for _, line := range withoutOrders(checked)[from-context:] {
		shown = append(shown, ends(line, limit))
	}
	return shown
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
