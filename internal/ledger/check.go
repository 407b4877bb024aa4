package ledger

import (
	"slices"
	"strings"

	"lcmd/internal/message"
)

// Check is the result of a run of tests, a linter or a build.
type Check struct {
	Origin
	// Command has the checking steps of the command line, without pipes.
	Command string
	Outcome Outcome
	// Detail is the line of the output that shows a failure.
	Detail string
	// IsOutdated is set if a file was changed after it.
	IsOutdated bool

	// names are the words that make its steps checks, such as "lint". isWhole is set if no step names a part of the project.
	names   []string
	isWhole bool
}

// Outcome is how a check ended. Each value is also its wording in a summary.
type Outcome string

// The outcomes. A pipe hides the exit status, and the output may not tell.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Unclear Outcome = "ran with its result hidden"
)

const commandTokens = 22

var (
	// checkWords are a program's subcommand, a task's name up to a colon, or the program.
	checkWords = strings.Fields(`test tests check lint vet build typecheck clippy verify ci unittest
		pytest jest vitest tox rspec phpunit ctest tsc tsgo mypy pyright eslint ruff flake8 rubocop golangci-lint shellcheck`)
	// otherPrograms take such words for something else.
	otherPrograms = strings.Fields("git gh rm mv cp mkdir touch chmod tree")
)

// checkName returns the word that makes a step a check, and the words after it.
func (s step) checkName() (name string, rest []string) {
	const reach = 4
	operands := s.operands()
	if s.isFilter || slices.Contains(lookingPrograms, operands[0]) || slices.Contains(otherPrograms, operands[0]) {
		return "", nil
	}
	for i, word := range operands[:min(len(operands), reach)] {
		stem := word
		if end := strings.IndexAny(word, ":-"); end > 0 && !slices.Contains(checkWords, word) {
			stem = word[:end]
		}
		if word == "install" || word == "add" || word == "ci" && operands[0] == "npm" && i == 1 {
			break
		}
		if slices.Contains(checkWords, stem) {
			return word, operands[i+1:]
		}
	}
	return "", nil
}

func checkOf(steps []step, result message.Passage) (Check, bool) {
	check := Check{Origin: OriginOf(result), isWhole: true}
	var commands []string
	allDecide := true
	for _, s := range steps {
		name, rest := s.checkName()
		if name == "" {
			continue
		}
		commands = append(commands, s.String())
		allDecide = allDecide && s.decides
		check.names = append(check.names, strings.Clone(name))
		check.isWhole = check.isWhole && !slices.ContainsFunc(rest, func(word string) bool { return strings.Trim(word, "./") != "" })
	}
	if commands == nil || isInBackground(result) {
		return Check{}, false
	}
	check.Command = clip(strings.Join(commands, " && "), commandTokens)
	last, _ := steps[len(steps)-1].checkName()
	switch hasFailed := hasFailed(result); {
	case allDecide && !hasFailed:
		check.Outcome = Passed
	case hasFailed && last != "", reportsFailure(result.Text):
		check.Outcome = Failed
		check.Detail = detail(failureIn(result.Text))
	case !hasFailed && reportsSuccess(result.Text):
		check.Outcome = Passed
	default:
		check.Outcome = Unclear
	}
	return check, true
}

// addCheck drops the results that a new one makes moot.
func (w *Work) addCheck(check Check) {
	w.Checks = slices.DeleteFunc(w.Checks, func(earlier Check) bool {
		if earlier.Command == check.Command {
			return true
		}
		isCovered := !slices.ContainsFunc(earlier.names, func(name string) bool { return !slices.Contains(check.names, name) })
		// A pass of some tests does not clear a failure among others.
		return isCovered && (earlier.Outcome != Failed && !earlier.isWhole || check.isWhole && check.Outcome != Unclear)
	})
	w.Checks = appendNewest(w.Checks, check)
}
