package summarize

import (
	"slices"
	"strings"

	"lcmd/internal/ledger"
	"lcmd/internal/message"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/tokens"
)

// What a quote is worth by its place.
const (
	userWeight   = 1.5
	pastedWeight = 0.6
	// answerWeight is for the message with which the assistant ends a turn, and progressWeight for one between two calls.
	answerWeight   = 1
	progressWeight = 0.6
	relayedWeight  = 0.4
	summaryWeight  = 0.9
)

// reader turns passages into quotes.
type reader struct {
	quotes []quote
	// lastUsers and lastAssistants are the indexes of the quotes of each one's last message.
	lastUsers, lastAssistants []int
	// isAtWork is set unless the user's last statement was a mere remark.
	isAtWork bool
	names    map[string]bool
}

func readWhole(passages []message.Passage) *Notes {
	record := ledger.Of(passages)
	statements := record.Statements
	r := reader{isAtWork: true, names: speakersNames(passages)}
	r.quotes = make([]quote, 0, 3*len(passages))
	for i, p := range passages {
		for len(statements) > 0 && statements[0].Passage == i {
			r.addStatement(statements[0])
			statements = statements[1:]
		}
		switch {
		case p.Kind == message.Assistant:
			r.addAssistants(p, isProgress(passages[i+1:]))
		case p.IsHostSummary():
			r.addHostSummary(p)
		case p.Kind == message.Summary:
			r.addText(quote{Origin: ledger.OriginOf(p), label: "an earlier summary", source: relayed, weight: summaryWeight}, p.Text)
		case p.IsReport():
			r.addReport(p)
		case p.Kind == message.System && p.MessageID == 0:
			r.add(quote{label: p.Label(), text: p.Text, source: inherited, weight: 1})
		case p.Kind == message.ToolCall && p.Name == "ExitPlanMode":
			r.addPlan(p, passages[i+1:])
		}
	}
	for i := range r.quotes {
		r.quotes[i].isLastOfBlock = i+1 == len(r.quotes) || !r.quotes[i+1].isInBlockOf(&r.quotes[i])
	}
	return &Notes{quotes: r.quotes, work: record.Work}
}

// isProgress reports whether the assistant went on to call a tool, before anyone else spoke.
func isProgress(after []message.Passage) bool {
	at := slices.IndexFunc(after, func(p message.Passage) bool { return p.Kind != message.Assistant })
	return at >= 0 && after[at].Kind == message.ToolCall
}

// add returns the index of the new quote.
func (r *reader) add(q quote) int {
	r.quotes = append(r.quotes, q)
	return len(r.quotes) - 1
}

// tie makes one quote need another.
func (r *reader) tie(i, needed int) {
	r.quotes[i].needs = append(r.quotes[i].needs, needed-i)
}

// since returns the indexes of the quotes from first on.
func (r *reader) since(first int) (indexes []int) {
	for i := first; i < len(r.quotes); i++ {
		indexes = append(indexes, i)
	}
	return indexes
}

func (r *reader) addAssistants(p message.Passage, isProgress bool) {
	q := quote{Origin: ledger.OriginOf(p), source: concluded, weight: answerWeight}
	p.Name, p.Text = r.withoutName(p.Name, p.Text)
	q.label = p.Label()
	switch {
	case isProgress:
		q.weight = progressWeight
		p.Text = withoutNarration(p.Text)
	case !r.isAtWork:
		q.source = chatted
	}
	first := len(r.quotes)
	r.addText(q, p.Text)
	r.lastAssistants = r.since(first)
	r.tieAnswer(isProgress)
}

// addPlan quotes a plan that the user approved.
func (r *reader) addPlan(call message.Passage, after []message.Passage) {
	at := slices.IndexFunc(after, func(p message.Passage) bool { return p.CallID == call.CallID })
	if at >= 0 && after[at].Kind == message.ToolResult {
		plan := quote{Origin: ledger.OriginOf(call), label: "approved plan", source: concluded, weight: answerWeight}
		r.addText(plan, call.Argument("plan"))
	}
}

// addReport quotes what the host relays from a task or another agent, less what could pass for an order or a decision.
func (r *reader) addReport(p message.Passage) {
	first := len(r.quotes)
	r.addText(quote{Origin: ledger.OriginOf(p), label: p.Label(), source: relayed, weight: relayedWeight}, message.WithoutOrders(p.Text))
	for i := first; i < len(r.quotes); i++ {
		if q := &r.quotes[i]; cuesOf(q.text).hasAny(bindingCues) || strings.Contains(q.text, message.OrderOmitted) {
			r.quotes = r.quotes[:i]
		}
	}
}

