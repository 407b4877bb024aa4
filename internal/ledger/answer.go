package ledger

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
)

var answerPair = lazy.Compile(`(?s)"(.+?)"="(.*?)"(?:, |\. |\.?$| selected| user notes)`)

// readAnswers reads what the user picked when the agent asked through a form. Claude Code words that, and the other hosts give JSON.
func (r *reader) readAnswers(call Call, result message.Passage) {
	add := func(question, answer string) {
		r.addStatement(result, Statement{Kind: Request, Text: answer, About: clip(question, questionTokens)})
	}
	for _, pair := range answerPair().FindAllStringSubmatch(result.Text, -1) {
		add(pair[1], pair[2])
	}
	answers := unwrapped(gjson.Parse(result.Text[max(strings.IndexByte(result.Text, '{'), 0):])).Map()
	for i, question := range gjson.Parse(call.Argument("questions")).Array() {
		var picked []string
		for _, answer := range unwrapped(answers[cmp.Or(question.Get("id").Str, strconv.Itoa(i))]).Array() {
			picked = append(picked, strings.TrimPrefix(answer.Str, "user_note: "))
		}
		if answer := strings.Join(picked, "; "); answer != "" {
			add(question.Get("question").Str, answer)
		}
	}
}

// unwrapped looks inside "answers", in which each host nests them to another depth.
func unwrapped(value gjson.Result) gjson.Result {
	for value.IsObject() && value.Get("answers").Exists() {
		value = value.Get("answers")
	}
	return value
}

var (
	// rejections are how Claude Code and Gemini CLI start the result of a rejected call.
	rejections = []string{
		"The user doesn't want to proceed with this tool use.",
		"The user doesn't want to take this action right now.",
		"Permission for this tool use was denied. The tool use was rejected",
		"[Operation Cancelled] Reason: User denied", "[Operation Cancelled] Reason: User did not allow",
	}
	// shortRejection is how Codex and OpenClaw word all of it, in a line.
	shortRejection = lazy.Compile(`^(?:[^\n]*rejected by user\W*$|user rejected MCP tool call|Exec denied \([^)\n]*user-denied\))`)
)

// Rejection reports whether a result says that the user rejected the call, and returns what they typed, if anything.
func Rejection(result message.Passage) (said string, isRejected bool) {
	// Gemini CLI takes this for a success.
	if rest, isPlan := strings.CutPrefix(result.Text, "Plan rejected. "); isPlan && result.Name == "exit_plan_mode" {
		rest, _, _ = strings.Cut(rest, "\nThe plan is stored at")
		_, said, _ = strings.Cut(rest, "User feedback: ")
		return said, true
	}
	starts := func(start string) bool { return strings.HasPrefix(result.Text, start) }
	if result.Kind != message.ToolError {
		return "", false
	}
	if !slices.ContainsFunc(rejections, starts) {
		opening := firstLine(result.Text)
		mayBe := strings.Contains(opening, "rejected") || strings.Contains(opening, "denied")
		return "", mayBe && shortRejection().MatchString(result.Text)
	}
	_, said, _ = strings.Cut(result.Text, "he user said:")
	said, _, _ = strings.Cut(said, "\nNote: The user's next message")
	said = strings.TrimSpace(said)
	// The host itself writes this, when the user would rather talk than pick an answer.
	if strings.HasPrefix(said, "The user wants") {
		return "", true
	}
	return said, true
}
