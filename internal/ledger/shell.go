package ledger

import (
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

	"lcmd/internal/message"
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

// stepsOf returns the simple commands of a line, or none if it is no valid shell.
func stepsOf(command string) (steps []step) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	for i, statement := range file.Stmts {
		steps = appendSteps(steps, command, statement, step{decides: i == len(file.Stmts)-1})
	}
	return steps
}

// appendSteps adds the steps of a statement, which take their place in the line from outer. Loops and conditions may not run.
func appendSteps(steps []step, command string, statement *syntax.Stmt, outer step) []step {
	switch node := statement.Cmd.(type) {
	case *syntax.CallExpr:
		if len(node.Args) > 0 {
			return append(steps, outer.filled(command, node, statement.Redirs))
		}
	case *syntax.BinaryCmd:
		first, second := outer, outer
		first.decides = outer.decides && node.Op == syntax.AndStmt
		second.isFilter = node.Op == syntax.Pipe || node.Op == syntax.PipeAll
		return appendSteps(appendSteps(steps, command, node.X, first), command, node.Y, second)
	case *syntax.TimeClause:
		if node.Stmt != nil {
			return appendSteps(steps, command, node.Stmt, outer)
		}
	case *syntax.Subshell:
		outer.decides = outer.decides && len(node.Stmts) == 1
		for _, inner := range node.Stmts {
			steps = appendSteps(steps, command, inner, outer)
		}
	}
	return steps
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

// operands returns the program's name and the arguments that are no options.
func (s step) operands() []string {
	operands := []string{path.Base(s.words[0])}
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

// addCommand notes all that a shell command did.
func (r *reader) addCommand(call Call, result message.Passage) {
	steps := stepsOf(call.Command)
	hasFailed := hasFailed(result)
	if !hasFailed {
		r.addFiles(changedFiles(steps), result)
	}
	commits := commitsOf(steps, result)
	for _, commit := range commits {
		r.addCommit(commit)
	}
	check, isCheck := checkOf(steps, result)
	if isCheck {
		r.addCheck(check)
	}
	switch at := slices.IndexFunc(steps, step.publishes); {
	case at >= 0:
		r.addAction(actionOf("`"+clip(steps[at].String(), commandTokens)+"`", result))
	case isCheck, commits != nil, onlyLook(steps):
	case hasFailed:
		r.addAction(actionOf(call.Gist(), result))
	default:
		r.addRoutine(call.Gist())
	}
}

// changedFiles returns what steps surely did to files.
func changedFiles(steps []step) (files []File) {
	folder := ""
	for _, s := range steps {
		operands := s.operands()
		if operands[0] == "cd" && len(operands) > 1 {
			folder = resolve(folder, operands[1])
		}
		for _, file := range s.changes() {
			file.Path = resolve(folder, file.Path)
			if file.From != "" {
				file.From = resolve(folder, file.From)
			}
			if !strings.ContainsAny(file.Path+file.From, "$`{") && !strings.HasPrefix(file.Path, "/dev/") {
				files = append(files, file)
			}
		}
	}
	return files
}

func resolve(folder, name string) string {
	if path.IsAbs(name) || strings.HasPrefix(name, "~") {
		return name
	}
	return path.Join(folder, name)
}

func (s step) changes() (files []File) {
	operands := s.operands()
	if operands[0] == "git" && len(operands) > 1 && !slices.Contains(s.words, "--cached") {
		operands = operands[1:]
	}
	program, names := operands[0], operands[1:]
	switch {
	case program == "rm":
		for _, name := range names {
			files = append(files, File{Path: name, Change: Deleted})
		}
	case program == "mv" && len(names) >= 2:
		return moves(names[:len(names)-1], names[len(names)-1])
	case program == "sed" && len(names) >= 2 && s.hasOption('i'):
		return []File{{Path: names[len(names)-1], Change: Changed}}
	case program == "cat", program == "echo", program == "printf":
		return s.redirected()
	}
	return files
}

func (s step) redirected() []File {
	switch {
	case s.output == "":
		return nil
	case s.appends:
		return []File{{Path: s.output, Change: Changed}}
	}
	return []File{{Path: s.output, Change: Written}}
}

func (s step) hasOption(letter rune) bool {
	return slices.ContainsFunc(s.words, func(word string) bool { return isOption(word, letter) })
}

// isOption reports whether a word is a short option, or a run of them, with the given letter.
func isOption(word string, letter rune) bool {
	return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.ContainsRune(word, letter)
}

func moves(sources []string, target string) (files []File) {
	for _, source := range sources {
		file := File{Path: target, Change: Moved, From: source}
		if len(sources) > 1 || strings.HasSuffix(target, "/") {
			file.Path = path.Join(target, path.Base(source))
		}
		files = append(files, file)
	}
	return files
}

// lookingPrograms change nothing, and fail merely by finding nothing.
var lookingPrograms = strings.Fields("cd ls cat head tail grep rg find wc sed awk jq echo which test [ diff stat file pwd true")

// ReadsFiles reports whether a call is to a tool that shows or searches files.
func (c Call) ReadsFiles() bool {
	return c.Use == Reads && (c.Path != "" || c.Argument("pattern") != "")
}

// PrintsFiles reports whether a shell command does no more than show or search files.
func (c Call) PrintsFiles() bool {
	steps := stepsOf(c.Command)
	return steps != nil && onlyLook(steps) && changedFiles(steps) == nil
}

func onlyLook(steps []step) bool {
	return !slices.ContainsFunc(steps, func(s step) bool {
		return !s.isFilter && !slices.Contains(lookingPrograms, s.operands()[0])
	})
}

// publishingWords, as a program's subcommand, say that others will see the effect.
var publishingWords = strings.Fields("push publish deploy release merge create apply restart migrate upload")

func (s step) publishes() bool {
	const subcommands = 2
	operands := s.operands()
	if slices.Contains(lookingPrograms, operands[0]) || slices.Contains(s.words, "--help") || slices.ContainsFunc(operands, isReadingWord) {
		return false
	}
	if operands[0] == "git" {
		operands = operands[:min(len(operands), subcommands)]
	}
	return slices.ContainsFunc(operands[:min(len(operands), 1+subcommands)], func(word string) bool {
		return slices.Contains(publishingWords, strings.TrimSuffix(word, ".sh"))
	})
}
