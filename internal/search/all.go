package search

import (
	"context"
	"fmt"
	"strings"
	"time"

	"lcmd/internal/content"
	"lcmd/internal/sqlite"
)

// Of a pattern that more sources match, the newest this many are ranked.
const mostRanked = 5000

// planFullText offers the messages and summaries that have all terms, and returns a task for each such file and note.
func (r *run) planFullText(ctx context.Context, q *FullText) (tasks []task, err error) {
	var times map[int64]time.Time
	var scores map[int64]float64
	var seen *view
	q = q.inPieces()
	err = r.withView(ctx, r.Request, q, func(v *view) (err error) {
		seen = v
		times, err = v.sourcesWithAll(q.terms, max(mostRanked, r.Limit+1))
		if err == nil {
			scores, err = v.scoreSources(q.terms, times)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	r.skip(seen.unreadable...)
	for source, at := range times {
		d, isDocument := seen.documents[source]
		d.Score = scores[source]
		switch {
		case !isDocument:
			r.offer(Hit{Type: content.TypeMessage, MessageID: source, At: at, Score: scores[source]})
		case d.Type == content.TypeSummary:
			r.offer(d.Hit)
		default:
			tasks = append(tasks, r.searchLines(d))
		}
	}
	return tasks, nil
}

// sourcesWithAll returns the times of the newest sources that have each term in some passage.
func (v *view) sourcesWithAll(terms []term, most int) (map[int64]time.Time, error) {
	var selects []string
	var args []any
	for _, t := range terms {
		selects = append(selects, `SELECT `+sourceOf("rowid")+` FROM words WHERE text MATCH ? AND `+isOfKinds("rowid", v.kinds()))
		args = append(args, t.phrase)
	}
	times := map[int64]time.Time{}
	for _, s := range v.shards {
		var source, at int64
		// Documents come on top of the limit, as only isNamed can tell which of them count.
		err := sqlite.Each(s, fmt.Sprintf(`
			SELECT id, at FROM sources s WHERE id IN (%s) AND %s
			ORDER BY at DESC, id DESC LIMIT %d + (SELECT count(*) FROM sources WHERE id < 0)`,
			strings.Join(selects, " INTERSECT "), v.passing(s), most), args, []any{&source, &at},
			func() {
				if v.isNamed(source) {
					times[source] = time.UnixMilli(at).UTC()
				}
			})
		if err != nil {
			return nil, err
		}
	}
	return times, nil
}

// scoreSources gives each the score of its best passage.
func (v *view) scoreSources(terms []term, sources map[int64]time.Time) (map[int64]float64, error) {
	isWanted := among(sourceOf("words.rowid"), keysOf(sources))
	sums := weights{}
	for _, t := range terms {
		rarity, err := v.rarity(t.phrase)
		if err != nil {
			return nil, err
		}
		found := weights{}
		if _, err := v.weigh(found, t.phrase, isWanted, unlimited); err != nil {
			return nil, err
		}
		for id, weight := range found {
			sums[id] += rarity * weight
		}
	}
	scores := map[int64]float64{}
	for id, sum := range sums {
		scores[id.source()] = max(scores[id.source()], sum*v.standing(id))
	}
	return scores, nil
}
