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

// span is the lines [start, end).
type span struct{ start, end int }

// managedLines marks other tools' blocks: from a comment that opens one to the
// comment that closes it or, if none does, to the next heading.
func managedLines(lines []string) []bool {
	closed, unclosed := markedBlocks(lines)
	// Blocks can nest deeply, so each counts only at its two ends.
	edges := make([]int, len(lines)+1)
	for _, block := range slices.Concat(closed, upToHeadings(lines, unclosed)) {
		edges[block.start]++
		edges[block.end]--
	}
	managed := make([]bool, len(lines)+1)
	depth := 0
	for i := range lines {
		depth += edges[i]
		managed[i] = depth > 0
	}
	return managed
}

// markedBlocks returns the blocks that a comment closes, and the first lines of the others.
func markedBlocks(lines []string) (closed []span, open []int) {
	lastComment := -1
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if !mayMarkBlock(line) {
			continue
		}
		isStart := blockStart().MatchString(line)
		isEnd := !isStart && blockEnd().MatchString(line)
		switch {
		case isEnd && len(open) > 0:
			closed = append(closed, span{open[len(open)-1], i + 1})
			open = open[:len(open)-1]
		case isEnd && lastComment >= 0:
			// The comment that opened it need not have said so.
			closed = append(closed, span{lastComment, i + 1})
		case isStart, !isEnd && len(open) == 0 && handsOff().MatchString(line):
			open = append(open, i)
		}
		lastComment = i
	}
	return closed, open
}

func mayMarkBlock(line string) bool {
	isComment := strings.HasPrefix(line, "<!--") || strings.HasPrefix(line, "[BEGIN") || strings.HasPrefix(line, "[END")
	return isComment && !promotionMarker().MatchString(line)
}

// upToHeadings ends each block at the next heading. One right under the comment is the block's own.
func upToHeadings(lines []string, starts []int) (blocks []span) {
	end := 0
	for _, start := range starts {
		if start < end {
			continue
		}
		end = min(start+2, len(lines))
		for end < len(lines) && !strings.HasPrefix(lines[end], "#") {
			end++
		}
		blocks = append(blocks, span{start, end})
	}
	return blocks
}
