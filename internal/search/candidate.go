package search

import (
	"cmp"
	"slices"
	"time"

	"lcmd/internal/sqlite"
)

// candidate is a passage with its score and what an index knows of it.
type candidate struct {
	id           passageID
	score        float64
	conversation int64
	at           time.Time
	// bytes and asks are set for speech.
	bytes int
	asks  bool
}

// candidates returns what the indexes know of some passages.
func (v *view) candidates(ids []passageID) (all []candidate, err error) {
	for _, s := range v.shards {
		some, err := readCandidates(s, `
			SELECT value, s.conversation, at, coalesce(bytes, 0), coalesce(asks, 0)
			FROM json_each(?) CROSS JOIN sources s ON s.id = `+sourceOf("value")+`
			LEFT JOIN speech p ON p.conversation = s.conversation AND p.id = value WHERE s.id <= ?`, asJSON(ids), s.last)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}

// runsAround returns a run for each candidate: the speech around it if it is speech and leads, or else itself alone.
func (v *view) runsAround(candidates []candidate, leading []passageID) (runs [][]candidate, err error) {
	for _, c := range candidates {
		if !c.id.kind().isSpeech() || !slices.Contains(leading, c.id) {
			runs = append(runs, []candidate{c})
			continue
		}
		var run []candidate
		for _, s := range v.shards {
			some, err := v.speechAround(s, c)
			if err != nil {
				return nil, err
			}
			run = append(run, some...)
		}
		slices.SortFunc(run, func(a, b candidate) int { return cmp.Compare(a.id, b.id) })
		at := slices.IndexFunc(run, func(other candidate) bool { return other.id == c.id })
		runs = append(runs, run[max(at-reach, 0):min(at+reach+1, len(run))])
	}
	return runs, nil
}

func (v *view) speechAround(s *shard, c candidate) ([]candidate, error) {
	return readCandidates(s, `
		SELECT p.id, p.conversation, at, bytes, asks FROM (
			SELECT * FROM (SELECT * FROM speech WHERE conversation = ?1 AND id < ?2 ORDER BY id DESC LIMIT ?3)
			UNION ALL SELECT * FROM (SELECT * FROM speech WHERE conversation = ?1 AND id >= ?2 ORDER BY id LIMIT ?3 + 1)) p
		CROSS JOIN sources s ON s.id = `+sourceOf("p.id")+` WHERE s.id <= ?4`, c.conversation, c.id, reach, s.last)
}

func readCandidates(s *shard, query string, args ...any) (all []candidate, err error) {
	var c candidate
	var millis int64
	err = sqlite.Each(s, query, args, []any{&c.id, &c.conversation, &millis, &c.bytes, &c.asks}, func() {
		c.at = time.UnixMilli(millis).UTC()
		all = append(all, c)
	})
	return all, err
}

// passes reports whether the request names a passage that may only have stood beside one that it names.
func (v *view) passes(c candidate) bool {
	f := v.Filter
	isNamedMessage := f.NamesMessage(c.id.source()) && f.HasTime(c.at)
	return slices.Contains(v.kinds(), c.id.kind()) && (c.id.source() < 0 || isNamedMessage)
}
