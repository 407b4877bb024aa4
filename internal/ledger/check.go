package ledger

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
)

// Check is the result of a run of tests, a linter or a build.
type Check struct {
	Origin
	// Command has the checking steps of the command line, without pipes.
	Command string
	Outcome Outcome
	// Folder is the last part of the path that the line went to, if it did.
	Folder string
	// Detail is the line of the output that shows a failure.
	Detail string
	// IsOutdated is set if a file was changed after it.
	IsOutdated bool

	// names are its steps' programs with the words that make them checks. isWhole is set if no step names a part of the project.
	names   []string
	isWhole bool
}

// Outcome is how a check ended. Each value is also its wording in a summary.
type Outcome string

// The outcomes. A pipe hides the exit status, and the output may not tell.
const (
	Passed   Outcome = "passed"
	Failed   Outcome = "failed"
	CutShort Outcome = "was cut short"
	Unclear  Outcome = "ran with its result hidden"
)

const commandTokens = 22

var (
	// checkWords are a program's subcommand, or a task's name up to a colon.
	checkWords = strings.Fields("test tests check lint vet build typecheck clippy verify ci")
	// checkers are programs that do nothing else.
	checkers = strings.Fields(`unittest pytest jest vitest tox rspec phpunit ctest
		tsc tsgo mypy pyright eslint ruff flake8 rubocop golangci-lint shellcheck`)
	// taskRunners belong to no language, so their "test" stands for any program's.
	taskRunners = strings.Fields("make just task mise")
	// otherWords are programs and subcommands that take such words for something else.
	otherWords = strings.Fields(`git gh rm mv cp mkdir touch chmod tree pkill pgrep killall man kubectl
		install i add uninstall remove update upgrade show info why logs stop start restart create delete`)
)

// checkName returns the program and the word that make a step a check, as in "npm lint", and the words after them.
func (s step) checkName() (name string, rest []string) {
	const reach = 4
	if !s.works() || s.onlyPretends() {
		return "", nil
	}
	operands := s.namingOperands()
	for i, word := range operands[:min(len(operands), reach)] {
		stem := word
		if end := strings.IndexAny(word, ":-"); end > 0 {
			stem = word[:end]
		}
		switch {
		case slices.Contains(otherWords, word), isReadingWord(word), word == "ci" && operands[0] == "npm" && i == 1:
			return "", nil
		case slices.Contains(checkers, word), slices.Contains(checkers, stem):
			return word, operands[i+1:]
		case slices.Contains(checkWords, stem) && slices.Contains(taskRunners, operands[0]):
			return word, operands[i+1:]
		case slices.Contains(checkWords, stem):
			return operands[0] + " " + word, operands[i+1:]
		}
	}
	return "", nil
}

// namingOperands returns the operands among which the name of a check may stand.
func (s step) namingOperands() []string {
	operands := s.operands()
	module := slices.Index(s.words, "-m")
	switch {
	case s.isScript() && len(s.words) > 1 && strings.HasPrefix(s.words[1], "-"):
		return operands[:1] // what follows a script's option is its value
	case module > 1 && strings.HasPrefix(path.Base(s.words[module-1]), "python") && !slices.Contains(otherWords, operands[0]):
		return step{words: s.words[module-1:]}.operands() // as after "conda run -n env"
	}
	return operands
}

func (s step) isScript() bool { return path.Ext(s.program()) == ".sh" }

func (s step) isCheck() bool {
	name, _ := s.checkName()
	return name != ""
}

// picksTests reports whether an option narrows a check, as -run=Cart does.
func (s step) picksTests() bool {
	return slices.ContainsFunc(s.words[1:], func(word string) bool {
		option, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
		return strings.HasPrefix(word, "-") && slices.Contains(pickingOptions, option)
	})
}

var pickingOptions = strings.Fields("run short lib doc filter grep tests Dtest testNamePattern testPathPattern ignore deselect")

