// Package messagetest writes small conversations for tests, and reads them as stored messages are read.
package messagetest

import (
	"fmt"
	"time"

	"lcmd/internal/message"
	"lcmd/store"
)

// Start is the time of a conversation's first message.
var Start = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

// Talk is a conversation that is being written.
type Talk struct {
	Passages []message.Passage
	// Later is how long after Start the next message is sent.
	Later   time.Duration
	Session string

	messages int64
}

// User adds what the user typed.
func (t *Talk) User(text string) *Talk { return t.Say(store.RoleUser, text) }

// Assistant adds a reply.
func (t *Talk) Assistant(text string) *Talk { return t.Say("assistant", text) }

// Say adds a message that has only text.
func (t *Talk) Say(role, text string) *Talk {
	return t.add(store.Message{Role: role, Content: store.Literal(text)})
}

// Call adds a tool call, whose input is JSON, and its result.
func (t *Talk) Call(tool, input, output string) *Talk { return t.call(tool, input, output, false) }

// Fail adds a tool call that ends in an error.
func (t *Talk) Fail(tool, input, output string) *Talk { return t.call(tool, input, output, true) }

// Run adds a shell command and its output.
func (t *Talk) Run(command, output string) *Talk { return t.Call("Bash", Command(command), output) }

// Command returns the input of a shell tool.
func Command(line string) string { return fmt.Sprintf(`{"command":%q}`, line) }

func (t *Talk) call(tool, input, output string, failed bool) *Talk {
	call := store.Part{Type: "tool", ToolCallID: fmt.Sprint("call", t.messages), ToolName: tool}
	result := call
	call.ToolInput = store.Literal(input)
	result.Text = store.Literal(output)
	result.Failed = failed
	t.add(store.Message{Role: "assistant", Parts: []store.Part{call}})
	return t.add(store.Message{Role: store.RoleTool, Content: result.Text, Parts: []store.Part{result}})
}

func (t *Talk) add(m store.Message) *Talk {
	t.messages++
	m.ID = t.messages
	m.Seq = int(t.messages)
	m.At = Start.Add(t.Later)
	m.Session.ID = t.Session
	t.Passages = append(t.Passages, message.NewReader(time.UTC, nil).Message(m)...)
	return t
}
