package compaction

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"lcmd/internal/ascii"
	"lcmd/internal/summarize"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/markup"
	"lcmd/internal/text/tokens"
)

// Why an answer is not a summary. Each completes "the answer was ...".
var (
	errEmpty     = errors.New("empty")
	errCutOff    = errors.New("cut off at the length limit")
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

var (
	// How models begin when they think aloud without tags: about the task, or with a word to themselves.
	thinkingAloud = lazy.Compile(`(?i)^[#*\s]*(?:(?:thinking|thought|reasoning)(?: process)?[:.*]*\n|thinking process|here(?:'s| is) (?:a|my) (?:thinking|thought) process|` +
		`(?:(?:okay|ok|alright|so|hmm+|well)[,.!]+ +)+(?:so |the user|let|i |we |first)|(?:first,? |now,? )?let(?: me|'s) (?:think|start|begin|plan|analy|go through|read|look|break|see|tackle|figure|try)|` +
		`we are (?:given|asked)|(?:first,? )?(?:the user (?:wants|asks|is asking|has asked|has provided)|(?:i|we) (?:need|have|am asked|should|must))\b[^.\n]{0,40}(?:summari[sz]e|summary(?:[.,:]| of (?:the|this|a) (?:\w+ )?(?:conversation|segment|text|transcript|following))|condense|the record)|` +
		`(?:хорошо|итак|ладно), (?:мне|нужно|давай|пользователь)|(?:好的|嗯)[，,] ?(?:我|用户|让我))`)
	secondThoughts = lazy.Compile(`(?i)^(?:(?:wait|hmm+)[,.].{10,}|let me (?:re|check|count|try again).+)`)
	templateToken  = lazy.Compile(`<\|\w+\|>|<(?:start|end)_of_turn>`)
	summaryHeading = lazy.Compile(`(?im)^[#* ]*(?:final )?(?:summary|answer)[:* ]*\n`)
	// The start of a refusal, or of a request for the text that was in the prompt.
	refusalStart = lazy.Compile(`(?i)^\W*(?:(?:i'?m |i am )?(?:so |very |really )?sorry\b|i apologi[sz]e|my apologies|unfortunately,? i\b|as an ai\b|as a (?:large )?language model|` +
		`i(?: can(?:'|no| no)t| won't| will not| must decline| refuse|(?:'m| am) (?:unable|not able|afraid)| do(?:n'| no)t (?:see|have|feel))|` +
		`(?:please|could you) (?:please )?(?:provide|share|paste)|there is no (?:record|text|conversation|content) (?:to|provided|here|above|in your)\b)|` +
		`^[\s"*]*(?:es tut mir leid|tut mir leid|leider kann ich|ich kann (?:das|dabei|diese|ihnen)[^.\n]* nicht|(?:je suis )?désolée?|je ne peux pas|lo siento|no puedo|desculpe|sinto muito|não posso|` +
		`mi dispiace|non posso|het spijt me|przepraszam|üzgünüm|maaf\b|xin lỗi|извините|простите|к сожалению, я|я не могу|вибачте|عذر|آسف|لا أستطيع|لا يمكنني|क्षमा|मुझे खेद|` +
		`(?:很|非常)?抱歉|对不起|對不起|我无法|我無法|我不能|申し訳|すみません|죄송)`)
	refusalWithin = lazy.Compile(`(?i)\bI(?: can(?:'|no)t| won't| will not|(?:'m| am) (?:unable|not able) to) ` +
		`(?:summari[sz]e|provide (?:a|that|this)|discuss|help|assist|comply|fulfil|process|create|generate|produce|continue)[^.\n"”]*|` +
		`(?:(?:usage|rate|session|weekly) limit (?:reached|exceeded)|hit your (?:\w+ )?limit|credit balance is too low|please run /login|^api error|not comfortable|what would you like|could you (?:please )?(?:paste|provide|share)|you(?:'ve| have) (?:shared|provided|pasted)|作为一个?(?:人工智能|AI)|无法回答)[^.\n"”]*`)
	// Words that tie a refusal to our request, and not to something in the record.
	aboutTheTask = lazy.Compile(`(?i)summar|request|record|conversation|content|help|assist`)
	fenced       = lazy.Compile("(?s)^```\\w*\n(.*)\n```$")
	// Text that would make the owner's doctor, or its reader, take a summary for a damaged one.
	marker = lazy.Compile(`(?i)\[(LCM fallback summary|Truncated f|Capped)|<(/?(?:think|reasoning))`)
)

// exam is what an answer is judged against.
type exam struct {
	system, source, order string
	// ceiling is the largest size that counts as clearly smaller than the source.
	ceiling int
}

// accept returns the summary in a model's answer, or why there is none.
func (e exam) accept(answer string) (string, error) {
	text, err := e.withoutReasoning(unfenced(strings.TrimSpace(strings.ToValidUTF8(strings.ReplaceAll(answer, "\x00", ""), ""))))
	if err != nil {
		return "", err
	}
	if e.isToolCall(bodyOf(text)) {
		return "", errToolCall
	}
	text = e.withoutFrame(unfenced(text))
	body := bodyOf(text)
	size := tokens.Estimate(text)
	const enoughTokens = 40
	switch {
	case text == "":
		return "", errEmpty
	case e.isEcho(body):
		return "", errEcho
	case size > e.ceiling:
		return "", fmt.Errorf("%w (%d tokens, where %d is the most)", errTooLong, size, e.ceiling)
	case e.isRefusal(body, size):
		return "", errRefusal
	case e.isAstray(body), strings.Contains(text, "<") && e.isNew(templateToken().FindString(text)):
		return "", errAstray
	case (text[0] == '{' || text[0] == '[') && gjson.Valid(text):
		return "", errJSON
	case tokens.Estimate(body) < enoughTokens && tokens.Estimate(body) < max(distinctBytes(e.source)/1600, 10):
		return "", errTooShort
	}
	// A stray invention costs its sentence. Many mean that the rest cannot be trusted.
	grounded := summarize.WithoutInventions(text, e.source)
	if len(bodyOf(grounded)) < len(body)*2/3 {
		return "", errInvented
	}
	return grounded, nil
}

// unfenced takes an answer out of a fence that holds all of it.
func unfenced(text string) string {
	if inner := fenced().FindStringSubmatch(text); inner != nil && !strings.Contains(inner[1], "```") {
		return inner[1]
	}
	return text
}

// isToolCall reports whether an answer is a call, or ends in one. A summary may quote a call that its source holds as text.
func (e exam) isToolCall(body string) bool {
	call, found := markup.FindCall(body)
	return found && (call.IsAll || e.isNew(call.FirstLine))
}

// withoutReasoning strips reasoning in tags, and a preamble of thinking aloud. A tag that is left must be a quotation.
func (e exam) withoutReasoning(answer string) (string, error) {
	text, isClear := markup.WithoutReasoning(answer)
	if !isClear || e.isNew(markup.ReasoningTag(text)) {
		return "", errReasoning
	}
	text = strings.TrimSpace(text)
	if thinkingAloud().MatchString(opening(text)) || e.hasSecondThoughts(text) {
		headings := summaryHeading().FindAllStringIndex(text, -1)
		if headings == nil || e.hasSecondThoughts(text[headings[len(headings)-1][1]:]) {
			return "", errReasoning
		}
		text = strings.TrimSpace(text[headings[len(headings)-1][1]:])
	}
	if text == "" && answer != "" {
		return "", errReasoning
	}
	return text, nil
}

func (e exam) hasSecondThoughts(text string) bool {
	for line := range strings.Lines(text) {
		if thought := secondThoughts().FindString(line); thought != "" {
			return e.isNew(thought)
		}
	}
	return false
}

func opening(text string) string {
	head, _ := tokens.Cut(text, 60)
	return strings.ReplaceAll(head, "’", "'")
}

// isNew reports whether text is the model's own, and no quotation from the source.
func (e exam) isNew(text string) bool { return text != "" && !strings.Contains(e.source, text) }

// bodyOf leaves out the closing line and a first line that only announces the summary.
func bodyOf(text string) string {
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(line string) bool {
		return strings.HasPrefix(withoutBullet(line), strings.TrimSpace(summarize.ExpandHint))
	})
	if len(lines) > 1 && len(lines[0]) < 80 && strings.Contains(strings.ToLower(lines[0]), "summary") && strings.HasSuffix(withoutBullet(lines[0]), ":") {
		lines = lines[1:]
	}
	return strings.TrimSpace(strings.Join(lines, ""))
}

