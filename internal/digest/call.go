package digest

import (
	"cmp"
	"path"
	"strings"

	"lcmd/internal/ledger"
	"lcmd/internal/message"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/tokens"
)

const (
	commandTokens  = 24
	argumentTokens = 48
	changeTokens   = 14
	// The names of the lines that stand for several calls.
	readName, editName = "read", "edit"
)

func (d *digester) addCall(call ledger.Call, result message.Passage) {
	did := ledger.Of([]message.Passage{call.Passage, result})
	_, isRejected := ledger.Rejection(result)
	result.Name = ""
	switch {
	case did.Statements != nil:
		d.addStatements(result, did.Statements)
	case isRejected:
		d.put(call.Passage, call.Gist()+" was rejected by the user")
	case call.Use == ledger.Runs:
		d.addCommand(call, result, did.Work)
	case result.Kind == message.ToolError:
		d.put(call.Passage, cmp.Or(call.Path, clip(call.Text, commandTokens)))
		d.putOutput(result, leastOfOutput)
	case call.Use == ledger.Edits:
		d.addEdit(call, did.Files)
	case call.ReadsFiles():
		d.addRead(call)
	case call.Use == ledger.Delegates:
		d.put(call.Passage, clip(cmp.Or(call.Argument("description"), call.Text), commandTokens))
		d.putOutput(result, max(d.outputTokens, reportTokens))
	case call.Use == ledger.Asks:
		d.put(call.Passage, message.Excerpt(call.Text, reportTokens))
	case call.Use != ledger.Plans:
		d.put(call.Passage, message.ShortArguments(call.Passage, argumentTokens))
		d.putOutput(result, d.outputTokens)
	}
}

// addStatements shows as the user's own words what a host stored in a tool's result.
func (d *digester) addStatements(result message.Passage, statements []ledger.Statement) {
	for _, s := range statements {
		d.put(message.Passage{Kind: message.User, At: result.At}, "("+strings.TrimPrefix(s.Label(), "user, ")+") "+s.Text)
	}
}

func (d *digester) addCommand(call ledger.Call, result message.Passage, work ledger.Work) {
	for _, check := range work.Checks {
		d.put(call.Passage, check.String())
	}
	for _, commit := range work.Commits {
		d.put(call.Passage, "committed "+commit.String())
	}
	hasFailed := result.Kind == message.ToolError
	if work.Checks != nil || !hasFailed && (work.Commits != nil || d.isFileBody(call, result)) {
		return
	}
	command := call.BareCommand()
	if d.folder != "" {
		command = strings.ReplaceAll(command, d.folder, "")
	}
	size := commandTokens
	if work.Files != nil {
		size = argumentTokens
	}
	d.put(call.Passage, clip(command, size))
	switch {
	case hasFailed:
		d.putOutput(result, max(d.outputTokens, errorTokens))
	case result.Text != message.NoOutput:
		d.putOutput(result, d.outputTokens)
	}
}

// isFileBody reports whether a command printed more of some files than there is room for.
func (d *digester) isFileBody(call ledger.Call, result message.Passage) bool {
	isLong := len(result.Text) > 4*d.outputTokens
	return isLong && (strings.HasPrefix(result.Text, "diff --git") || call.PrintsFiles())
}

// addRead names a file once, in one line with those that were read just before it.
func (d *digester) addRead(call ledger.Call) {
	name := path.Base(call.Path)
	if call.Path == "" || call.Argument("pattern") != "" || d.shown[name] {
		return
	}
	d.shown[name] = true
	if last := d.lastCall(readName); last != nil {
		last.Text += ", " + name
		return
	}
	call.Name = readName
	d.put(call.Passage, name)
}

// addEdit shows what an edit changed, in one line with the edits of that file just before it.
func (d *digester) addEdit(call ledger.Call, files []ledger.File) {
	const longestLine = 240
	change := changeOf(call.Replacement())
	if last := d.lastCall(editName); last != nil && change != "" && strings.HasPrefix(last.Text, call.Path+": ") {
		if len(last.Text) < len(call.Path)+longestLine && !strings.Contains(last.Text, change) {
			last.Text += "; " + change
		}
		return
	}
	call.Name = editName
	if change != "" && len(files) == 1 {
		d.put(call.Passage, files[0].Path+": "+change)
		return
	}
	for _, file := range files {
		d.put(call.Passage, string(file.Change)+" "+file.String())
	}
}

// lastCall returns the last passage of the digest if it is a call of the given name.
func (d *digester) lastCall(name string) *message.Passage {
	if len(d.passages) == 0 {
		return nil
	}
	last := &d.passages[len(d.passages)-1]
	if last.Kind != message.ToolCall || last.Name != name {
		return nil
	}
	return last
}

// clip returns text in one line of about limit tokens.
func clip(text string, limit int) string {
	head, rest := tokens.Cut(strings.TrimSpace(text), limit)
	head = prose.OneLine(head)
	if rest != "" {
		head += " …"
	}
	return head
}
