package memoryfile

import (
	_ "embed"
	"strings"

	"lcmd/internal/text/prose"
)

//go:embed words.txt
var wordLists string

var (
	ruleWords       = prose.ReadList(wordLists, "rule")
	rulesHeadings   = prose.ReadList(wordLists, "rules heading")
	logHeadings     = prose.ReadList(wordLists, "log heading")
	stepsHeadings   = prose.ReadList(wordLists, "steps heading")
	tasksHeadings   = prose.ReadList(wordLists, "tasks heading")
	updatesHeadings = prose.ReadList(wordLists, "updates heading")
	eventStarts     = prose.ReadList(wordLists, "event start")
	eventWords      = prose.ReadList(wordLists, "event")
	imperatives     = prose.ReadList(wordLists, "imperative")
	weekdays        = prose.ReadList(wordLists, "weekday")
	stillCurrent    = prose.ReadList(wordLists, "still current")
	changeNotes     = prose.ReadList(wordLists, "change note")
	backReferences  = prose.ReadList(wordLists, "back reference")
	genericKeys     = prose.ReadList(wordLists, "generic key")
	manyValuedKeys  = prose.ReadList(wordLists, "many values")
	polarityWords   = prose.ReadList(wordLists, "polarity")
	oldValueWords   = prose.ReadList(wordLists, "old value")
	hedges          = prose.ReadList(wordLists, "hedge")

	openWords     = prose.ReadList(wordLists, "open")
	doneWords     = prose.ReadList(wordLists, "done")
	fromNowOn     = prose.ReadList(wordLists, "from now on")
	conditions    = prose.ReadList(wordLists, "condition")
	recurrences   = prose.ReadList(wordLists, "recurrence")
	standingWords = prose.ReadList(wordLists, "standing")
	presentVerbs  = prose.ReadList(wordLists, "present verb")
	pastVerbs     = prose.ReadList(wordLists, "past verb")
	latestWords   = prose.ReadList(wordLists, "latest")
	negations     = prose.ReadList(wordLists, "negation")
	jobWords      = prose.ReadList(wordLists, "job")

	sequenceHeadings  = prose.ReadList(wordLists, "sequence heading")
	factsHeadings     = prose.ReadList(wordLists, "facts heading")
	articles          = prose.ReadList(wordLists, "article")
	sharedOwnWords    = prose.ReadList(wordLists, "shared own")
	ownWords          = prose.ReadList(wordLists, "own")
	indefinites       = prose.ReadList(wordLists, "indefinite")
	vagueSubjects     = prose.ReadList(wordLists, "vague subject")
	prepositions      = prose.ReadList(wordLists, "preposition")
	outsideReferences = prose.ReadList(wordLists, "outside reference")
	verbs             = prose.ReadList(wordLists, "verb")
	personVerbs       = prose.ReadList(wordLists, "person verb")
	englishWords      = prose.ReadList(wordLists, "english")
	directives        = prose.ReadList(wordLists, "directive")
	titles            = prose.ReadList(wordLists, "title")
	roles             = prose.ReadList(wordLists, "role")
	attributes        = prose.ReadList(wordLists, "attribute")
	copulas           = prose.ReadList(wordLists, "copula")
	relatives         = prose.ReadList(wordLists, "relative")
	settings          = prose.ReadList(wordLists, "setting")
	environments      = prose.ReadList(wordLists, "environment")
	userWords         = prose.ReadList(wordLists, "user")
	declinedUser      = prose.ReadList(wordLists, "declined user")
	afterUser         = prose.ReadList(wordLists, "after user")
	speakers          = prose.ReadList(wordLists, "speaker")
	beforeNames       = prose.ReadList(wordLists, "before name")
	orderWords        = prose.ReadList(wordLists, "order")
	generalHeadings   = prose.ReadList(wordLists, "general heading")

	unspacedUserWords = prose.Entries(wordLists, "unspaced user")
)

// without returns the words of text that are in none of the lists, in lower case.
func without(text string, lists ...*prose.List) string {
	for _, list := range lists {
		text = strings.Join(list.Strip(text), " ")
	}
	return text
}

// isInWord also holds for the apostrophe of a possessive.
func isInWord(r rune) bool { return prose.IsWordRune(r) || r == '\'' }
