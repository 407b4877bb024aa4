package search

import (
	"database/sql"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"lcmd/internal/sqlite"
)

// A vector has a byte for each dimension, and its sketch a bit.
const vectorTables = `
	CREATE TABLE vectors (id INTEGER PRIMARY KEY, vector BLOB NOT NULL);
	CREATE TABLE sketches (id INTEGER PRIMARY KEY, sketch BLOB NOT NULL);`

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

// store leaves out a source that has changed or been forgotten since it was read.
func (e *embedding) store(tx *sql.Tx, vectors map[passageID][]float32) error {
	if err := e.dropIncomparable(tx, vectors); err != nil {
		return err
	}
	isCurrent := map[int64]bool{}
	for _, s := range e.waiting {
		ids, err := sqlite.Column[int64](tx,
			`DELETE FROM unembedded WHERE source = (SELECT id FROM sources WHERE id = ? AND stamp = ?) RETURNING source`, s.id, s.stamp)
		if err != nil {
			return err
		}
		isCurrent[s.id] = ids != nil
	}
	for id, vector := range vectors {
		if !isCurrent[id.source()] {
			continue
		}
		if _, err := tx.Exec(`REPLACE INTO vectors VALUES (?, ?)`, id, quantized(vector)); err != nil {
			return err
		}
		if _, err := tx.Exec(`REPLACE INTO sketches VALUES (?, ?)`, id, sketchOf(id, vector)); err != nil {
			return err
		}
	}
	return nil
}

// dropIncomparable removes all vectors if they are of another model or size than the new ones.
func (e *embedding) dropIncomparable(tx *sql.Tx, vectors map[passageID][]float32) error {
	var maker string
	var stored int
	err := tx.QueryRow(`SELECT model, coalesce((SELECT length(vector) FROM vectors LIMIT 1), 0) FROM about`).Scan(&maker, &stored)
	isComparable := maker == e.Model
	for _, vector := range vectors {
		isComparable = isComparable && (stored == 0 || len(vector) == stored)
	}
	if err != nil || isComparable {
		return err
	}
	_, err = tx.Exec(`DELETE FROM vectors; DELETE FROM sketches; REPLACE INTO unembedded `+everythingToEmbed+`;
		UPDATE about SET model = ?`, e.Model)
	return err
}
