package ledger

import (
	"path"
	"slices"
	"strings"

	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
)

// addCommand notes all that a shell command did.
func (r *reader) addCommand(call Call, result message.Passage) {
	if isPending(result) {
		return
	}
	steps := stepsOf(call.Command, call.folder())
	if strings.HasPrefix(result.Text, "Exit code unknown") {
		// Import says so of a command in a script of Codex's. Only what the output shows is sure.
		for i := range steps {
			steps[i].decides, steps[i].isInDoubt = false, true
		}
	}
	r.addFiles(changedFiles(steps, result), result)
	commits := commitsOf(steps, result)
	for _, commit := range commits {
		r.addCommit(commit)
	}
	check, isCheck := checkOf(steps, result)
	if isCheck {
		r.addCheck(check)
	}
	switch hasFailed := hasFailed(result); {
	case hasFailed && isCheck && check.Outcome != Unclear:
	case slices.ContainsFunc(steps, step.hasEffect):
		r.addEffects(steps, result)
	case isCheck && steps[len(steps)-1].isFilter, commits != nil, onlyLook(steps):
	case hasFailed:
		r.addAction(actionOf(call.Gist(), result, true))
	default:
		r.addRoutine(call.Gist())
	}
}

// addEffects notes the steps that had a lasting effect. A failure that may be a later step's is put down to them all.
func (r *reader) addEffects(steps []step, result message.Passage) {
	name := func(command string) string { return "`" + clip(command, commandTokens) + "`" }
	var working []string
	hasWorked := true
	for _, s := range steps[slices.IndexFunc(steps, step.hasEffect):] {
		if s.works() {
			working = append(working, s.String())
		}
		switch {
		case !s.hasEffect(), s.isInDoubt:
		case s.hasWorked(result):
			r.addAction(actionOf(name(s.String()), result, false))
		default:
			hasWorked = false
		}
	}
	if !hasWorked {
		r.addAction(actionOf(name(strings.Join(working, " && ")), result, true))
	}
}

var complaint = lazy.Compile(`(?i)^\W*(?:fatal|error|npm err|(?:rm|mv|sed|cat|cd|\S*sh|\(eval\)):)|\[(?:remote )?rejected\]`)

// hasWorked goes by the exit status, and by the output too where a later step hides that.
func (s step) hasWorked(result message.Passage) bool {
	if s.isInDoubt || s.onlyPretends() || hasFailed(result) {
		return false
	}
	return s.decides || lineWhere(result.Text, complaint().MatchString) == ""
}

// changedFiles returns what steps surely did to files.
func changedFiles(steps []step, result message.Passage) (files []File) {
	for _, s := range steps {
		changes := s.changes()
		if changes == nil || !s.hasWorked(result) {
			continue
		}
		for _, file := range changes {
			file.Path = resolve(s.folder, file.Path)
			if file.From != "" {
				file.From = resolve(s.folder, file.From)
			}
			if !strings.ContainsAny(file.Path+file.From, "$`{") && !strings.HasPrefix(file.Path, "/dev/") {
				files = append(files, file)
			}
		}
	}
	return files
}

func (s step) changes() []File {
	operands := s.operands()
	if operands[0] == "git" && len(operands) > 1 {
		return s.changesByGit(operands[1], operands[2:])
	}
	switch program, names := operands[0], operands[1:]; {
	case program == "rm":
		return each(names, Deleted)
	case program == "mv" && !s.hasOption('t'):
		return moves(names)
	case program == "sed" && len(names) >= 2 && s.hasOption('i'):
		return each(names[len(names)-1:], Changed)
	case program == "cat", program == "echo", program == "printf":
		return s.redirected()
	}
	return nil
}

func (s step) changesByGit(subcommand string, names []string) []File {
	endOfOptions := slices.Index(s.words, "--")
	switch {
	case slices.Contains(s.words, "--cached"), slices.Contains(s.words, "--staged"), s.hasOption('n'):
	case subcommand == "rm":
		return each(names, Deleted)
	case subcommand == "mv":
		return moves(names)
	case subcommand == "restore" && !slices.Contains(s.words, "--source") && !s.hasOption('s'):
		return each(names, Restored)
	case subcommand == "checkout" && endOfOptions >= 0:
		return each(s.words[endOfOptions+1:], Restored)
	}
	return nil
}

func each(names []string, change Change) (files []File) {
	for _, name := range names {
		files = append(files, File{Path: name, Change: change})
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

func moves(names []string) (files []File) {
	if len(names) < 2 {
		return nil
	}
	sources, target := names[:len(names)-1], names[len(names)-1]
	for _, source := range sources {
		file := File{Path: target, Change: Moved, From: source}
		if len(sources) > 1 || strings.HasSuffix(target, "/") {
			file.Path = path.Join(target, path.Base(source))
		}
		files = append(files, file)
	}
	return files
}