// distinctBytes is the size of text without its repeated lines.
func distinctBytes(text string) (size int) {
	seen := map[string]bool{}
	for line := range strings.Lines(text) {
		if !seen[line] {
			size, seen[line] = size+len(line), true
		}
	}
	return size
}

// isAstray recognizes a model that loops, or that goes on with the conversation.
func (e exam) isAstray(body string) bool {
	loops := strings.Count(body, "\n") >= 12 && distinctBytes(body) < len(body)/8 && distinctBytes(e.source) > len(e.source)/2
	reply, speaks := strings.CutPrefix(body, "assistant: ")
	calls := strings.HasPrefix(body, "tool call (")
	return loops || (speaks || calls) && !strings.Contains(reply, "\n") && e.isNew(reply)
}

func withoutBullet(line string) string { return strings.Trim(line, "-*• \t\r\n") }

// withoutFrame drops the lines that only repeat our frame around the source.
func (e exam) withoutFrame(text string) string {
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(line string) bool {
		return slices.Contains([]string{recordStart, recordEnd, e.order}, withoutBullet(line))
	})
	return strings.TrimSpace(strings.Join(lines, ""))
}

// isEcho recognizes our instructions, and one unbroken stretch of the source:
// that would be a truncation. Lines quoted from all over it are a summary.
func (e exam) isEcho(text string) bool {
	for sentence := range strings.FieldsFuncSeq(e.system, func(r rune) bool { return r == '.' || r == '\n' }) {
		if sentence = strings.TrimSpace(sentence); len(sentence) > 40 && strings.Contains(text, sentence) && e.isNew(sentence) {
			return true
		}
	}
	// A long copy may have a few words of the model's own at either end.
	const longCopy = 400
	if len(text) > longCopy {
		text = text[len(text)/10 : len(text)*9/10]
	}
	firstLine, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	firstLine = strings.TrimSpace(firstLine)
	for rest, found := e.source, text != ""; found; {
		_, after, ok := strings.Cut(rest, firstLine)
		if found = ok && rest != ""; found {
			if rest = rest[len(rest)-len(after)-len(firstLine):]; startsWithWords(rest, text) {
				return true
			}
			rest = rest[1:]
		}
	}
	return false
}

