package ledger

import (
	"cmp"
	"strings"

	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
)

// Codex and OpenClaw give a slow command a number, and the agent asks for the rest of its output with another tool.
var (
	stillRunning = lazy.Compile(`^(?:Chunk ID: .*\n)?(?:Wall time: .*\n)?Process running with session ID (\d+)|` +
		`^Command still running \(session ([\w-]+)`)
	processEnd = lazy.Compile(`(?:^|\n)Process exited with [^\n]*$`)
)

// running is a command that has not ended, with its output so far.
type running struct {
	call   Call
	output string
	// messages are those of its start, and of the polls that gave some of that output.
	messages []int64
}

func (c Call) isPoll() bool { return c.Name == "write_stdin" || c.Name == "process" }

// runningAs returns the number of the command of which a result is only a part, or "".
func runningAs(result message.Passage) string {
	const reach = 200
	start := result.Text[:min(len(result.Text), reach)]
	if !strings.Contains(start, " running ") {
		return ""
	}
	match := stillRunning().FindStringSubmatch(start)
	if match == nil {
		return ""
	}
	return cmp.Or(match[1], match[2])
}

// addCommandOrWait keeps a command that has not ended for addPoll.
func (r *reader) addCommandOrWait(call Call, result message.Passage) {
	if number := runningAs(result); number != "" {
		r.running[number] = running{call, result.Text, []int64{call.MessageID, result.MessageID}}
		return
	}
	r.addCommand(call, result)
}

// addPoll notes a slow command once it has ended.
func (r *reader) addPoll(poll Call, result message.Passage) {
	number := poll.Argument("session_id", "sessionId")
	command, isKnown := r.running[number]
	// Codex says so as long as a command runs, and OpenClaw when it has ended.
	hasEnded := runningAs(result) == "" && (poll.Name != "process" || processEnd().MatchString(result.Text))
	// An error with no exit status is the poll's own.
	if !isKnown || result.Kind == message.ToolError && !hasBadStatus(result.Text) {
		return
	}
	command.output += "\n" + result.Text
	if !strings.HasSuffix(result.Text, "\nOutput:") {
		command.messages = append(command.messages, poll.MessageID, result.MessageID)
	}
	r.running[number] = command
	if !hasEnded {
		return
	}
	delete(r.running, number)
	r.ended[result.MessageID] = command.messages
	result.Text = stillRunning().ReplaceAllString(command.output, "")
	r.addCommand(command.call, result)
}

// Before returns the messages that must be read with a result, if that is the end of a slow command.
func (l *Ledger) Before(result int64) []int64 { return l.ended[result] }

// Running returns the messages with which the commands started that have not ended, in no order.
func (l *Ledger) Running() (messages []int64) {
	for _, command := range l.running {
		messages = append(messages, command.messages[:2]...)
	}
	return messages
}
