package search

import (
	"slices"
	"strings"

	"lcmd/internal/secrets"
)

// cutFunc visits the passages of one source, masked unless known is nil.
type cutFunc func(known *secrets.Known, visit func(passage) bool) error

// choose returns some passages of a source as they may be shown. A source is masked whole and only then cut,
// which may move the cuts. If so, a passage is the one that matches best, and of those the nearest.
func (r *passageReader) choose(ids []passageID, cut cutFunc) (map[passageID]passage, error) {
	chosen := map[passageID]passage{}
	last := slices.Max(ids)
	err := cut(nil, func(p passage) bool {
		if slices.Contains(ids, p.id) {
			p.text = strings.Clone(p.text) // which does not keep a long text alive
			chosen[p.id] = p
		}
		return p.id < last
	})
	if err != nil {
		return nil, err
	}
	if r.known == nil {
		return chosen, nil
	}
	return r.masked(chosen, cut)
}

// masked empties stored.
func (r *passageReader) masked(stored map[passageID]passage, cut cutFunc) (map[passageID]passage, error) {
	// Masking rarely moves a passage by more places than this.
	const mostMoved = 32
	shown := map[passageID]passage{}
	var latest []passage
	err := cut(r.known, func(p passage) bool {
		latest = append(latest[max(len(latest)-mostMoved, 0):], p)
		for id, wanted := range stored {
			switch {
			case p.text == wanted.text:
				shown[id] = wanted
				delete(stored, id)
			case p.id > id:
				shown[id] = r.bestOf(latest, wanted)
				delete(stored, id)
			}
		}
		return len(stored) > 0
	})
	for id, wanted := range stored {
		shown[id] = r.bestOf(latest, wanted)
	}
	return shown, err
}

// bestOf returns nothing if all that matched in the stored passage is hidden: a hit would tell what that is.
func (r *passageReader) bestOf(masked []passage, stored passage) (best passage) {
	most := -1.0
	for _, p := range slices.Backward(masked) {
		if p.id.kind() != stored.id.kind() {
			continue
		}
		if _, _, strength := r.matcher.locate(p.text); strength > most || strength == most && p.id == stored.id {
			best = p
			most = strength
		}
	}
	if _, _, before := r.matcher.locate(stored.text); before > 0 && most <= 0 {
		return passage{}
	}
	return best
}
