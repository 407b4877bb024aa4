// Package verify checks a model's answer: that it is a summary, and that its source bears out each statement in it.
package verify

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/markup"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/tokens"
)

// Why an answer is not a summary. Each completes "the answer was ...".
var (
	errEmpty     = errors.New("empty")
	errReasoning = errors.New("reasoning, not a summary")
	errRefusal   = errors.New("a refusal")
	errEcho      = errors.New("an echo of the prompt")
	errJSON      = errors.New("JSON, which the gateway cannot condense")
	errToolCall  = errors.New("a tool call, not a summary")
	errAstray    = errors.New("a loop or a new turn of the conversation, not a summary")
	errInvented  = errors.New("full of values that its source does not have")
	errTooShort  = errors.New("too short to be a summary")
	errTooLong   = errors.New("not clearly smaller than its source")
)

// Prompt is what a model was asked, which its answer is judged against.
type Prompt struct {
	System, Source string
	// Passages are what Source was made from, uncut.
	Passages []message.Passage
	// Earlier, if set, returns text from before these passages, from which a name may come.
	Earlier func() string
	// Frame is the lines that stood around the source.
	Frame []string
	// Ceiling is the largest size, in tokens, that counts as clearly smaller than the source.
	Ceiling int
}

// Accept returns the summary in a model's answer. An error says why there is none, and completes "the answer was ...".
func (p Prompt) Accept(answer string) (string, error) {
	answer = strings.ToValidUTF8(strings.ReplaceAll(answer, "\x00", ""), "")
	text, err := p.withoutReasoning(unfenced(strings.TrimSpace(answer)))
	if err != nil {
		return "", err
	}
	if p.isToolCall(bodyOf(text)) {
		return "", errToolCall
	}
	text = p.withoutFrame(unfenced(text))
	if err := p.checkForm(text); err != nil {
		return "", err
	}
	// A stray invention costs its sentence. Many mean that the rest cannot be trusted.
	c := p.newChecker()
	checked := rewritten(text, c.corrected)
	if c.invented > len(bodyOf(text))/3 || bodyOf(checked) == "" {
		return "", errInvented
	}
	return checked, nil
}

// checkForm returns why text is no summary, whatever it says.
func (p Prompt) checkForm(text string) error {
	body := bodyOf(text)
	size := tokens.Estimate(text)
	switch {
	case text == "":
		return errEmpty
	case p.repeatsInstructions(body), p.copiesSource(body):
		return errEcho
	case size > p.Ceiling:
		return fmt.Errorf("%w (%d tokens, where %d is the most)", errTooLong, size, p.Ceiling)
	case p.isRefusal(body, size):
		return errRefusal
	case p.loops(body), p.continuesConversation(body), p.hasTemplateToken(text):
		return errAstray
	case isJSON(text):
		return errJSON
	case p.isTooShort(body):
		return errTooShort
	}
	return nil
}

// isNew reports whether text is the model's own, and no quotation from the source.
func (p Prompt) isNew(text string) bool { return text != "" && !strings.Contains(p.Source, text) }

var fenced = lazy.Compile("(?s)^```\\w*\n(.*)\n```$")

// unfenced takes an answer out of a fence that holds all of it.
func unfenced(text string) string {
	inner := fenced().FindStringSubmatch(text)
	if inner != nil && !strings.Contains(inner[1], "```") {
		return inner[1]
	}
	return text
}

// withoutFrame drops the lines that only repeat our frame around the source.
func (p Prompt) withoutFrame(text string) string {
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(line string) bool {
		return slices.Contains(p.Frame, undecorated(line))
	})
	return strings.TrimSpace(strings.Join(lines, ""))
}

// bodyOf leaves out the closing line and a first line that only announces the summary.
func bodyOf(text string) string {
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(line string) bool {
		return strings.HasPrefix(undecorated(line), strings.TrimSpace(message.ExpandHint))
	})
	if len(lines) > 1 && announcesSummary(lines[0]) {
		lines = lines[1:]
	}
	return strings.TrimSpace(strings.Join(lines, ""))
}

func announcesSummary(line string) bool {
	return len(line) < 80 && strings.Contains(strings.ToLower(line), "summary") && strings.HasSuffix(undecorated(line), ":")
}

// undecorated returns a line without its bullet, and without emphasis or dashes at its ends.
func undecorated(line string) string { return strings.Trim(prose.WithoutBullet(line), "-* ") }

// opening is as much of a text as can tell how it starts.
func opening(text string) string {
	head, _ := tokens.Cut(text, 60)
	return strings.ReplaceAll(head, "’", "'")
}

// isToolCall reports whether an answer is a call, or ends in one. A summary may quote a call that its source holds as text.
func (p Prompt) isToolCall(body string) bool {
	call, found := markup.FindCall(body)
	return found && (call.IsAll || p.isNew(call.FirstLine))
}

func isJSON(text string) bool { return (text[0] == '{' || text[0] == '[') && gjson.Valid(text) }

// isTooShort asks less of the summary of a source that says little.
func (p Prompt) isTooShort(body string) bool {
	const fewestTokens, enoughTokens, sourceBytesPerToken = 10, 40, 1600
	size := tokens.Estimate(body)
	return size < enoughTokens && size < max(distinctBytes(p.Source)/sourceBytesPerToken, fewestTokens)
}
