package ledger

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"
)

// step is one simple command of a command line.
type step struct {
	// words are the program and its arguments. One that the shell would expand is as it was typed.
	words []string
	// output is the file to which its output goes, and appends is set if that file is kept.
	output  string
	appends bool
	// isFilter is set if it reads from a pipe. decides is set if the whole line fails when it does.
	isFilter, decides bool
	// isInDoubt is set if it may not have run or ended: it follows ||, or was put in the background.
	isInDoubt bool
	// folder is where its call, a cd before it or its own -C has led, or "".
	folder string
}

// commandLine returns a command as a shell would read it. Codex gives a list, such as ["bash", "-lc", "make"].
func commandLine(command string) string {
	if !strings.HasPrefix(command, `["`) || !gjson.Valid(command) {
		return command
	}
	var words []string
	for _, word := range gjson.Parse(command).Array() {
		words = append(words, word.Str)
	}
	if len(words) == 3 && strings.HasSuffix(words[0], "sh") {
		return words[2]
	}
	return strings.Join(words, " ")
}

// A parser is large, and can be used again.
var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// stepsOf returns the simple commands of a line that starts in a folder, or none if it is no valid shell.
func stepsOf(command, folder string) []step {
	// The parser recurses, so its memory grows with what it is given.
	const longest = 100_000
	if len(command) > longest {
		return nil
	}
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	file, err := parser.Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	s := script{text: command, folder: folder}
	s.addAll(file.Stmts, step{decides: true})
	return s.steps
}

// script is a command line that is being read.
type script struct {
	text, folder string
	steps        []step
}

func (s *script) addAll(statements []*syntax.Stmt, outer step) {
	for i, statement := range statements {
		place := outer
		place.decides = outer.decides && i == len(statements)-1
		s.add(statement, place)
	}
}

// add adds the steps of a statement, which take their place in the line from outer. Loops and conditions may not run.
func (s *script) add(statement *syntax.Stmt, outer step) {
	outer.isInDoubt = outer.isInDoubt || statement.Background
	outer.decides = outer.decides && !outer.isInDoubt && !statement.Negated
	switch node := statement.Cmd.(type) {
	case *syntax.CallExpr:
		if len(node.Args) > 0 {
			s.addStep(outer.filled(s.text, node, statement.Redirs))
		}
	case *syntax.BinaryCmd:
		first, second := outer, outer
		first.decides = outer.decides && node.Op == syntax.AndStmt
		second.isFilter = node.Op == syntax.Pipe || node.Op == syntax.PipeAll
		second.isInDoubt = outer.isInDoubt || node.Op == syntax.OrStmt
		s.add(node.X, first)
		s.add(node.Y, second)
	case *syntax.TimeClause:
		if node.Stmt != nil {
			s.add(node.Stmt, outer)
		}
	case *syntax.Subshell:
		folder := s.folder
		s.addAll(node.Stmts, outer)
		s.folder = folder
	}
}

func (s *script) addStep(next step) {
	next.folder = s.folder
	if len(next.words) > 2 && next.words[1] == "-C" {
		next.folder = resolve(s.folder, next.words[2])
	}
	s.steps = append(s.steps, next)
	switch operands := next.operands(); {
	case operands[0] != "cd":
	case len(operands) > 1:
		s.folder = resolve(s.folder, operands[1])
	default:
		s.folder = ""
	}
}

func resolve(folder, name string) string {
	if path.IsAbs(name) || strings.HasPrefix(name, "~") {
		return name
	}
	return path.Join(folder, name)
}

func (s step) filled(command string, call *syntax.CallExpr, redirects []*syntax.Redirect) step {
	typed := func(word *syntax.Word) string {
		return strings.Trim(command[word.Pos().Offset():word.End().Offset()], `"'`)
	}
	for _, word := range call.Args {
		s.words = append(s.words, typed(word))
	}
	for _, redirect := range redirects {
		if redirect.N == nil && (redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut) {
			s.output = typed(redirect.Word)
			s.appends = redirect.Op == syntax.AppOut
		}
	}
	return s
}

func (s step) String() string { return strings.Join(s.words, " ") }

func (s step) program() string { return path.Base(s.words[0]) }

// operands returns the program's name and the arguments that are no options.
func (s step) operands() []string {
	operands := append(make([]string, 0, len(s.words)), s.program())
	for i := 1; i < len(s.words); i++ {
		switch word := s.words[i]; {
		case word == "-C" || word == "-c" && operands[0] == "git":
			i++
		case !strings.HasPrefix(word, "-"):
			operands = append(operands, word)
		}
	}
	return operands
}

func (s step) hasOption(letter rune) bool {
	return slices.ContainsFunc(s.words, func(word string) bool { return isOption(word, letter) })
}

// isOption reports whether a word is a short option, or a run of them, with the given letter.
func isOption(word string, letter rune) bool {
	return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.ContainsRune(word, letter)
}

// onlyPretends holds for a step that tells of a program, or of what it would do.
func (s step) onlyPretends() bool { return s.hasAnyOf(pretendingOptions) }

// hasAnyOf reports whether a step has one of the options, with or without a value after "=".
func (s step) hasAnyOf(options []string) bool {
	return slices.ContainsFunc(s.words, func(word string) bool {
		option, _, _ := strings.Cut(word, "=")
		return slices.Contains(options, option)
	})
}

var pretendingOptions = strings.Fields("--help --version --dry-run --collect-only --list -list --listTests --no-run --init")

// lookingPrograms change nothing, and fail merely by finding nothing.
var lookingPrograms = strings.Fields("cd ls cat head tail grep rg find wc sed awk jq echo which test [ diff stat file pwd true")

// ReadsFiles reports whether a call is to a tool that shows or searches files.
func (c Call) ReadsFiles() bool {
	return c.Use == Reads && (c.Path != "" || c.Argument("pattern") != "")
}

// PrintsFiles reports whether a shell command does no more than show or search files.
func (c Call) PrintsFiles() bool {
	steps := stepsOf(c.Command, "")
	return onlyLook(steps) && !slices.ContainsFunc(steps, func(s step) bool { return s.changes() != nil })
}

func onlyLook(steps []step) bool {
	return steps != nil && !slices.ContainsFunc(steps, step.works)
}

// works holds for a step that does more than look, or filter another's output.
func (s step) works() bool { return !s.isFilter && !slices.Contains(lookingPrograms, s.program()) }
