package summarize

import (
	_ "embed"
	"strings"

	"lcmd/internal/text/prose"
	"lcmd/internal/text/term"
)

//go:embed words.txt
var wordLists string

// cue is a set of reasons to keep a sentence.
type cue uint8

const (
	decisionCue cue = 1 << iota
	ruleCue
	taskCue
	errorCue

	// bindingCues mark what the agent must go on respecting.
	bindingCues = decisionCue | ruleCue
)

func (c cue) hasAny(of cue) bool { return c&of != 0 }

var cuesByKey = readCues()

func readCues() map[string]cue {
	byKey := map[string]cue{}
	for name, c := range map[string]cue{"decision": decisionCue, "rule": ruleCue, "task": taskCue, "error": errorCue} {
		for t := range term.All(strings.Join(prose.Entries(wordLists, name), " ")) {
			byKey[keyOf(t)] |= c
		}
	}
	return byKey
}
