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
	// Spared has the lines that either answer has kept lately, each with the last time that one did.
	Spared map[string]time.Time `json:"spared,omitempty"`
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

// Follow joins r, which is of a file last written at a time, to the review before it.
func (r *Review) Follow(earlier Review, written, now time.Time) {
	for id := range r.Past {
		r.Past[id] = written
		if since, wasMarked := earlier.Past[id]; wasMarked && since.Before(written) {
			r.Past[id] = since
		}
	}
	// A file is read again each time that it changes. One slip among all those readings must not cost it a rule.
	const sparedFor = 30 * 24 * time.Hour
	for id, at := range earlier.Spared {
		_, isSpared := r.Spared[id]
		isReplaced := slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Remove == id })
		if !isSpared && !isReplaced && now.Sub(at) < sparedFor {
			r.spare(id, at)
			delete(r.Released, id)
		}
	}
}

func (r *Review) spare(id string, at time.Time) {
	if r.Spared == nil {
		r.Spared = map[string]time.Time{}
	}
	r.Spared[id] = at
}

// isMarked reports whether the first answer calls n over.
func (m *mover) isMarked(n *node) bool {
	_, isPast := m.Review.Past[n.id()]
	return isPast && !m.Review.Binding[n.id()] && !m.isSurvivor(n)
}

// isKnownLive reports whether a model that has passed the exam wants n to stay. No rule overrides that.
func (m *mover) isKnownLive(n *node) bool {
	_, isSpared := m.Review.Spared[n.id()]
	return isSpared || m.Review.Trusted && (m.Review.KeepWhole || m.isSurvivor(n))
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
