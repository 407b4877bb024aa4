package memoryfile

import (
	"slices"
	"time"
)

// Review is what a model has said of a file. It names lines by id. Its JSON form is stored.
type Review struct {
	Findings []Finding `json:"findings,omitempty"`
	// Past has the lines that the first answer calls over, each with a time at which it already stood in the file.
	Past map[string]time.Time `json:"past,omitempty"`
	// Binding has the lines that the first answer says still hold.
	Binding map[string]bool `json:"binding,omitempty"`
	// Released has the lines that the second answer lets go.
	Released map[string]bool `json:"released,omitempty"`
	// KeepWhole is set if the file says that its owner does not want it trimmed.
	KeepWhole bool `json:"keep_whole,omitempty"`
	// Strays counts the findings that pointed at no line.
	Strays int `json:"strays,omitempty"`
	// Examined is set if the model has taken the exam, and Trusted if it has passed.
	Examined bool `json:"examined,omitempty"`
	Trusted  bool `json:"trusted,omitempty"`
}

// Finding is a model's claim that one line makes another needless. It holds for as long as both are in the file.
type Finding struct {
	Remove string `json:"remove"`
	Keep   string `json:"keep"`
	Reason Reason `json:"reason"`
}

// IsEmpty reports whether the model has marked nothing.
func (r Review) IsEmpty() bool {
	return len(r.Findings)+len(r.Past)+len(r.Binding) == 0 && !r.KeepWhole
}

// DateBy notes that the marked lines stood in the file when it was written, or at an earlier review.
func (r Review) DateBy(written time.Time, earlier Review) {
	for id := range r.Past {
		r.Past[id] = written
		if since, wasMarked := earlier.Past[id]; wasMarked && since.Before(written) {
			r.Past[id] = since
		}
	}
}

// isMarked reports whether the first answer calls n over.
func (m *mover) isMarked(n *node) bool {
	_, isPast := m.Review.Past[n.id()]
	return isPast && !m.Review.Binding[n.id()] && !m.isSurvivor(n)
}

// isKnownLive reports whether a model that has passed the exam wants n to stay. No rule overrides that.
func (m *mover) isKnownLive(n *node) bool {
	return m.Review.Trusted && (m.Review.KeepWhole || m.Review.Binding[n.id()] || m.isSurvivor(n))
}

// isSurvivor reports whether another line has gone, or is to go, in favour of n.
func (m *mover) isSurvivor(n *node) bool {
	if m.survivors == nil {
		m.survivors = map[string]bool{}
		for _, f := range m.Review.Findings {
			isHistoryToo := f.Reason == ClosedTask && len(m.nodesWith(f.Remove)) == 0
			if !isHistoryToo && !slices.ContainsFunc(m.Review.Findings, func(next Finding) bool { return next.Remove == f.Keep }) {
				m.survivors[f.Keep] = true
			}
		}
	}
	return m.survivors[n.id()]
}
