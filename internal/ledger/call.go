package ledger

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/tokens"
)

// Use is what a tool call is for.
type Use int

// The uses. Hosts name their tools differently, so a call is known by its arguments first.
const (
	// Acts is the default: a call that may change something outside the conversation.
	Acts Use = iota
	// Reads is a look at a file, a page or a list, which changes nothing.
	Reads
	// Edits writes or patches files.
	Edits
	// Runs is a shell command.
	Runs
	// Plans keeps the agent's list of tasks.
	Plans
	// Asks puts a question or a plan to the user.
	Asks
	// Delegates hands work to another agent, whose report is the result.
	Delegates
)

// Call is a tool call with its meaning.
type Call struct {
	message.Passage
	Use Use
	// Path is the file that it names, and Command its shell command. Either may be empty.
	Path, Command string
}

var (
	// usesByName has the tools whose arguments say nothing, by their names in lower case and without separators.
	usesByName = map[string]Use{
		"todowrite": Plans, "writetodos": Plans, "updateplan": Plans, "taskcreate": Plans, "taskupdate": Plans, "progresscard": Plans,
		"askuserquestion": Asks, "exitplanmode": Asks, "askuser": Asks, "requestuserinput": Asks,
		"task": Delegates, "agent": Delegates, "taskoutput": Delegates,
		"spawnagent": Delegates, "waitagent": Delegates, "sendinput": Delegates, "closeagent": Delegates,
		"invokeagent": Delegates, "codebaseinvestigator": Delegates, "sessionsspawn": Delegates, "subagents": Delegates,
		"skill": Reads, "lsp": Reads, "enterplanmode": Reads, "process": Reads, "bashoutput": Reads, "image": Reads,
		"heartbeatrespond": Reads, "browser": Reads, "sessionsyield": Reads,
		"taskstop": Reads, "killshell": Reads,
		"writestdin": Reads, "wait": Reads, "activateskill": Reads, "clihelp": Reads, "updatetopic": Reads, "completetask": Reads,
	}
	// readingWords in a tool's name, or as its action, say that it only looks.
	readingWords = strings.Fields("read view get list ls glob grep search find fetch query describe expand resolve status history")
	writingWords = strings.Fields("set update create add send post delete remove clear mark")
)

// CallOf says what a call is for.
func CallOf(p message.Passage) Call {
	c := Call{Passage: p, Path: p.Argument("file_path", "path", "notebook_path", "absolute_path", "filePath", "file")}
	words := nameWords(p.Name)
	use, isKnown := usesByName[strings.Join(words, "")]
	command := p.Argument("command", "cmd")
	switch {
	case isKnown:
		c.Use = use
	case p.Name == "exec" && command == "":
		c.Use = Reads // a script of Codex's, whose steps are stored as calls of their own
	case c.patch() != "", c.Path != "" && (c.isReplacement() || c.isWrite()):
		c.Use = Edits
	case command != "" && c.Path == "":
		c.Use = Runs
		c.Command = commandLine(command)
	case namesALook(append(words, p.Argument("action"), command)):
		c.Use = Reads
	}
	return c
}

// namesALook tells "get_status" from "set_status".
func namesALook(words []string) bool {
	isWriting := func(word string) bool { return slices.Contains(writingWords, word) }
	return slices.ContainsFunc(words, isReadingWord) && !slices.ContainsFunc(words, isWriting)
}

func isReadingWord(word string) bool { return slices.Contains(readingWords, word) }

// nameWords splits a name such as "WebFetch" or "mcp__tracker__list_issues", without the server's.
func nameWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range shortName(name) {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

func shortName(name string) string {
	if at := strings.LastIndex(name, "__"); at >= 0 {
		return name[at+len("__"):]
	}
	return name
}

// Replacement returns the text that an edit takes out and the text that it puts in. Of several, it gives the first.
func (c Call) Replacement() (before, after string) {
	if patch := c.patch(); patch != "" {
		return patchLines(patch, "-"), patchLines(patch, "+")
	}
	first := gjson.Get(c.Argument("edits"), "0")
	argument := func(names ...string) string {
		text := c.Argument(names...)
		for _, name := range names {
			text = cmp.Or(text, first.Get(name).Str)
		}
		return text
	}
	return argument("old_string", "oldText", "old_str"), argument("new_string", "newText", "new_str", "new_source")
}

func patchLines(patch, sign string) string {
	var b strings.Builder
	for line := range strings.Lines(patch) {
		if text, hasSign := strings.CutPrefix(line, sign); hasSign {
			b.WriteString(text)
		}
	}
	return b.String()
}

func (c Call) isReplacement() bool {
	before, after := c.Replacement()
	return before != "" || after != "" || c.Argument("edits") != ""
}

func (c Call) isWrite() bool { return c.Argument("content", "file_text") != "" }

// folder returns where a command is to run, if its call says so, as those of Codex, Gemini CLI and OpenClaw can.
func (c Call) folder() string {
	folder := path.Clean(c.Argument("workdir", "dir_path", "directory"))
	if folder == "." || strings.Contains(folder, `\`) {
		return "" // Windows' paths cannot be joined as these are
	}
	return folder
}

var changeOfFolder = lazy.Compile(`^cd \S+(?: &&|;|\n)\s*`)

// BareCommand returns the command without the cd that leads up to it.
func (c Call) BareCommand() string { return changeOfFolder().ReplaceAllString(c.Command, "") }

// Gist names a call in a few words, such as "Edit state.go".
func (c Call) Gist() string {
	const gistTokens, actionTokens = 16, 40
	switch {
	case c.Use == Runs:
		return "`" + clip(firstLine(c.BareCommand()), gistTokens) + "`"
	case c.Path != "" && c.Use != Acts:
		return c.Name + " " + clip(path.Base(c.Path), gistTokens)
	case c.Use == Asks, c.Use == Plans:
		return c.Name
	}
	subject := c.Argument("title", "subject", "description", "name", "url")
	if subject == "" {
		arguments := strings.ReplaceAll(clip(firstLine(c.Text), actionTokens), `"`, "")
		return shortName(c.Name) + " " + arguments
	}
	// Without its verb and its addressee, a removal would read as an addition, and one mail as another.
	deed := clip(c.Argument("action")+" "+c.Argument("to", "target"), gistTokens)
	return prose.OneLine(shortName(c.Name) + " " + deed + " " + clip(firstLine(subject), gistTokens))
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

// Gap stands where something was left out of a quotation.
const Gap = "…"

// clip returns text in one line of at most about limit tokens. It is a copy, so that an entry keeps no large text in memory.
func clip(text string, limit int) string {
	head, rest := tokens.Cut(strings.TrimSpace(text), limit)
	head = strings.Clone(prose.OneLine(head))
	if rest == "" {
		return head
	}
	return head + " " + Gap
}