func checkOf(steps []step, result message.Passage) (Check, bool) {
	check := Check{Origin: OriginOf(result), isWhole: true}
	var commands []string
	for _, s := range steps {
		name, rest := s.checkName()
		if name == "" {
			continue
		}
		commands = append(commands, s.String())
		check.names = append(check.names, strings.Clone(name))
		namesPart := slices.ContainsFunc(rest, func(word string) bool { return strings.Trim(word, "./") != "" })
		check.isWhole = check.isWhole && !namesPart && !s.picksTests()
		if s.folder != "" {
			check.Folder = clip(path.Base(s.folder), commandTokens)
		}
	}
	if commands == nil {
		return Check{}, false
	}
	check.Command = clip(strings.Join(commands, " && "), commandTokens)
	check.Outcome = outcomeOf(steps, result)
	if check.Outcome == Failed {
		check.Detail = causeIn(result.Text)
	}
	return check, true
}

// outcomeOf goes by the exit status where that is the checks' own, and else by the output.
func outcomeOf(steps []step, result message.Passage) Outcome {
	isHidden := slices.ContainsFunc(steps, func(s step) bool { return s.isCheck() && !s.decides })
	// The status may have gone with the output, where that was moved to a file.
	isHidden = isHidden || strings.HasPrefix(result.Text, "[LCM Tool Output:")
	hasFailed := hasFailed(result)
	// A script can swallow the status of what it runs.
	_, end := edges(result.Text)
	switch {
	case wasCutShort(result.Text):
		return CutShort
	case !isHidden && !hasFailed && (lineWhere(end, isFailedTotal) == "" || showsSuccess(steps, lastLine(end))):
		return Passed
	case showsFailure(steps, result):
		return Failed
	case !hasFailed && showsSuccess(steps, result.Text):
		return Passed
	}
	return Unclear
}

// showsFailure asks for a check's own words where another step may be the one that failed.
func showsFailure(steps []step, result message.Passage) bool {
	isOtherWork := func(s step) bool { return s.works() && !s.isCheck() }
	first := slices.IndexFunc(steps, step.isCheck)
	switch {
	case slices.ContainsFunc(steps[first:], isOtherWork):
		return lineWhere(result.Text, isVerdict) != ""
	case hasFailed(result) && steps[len(steps)-1].isCheck():
		return true
	}
	return lineWhere(result.Text, isFailureLine) != ""
}

// showsSuccess takes the pass of a part for the whole only if no filter can have hidden the failure of another.
func showsSuccess(steps []step, output string) bool {
	const reach = 1000
	end := output[max(len(output)-reach, 0):]
	mayHide := func(s step) bool { return s.mayHideFailure(output) }
	hasLine := func(pattern lazy.Regexp) bool {
		return lineWhere(end, func(line string) bool { return passHints.In(line) != 0 && pattern().MatchString(line+"\n") }) != ""
	}
	return hasLine(passedTotal) || hasLine(passedPart) && !slices.ContainsFunc(steps, mayHide)
}

func (s step) mayHideFailure(output string) bool {
	switch program := s.program(); {
	case !s.isFilter:
	case program == "head":
		// Blank lines are gone from the output, so only one far below the limit is surely whole.
		limit, _ := strconv.Atoi(strings.TrimLeft(s.words[len(s.words)-1], "-n"))
		return 2*strings.Count(output, "\n") >= limit
	case program == "grep":
		return !s.hasOption('v') && !strings.Contains(strings.ToLower(s.String()), "fail")
	}
	return false
}

// addCheck drops the results that a new one makes moot.
func (w *Work) addCheck(check Check) {
	w.Checks = slices.DeleteFunc(w.Checks, check.replaces)
	w.Checks = appendNewest(w.Checks, check)
}

func (c Check) replaces(earlier Check) bool {
	isElsewhere := c.Folder != "" && earlier.Folder != "" && c.Folder != earlier.Folder
	isLeftOut := func(name string) bool {
		_, word, _ := strings.Cut(name, " ")
		return !slices.Contains(c.names, name) && !slices.Contains(c.names, word)
	}
	switch {
	case isElsewhere, slices.ContainsFunc(earlier.names, isLeftOut):
		return false
	case earlier.Command == c.Command:
		return true
	}
	// A pass of some tests does not clear a failure among others.
	return earlier.Outcome != Failed && !earlier.isWhole || c.isWhole && (c.Outcome == Passed || c.Outcome == Failed)
}
