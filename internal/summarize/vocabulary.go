package summarize

import (
	"strings"

	"lcmd/internal/text/term"
)

// feature is a term, counted over the whole source.
type feature struct {
	term.Term
	// number counts from 1.
	number    uint64
	sentences int
	// lastSeen is the index of the sentence that was counted last.
	lastSeen int
	// isInText is set once it is met anywhere but at the start of a program's line.
	isInText bool
	weight   float64
	cues     cue
	// coveredAt is one more than the index of the last kept sentence that has it, or 0.
	coveredAt int
}

func (f *feature) isCovered() bool { return f.coveredAt > 0 }

// vocabulary holds the features of a source, in the order in which they were met.
type vocabulary struct {
	features []*feature
	byKey    map[string]*feature
}

// featureOf adds the feature of a term that is new.
func (v *vocabulary) featureOf(t term.Term) *feature {
	key := keyOf(t)
	f := v.byKey[key]
	if f == nil {
		f = &feature{Term: t, number: uint64(len(v.features) + 1), lastSeen: -1, cues: cuesByKey[key]}
		v.byKey[key] = f
		v.features = append(v.features, f)
	}
	return f
}

// keyOf is the same for terms that count as one. Of a plain word only the first
// letters count, which joins its forms in most languages, as no stemmer of English would.
func keyOf(t term.Term) string {
	const countedLetters = 6
	key := strings.ToLower(strings.ReplaceAll(t.Text, "’", "'"))
	if len(key) <= countedLetters || t.IsExact() || strings.Contains(key, "-") {
		return key
	}
	letters := 0
	for i := range key {
		if letters == countedLetters {
			return key[:i]
		}
		letters++
	}
	return key
}
