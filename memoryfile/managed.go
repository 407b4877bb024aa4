package memoryfile

import (
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
)

var (
	blockStart = lazy.Compile(`(?i)(?:^|[^a-z])(?:start|begin)(?:$|[^a-z])|>>>|开始|開始`)
	blockEnd   = lazy.Compile(`(?i)^<!--\s*/|(?:^|[^a-z])(?:end|stop)(?:$|[^a-z])|<<<|结束|終了`)
	handsOff   = lazy.Compile(`(?i)do not edit|don't edit|generated|managed by|自动生成`)
)

// managedLines marks other tools' blocks: from a comment that opens one to the
// comment that closes it or, if none does, to the next heading.
func managedLines(lines []string) []bool {
	// Counts of the blocks that begin and end at each line.
	edges := make([]int, len(lines)+2)
	var open []int
	lastComment := -1
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if !strings.HasPrefix(line, "<!--") && !strings.HasPrefix(line, "[BEGIN") && !strings.HasPrefix(line, "[END") || promotionMarker().MatchString(line) {
			continue
		}
		switch isStart := blockStart().MatchString(line); {
		case !isStart && blockEnd().MatchString(line):
			// The comment that opened it need not have said so.
			start := lastComment
			if len(open) > 0 {
				start, open = open[len(open)-1], open[:len(open)-1]
			}
			if start >= 0 {
				edges[start]++
				edges[i+1]--
			}
		case isStart, len(open) == 0 && handsOff().MatchString(line):
			open = append(open, i)
		}
		lastComment = i
	}
	end := 0
	for _, start := range open {
		if start >= end {
			end = len(lines)
			// A heading right under the comment is the block's own.
			if next := slices.IndexFunc(lines[min(start+2, end):], func(line string) bool { return strings.HasPrefix(line, "#") }); next >= 0 {
				end = start + 2 + next
			}
			edges[start]++
			edges[end]--
		}
	}
	managed, depth := make([]bool, len(lines)+1), 0
	for i := range lines {
		depth += edges[i]
		managed[i] = depth > 0
	}
	return managed
}
