package compaction

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lcmd/internal/extract"
	"lcmd/internal/tokens"
)

// Why an answer is not a summary. Each completes "the answer was ...".
var (
	errEmpty     = errors.New("empty")
	errCutOff    = errors.New("cut off at the length limit")
	errReasoning = errors.New("reasoning, not a summary")
	errRefusal   = errors.New("a refusal")
	errEcho      = errors.New("an echo of the prompt")
	errJSON      = errors.New("JSON, which the gateway cannot condense")
	errTooShort  = errors.New("too short to be a summary")
	errTooLong   = errors.New("not clearly smaller than its source")
)

const reasoningTags = `think|thinking|reasoning|thought|analysis|scratchpad|reflection`

var (
	reasoningStart = regexp.MustCompile(`(?i)<(?:` + reasoningTags + `)>|\[THINK\]|◁think▷|<\|channel\|?>(?:analysis|thought)|<\|begin_of_thought\|>`)
	reasoningEnd   = regexp.MustCompile(`(?i)</(?:` + reasoningTags + `)>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>|<channel\|>|<\|end_of_thought\|>`)
	// How models begin when they think aloud without tags.
	thinkingAloud = regexp.MustCompile(`(?i)^[#*\s]*(?:(?:thinking|thought|reasoning)(?: process)?\**(?::|\.\.\.|\n)|here(?:'s| is) (?:a|my) (?:thinking|thought) process|` +
		`(?:(?:okay|ok|alright|so|hmm+|well|first|now)[,.!]? +)*(?:let me (?:think|start|begin|plan|analy|go through|read|look|break|see|tackle|figure|try)|` +
		`let's (?:think|start|begin|analy|see|tackle|break)|(?:i|we) (?:need|have|am asked|are asked|should|must)(?: to)? (?:summari|produce|write|create|condense|read|analy|figure)|` +
		`the user (?:wants|asks|is asking|has asked) (?:me|us|for a summary|a summary))|(?:好的|嗯)[，,] ?(?:我需要|我现在|用户(?:让|要求|希望)我|让我))`)
	summaryHeading = regexp.MustCompile(`(?im)^[#* ]*(?:final )?(?:summary|answer)[:* ]*\n`)
	// The start of a refusal, or of a request for the text that was in the prompt.
	refusalStart = regexp.MustCompile(`(?i)^\W*(?:(?:i['’]?m |i am )?(?:so |very |really )?sorry\b|i apologi[sz]e|my apologies|unfortunately,? i\b|as an ai\b|as a (?:large )?language model|` +
		`i(?: can(?:['’]|no| no)t| won['’]t| will not| must decline| refuse|(?:['’]m| am) (?:unable|not able|afraid)| do(?:n['’]| no)t (?:see|have|feel))|` +
		`(?:please|could you) (?:please )?(?:provide|share|paste)|there is no (?:record|text|conversation|content) )|` +
		`^[\s"*]*(?:es tut mir leid|tut mir leid|leider kann ich|ich kann (?:das|dabei|diese|ihnen)[^.\n]* nicht|(?:je suis )?désolée?|je ne peux pas|lo siento|no puedo|desculpe|sinto muito|não posso|` +
		`mi dispiace|non posso|het spijt me|przepraszam|üzgünüm|maaf|xin lỗi|извините|простите|к сожалению, я|я не могу|вибачте|عذر|آسف|لا أستطيع|لا يمكنني|क्षमा|मुझे खेद|` +
		`(?:很|非常)?抱歉|对不起|對不起|我无法|我無法|我不能|申し訳|すみません|죄송)`)
	refusalWithin = regexp.MustCompile(`(?i)\bI(?: can(?:['’]|no)t| won['’]t| will not|(?:['’]m| am) (?:unable|not able) to) ` +
		`(?:summari[sz]e|provide|help|assist|comply|fulfil|process|create|generate|produce|continue)[^.\n"”]*`)
	fenced = regexp.MustCompile("(?s)^```\\w*\n(.*)\n```$")
	// Text that would make the owner's doctor, or its reader, take a summary for a damaged one.
	marker = regexp.MustCompile(`(?i)\[(LCM fallback summary|Truncated f|Capped)|<(/?(?:think|reasoning))`)
)

// exam is what an answer is judged against.
type exam struct {
	system, source, order string
	// ceiling is the largest size that counts as clearly smaller than the source.
	ceiling int
}

