package search

import (
	"cmp"
	"iter"
	"maps"
	"math"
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
	// An aside is a short remark with which the assistant goes on working.
	aside = 0.6
	// A word that it lacks counts for this much if it stands in its request, or in the passage before or after it.
	fromRequest = 0.6
	fromBefore  = 0.6
	fromAfter   = 0.4
	// Its sitting lends this share of what all its passages score together.
	fromSitting = 0.35
	longPause   = time.Hour
	// It counts for this much for each better passage of the same source.
	sameSource = 0.8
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
	ranked := inRankOrder(maps.Values(best))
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
	for _, p := range s.question.periods {
		t, err := s.weighPeriod(p)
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
func (s *scorer) scoreRun(run []candidate) (scored []candidate) {
	ofSitting := s.scoreSittings(run)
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
		score := 0.0
		for _, t := range s.terms {
			w := t.weights
			score += t.rarity * max(w[c.id], fromRequest*w[request], fromBefore*w[before], fromAfter*w[after]) / s.best
		}
		score += s.closeness.of(c.id, score)
		if score > 0 {
			c.score = (score + fromSitting*ofSitting[i]) * s.worth(c, after)
			scored = append(scored, c)
		}
	}
	return scored
}

// scoreSittings returns the score of each passage's sitting, which a long pause ends.
func (s *scorer) scoreSittings(run []candidate) (scores []float64) {
	for i := range run {
		if i+1 == len(run) || run[i+1].at.Sub(run[i].at).Abs() > longPause {
			sitting := run[len(scores) : i+1]
			scores = append(scores, slices.Repeat([]float64{s.scoreTogether(sitting)}, len(sitting))...)
		}
	}
	return scores
}

// scoreTogether scores passages as one that has the words of all, and the meaning of the closest.
func (s *scorer) scoreTogether(passages []candidate) (score float64) {
	highest := func(values map[passageID]float64) (value float64) {
		for _, c := range passages {
			value = max(value, values[c.id])
		}
		return value
	}
	for _, t := range s.terms {
		score += t.rarity * highest(t.weights) / s.best
	}
	return score + max(highest(s.closeness.scores), s.closeness.usual)
}

// worth is the factor for what a passage is.
func (s *scorer) worth(c candidate, next passageID) float64 {
	const longestAside = 200
	goesOn := c.id.kind() == kindReply && next.kind() == kindReply && next.source() != c.id.source()
	switch {
	case goesOn && c.bytes < longestAside:
		return aside
	case c.asks:
		return shortQuestion
	}
	return s.standing(c.id)
}

// inRankOrder sorts passages, such that one long message does not take all the places.
func inRankOrder(passages iter.Seq[candidate]) []candidate {
	ranked := slices.SortedFunc(passages, bestFirst)
	better := map[int64]float64{}
	for i, c := range ranked {
		ranked[i].score *= math.Pow(sameSource, better[c.id.source()])
		better[c.id.source()]++
	}
	slices.SortFunc(ranked, bestFirst)
	return ranked
}

func bestFirst(a, b candidate) int {
	return cmp.Or(cmp.Compare(b.score, a.score), b.at.Compare(a.at), cmp.Compare(b.id, a.id))
}

func keysOf[K comparable, V any](m map[K]V) []K { return slices.Collect(maps.Keys(m)) }

// bestKeys returns the passages with the n highest scores. Among equals the newest come first.
func bestKeys(scores map[passageID]float64, n int) []passageID {
	all := make([]candidate, 0, len(scores))
	for id, score := range scores {
		all = append(all, candidate{id: id, score: score})
	}
	slices.SortFunc(all, bestFirst)
	ids := make([]passageID, min(n, len(all)))
	for i := range ids {
		ids[i] = all[i].id
	}
	return ids
}
