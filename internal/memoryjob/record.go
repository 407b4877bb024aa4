package memoryjob

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"lcmd/memoryfile"
)

// record is what the state keeps about one file. Its JSON form is stored.
type record struct {
	// Reviewed identifies the model with the contents that it has seen.
	Reviewed []string `json:"reviewed,omitempty"`
	memoryfile.Review
	Protected memoryfile.Protected `json:"protected,omitempty"`
	spending
	// Withheld has the digests of the lines that have been suspect at a rewrite.
	Withheld map[string]bool `json:"withheld,omitempty"`
	// Pending is a rewrite that has begun and is not yet committed.
	Pending *rewrite `json:"pending,omitempty"`
}

// spending is what was done on a model's word in the night of At.
type spending struct {
	Changes    int       `json:"spent,omitempty"`
	MovedLines int       `json:"moved_lines,omitempty"`
	At         time.Time `json:"spent_at,omitzero"`
}

// tonight returns what tonight's runs have spent.
func (s spending) tonight() spending {
	const oneNight = 12 * time.Hour
	if time.Since(s.At) > oneNight {
		return spending{At: time.Now()}
	}
	return s
}

func (s *spending) add(moves []memoryfile.Change) {
	for _, move := range moves {
		if move.Reason == memoryfile.History {
			s.MovedLines += move.Lines
		} else {
			s.Changes++
		}
	}
}

func digestOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// hasReviewed reports whether the review is of this very content, by whichever model.
func (r *record) hasReviewed(content []byte) bool {
	digest := digestOf(content)
	return slices.ContainsFunc(r.Reviewed, func(fingerprint string) bool { return strings.HasSuffix(fingerprint, digest) })
}

func (o *opened) save() error { return o.state.SaveMemoryRecord(o.real, o.record) }

func (o *opened) protect(ids []string) {
	if o.record.Protected == nil {
		o.record.Protected = memoryfile.Protected{}
	}
	for _, id := range ids {
		o.record.Protected[id] = true
	}
}
