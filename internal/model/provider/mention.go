package provider

import (
	"path/filepath"
	"slices"
	"strings"

	"lcmd/internal/model"
)

// Claude Code and Gemini CLI attach the local file that an @ in their prompt names, even with
// their tools off, and Gemini CLI does so in the middle of a word too. A wrapper can hide which
// program runs, so no program is given an @ that a stranger may have written.

// disguise is a way to write @ that names no file.
type disguise struct {
	sign string
	// undo turns the sign back into @ in an answer.
	undo *strings.Replacer
}

// escapedAt is JSON's own way, so a program that parses its line reads the same value.
// An escaped backslash is passed over, as what follows it is no escape.
var escapedAt = disguise{`\u0040`, strings.NewReplacer(`\\`, `\\`, `\u0040`, "@")}

// lookAlikeOfAt is a sign that a model reads as @. It is not in the request, so that undoing it changes nothing else.
func lookAlikeOfAt(request model.Request) disguise {
	const fullWidthAt, smallAt = "\uff20", "\ufe6b"
	for _, sign := range []string{fullWidthAt, smallAt} {
		if !strings.Contains(request.System, sign) && !strings.Contains(request.User, sign) {
			return disguise{sign, strings.NewReplacer(sign, "@")}
		}
	}
	return escapedAt
}

// claudeSwitches keep Claude Code from attaching files, and from writing a transcript that an
// import would take for the user's words. As variables they reach it through wrappers.
var claudeSwitches = []string{"CLAUDE_CODE_DISABLE_ATTACHMENTS=1", "CLAUDE_CODE_SKIP_PROMPT_HISTORY=1"}

// withoutTranscript adds Claude Code's flag for that where `claude -p` follows
// a launcher, since `env -i`, sudo and ssh do not pass variables on.
func (p program) withoutTranscript() program {
	const flag = "--no-session-persistence"
	for i := 1; i+1 < len(p); i++ {
		arguments := p[i+1:]
		isClaude := filepath.Base(p[i]) == "claude" && strings.HasPrefix(arguments[0], "-")
		prints := slices.Contains(arguments, "-p") || slices.Contains(arguments, "--print")
		if isClaude && prints && !slices.Contains(arguments, flag) {
			return append(slices.Clone(p), flag)
		}
	}
	return p
}
