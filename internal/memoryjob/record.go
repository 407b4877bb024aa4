package memoryjob

import (
	"time"

	"lcmd/memoryfile"
)

// record is what the state keeps about one file. Its JSON form is stored.
type record struct {
	// Reviewed identifies the model with the contents that it has seen.
	Reviewed  []string             `json:"reviewed,omitempty"`
	Findings  []memoryfile.Finding `json:"findings,omitempty"`
	Protected memoryfile.Protected `json:"protected,omitempty"`
	// Spent counts the changes made on a model's word in the night of SpentAt.
	Spent   int       `json:"spent,omitempty"`
	SpentAt time.Time `json:"spent_at,omitzero"`
	// Withheld has the digests of the lines that have been suspect at a rewrite.
	Withheld map[string]bool `json:"withheld,omitempty"`
	// Pending is a rewrite that has begun and is not yet committed.
	Pending *rewrite `json:"pending,omitempty"`
}

// spent returns how many changes tonight's runs have made on a model's word.
func (r *record) spent() int {
	const oneNight = 12 * time.Hour
	if time.Since(r.SpentAt) > oneNight {
		return 0
	}
	return r.Spent
}

func (r *record) spend(changes int) {
	r.Spent = r.spent() + changes
	r.SpentAt = time.Now()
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
