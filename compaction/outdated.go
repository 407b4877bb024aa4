package compaction

import (
	"strings"

	"lcmd/internal/message"
	"lcmd/internal/model"
	"lcmd/store"
)

// firstBuiltinsMark starts the closing line of each summary by the first builtin, which quoted sentences by their score.
// No other text of ours has ever ended so.
const firstBuiltinsMark = message.ExpandHint + "the full wording"

// isOutdated reports whether the first builtin wrote a summary. Both its author and its text must say so:
// the gateway's model may copy the line from a source, and its tools replace a text without changing the author.
func isOutdated(s store.Summary) bool {
	// Before lossless-claw 0.5 no author is recorded.
	isByBuiltin := s.Model == model.Builtin || s.Model == "" && s.IsOurs()
	lastLine := s.Content[strings.LastIndexByte(s.Content, '\n')+1:]
	return isByBuiltin && strings.HasPrefix(lastLine, firstBuiltinsMark)
}
