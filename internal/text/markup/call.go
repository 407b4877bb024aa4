package markup

import (
	"strings"

	"lcmd/internal/text/lazy"
)

// A model says no more than this before and after a call. A text with more prose has something of its own to say.
const longestPreamble = 240

var (
	callName = lazy.Compile(`^(?:.* )?(?:(?:tool|function|func) ?(?:calls?|use|code|request|name)(?: section)?|use (?:mcp )?tool|` +
		`invoke|function|tool|parameter|python tag|action|commentary)$`)
	// payload follows the tag of a call: another tag, JSON, or the name of a tool and then its arguments.
	payload = lazy.Compile(`^\s*(?:[<{\[]|to=|(?:call:)?[\w.:-]+\s*[({\[<]|[\w.-]+\r?\n)`)
	// untaggedCall is how a call starts in the dialects that have no tag of their own for it.
	untaggedCall = lazy.Compile(`(?m)` +
		// JSON
		`(?:\[\s*)?\{\s*["'](?:(?:tool|function)(?:_?[cC]alls?|_use|_?[nN]ame)?|recipient_name|action|arguments)["']\s*:|` +
		`(?:\[\s*)?\{[^{}]{0,120}["'](?:arguments|parameters|args|input|function)["']\s*:\s*["'{]|` +
		// Python
		`^\s*(?:\[|print\()[\w.]+\(\w+ ?=|^[\w.]+\(\w+ ?=.*\)\s*\z|` + "```tool_\\w+|" +
		// An element that is named for its tool
		`^\s*<(?:(?:read|write|list|search|execute|run|get|web|apply|attempt|ask|replace)_\w+|bash|shell|exec)[\s>]|` +
		// A recipient, or a label
		`\bto=\w+\.\w+|^>>>\w+$|^call:\w+\{|(?i:^\[(?:tool[ _]?(?:call|use)|calling (?:tool|function)|tool:)|` +
		`^action: \w+\r?\naction input:)`)
)

// Call is the markup of a tool call in a model's text.
type Call struct {
	// FirstLine is how it starts.
	FirstLine string
	// IsAll is set if the text has no more than a few words besides. Otherwise the call stands on lines of its own.
	IsAll bool
}

// FindCall looks for a tool call that a server has left in a model's text. One in backticks or inside a sentence is being talked about.
func FindCall(text string) (Call, bool) {
	opening := text[:min(len(text), 2*longestPreamble)]
	t, found := nextTag(opening, 0, false, func(t tag) bool { return opensCall(text, t) })
	if found && isAllCall(text, t.start) {
		return Call{FirstLine: firstLine(text[t.start:]), IsAll: true}, true
	}
	// The pattern is slow, and a night with nothing to do reads every summary.
	if mayEndInCall(text) {
		if at := untaggedCall().FindStringIndex(opening); at != nil && isAllCall(text, at[0]) {
			return Call{FirstLine: firstLine(text[at[0]:]), IsAll: true}, true
		}
	}
	t, found = nextTag(text, 0, true, func(t tag) bool { return startsLine(text[:t.start]) && opensCall(text, t) })
	return Call{FirstLine: firstLine(text[t.start:])}, found
}

func opensCall(text string, t tag) bool {
	hasValue := strings.Contains(text[t.start:t.end], "=")
	return !t.closes && callName().MatchString(t.name) && (hasValue && !leadsWord(text[t.end:]) || payload().MatchString(text[t.end:]))
}

func mayEndInCall(text string) bool {
	return len(text) < 2*longestPreamble || strings.ContainsAny(text[len(text)-longestPreamble:], ">}])`")
}

// isAllCall reports whether the markup that starts at a place leaves no more than a preamble.
func isAllCall(text string, start int) bool {
	before := text[:start]
	isQuoted := strings.HasSuffix(before, "`") && !isBlank(strings.TrimRight(before, "`"))
	if isQuoted || followsWord(before) && strings.HasSuffix(before, " ") && !endsInMarkup(text) {
		return false
	}
	after := 0
	for line := range strings.Lines(text[start:]) {
		after += len(line)
		if endsInMarkup(line) {
			after = 0
		}
	}
	isCutOff := after == len(text)-start && startsLine(before)
	return len(before) <= longestPreamble && (isCutOff || after <= longestPreamble/3)
}

func endsInMarkup(text string) bool {
	text = strings.TrimRight(text, " \t\r\n`")
	return strings.TrimRight(text, ">}]") != text || strings.HasSuffix(text, `")`) || strings.HasSuffix(text, "))")
}

func startsLine(before string) bool {
	before = strings.TrimRight(before, " \t")
	return before == "" || strings.HasSuffix(before, "\n")
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line)
}
