package memoryfile

import (
	_ "embed"
	"fmt"
	"slices"
	"time"
)

//go:embed first-question.txt
var firstInstructions string

// firstSchema has room for every line of a part to bind. Its bounds end the answer of a small model that loops.
func firstSchema(p part) string {
	const mostRanges, mostFindings = 60, 30
	return fmt.Sprintf(`{"type":"object","additionalProperties":false,"required":["past","binding","findings","keep_whole"],"properties":{
"past":{"type":"array","maxItems":%d,"items":{"type":"object","additionalProperties":false,"required":["from","to"],
"properties":{"from":{"type":"integer"},"to":{"type":"integer"}}}},
"binding":%s,
"findings":{"type":"array","maxItems":%d,"items":{"type":"object","additionalProperties":false,"required":["remove","keep","kind"],
"properties":{"remove":{"type":"integer"},"keep":{"type":"integer"},
"kind":{"enum":["paraphrase","subsumed","stale","changelog","closed","contradiction"]}}}},
"keep_whole":{"type":"boolean"}}}`, min(p.room()/4, mostRanges), p.listSchema(), min(p.room()/4, mostFindings))
}

var reasonsByKind = map[string]Reason{
	"paraphrase":    SaidAgain,
	"subsumed":      SaidAgain,
	"stale":         Outdated,
	"changelog":     Outdated,
	"closed":        ClosedTask,
	"contradiction": Contradiction,
}

type firstAnswer struct {
	Past     []struct{ From, To int }
	Binding  []int
	Findings []struct {
		Remove, Keep int
		Kind         string
	}
	KeepWhole bool `json:"keep_whole"`
}

// isAddressable reports whether a finding may be about n.
func (n *node) isAddressable() bool { return n.isFact() && !n.frozen && n.text != "" }

// Mark asks the first question: what is over, what still binds, and which lines make others needless.
func (i Interview) Mark(content []byte, now time.Time) (Review, error) {
	const longestLine, mostLines = 150, 400
	s := i.newSheet(parse(content), now, min(longestLine, i.Limit/8), mostLines)
	review := Review{Past: map[string]time.Time{}, Binding: map[string]bool{}}
	updates, others := s.statements()
	if len(updates)+len(others) < 2 {
		return review, nil
	}
	past := map[*node]bool{}
	for _, p := range s.parts(updates, others) {
		read := func(answer string) error { return review.add(answer, p, past) }
		if err := i.Ask(Question{Instructions: firstInstructions, Text: s.write(p), Schema: firstSchema(p), Read: read}); err != nil {
			return Review{}, err
		}
	}
	for id := range s.idsOfAll(past) {
		review.Past[id] = now
	}
	return review, nil
}

// statements returns the latest updates, up to a third of the limit, and all else in file order.
// The updates stand in every part, since the facts that they change can be anywhere.
func (s *sheet) statements() (updates, others []*node) {
	room := s.Limit / 3
	for _, n := range slices.Backward(s.nodes) {
		switch {
		case n.isHeading(), !s.isShown(n):
		case room > 0 && n.isAddressable() && (changeVerb().MatchString(n.text) || n.under(updatesHeadings)):
			updates = append(updates, n)
			room -= s.cost(n) + s.cost(n.parent)
		default:
			others = append(others, n)
		}
	}
	slices.Reverse(others)
	return updates, others
}

// add reads the answer about one part, and notes in past the lines that it calls over.
func (r *Review) add(text string, p part, past map[*node]bool) error {
	var answer firstAnswer
	if err := decodeAnswer(text, &answer); err != nil || answer.Findings == nil && answer.Past == nil {
		return errNoAnswer
	}
	r.KeepWhole = r.KeepWhole || answer.KeepWhole
	for _, lines := range answer.Past {
		isStray := true
		for number, n := range p {
			if lines.From <= number && number <= lines.To {
				past[n], isStray = true, false
			}
		}
		if isStray {
			r.Strays++
		}
	}
	for _, number := range answer.Binding {
		if n := p[number]; n != nil {
			r.Binding[n.id()] = true
		}
	}
	for _, f := range answer.Findings {
		r.addFinding(p[f.Remove], p[f.Keep], reasonsByKind[f.Kind])
	}
	return nil
}

func (r *Review) addFinding(needless, survivor *node, reason Reason) {
	if needless == nil || survivor == nil || needless == survivor || reason == "" {
		r.Strays++
		return
	}
	if finding := (Finding{needless.id(), survivor.id(), reason}); !slices.Contains(r.Findings, finding) {
		r.Findings = append(r.Findings, finding)
	}
}
