package search

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"lcmd/internal/sqlite"
)

// A vector has a byte for each dimension, and its sketch a bit. embedded has the sources that need no more of them.
const vectorTables = `
	CREATE TABLE vectors (id INTEGER PRIMARY KEY, vector BLOB NOT NULL);
	CREATE TABLE sketches (id INTEGER PRIMARY KEY, sketch BLOB NOT NULL);
	CREATE TABLE embedded (source INTEGER PRIMARY KEY);`

// Meaning is a question's vector.
type Meaning struct {
	// Model is the name of the one that made it.
	Model  string
	Vector []float32
}

// quantized keeps a vector's direction, which is all that is compared.
func quantized(vector []float32) []byte {
	var largest float32
	for _, x := range vector {
		largest = max(largest, x, -x)
	}
	stored := make([]byte, len(vector))
	for i := 0; i < len(vector) && largest > 0; i++ {
		stored[i] = byte(int8(math.Round(float64(vector[i] / largest * math.MaxInt8))))
	}
	return stored
}

const wordBytes = 8

// sketchOf returns a passage's id and the signs of its vector, in whole words.
func sketchOf(id passageID, vector []float32) []byte {
	sketch := make([]byte, wordBytes*(1+(len(vector)+63)/64))
	binary.LittleEndian.PutUint64(sketch, uint64(id))
	for i, x := range vector {
		if x > 0 {
			sketch[wordBytes+i/8] |= 1 << (i % 8)
		}
	}
	return sketch
}

func signsApart(a, b []byte) (n int) {
	for i := wordBytes; i < len(a); i += wordBytes {
		n += bits.OnesCount64(binary.LittleEndian.Uint64(a[i:]) ^ binary.LittleEndian.Uint64(b[i:]))
	}
	return n
}

// similarity is the cosine, times the length of the question's vector.
func similarity(question []float32, stored []byte) float64 {
	var product, squares float32
	for i, b := range stored[:min(len(stored), len(question))] {
		x := float32(int8(b))
		product += x * question[i]
		squares += x * x
	}
	return float64(product) / math.Sqrt(float64(max(squares, 1)))
}

// hasVectorsFor reports whether the view has any that can be compared with m.
func (v *view) hasVectorsFor(m *Meaning) (has bool, err error) {
	if m == nil || v.index == nil {
		return false, nil
	}
	err = v.index.QueryRow(`SELECT model = ? AND (SELECT length(vector) FROM vectors LIMIT 1) IS ? FROM about`,
		m.Model, len(m.Vector)).Scan(&has)
	return has, err
}

// nearest returns the n passages that are closest in meaning. The sketches choose the few whose vectors are read.
func (v *view) nearest(m *Meaning, n int) ([]passageID, error) {
	const sketchesAtOnce, shortlist = 16_384, 1000
	wanted := sketchOf(0, m.Vector)
	byDistance := make([][]passageID, len(m.Vector)+1)
	for after := passageID(math.MinInt64); ; {
		// One value for many rows costs a fraction of a row each.
		var joined []byte
		err := v.index.QueryRow(`
			SELECT CAST(group_concat(sketch, '') AS BLOB), coalesce(max(id), 0) FROM (
				SELECT sketches.id, sketch`+v.passagesIn(v.index, "sketches")+` AND sketches.id > ? ORDER BY sketches.id LIMIT ?)`,
			after, sketchesAtOnce).Scan(&joined, &after)
		if err != nil {
			return nil, err
		}
		for sketch := range slices.Chunk(joined, len(wanted)) {
			if id := passageID(binary.LittleEndian.Uint64(sketch)); v.isNamed(id.source()) {
				distance := signsApart(wanted, sketch)
				byDistance[distance] = append(byDistance[distance], id)
			}
		}
		if len(joined) < sketchesAtOnce*len(wanted) {
			break
		}
	}
	ids := slices.Concat(byDistance...)
	similarities, err := v.similarities(m, isIn("id", ids[:min(shortlist, len(ids))]))
	return bestKeys(similarities, n), err
}

// similarities reads the vectors that pass a test in SQL.
func (v *view) similarities(m *Meaning, test string) (map[passageID]float64, error) {
	found := map[passageID]float64{}
	var id passageID
	var stored []byte
	err := sqlite.Each(v.index, `SELECT id, vector FROM vectors WHERE `+sourceOf("id")+` <= ? AND `+test,
		[]any{v.index.last}, []any{&id, &stored}, func() { found[id] = similarity(m.Vector, stored) })
	return found, err
}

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
