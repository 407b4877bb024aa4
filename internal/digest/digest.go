// Package digest cuts passages down to what a model needs in order to tell their story: what was said, and a line for what each call did.
package digest

import (
	"slices"
	"strings"

	"lcmd/internal/ledger"
	"lcmd/internal/message"
)

// Sizes of excerpts, in tokens.
const (
	// The outputs of a stretch share this much, within the two limits that follow.
	outputsTokens   = 600
	leastOfOutput   = 30
	mostOfOutput    = 400
	errorTokens     = 70
	instructionSize = 100
	// What a host or another agent reports is mostly prose.
	reportTokens = 200
	relayTokens  = 800
)

// Of returns the digest of passages. Heartbeats are counted, repeats are folded, and orders in tool output are left out.
func Of(passages []message.Passage) []message.Passage {
	passages = message.WithoutHeartbeats(passages)
	steps := stepsOf(passages)
	d := digester{folder: workingFolder(steps), shown: map[string]bool{}}
	d.outputTokens = min(max(outputsTokens/max(countOutputs(steps), 1), leastOfOutput), mostOfOutput)
	for i := range steps {
		d.add(steps[i], steps[min(i+1, len(steps)-1)].call)
	}
	if d.folder == "" {
		return d.passages
	}
	for i, p := range d.passages {
		if p.Kind != message.User && !p.IsHostSummary() {
			d.passages[i].Text = strings.ReplaceAll(p.Text, d.folder, "")
		}
	}
	return slices.Insert(d.passages, 0, message.Passage{Kind: message.System, Text: "Paths are shown without " + d.folder})
}

// Whole returns passages uncut, but for heartbeats and the orders in what no person said.
func Whole(passages []message.Passage) []message.Passage {
	whole := slices.Clone(message.WithoutHeartbeats(passages))
	for i, p := range whole {
		if p.IsOutput() || p.Kind == message.System {
			whole[i].Text = message.WithoutOrders(p.Text)
		}
	}
	return whole
}

// step is a passage that stands alone, or a call with its result.
type step struct {
	message.Passage
	// call is set for a call. Its result is empty if none was stored.
	call   *ledger.Call
	result message.Passage
}

// stepsOf puts each result with its call. Calls without ids are answered in turn.
func stepsOf(passages []message.Passage) (steps []step) {
	waiting := map[string][]int{}
	for _, p := range passages {
		isResult := p.Kind == message.ToolResult || p.Kind == message.ToolError
		calls := waiting[p.CallID]
		switch {
		case p.Kind == message.ToolCall:
			waiting[p.CallID] = append(calls, len(steps))
			steps = append(steps, step{Passage: p, call: new(ledger.CallOf(p))})
		case isResult && len(calls) > 0:
			steps[calls[0]].result = p
			waiting[p.CallID] = calls[1:]
		default:
			delete(waiting, "")
			steps = append(steps, step{Passage: p})
		}
	}
	return steps
}

func countOutputs(steps []step) (count int) {
	for _, s := range steps {
		if s.call != nil || s.Kind == message.ToolResult {
			count++
		}
	}
	return count
}

func workingFolder(steps []step) string {
	var paths []string
	for _, s := range steps {
		if s.call != nil && s.call.Path != "" {
			paths = append(paths, s.call.Path)
		}
	}
	return ledger.CommonFolder(paths)
}

// digester holds the digest so far.
type digester struct {
	passages     []message.Passage
	folder       string
	outputTokens int
	// shown has the outputs and the names of read files that the digest holds.
	shown map[string]bool
}

func (d *digester) add(s step, next *ledger.Call) {
	switch {
	case s.call != nil:
		d.addCall(*s.call, s.result)
	case s.Kind == message.Assistant:
		d.put(s.Passage, withShortCode(withoutAnnouncement(s.Text, next)))
	case s.IsHostSummary():
		d.put(s.Passage, message.WithoutOrders(s.Text))
	case s.Kind == message.Host:
		d.putOutput(s.Passage, relayTokens)
	case s.Kind == message.System:
		d.putOutput(s.Passage, instructionSize)
	case s.Kind == message.ToolError:
		d.putOutput(s.Passage, max(d.outputTokens, errorTokens))
	case s.Kind == message.ToolResult:
		d.putOutput(s.Passage, d.outputTokens)
	default:
		d.put(s.Passage, s.Text)
	}
}

// put adds a passage with another text, unless that is empty.
func (d *digester) put(p message.Passage, text string) {
	if text != "" {
		p.Text = text
		d.passages = append(d.passages, p)
	}
}

func (d *digester) putOutput(p message.Passage, size int) {
	const worthFolding = 80
	if d.shown[p.Text] && len(p.Text) > worthFolding {
		d.put(p, "(as before)")
		return
	}
	d.shown[p.Text] = true
	d.put(p, message.Excerpt(p.Text, size))
}
