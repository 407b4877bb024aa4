package summarize

import (
	_ "embed"
	"strings"

	"lcmd/internal/text/literals"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/term"
)

//go:embed words.txt
var wordLists string

var (
	continuations = prose.ReadList(wordLists, "continuation")
	intentions    = prose.ReadList(wordLists, "intention")
	offers        = prose.ReadList(wordLists, "offer")
	titles        = prose.ReadList(wordLists, "title")
	retractions   = literals.New(prose.Entries(wordLists, "retraction"))
)

// cue is a set of things that a sentence's words say about it.
type cue uint16

const (
	decisionCue cue = 1 << iota
	// changeCue says that something is no longer as it was.
	changeCue
	ruleCue
	taskCue
	errorCue
	reasonCue
	// valueCue is in no list: it marks a port, a version, a date or their like.
	valueCue
	// selfCue and listenerCue say whom a sentence of a chat is about, and timeCue that it tells of an event.
	selfCue
	listenerCue
	timeCue
	// courtesyCue and fillerCue mark words that carry no fact.
	courtesyCue
	fillerCue

	// bindingCues mark what the agent must go on respecting.
	bindingCues = decisionCue | ruleCue
)

func (c cue) hasAny(of cue) bool { return c&of != 0 }

var cuesByKey = readCues()

func readCues() map[string]cue {
	lists := map[string]cue{
		"decision": decisionCue, "change": changeCue, "rule": ruleCue, "task": taskCue, "error": errorCue, "reason": reasonCue,
		"self": selfCue, "listener": listenerCue, "time": timeCue, "courtesy": courtesyCue, "filler": fillerCue,
	}
	byKey := map[string]cue{}
	for name, c := range lists {
		for _, entry := range prose.Entries(wordLists, name) {
			for t := range term.All(entry) {
				byKey[keyOf(t)] |= c
			}
		}
	}
	return byKey
}

func cuesOf(text string) (cues cue) {
	for t := range term.All(text) {
		cues |= cuesByKey[keyOf(t)]
		if isPlainValue(t) {
			cues |= valueCue
		}
	}
	return cues
}

// keyOf is the same for terms that count as one.
func keyOf(t term.Term) string {
	key := strings.ToLower(strings.ReplaceAll(t.Text, "’", "'"))
	if t.IsExact() || t.Class == term.ShortWord || strings.Contains(key, "'") {
		return key
	}
	return prose.Stem(key)
}

// feature is a term, counted over all the quotes.
type feature struct {
	term.Term
	key  string
	cues cue
	// quotes is how many have it, and lastSeen the index of the one that was counted last.
	quotes, lastSeen int
	// isCommonWord is set if it is ever written as a plain word, so that a capital does not make it a name.
	isCommonWord bool
	weight       float64
	isCovered    bool
}

// isSubject reports whether a word says what a sentence is about.
func (f *feature) isSubject() bool {
	return f.cues == 0 && (f.Class == term.Word || f.Class == term.Name || f.Class == term.Identifier)
}

func (f *feature) isName() bool { return f.Class == term.Name && !f.isCommonWord }

// vocabulary holds the features in the order in which they were met.
type vocabulary struct {
	features []*feature
	// known finds a feature by its key, and by each spelling that it has had, which spares most words the stemmer.
	known map[string]*feature
}

func newVocabulary(quotes int) vocabulary {
	const usualPerQuote = 4
	return vocabulary{known: make(map[string]*feature, usualPerQuote*quotes)}
}

// featureOf adds the feature of a term that is new.
func (v *vocabulary) featureOf(t term.Term) *feature {
	f := v.known[t.Text]
	if f == nil {
		f = v.addSpelling(t)
	}
	f.isCommonWord = f.isCommonWord || t.Class <= term.Word && t.Text == strings.ToLower(t.Text)
	return f
}

func (v *vocabulary) addSpelling(t term.Term) *feature {
	key := keyOf(t)
	f := v.known[key]
	if f == nil {
		f = &feature{Term: t, key: key, lastSeen: none, cues: cuesByKey[key]}
		if !t.IsExact() && prose.IsStopWord(strings.ToLower(t.Text)) {
			f.cues |= fillerCue
		}
		v.known[key] = f
		v.features = append(v.features, f)
	}
	if t.Text != key {
		v.known[t.Text] = f
	}
	return f
}
