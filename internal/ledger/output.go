package ledger

import (
	"strings"

	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/literals"
)

var (
	// Some hosts mark no error, and give the exit status in the result's first or last lines.
	badStatus = lazy.Compile(`(?im)^\W*(?:(?:command|process) )?exit(?:ed with)? code:? -?[1-9]|"exit_?code": ?-?[1-9]`)
	// What test runners, compilers and linters print when they fail.
	// Tests print the errors that they expect, too, so "error" alone is no sign.
	failureLine = lazy.Compile(`^\s*(?:-+ )?FAIL(?:ED)?\b|\b[1-9]\d* (?:failed|failing|failures?|errors?|issues?:)|^panic: |` +
		`^\S+[:(]\d+[:,]\d+\)?:? (?:- )?\S|^error(?:\[\w+\])?: |^npm (?:ERR!|error)|^make.*\*\*\*|\bERROR task failed|BUILD FAIL`)
	failureHints = literals.New([]string{"fail", "err", "issue", "panic", "***", ": "})
	successLine  = lazy.Compile(`(?m)^\s*(?:ok\s|PASS\b|OK\b)|\b0 (?:issues|errors)\b|\b\d+ pass(?:ed|ing)\b|` +
		`(?i:all checks passed|build success)`)
	background = lazy.Compile(`^Command (?:(?:is )?running in|moved to) background`)
	link       = lazy.Compile(`https?://[^\s"'<>)\\]+`)
)

// hasFailed reports whether a call ended in an error or a bad exit status.
func hasFailed(result message.Passage) bool {
	return result.Kind == message.ToolError || hasBadStatus(result.Text)
}

func hasBadStatus(output string) bool {
	const reach = 200
	isBad := func(part string) bool { return strings.Contains(part, "xit") && badStatus().MatchString(part) }
	return isBad(output[:min(len(output), reach)]) || isBad(output[max(len(output)-reach, 0):])
}

// isInBackground recognizes the result of a command that has only been started.
func isInBackground(result message.Passage) bool {
	return background().MatchString(result.Text)
}

func reportsFailure(output string) bool { return lineWhere(output, isFailureLine) != "" }

func reportsSuccess(output string) bool {
	const reach = 1000
	return successLine().MatchString(output[max(len(output)-reach, 0):])
}

func isFailureLine(line string) bool {
	return failureHints.In(line) != 0 && failureLine().MatchString(line)
}

// failureIn returns the line of an output that says best what went wrong, or "".
func failureIn(output string) string {
	const shortest = 12
	if line := lineWhere(output, func(line string) bool { return len(line) >= shortest && isFailureLine(line) }); line != "" {
		return line
	}
	return lineWhere(output, func(line string) bool { return message.IsDiagnostic(line) && !isWarning(line) })
}

func isWarning(line string) bool { return strings.Contains(strings.ToLower(line), "warn") }

// lineWhere returns the start of the first line that passes a test, or "".
func lineWhere(output string, passes func(line string) bool) string {
	const longest = 300
	for line := range strings.SplitSeq(output, "\n") {
		if passes(line[:min(len(line), longest)]) {
			return line
		}
	}
	return ""
}

func lastLine(output string) string { return output[strings.LastIndexByte(output, '\n')+1:] }

// detail makes a line of output fit to be quoted. A stranger may have written it.
func detail(line string) string {
	const detailTokens = 32
	line = clip(line, detailTokens)
	if message.IsOrder(line) {
		return ""
	}
	return line
}