// startsWithWords is strings.HasPrefix, but for how much space there is between words.
func startsWithWords(text, prefix string) (starts bool) {
	for word := range strings.FieldsSeq(prefix) {
		if text, starts = strings.CutPrefix(strings.TrimLeftFunc(text, unicode.IsSpace), word); !starts {
			break
		}
	}
	return starts
}

const longestRefusal = 200

func (e exam) isRefusal(text string, size int) bool {
	firstLine, _, _ := strings.Cut(text, "\n")
	if refusalStart().MatchString(opening(firstLine)) {
		// A long answer may open with a line of the source, or with what the agent could not do.
		return size < longestRefusal/4 || e.isNew(withoutBullet(firstLine)) && (size < longestRefusal || aboutTheTask().MatchString(opening(firstLine)))
	}
	return size < longestRefusal && e.isNew(refusalWithin().FindString(opening(text)))
}

// defuse alters quoted markers by one character, whoever wrote the summary.
func defuse(summary string) string { return markup.Defused(defuseMarkers(summary)) }

func defuseMarkers(summary string) string {
	if lower := ascii.Lower(summary); !slices.ContainsFunc(
		[]string{"[lcm f", "[truncated f", "[capped", "<think", "</think", "<reasoning", "</reasoning"},
		func(part string) bool { return strings.Contains(lower, part) }) {
		return summary
	}
	return marker().ReplaceAllStringFunc(summary, func(found string) string {
		return strings.NewReplacer("[", "(", "<", "‹").Replace(found)
	})
}
