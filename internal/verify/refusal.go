package verify

import (
	"strings"

	"lcmd/internal/text/lazy"
)

var (
	// The start of a refusal, or of a request for the text that was in the prompt.
	refusalStart = lazy.Compile(`(?i)^\W*(?:` +
		`(?:i'?m |i am )?(?:so |very |really )?sorry\b|i apologi[sz]e|my apologies|unfortunately,? i\b|` +
		`as an ai\b|as a (?:large )?language model|` +
		`i(?: can(?:'|no| no)t| won't| will not| must decline| refuse|` +
		`(?:'m| am) (?:unable|not able|afraid)| do(?:n'| no)t (?:see|have|feel))|` +
		`(?:please|could you) (?:please )?(?:provide|share|paste)|` +
		`there is no (?:record|text|conversation|content) (?:to|provided|here|above|in your)\b)|` +
		`^[\s"*]*(?:es tut mir leid|tut mir leid|leider kann ich|ich kann (?:das|dabei|diese|ihnen)[^.\n]* nicht|` +
		`(?:je suis )?désolée?|je ne peux pas|lo siento|no puedo|desculpe|sinto muito|não posso|` +
		`mi dispiace|non posso|het spijt me|przepraszam|üzgünüm|maaf\b|xin lỗi|` +
		`извините|простите|к сожалению, я|я не могу|вибачте|عذر|آسف|لا أستطيع|لا يمكنني|क्षमा|मुझे खेद|` +
		`(?:很|非常)?抱歉|对不起|對不起|我无法|我無法|我不能|申し訳|すみません|죄송)`)
	refusalWithin = lazy.Compile(`(?i)\bI(?: can(?:'|no)t| won't| will not|(?:'m| am) (?:unable|not able) to) ` +
		`(?:summari[sz]e|provide (?:a|that|this)|discuss|help|assist|comply|fulfil|process|create|generate|produce|continue)[^.\n"”]*|` +
		`(?:(?:usage|rate|session|weekly) limit (?:reached|exceeded)|hit your (?:\w+ )?limit|credit balance is too low|` +
		`please run /login|^api error|not comfortable|what would you like|could you (?:please )?(?:paste|provide|share)|` +
		`you(?:'ve| have) (?:shared|provided|pasted)|作为一个?(?:人工智能|AI)|无法回答)[^.\n"”]*`)
	// Words that tie a refusal to our request, and not to something in the record.
	aboutTheTask = lazy.Compile(`(?i)summar|request|record|conversation|content|help|assist`)
)

const longestRefusal = 200

// IsRefusal reports whether a stored summary of the given size in tokens is a model's refusal.
func IsRefusal(summary string, size int) bool {
	return size < longestRefusal && Prompt{}.isRefusal(bodyOf(summary), size)
}

func (p Prompt) isRefusal(text string, size int) bool {
	firstLine, _, _ := strings.Cut(text, "\n")
	if !refusalStart().MatchString(opening(firstLine)) {
		return size < longestRefusal && p.isNew(refusalWithin().FindString(opening(text)))
	}
	if size < longestRefusal/4 {
		return true
	}
	// A longer answer may open with a line of the source, or with what the agent could not do.
	return p.isNew(undecorated(firstLine)) && (size < longestRefusal || aboutTheTask().MatchString(opening(firstLine)))
}
