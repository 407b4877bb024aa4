package verify

import (
	_ "embed"
	"strings"

	"lcmd/internal/text/prose"
)

//go:embed words.txt
var wordLists string

var (
	agentWords       = prose.ReadList(wordLists, "agent")
	userWords        = prose.ReadList(wordLists, "user")
	originatingWords = prose.ReadList(wordLists, "originates")
	successWords     = prose.ReadList(wordLists, "succeeded")
	wentWellWords    = prose.ReadList(wordLists, "went well")
	failureWords     = prose.ReadList(wordLists, "failed")
	checkWords       = prose.ReadList(wordLists, "check")
	decisionWords    = prose.ReadList(wordLists, "decided")
	negationWords    = prose.ReadList(wordLists, "negation")
	conditionWords   = prose.ReadList(wordLists, "condition")
	selfWords        = prose.ReadList(wordLists, "self")
	calculationWords = prose.ReadList(wordLists, "calculation")
)

// framing are the words that say who claims a thing and how, and not what the thing is.
var framing = prose.ReadList(wordLists, "agent", "user", "originates", "reports", "succeeded", "decided")

// asserts reports whether text says that something is so: it neither denies, asks nor supposes it.
func asserts(text string) bool { return !isNegated(text) && !isOpen(text) }

func isOpen(text string) bool { return isQuestion(text) || conditionWords.In(text) }

func isQuestion(text string) bool { return strings.HasSuffix(strings.TrimRight(text, "*_ "), "?") }
