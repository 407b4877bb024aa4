package memoryfile

import (
	_ "embed"
	"maps"
	"slices"

	"lcmd/internal/text/tokens"
)

//go:embed second-question.txt
var secondInstructions string

func secondSchema(p part) string {
	return `{"type":"object","additionalProperties":false,"required":["keep","release"],` +
		`"properties":{"keep":` + p.listSchema() + `,"release":` + p.listSchema() + `}}`
}

// Confirm asks the second question, about the lines alone that c's review would move. It returns that review with the answer.
func (i Interview) Confirm(content []byte, c Circumstances) (Review, error) {
	m := newMover(content, c)
	outgoing := map[*node]*node{}
	for _, p := range slices.Concat(m.pack(m.root, History, m.isMarked), m.replacedLines()) {
		for _, block := range p.blocks {
			block.each(func(n *node) { outgoing[n] = p.survivor })
		}
	}
	released, err := i.confirm(m, outgoing)
	review := c.Review
	review.Released = released
	for id := range review.Binding {
		review.spare(id, c.Now)
	}
	for n := range outgoing {
		if !released[n.id()] && n.kind != divider {
			review.spare(n.id(), c.Now)
		}
	}
	return review, err
}

// confirm shows each outgoing line whole, with its survivor if it has one. A line that does not fit is not released.
func (i Interview) confirm(m *mover, outgoing map[*node]*node) (map[string]bool, error) {
	// Every line needs its number in the answer.
	const mostLines = 120
	s := i.newSheet(m.document, m.Now, i.Limit/8, mostLines)
	var lines []*node
	for _, n := range slices.SortedFunc(maps.Keys(outgoing), func(a, b *node) int { return a.first - b.first }) {
		text := s.whole(n)
		if survivor := outgoing[n]; survivor != nil {
			text += "\n    STAYS: " + s.whole(survivor) + ` (under "` + s.text(survivor.parent) + `")`
		}
		s.texts[n] = text
		if s.isShown(n) && tokens.Estimate(text) <= i.Limit/2 {
			lines = append(lines, n)
		}
	}
	if len(lines) == 0 {
		return nil, nil
	}
	released, kept := map[*node]bool{}, map[*node]bool{}
	for _, p := range s.parts(nil, lines) {
		read := func(answer string) error { return readVerdicts(answer, p, released, kept) }
		if err := i.Ask(Question{Instructions: secondInstructions, Text: s.write(p), Schema: secondSchema(p), Read: read}); err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(released, func(n *node, _ bool) bool { return kept[n] })
	return s.idsOfAll(released), nil
}

// readVerdicts notes what an answer releases and keeps. A heading goes with its lines unless it is kept.
func readVerdicts(text string, p part, released, kept map[*node]bool) error {
	var answer struct{ Keep, Release []int }
	if err := decodeAnswer(text, &answer); err != nil || answer.Keep == nil && answer.Release == nil {
		return errNoAnswer
	}
	for number, n := range p {
		if slices.Contains(answer.Keep, number) {
			kept[n] = true
		}
		if slices.Contains(answer.Release, number) || n.isHeading() {
			released[n] = true
		}
	}
	return nil
}

// each visits n and all that is under it.
func (n *node) each(visit func(*node)) {
	visit(n)
	for _, child := range n.children {
		child.each(visit)
	}
}