// accept returns the summary in a model's answer, or why there is none.
func (e exam) accept(answer string) (string, error) {
	text, err := e.withoutReasoning(strings.TrimSpace(strings.ToValidUTF8(strings.ReplaceAll(answer, "\x00", ""), "")))
	if err != nil {
		return "", err
	}
	if inner := fenced.FindStringSubmatch(text); inner != nil && !strings.Contains(inner[1], "```") {
		text = inner[1]
	}
	text = e.withoutFrame(text)
	body, _, _ := strings.Cut(text, strings.TrimSpace(extract.ExpandHint))
	size := tokens.Estimate(text)
	switch {
	case text == "":
		return "", errEmpty
	case e.isEcho(text):
		return "", errEcho
	case size > e.ceiling:
		return "", fmt.Errorf("%w (%d tokens, where %d is the most)", errTooLong, size, e.ceiling)
	case e.isRefusal(text, size):
		return "", errRefusal
	case (text[0] == '{' || text[0] == '[') && gjson.Valid(text):
		return "", errJSON
	case tokens.Estimate(body) < min(max(len(e.source)/2500, 10), 30):
		return "", errTooShort
	}
	return text, nil
}

// withoutReasoning strips a reasoning preamble. A tag that the source holds too
// may be a quotation, so it counts only where it opens or ends such a preamble.
func (e exam) withoutReasoning(text string) (string, error) {
	isQuoted := func(tag []int) bool { return strings.Contains(e.source, text[tag[0]:tag[1]]) }
	opensWithTag := func() bool {
		tag := reasoningStart.FindStringIndex(text)
		return tag != nil && tag[0] == 0
	}
	stripped := false
	for mayHoldTag(text) {
		end := reasoningEnd.FindStringIndex(text)
		if end == nil || isQuoted(end) && !opensWithTag() && !standsAlone(text, end) {
			if start := reasoningStart.FindStringIndex(text); start != nil && (start[0] == 0 || !isQuoted(start)) {
				return "", errReasoning
			}
			break
		}
		// Text before an opening tag is part of the summary. Without one, the
		// chat template opened the reasoning for the model.
		before := ""
		if start := reasoningStart.FindStringIndex(text[:end[0]]); start != nil {
			before = text[:start[0]]
		}
		text, stripped = strings.TrimSpace(before+text[end[1]:]), true
	}
	if thinkingAloud.MatchString(opening(text)) {
		headings := summaryHeading.FindAllStringIndex(text, -1)
		if headings == nil {
			return "", errReasoning
		}
		text, stripped = strings.TrimSpace(text[headings[len(headings)-1][1]:]), true
	}
	if text == "" && stripped {
		return "", errReasoning
	}
	return text, nil
}

// mayHoldTag spares most answers the patterns, which are slow over long text.
func mayHoldTag(text string) bool {
	return strings.ContainsAny(text, "<◁") || strings.Contains(text, "THINK]")
}

func opening(text string) string {
	head, _ := tokens.Cut(text, 60)
	return head
}

func standsAlone(text string, tag []int) bool {
	return strings.HasSuffix(text[:tag[0]], "\n") && strings.HasPrefix(text[tag[1]:], "\n")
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
	for line := range strings.Lines(e.system) {
		if line = strings.TrimSpace(line); len(line) > 60 && strings.Contains(text, line) && !strings.Contains(e.source, line) {
			return true
		}
	}
	firstLine, _, _ := strings.Cut(text, "\n")
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	return strings.Contains(e.source, strings.TrimSpace(firstLine)) && strings.Contains(squeeze(e.source), squeeze(text))
}

func (e exam) isRefusal(text string, size int) bool {
	const longestRefusal = 200
	firstLine, _, _ := strings.Cut(text, "\n")
	if refusalStart.MatchString(opening(firstLine)) {
		// A long answer that opens with a line of the source is quoting it.
		return size < longestRefusal/4 || !strings.Contains(e.source, withoutBullet(firstLine))
	}
	if size > longestRefusal {
		return false
	}
	phrase := refusalWithin.FindString(text)
	return phrase != "" && !strings.Contains(e.source, phrase)
}

// defuse alters quoted markers by one character, whoever wrote the summary.
func defuse(summary string) string {
	if lower := strings.ToLower(summary); !slices.ContainsFunc(
		[]string{"[lcm f", "[truncated f", "[capped", "think", "reasoning"},
		func(part string) bool { return strings.Contains(lower, part) }) {
		return summary
	}
	return marker.ReplaceAllStringFunc(summary, func(found string) string {
		return map[byte]string{'[': "(", '<': "‹"}[found[0]] + found[1:]
	})
}
