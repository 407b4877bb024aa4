package compaction

import (
	_ "embed"
	"fmt"
	"strings"
)

var (
	//go:embed prompts/rules.txt
	sharedRules string
	//go:embed prompts/leaf.txt
	leafPrompt string
	//go:embed prompts/condensed.txt
	condensedPrompt string
)

// instructions holds the system prompt for a leaf, and for any summary above. The shared rules come first, for the server's prefix cache.
var instructions = [2]string{sharedRules + leafPrompt, sharedRules + condensedPrompt}

const (
	recordStart = "<record>"
	recordEnd   = "</record>"
)

// systemPrompt returns the instructions for a depth, with the user's additions.
func (s Settings) systemPrompt(depth int) string {
	prompt := instructions[min(depth, len(instructions)-1)]
	if s.Instructions != "" {
		prompt += "The agent's owner adds:\n" + s.Instructions
	}
	return prompt
}

// userPrompt frames source as data. The order comes last: a small model acts on
// what it read last, and a second attempt shares the whole prefix.
func userPrompt(source, order string) string {
	return recordStart + "\n" + strings.ReplaceAll(source, recordEnd, `<\/record>`) + recordEnd + "\n\n" + order
}

// orders returns the request for a detailed summary, and the one for terse
// bullets at half the length that follows if it fails.
func orders(target int) [2]string {
	words := target * 2 / 3
	return [2]string{
		fmt.Sprintf("Summarize the record above in at most %d words.", words),
		fmt.Sprintf("Summarize the record above as terse bullet points, in at most %d words.", words/2),
	}
}
