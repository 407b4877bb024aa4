package search

import (
	"math"
	"slices"
)

// What the closest passage gains, where the best by words has 1.
const byMeaning = 0.5

// closeness scores passages by their meaning. The zero value gives nothing to any.
type closeness struct {
	scores map[passageID]float64
	// usual is given to a passage that has no vector, so that its words alone decide its place.
	usual float64
}

// closenessOf puts the similarities of the runs on a scale from that of unrelated text to that of the closest.
func (v *view) closenessOf(m *Meaning, runs [][]candidate, byWords []passageID) (c closeness, err error) {
	const sample = "256"
	unrelated, err := v.similarities(m, "id IN (SELECT id FROM sketches ORDER BY id DESC LIMIT "+sample+")")
	if err != nil {
		return c, err
	}
	all := slices.Concat(runs...)
	var ids []passageID
	for _, member := range all {
		ids = append(ids, member.id)
	}
	found, err := v.similarities(m, isIn("id", distinct(ids)))
	floor := meanOf(unrelated, keysOf(unrelated))
	c.scores = map[passageID]float64{}
	var best float64
	for _, member := range all {
		if s, hasVector := found[member.id]; hasVector {
			c.scores[member.id] = max(s-floor, 0) * member.substance()
			best = max(best, c.scores[member.id])
		}
	}
	for id, score := range c.scores {
		if score > 0 {
			c.scores[id] = byMeaning * score / best
		}
	}
	c.usual = meanOf(c.scores, byWords[:min(len(byWords), leads/2)])
	return c, err
}

// substance offsets that a short remark comes close to any question on its subject, while it seldom holds the answer.
func (c candidate) substance() float64 {
	const ampleBytes, steepness = 600, 0.3
	if c.bytes == 0 {
		return 1
	}
	return math.Pow(float64(min(c.bytes, ampleBytes))/ampleBytes, steepness)
}

// of returns what a passage gains, given what its words have won.
func (c closeness) of(id passageID, byWords float64) float64 {
	if score, hasVector := c.scores[id]; hasVector || byWords == 0 {
		return score
	}
	return c.usual
}

// meanOf passes over the ids that have no score.
func meanOf(scores map[passageID]float64, ids []passageID) float64 {
	var sum, n float64
	for _, id := range ids {
		if score, isScored := scores[id]; isScored {
			sum += score
			n++
		}
	}
	return sum / max(n, 1)
}
