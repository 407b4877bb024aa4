package sample

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// script is a conversation that is written out, not generated.
type script struct{ messages []Message }

func (s *script) say(role, text string) {
	s.messages = append(s.messages, Message{Role: role, Text: text})
}

func (s *script) call(tool string, arguments map[string]any, output string) {
	input, _ := json.Marshal(arguments) // strings and lists of them cannot fail
	id := fmt.Sprint("call_", len(s.messages))
	s.messages = append(s.messages,
		Message{Role: "assistant", CallID: id, Tool: tool, Arguments: string(input)},
		Message{Role: "tool", CallID: id, Tool: tool, Text: output})
}

func (s *script) run(command, output string) {
	s.call("exec", map[string]any{"command": command}, output)
}

func (s *script) edit(path, from, to string) {
	s.call("edit", map[string]any{"path": path, "oldText": from, "newText": to}, "Replaced the text in "+path+".")
}

// numbered repeats a line, which takes its number.
func numbered(count int, line string) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, line+"\n", i+1)
	}
	return b.String()
}

// afternoon is a made-up piece of work, with the logs and the narration that a summary should leave out.
func afternoon(start time.Time) []Message {
	var s script
	s.say("user", "Some customers got last night's invoice twice. Find out why, and never send mail from the live system while you test.")
	s.say("assistant", "Let me look at the log first:")
	s.run("journalctl -u invoices --since yesterday", numbered(700, "02:00:41 invoices: batch 7, mail %d accepted by the relay"))
	s.say("assistant", "Now I'll read the sender.")
	s.call("read", map[string]any{"path": "invoices/send.py"}, numbered(240, "%d    relay.submit(batch, timeout=RELAY_TIMEOUT)"))
	s.say("assistant", "## Cause\nThe relay took 41 s to accept batch 7, but `send.py` gives up after 30 s "+
		"and sends the whole batch again. "+
		"That reached 212 customers twice, because nothing records which mails have already gone.\n\n"+
		"There are two ways to mend it:\nA) Wait longer for the relay\nB) Record each mail when it is accepted, and skip it on a retry\n\n"+
		"Which do you prefer?")
	s.say("user", "B)")
	s.say("assistant", "Good choice. Let me make the change.")
	s.edit("invoices/send.py", "relay.submit(batch)", "relay.submit(unsent(batch))")
	s.edit("invoices/schema.sql", "total INTEGER", "total INTEGER, sent_at TEXT")
	s.run("pytest", numbered(90, "tests/test_send.py::test_case_%d PASSED")+
		"FAILED tests/test_send.py::test_retry\nCommand exited with code 1")
	s.say("assistant", "Let me update that test:")
	s.edit("tests/test_send.py", "assert relay.count == 2", "assert relay.count == 1")
	s.run("pytest", numbered(91, "tests/test_send.py::test_case_%d PASSED")+"91 passed in 2.3s")
	s.run("git commit -am 'Send each invoice once'", "[main 4f2a9c1] Send each invoice once\n 3 files changed")
	s.say("assistant", "A retry now skips every invoice that has a `sent_at` time. I kept the time in the database rather than in memory, "+
		"so that it also survives a restart.\n\nLet me know if you need anything else!")
	s.say("user", "Don't deploy it today. We decided on Thursday at 18:00, after the accountants are done.")
	s.call("update_plan", map[string]any{"plan": []map[string]string{
		{"step": "Stop the double sending", "status": "completed"}, {"step": "Deploy on Thursday", "status": "pending"},
		{"step": "Draft an apology to the 212 customers", "status": "pending"},
	}}, "The plan is updated.")
	s.say("assistant", "Sounds good!")
	for i := range s.messages {
		s.messages[i].At = start.Add(time.Duration(i) * time.Minute)
	}
	return s.messages
}

// withFreshTail adds just enough later work to fill a fresh tail of the default length.
func withFreshTail(messages []Message, end time.Time) []Message {
	const tailLength = 64
	var tail []Message
	for turns := 1; len(tail) < tailLength; turns++ {
		tail = Conversation(6, turns, end)
	}
	return append(messages, tail...)
}
