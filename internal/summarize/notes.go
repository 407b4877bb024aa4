// Package summarize is the builtin summarizer. It needs no model and invents nothing: to the
// ledger it adds the assistant's findings, decisions and outcomes, as whole statements. The
// same messages always give the same summary.
package summarize

import (
	"slices"
	"strings"

	"lcmd/internal/ledger"
	"lcmd/internal/message"
	"lcmd/internal/text/tokens"
)

// Notes are all that a summary of some messages can draw on. Those of
// neighbouring stretches join, so a condensed summary quotes the messages and never a summary of ours.
type Notes struct {
	quotes []quote
	work   ledger.Work
	// files are the externalized files that the messages name.
	files []string
	// earlier is what the summaries before them say, until they are next ranked.
	earlier []Standing
	// ranked is their ranking, from when it is first needed until the quotes change.
	ranked *ranking
}

// quote is the unit that a summary keeps or leaves out: a sentence, a heading or an item of a list.
type quote struct {
	ledger.Origin
	text, label string
	// about is the question that it answers, which stands in its label.
	about  string
	source source
	// weight is its worth by its place in the conversation. At 0 it is quoted only for another's sake.
	weight float64
	// position counts the sentences of its message. line is the position at which its line
	// starts, and block that of its paragraph or of its list with the lead-in.
	position, line, block int
	// bullet is what its line starts with in a summary. A numbered item has its number in its text.
	bullet string
	isItem bool
	// leadsToCode is set if it announces a block of code, which is not quoted.
	leadsToCode bool
	// isLastOfBlock is set if nothing in its block follows it.
	isLastOfBlock bool
	// leastPriority is raised if it may replace what an earlier summary says.
	leastPriority priority
	// needs lists the quotes that it would mislead without, by their distance:
	// its heading, the sentence that it goes on from, the "no" that it got.
	needs []int
}

// source says where a quote comes from.
type source int

const (
	// concluded is what the assistant said at work, and chatted what it said with no tool in use.
	concluded source = iota
	chatted
	// relayed is a report of another agent, or a summary by someone else.
	relayed
	// inherited is a host's summary of a history that we do not have.
	inherited
	// pasted is the middle of a user's long message, and the rest are the ledger's kinds of statement.
	pasted
	remarked
	requested
	vetoed
)

func (q *quote) isUsers() bool { return q.source >= pasted }

func (q *quote) isChat() bool { return q.source == chatted || q.source == remarked }

func (q *quote) isFromSame(other *quote) bool {
	return q.Origin == other.Origin && q.label == other.label
}

func (q *quote) isInBlockOf(other *quote) bool { return q.isFromSame(other) && q.block == other.block }

// Read takes notes on passages, in which secrets must be masked already. fileIDs are the externalized files that they name.
func Read(passages []message.Passage, fileIDs []string) *Notes {
	// One message can be huge, so memory is bounded by reading it in pieces.
	const pieceBytes, keptOfPiece = 800_000, 8000
	passages = message.WithoutHeartbeats(passages)
	size := 0
	for _, p := range passages {
		if !p.IsOutput() && p.Kind != message.ToolCall {
			size += len(p.Text)
		}
	}
	if size <= pieceBytes {
		n := readWhole(passages)
		n.files = fileIDs
		return n
	}
	n := &Notes{files: fileIDs}
	for _, piece := range message.Split(passages, 1+size/pieceBytes) {
		part := readWhole(piece)
		part.Shorten(Size{keptOfPiece, keptOfPiece})
		n.Append(part)
	}
	return n
}

// Append adds the notes on the next stretch.
func (n *Notes) Append(later *Notes) {
	n.quotes = append(n.quotes, later.quotes...)
	n.ranked = nil
	n.work.Append(later.work)
	for _, id := range later.files {
		if !slices.Contains(n.files, id) {
			n.files = append(n.files, id)
		}
	}
}

// HasHostSummary reports whether a host's summary stands for messages that we never saw. It needs room, as it is kept whole.
func (n *Notes) HasHostSummary() bool {
	return slices.ContainsFunc(n.quotes, func(q quote) bool { return q.source == inherited && q.MessageID != 0 })
}

// Tokens is about the size of all that could be quoted.
func (n *Notes) Tokens() (size int) {
	for i := range n.quotes {
		size += tokens.Estimate(n.quotes[i].text)
	}
	return size
}

// Shorten drops the quotes that a summary of some size would leave out.
func (n *Notes) Shorten(size Size) { n.keepOnly(n.rank().choose(size, anyQuote)) }

// keepOnly also copies the texts, so that the messages from which they were cut can be freed.
func (n *Notes) keepOnly(isKept []bool) {
	places, count := make([]int, len(n.quotes)), 0
	for i := range n.quotes {
		places[i] = count
		if isKept[i] {
			count++
		}
	}
	kept := make([]quote, 0, count)
	for i, q := range n.quotes {
		if !isKept[i] {
			continue
		}
		q.text = strings.Clone(q.text)
		q.needs = slices.Clone(q.needs)
		for k, distance := range q.needs {
			q.needs[k] = places[i+distance] - places[i]
		}
		kept = append(kept, q)
	}
	n.quotes = kept
	n.ranked = nil
}
