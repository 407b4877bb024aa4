package ledger

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/literals"
)

var (
	// Some hosts mark no error, and give the exit status in the result's first or last lines.
	badStatus = lazy.Compile(`(?im)^\W*(?:(?:command|process) )?exit(?:ed with)? code:? -?[1-9]|"exit_?code": ?-?[1-9]`)
	// What test runners, compilers and linters print when they fail.
	// Tests print the errors that they expect, too, so "error" alone is no sign.
	failedTotal = lazy.Compile(`^\s*(?:-+ )?FAIL(?:ED|URES)?\b|\b[1-9]\d* (?:failed|failing|failures?|errors?|issues?:)|BUILD FAIL|` +
		`\b(?:Failures|Errors|Failed): +[1-9]`)
	finding = lazy.Compile(`^panic: |^\S+\.[A-Za-z]\w*[:(]\d+[:,]\d+\)?:? (?:- )?\S`)
	// toolError is how a build tool gives up, and git and others too.
	toolError = lazy.Compile(`^error(?:\[\w+\])?: |^npm (?:ERR!|error)|^make.*\*\*\*|\bERROR task failed`)
	// harmless is a warning, or the name of a test that passed, which may well speak of failures.
	harmless     = lazy.Compile(`^\s*(?:[✓✔√]|--- PASS|=== RUN|ok \d)|^\S+ (?:- )?(?:\w*[Ww]arning|note)\b`)
	failureHints = literals.New([]string{"fail", "err", "issue", "panic", "***", ": "})
	passHints    = literals.New([]string{"ok", "pass", "0 issues", "0 errors", "0 failures", "success", "no issues"})
	// passedPart speaks for one package or file, and passedTotal for a whole run.
	passedPart  = lazy.Compile(`(?m)^\s*(?:ok\s|PASS\b|test result: ok)`)
	passedTotal = lazy.Compile(`(?m)^OK\b|\b0 (?:issues|errors|failures)\b|\b[1-9]\d* pass(?:ed|ing)(?:[^;\w]|$)|` +
		`(?i:all checks passed|build success|no issues found)`)
	pending  = lazy.Compile(`^(?:Command (?:(?:is )?running in|moved to|was manually) background|Approval required)`)
	cutShort = lazy.Compile(`(?im)^\W*(?:error: )?(?:command (?:timed out|aborted|was (?:automatically )?cancelled)|request interrupted|` +
		`aborted by user|operation cancelled]|process exited with signal|exit code:? (?:124|130|137|143)\b)`)
	link = lazy.Compile(`https?://[^\s"'<>)\\]+`)
)

// hasFailed reports whether a call ended in an error or a bad exit status, or was cut short.
func hasFailed(result message.Passage) bool {
	return isError(result) || hasBadStatus(result.Text) || wasCutShort(result.Text)
}

// isError also knows the errors that a host or a tool gives as an ordinary result in JSON.
func isError(result message.Passage) bool {
	return result.Kind == message.ToolError || errorInJSON(result.Text) != ""
}

func errorInJSON(output string) string {
	const longest = 2000
	if len(output) > longest || !strings.HasPrefix(output, "{") {
		return ""
	}
	fields := gjson.Parse(output).Map()
	isDenied := func(name string) bool { return fields[name].Raw == "false" }
	if slices.Contains([]string{"error", "failed", "forbidden"}, fields["status"].Str) || isDenied("ok") || isDenied("success") {
		return cmp.Or(fields["error"].String(), output)
	}
	return ""
}

// opensWithError is for tools other than the shell, where a command may print anything.
func opensWithError(result message.Passage) bool {
	return strings.HasPrefix(result.Text, "Error: ") || strings.HasPrefix(result.Text, "Error executing ")
}

// edges returns the start and the end of an output, where hosts and test runners say how it went.
func edges(output string) (start, end string) {
	const reach = 200
	return output[:min(len(output), reach)], output[max(len(output)-reach, 0):]
}

func hasBadStatus(output string) bool {
	isBad := func(part string) bool { return strings.Contains(part, "xit") && badStatus().MatchString(part) }
	start, end := edges(output)
	return isBad(start) || isBad(end)
}

var cutShortHints = literals.New([]string{"timed out", "aborted", "cancelled", "interrupted", "signal", "exit code"})

// wasCutShort reports whether a timeout, a signal or the user ended a command.
func wasCutShort(output string) bool {
	isCut := func(part string) bool { return cutShortHints.In(part) != 0 && cutShort().MatchString(part) }
	start, end := edges(output)
	return isCut(start) || isCut(end)
}

// isPending recognizes the result of a command that has only been started, or awaits the user's leave.
func isPending(result message.Passage) bool { return pending().MatchString(result.Text) }

// tellsOfFailure reports whether a line matches one of the patterns, and is not harmless.
func tellsOfFailure(line string, patterns ...lazy.Regexp) bool {
	matches := func(pattern lazy.Regexp) bool { return pattern().MatchString(line) }
	return failureHints.In(line) != 0 && slices.ContainsFunc(patterns, matches) && !matches(harmless)
}

func isFailedTotal(line string) bool { return tellsOfFailure(line, failedTotal) }

// isVerdict holds for a line with which only a check fails.
func isVerdict(line string) bool { return tellsOfFailure(line, failedTotal, finding) }

func isFailureLine(line string) bool { return tellsOfFailure(line, failedTotal, finding, toolError) }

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

// detail makes a line of output fit to be quoted.
func detail(line string) string {
	const detailTokens = 32
	return clipOutput(line, detailTokens)
}

// clipOutput is clip for what a stranger may have written. It looks for an order first, as half of one would pass.
func clipOutput(line string, limit int) string {
	if message.IsOrder(clip(line, 4*limit)) {
		return ""
	}
	return clip(line, limit)
}
