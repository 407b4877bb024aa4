package memoryfile

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"
)

// The exam is a small memory file. Each line is labelled PAST, LIVE or not at all, and no live line has a word that gives it away.
//
//go:embed exam.txt
var labelledExam string

// QuestionsVersion changes whenever the questions or the exam do, so that models are asked again.
func QuestionsVersion() string {
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(firstInstructions+secondInstructions+labelledExam)))
}

// Exam puts both questions about a built-in file. To pass, each answer by itself must
// let go of nothing that still holds, and of at least half of what is over.
func (i Interview) Exam() (passed bool, err error) {
	passed, err = i.sitExam()
	if errors.Is(err, errNoAnswer) {
		return false, nil
	}
	return passed, err
}

func (i Interview) sitExam() (bool, error) {
	const labelWidth = len("PAST ")
	var content []byte
	var labels []string
	for line := range strings.Lines(labelledExam) {
		labels = append(labels, strings.TrimSpace(line[:labelWidth]))
		content = append(content, line[labelWidth:]...)
	}
	day := time.Date(2025, time.June, 16, 12, 0, 0, 0, time.UTC)
	review, err := i.Mark(content, day)
	if err != nil {
		return false, err
	}
	m := newMover(content, Circumstances{Now: day, Review: review})
	removed := map[string]bool{}
	for _, f := range review.Findings {
		removed[f.Remove] = true
	}
	if review.KeepWhole || !m.isRight(labels, func(n *node) bool { return m.isMarked(n) || removed[n.id()] }) {
		return false, nil
	}
	outgoing := map[*node]*node{}
	for _, n := range m.nodes {
		if labels[n.first] != "" {
			outgoing[n] = nil
		}
	}
	released, err := i.confirm(m, outgoing)
	return m.isRight(labels, func(n *node) bool { return released[n.id()] }), err
}

func (d *document) isRight(labels []string, letsGo func(*node) bool) bool {
	past, found := 0, 0
	for _, n := range d.nodes {
		isPast := labels[n.first] == "PAST"
		if !isPast && n.isFact() && letsGo(n) {
			return false
		}
		if isPast {
			past++
		}
		if isPast && letsGo(n) {
			found++
		}
	}
	return 2*found >= past
}
