package compaction

import (
	"strings"

	"lcmd/internal/message"
	"lcmd/internal/model"
	"lcmd/internal/summarize"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/markup"
	"lcmd/internal/verify"
	"lcmd/store"
)

// isBuiltins also holds in releases that do not record a summary's model.
func isBuiltins(s store.Summary) bool {
	return s.Model == model.Builtin || mayBeBuiltins(s) && summarize.IsBuiltins(s.Content) || isOutdated(s)
}

// mayBeBuiltins goes by the author. Before lossless-claw 0.5 none is recorded, and only the id tells our summaries from the gateway's.
func mayBeBuiltins(s store.Summary) bool {
	return s.Model == model.Builtin || s.Model == "" && s.IsOurs()
}

// firstBuiltinsMark starts the closing line of each summary by the first builtin. No other text of ours ends so.
const firstBuiltinsMark = message.ExpandHint + "the full wording"

// isOutdated reports whether the first builtin wrote a summary. Both its author and its text must say so:
// the gateway's model may copy the line from a source, and its tools replace a text without changing the author.
func isOutdated(s store.Summary) bool {
	lastLine := s.Content[strings.LastIndexByte(s.Content, '\n')+1:]
	return mayBeBuiltins(s) && strings.HasPrefix(lastLine, firstBuiltinsMark)
}

// IsDegraded recognizes truncation stubs, refusals, reasoning, tool calls, and summaries that are capped or saved nothing.
func IsDegraded(s store.Summary) bool {
	if s.Model == Verbatim {
		return false
	}
	text := strings.TrimSpace(s.Content)
	isStub := text == "" || s.Model == "emergency-fallback" || hasMarker(text)
	savesNothing := s.SourceTokens >= smallestSource && s.Tokens >= s.SourceTokens
	return isStub || savesNothing || holdsMarkup(text) || verify.ThinksAloud(text) || verify.IsRefusal(text, s.Tokens)
}

// hasMarker spares most summaries the pattern: a night with nothing to do reads them all.
func hasMarker(text string) bool {
	mayHave := strings.Contains(text, "[LCM f") || strings.Contains(text, "[Truncated f") || strings.Contains(text, "[Capped f")
	return mayHave && damageMarker().MatchString(text)
}

// damageMarker is what lossless-claw leaves in a summary that it could not write.
var damageMarker = lazy.Compile(`\[(?:LCM fallback summary;|Truncated (?:from \d+ tokens|for context management)\]|Capped from \d+ tokens)`)

// holdsMarkup reports whether what a model wrote of a summary has reasoning in tags, or a tool call.
func holdsMarkup(summary string) bool {
	written := summarize.Story(summary)
	said, _ := markup.WithoutReasoning(written)
	_, hasCall := markup.FindCall(written)
	return said != written || hasCall
}
