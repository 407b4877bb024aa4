package compaction

import (
	"embed"
	"fmt"
	"strings"
)

//go:embed prompts
var promptFiles embed.FS

// instructions holds the system prompt for each depth; the last serves all deeper
// ones. The shared rules come first, for the server's prefix cache.
var instructions = func() (byDepth [4]string) {
	read := func(name string) string {
		text, err := promptFiles.ReadFile("prompts/" + name + ".txt")
		if err != nil {
			panic(err)
		}
		return string(text)
	}
	for depth := range byDepth {
		byDepth[depth] = read("rules") + read(fmt.Sprint("depth", depth))
	}
	return byDepth
}()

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
