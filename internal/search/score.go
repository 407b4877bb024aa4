package search

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"lcmd/internal/content"
)

const (
	unlimited = 1 << 30
	// A question's terms are weighed in about this many passages, the rarest term first.
	// The commoner ones then only add to the best of those.
	mostWeighed    = 8000
	bestForCommons = 500
	// This many of the best passages are looked at along with the speech around them, this far to either side.
	leads = 60
	reach = 16
)

// What a passage is worth beside one that somebody said, and that has the question's words itself.
const (
	secondHand    = 0.5
	shortQuestion = 0.7
	// A word that it lacks counts for this much if it stands in its request, or in the passage before or after it.
	fromRequest = 0.6
	fromBefore  = 0.6
	fromAfter   = 0.4
	// The best passage of the same sitting lends this share of its score.
	fromSitting = 0.3
	sitting     = time.Hour
)

// standing puts what was said, and the notes, ahead of tools' traffic and of summaries, which repeat it.
func (v *view) standing(id passageID) float64 {
	if id.kind().isSpeech() || v.documents[id.source()].Type == content.TypeNote {
		return 1
	}
	return secondHand
}

// scorer ranks passages for a question.
type scorer struct {
	*view
	question *Question
	terms    []weighedTerm
	// best is the highest score by a passage's own words.
	best float64
	// closeness is empty in a search by words alone.
	closeness closeness
}

type weighedTerm struct {
	phrase string
	rarity float64
	weights
}

// rank returns the best passages first.
func (v *view) rank(q *Question, most int) ([]candidate, error) {
	s := &scorer{view: v, question: q, best: 1}
	if err := s.weighTerms(); err != nil {
		return nil, err
	}
	own := s.ownScores()
	byWords := bestKeys(own, max(most, leads))
	if len(byWords) > 0 {
		s.best = own[byWords[0]] / v.standing(byWords[0])
	}
	runs, err := s.findRuns(byWords)
	if err != nil {
		return nil, err
	}
	best := map[passageID]candidate{}
	for _, run := range runs {
		for _, c := range s.scoreRun(run) {
			if c.score > best[c.id].score && v.passes(c) {
				best[c.id] = c
			}
		}
	}
	ranked := slices.SortedFunc(maps.Values(best), func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.score, a.score), b.at.Compare(a.at), cmp.Compare(b.id, a.id))
	})
	return ranked[:min(most, len(ranked))], nil
}

// findRuns adds the passages that are closest in meaning, and returns all in their surroundings.
func (s *scorer) findRuns(byWords []passageID) (runs [][]candidate, err error) {
	meaning := s.question.Meaning
	s.usesMeaning, err = s.hasVectorsFor(meaning)
	var nearest []passageID
	if s.usesMeaning {
		nearest, err = s.nearest(meaning, leads)
	}
	if err != nil {
		return nil, err
	}
	singles, err := s.candidates(distinct(slices.Concat(byWords, nearest)))
	if err != nil {
		return nil, err
	}
	runs, err = s.runsAround(singles, slices.Concat(byWords[:min(leads, len(byWords))], nearest))
	if err == nil && s.usesMeaning {
		s.closeness, err = s.closenessOf(meaning, runs, byWords)
	}
	return runs, err
}

func (s *scorer) weighTerms() error {
	for _, t := range s.question.terms {
		rarity, err := s.rarity(t.phrase)
		if err != nil {
			return err
		}
		s.terms = append(s.terms, weighedTerm{t.phrase, rarity, weights{}})
	}
	slices.SortStableFunc(s.terms, func(a, b weighedTerm) int { return cmp.Compare(b.rarity, a.rarity) })
	words := s.terms
	for _, date := range s.question.dates {
		t, err := s.weighDate(date)
		if err != nil {
			return err
		}
		s.terms = append(s.terms, t)
	}
	return s.weighWords(words)
}

// weighWords takes the rarest first.
func (s *scorer) weighWords(terms []weighedTerm) error {
	room := mostWeighed
	amongBest := ""
	for _, t := range terms {
		if room > 0 {
			rows, err := s.weigh(t.weights, t.phrase, "1", room)
			if err != nil {
				return err
			}
			room -= rows
		}
		if room > 0 {
			continue
		}
		if amongBest == "" {
			amongBest = among("words.rowid", bestKeys(s.ownScores(), bestForCommons))
		}
		if _, err := s.weigh(t.weights, t.phrase, amongBest, unlimited); err != nil {
			return err
		}
	}
	return nil
}

// ownScores scores each passage by the words that it has itself.
func (s *scorer) ownScores() map[passageID]float64 {
	scores := map[passageID]float64{}
	for _, t := range s.terms {
		for id, weight := range t.weights {
			scores[id] += t.rarity * weight * s.standing(id)
		}
	}
	return scores
}

// scoreRun scores passages that follow each other in a conversation.
func (s *scorer) scoreRun(run []candidate) []candidate {
	plain := make([]float64, len(run))
	var request passageID
	for i, c := range run {
		if c.id.kind() == kindRequest {
			request = c.id
		}
		var before, after passageID
		if i > 0 {
			before = run[i-1].id
		}
		if i+1 < len(run) {
			after = run[i+1].id
		}
		for _, t := range s.terms {
			w := t.weights
			plain[i] += t.rarity * max(w[c.id], fromRequest*w[request], fromBefore*w[before], fromAfter*w[after]) / s.best
		}
		plain[i] += s.closeness.of(c.id, plain[i])
	}
	scored := slices.Clone(run)
	for i, c := range run {
		if plain[i] > 0 {
			scored[i].score = (plain[i] + fromSitting*bestOfSitting(run, plain, c.at)) * s.worth(c)
		}
	}
	return scored
}

func bestOfSitting(run []candidate, scores []float64, at time.Time) (best float64) {
	for i, c := range run {
		if c.at.Sub(at).Abs() <= sitting {
			best = max(best, scores[i])
		}
	}
	return best
}

// worth is the factor for what a passage is.
func (s *scorer) worth(c candidate) float64 {
	worth := s.standing(c.id)
	if c.asks {
		worth *= shortQuestion
	}
	return worth
}

func keysOf[K comparable, V any](m map[K]V) []K { return slices.Collect(maps.Keys(m)) }

// bestKeys returns the passages with the n highest scores. Among equals the newest come first.
func bestKeys(scores map[passageID]float64, n int) []passageID {
	all := make([]candidate, 0, len(scores))
	for id, score := range scores {
		all = append(all, candidate{id: id, score: score})
	}
	slices.SortFunc(all, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.id, a.id)) })
	ids := make([]passageID, min(n, len(all)))
	for i := range ids {
		ids[i] = all[i].id
	}
	return ids
}
