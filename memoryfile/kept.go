package memoryfile

import "slices"

// Kept is a line that a model has marked, and that is neither gone nor proposed.
type Kept struct {
	Number int    `json:"line"`
	Text   string `json:"text"`
	Why    Hold   `json:"why"`
}

// Why else a marked line stays.
const (
	heldAsUntrusted  Hold = "nothing moves out of a file that OpenClaw may not trust"
	heldAsWhole      Hold = "the file says that its owner wants it whole"
	heldBySecondLook Hold = "the model kept it when asked again, or on a recent night"
	heldAsRecent     Hold = "it is not yet 14 days past"
	heldAsContext    Hold = "it belongs with a line that stays"
	heldAsUnproven   Hold = "the other line is not shown to replace it"
	heldAsWaiting    Hold = "it waits for a later night or review"
)

// ListKept accounts for each finding and mark whose line is still in the file, and is in none of the proposals.
func ListKept(content []byte, c Circumstances, proposals []Proposal) (kept []Kept) {
	if len(c.Review.Findings)+len(c.Review.Past) == 0 {
		return nil
	}
	m := newMover(content, c)
	isProposed, isFound := map[string]bool{}, map[string]bool{}
	for _, p := range proposals {
		for _, id := range p.Protects {
			isProposed[id] = true
		}
	}
	for _, f := range c.Review.Findings {
		isFound[f.Remove] = true
	}
	replaced, history := m.due()
	isDue := linesOf(withoutContext(slices.Concat(replaced, history)))
	isReplaced := linesOf(m.replacedLines())
	for _, n := range m.nodes {
		if isProposed[n.id()] || !isFound[n.id()] && (!m.isMarked(n) || n.isHeading()) {
			continue
		}
		why := heldAsWaiting
		if !isDue[n] {
			why = m.whyKept(n, isReplaced[n])
		} else if c.Archive == "" {
			why = heldAsUntrusted
		}
		kept = append(kept, Kept{Number: n.first + 1, Text: m.quote(n), Why: why})
	}
	return kept
}

func linesOf(parcels []parcel) map[*node]bool {
	lines := map[*node]bool{}
	for _, p := range parcels {
		for _, block := range p.blocks {
			block.each(func(n *node) { lines[n] = true })
		}
	}
	return lines
}

func (m *mover) whyKept(n *node, isReplaced bool) Hold {
	isConfirmed := m.Review.Released[n.id()] || !m.Review.Trusted
	switch {
	case m.Review.Trusted && m.Review.KeepWhole:
		return heldAsWhole
	case isReplaced && !m.Review.Trusted:
		return heldAsUnproven
	case isReplaced && isConfirmed:
		return heldAsRecent
	case isReplaced:
		return heldBySecondLook
	case m.holdOn(n) != "":
		return m.holdOn(n)
	case !m.isMarked(n):
		return heldAsUnproven
	case !isConfirmed && m.wasAskedAgain(n):
		return heldBySecondLook
	case !m.isLongPast(n):
		return heldAsRecent
	}
	return heldAsContext
}

func (m *mover) wasAskedAgain(n *node) bool {
	if m.askedAgain == nil {
		m.askedAgain = linesOf(m.pack(m.root, History, m.isMarked))
	}
	return m.askedAgain[n]
}

// Backlog counts what no rule can judge, and a model could.
type Backlog struct {
	// History is the lines under dates that are long past.
	History int `json:"history_lines,omitempty"`
	// Changes is the lines that tell of a change, or give a second value under a date.
	Changes int `json:"changed_facts,omitempty"`
}

// BacklogOf returns what in content would need a model.
func BacklogOf(content []byte, c Circumstances) (b Backlog) {
	m := newMover(content, c)
	values := map[string]string{}
	for _, n := range m.nodes {
		if !n.isAddressable() {
			continue
		}
		key, value, isPair := keyValue(n.text)
		isLoose := m.isUnderUpdates(n) || startsWithTime(n.text)
		earlier, isKnown := values[key]
		switch {
		case isLoose && (isKnown && earlier != value || changeVerb().MatchString(n.text)):
			b.Changes++
		case m.mayBeHistory(n):
			b.History++
		case isPair && !isLoose && !manyValuedKeys.Is(key) && !genericKeys.Is(key):
			values[key] = value
		}
	}
	return b
}

func (m *mover) mayBeHistory(n *node) bool {
	return m.isPast(n.headingDate(), daysUntilPast) && !n.under(stillCurrent) && !n.isRule() && !n.isOpenTask()
}
