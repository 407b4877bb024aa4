package sample

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

var (
	services = []string{"invoices", "thumbnails", "mailer", "storefront", "geocoder", "payroll"}
	subjects = []string{"the warm-up script", "the CSV parser", "the sign-in page",
		"the retry wrapper", "the release notes", "the flaky browser test"}
	requests = []string{
		"Can you have a look at %s in %s?", "What is going on with %s in %s?", "Please tidy up %s in %s when you get to it.",
		"I had a quick read of %s in %s and would like a second opinion.",
	}
	remarks = []string{
		"I read through %s in %s, and it does what its name says.", "There was little to change in %s for %s.",
		"I simplified %s in %s a bit, and the behaviour is the same.", "The history of %s in %s shows only small edits.",
		"I went over %s in %s once more to be sure.",
	}
)

type generator struct{ *rand.Rand }

func (g generator) pick(from []string) string { return from[g.IntN(len(from))] }

// fact returns a sentence that a summary ought to keep.
func (g generator) fact(service string) string {
	return g.pick([]string{
		fmt.Sprintf("We decided to run %s on port %d.", service, 20000+g.IntN(9999)),
		fmt.Sprintf("Never upgrade %s past v%d.%d.%d without asking me.", service, 1+g.IntN(5), g.IntN(30), g.IntN(20)),
		fmt.Sprintf("Remind me to close ticket WEB-%d for %s before the next release.", 1000+g.IntN(9000), service),
		fmt.Sprintf("Backups of %s go to /mnt/vault/%s-%04x from now on.", service, service, g.IntN(1<<16)),
	})
}

func (g generator) testOutput(service string) string {
	var lines []string
	for i := range 6 + g.IntN(30) {
		lines = append(lines, fmt.Sprintf("case %d of the %s suite passed in %d ms", i+1, service, 3+g.IntN(400)))
	}
	if g.IntN(12) == 0 {
		lines = append(lines, fmt.Sprintf("error: %s could not open /run/%s/%d.sock", service, service, 100+g.IntN(900)))
	}
	return strings.Join(lines, "\n")
}

// Conversation generates turns of an agent's work that end at the given time.
// The same seed gives the same text. A turn has about 200 tokens.
func Conversation(seed uint64, turns int, end time.Time) []Message {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	var all []Message
	for turn := range turns {
		service, subject := g.pick(services), g.pick(subjects)
		request := fmt.Sprintf(g.pick(requests), subject, service)
		if g.IntN(8) == 0 {
			request += " " + g.fact(service)
		}
		messages := []Message{{Role: "user", Text: request}}
		if g.IntN(3) > 0 {
			call := fmt.Sprintf("call_%d_%d", seed, turn)
			messages = append(messages,
				Message{
					Role: "assistant", Reasoning: "Running the suite first would show where things stand.",
					CallID: call, Tool: "exec", Arguments: fmt.Sprintf(`{"command":"make -C %s check"}`, service),
				},
				Message{Role: "tool", CallID: call, Tool: "exec", Text: g.testOutput(service)})
		}
		for _, m := range append(messages, Message{Role: "assistant", Text: fmt.Sprintf(g.pick(remarks), subject, service)}) {
			m.At = end.Add(time.Duration(turn+1-turns) * 7 * time.Minute)
			all = append(all, m)
		}
	}
	return all
}

// Heartbeat is the turn that OpenClaw sends on a timer.
func Heartbeat(at time.Time) []Message {
	return []Message{{Role: "user", Text: "[OpenClaw heartbeat poll]", At: at}, {Role: "assistant", Text: "HEARTBEAT_OK", At: at}}
}