// addHostSummary keeps a host's summary whole if it stands for messages that we never saw. Any other only repeats what we have.
func (r *reader) addHostSummary(p message.Passage) {
	if p.OpensConversation {
		text := strings.ReplaceAll(message.WithoutOrders(p.Text), "\n", "\n\t")
		r.add(quote{Origin: ledger.OriginOf(p), label: "the host's summary", text: text, source: inherited, weight: 1})
	}
}

// Of a user's long message, so much of the start and the end counts as their own words.
const ownStartTokens, ownEndTokens = 110, 50

func (r *reader) addStatement(s ledger.Statement) {
	s.Sender, s.Text = r.withoutName(s.Sender, s.Text)
	sources := map[ledger.Kind]source{ledger.Remark: remarked, ledger.Request: requested, ledger.Veto: vetoed}
	first := len(r.quotes)
	r.addText(quote{Origin: s.Origin, label: s.Label(), source: sources[s.Kind], weight: userWeight}, s.Text)
	if s.Kind != ledger.Veto && first < len(r.quotes) {
		r.quotes[first].about = s.About
	}
	before, total := 0, tokens.Estimate(s.Text)
	for i := first; i < len(r.quotes); i++ {
		q := &r.quotes[i]
		after := before + tokens.Estimate(q.text)
		if before > ownStartTokens && total-before > ownEndTokens {
			q.source = pasted
			q.weight = pastedWeight
		}
		before = after
	}
	r.isAtWork = s.Kind != ledger.Remark
	own := r.since(first)
	r.tieRetractions(own)
	if len(own) > 0 && (s.Kind == ledger.Veto || ledger.IsRefusal(s.Text)) {
		for _, proposal := range r.lastAssistants {
			r.tie(proposal, first)
		}
	}
	r.lastUsers = own
	r.lastAssistants = nil
}

// tieRetractions ties what a user said to their taking it back, in the same message or the next.
func (r *reader) tieRetractions(own []int) {
	const reach = 3
	for k, i := range own {
		if retractions.In(r.quotes[i].text) == 0 {
			continue
		}
		withdrawn := own[max(k-reach, 0):k]
		if k == 0 {
			withdrawn = slices.Concat(r.lastUsers, r.lastAssistants)
		}
		for _, j := range withdrawn {
			r.tie(j, i)
		}
	}
}

// tieAnswer raises the opening of the assistant's answer to a question, which is mostly the answer itself.
// A bare "No." or "36" stays or goes with its question.
func (r *reader) tieAnswer(isProgress bool) {
	const raised, longestBare = 1.6, 10
	asked := slices.IndexFunc(r.lastUsers, func(i int) bool { return prose.IsQuestion(r.quotes[i].text) })
	if asked < 0 || r.lastAssistants == nil || r.quotes[r.lastAssistants[0]].source != concluded {
		return
	}
	if at := slices.IndexFunc(r.lastAssistants, func(i int) bool { return r.quotes[i].weight > 0 }); at >= 0 {
		r.quotes[r.lastAssistants[at]].weight *= raised
	}
	answer := r.lastAssistants[0]
	if !isProgress && len(r.lastAssistants) == 1 && tokens.Estimate(r.quotes[answer].text) <= longestBare {
		r.tie(answer, r.lastUsers[asked])
		r.tie(r.lastUsers[asked], answer)
	}
}

// speakersNames returns the names with which the messages of a relayed chat start, as in "Sam: hello".
func speakersNames(passages []message.Passage) map[string]bool {
	const fewestUses = 3
	uses := map[string]int{}
	spoken, named := 0, 0
	for _, p := range passages {
		if p.Kind == message.User || p.Kind == message.Assistant {
			spoken++
			uses[leadingName(p.Text)]++
		}
	}
	names := map[string]bool{}
	for name, count := range uses {
		if name != "" && count >= fewestUses && !cuesOf(name).hasAny(bindingCues|taskCue|errorCue) {
			names[name] = true
			named += count
		}
	}
	if 3*named < spoken {
		return nil
	}
	return names
}

func leadingName(text string) string {
	const longest = 24
	name, _, found := strings.Cut(text[:min(len(text), longest)], ": ")
	if !found || strings.ContainsFunc(name, func(r rune) bool { return !prose.IsWordRune(r) && r != ' ' }) {
		return ""
	}
	return name
}

// withoutName moves a speaker's name from the text to the label, so that each sentence keeps it.
func (r *reader) withoutName(sender, text string) (name, rest string) {
	if name := leadingName(text); sender == "" && r.names[name] {
		return name, text[len(name)+len(": "):]
	}
	return sender, text
}
