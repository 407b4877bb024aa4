package memoryfile

import (
	"slices"
	"strings"

	"lcmd/internal/text/prose"
)

// A promoted entry can be the loaded file's only word on how things are, though no search has recalled it.
// So one that shows a sign of that is left for a model or the user to judge.

// mayStillHold reports whether a promoted entry may be a wish, a habit or a standing fact.
func mayStillHold(entry string) bool {
	label, body, hasLabel := keyValue(entry)
	if !hasLabel {
		body = entry
	}
	switch {
	case isStanding(entry), namesStandingMatter(label), isAboutUser(entry):
		return true
	case jobWords.In(label):
		// A job reports in any tense.
		return givesOrder(body) || namesPerson(body)
	case changeVerb().MatchString(body), givesAttribute(entry):
		return true
	}
	clauses := secondClause().Split(body, -1)
	// Under a label, a remark with no verb is a status. Alone it may be an order: "Shoes off in the cabin".
	return slices.ContainsFunc(clauses, tellsHowThingsAre) || !hasLabel && slices.ContainsFunc(clauses, isTimelessEnglish)
}

func tellsHowThingsAre(clause string) bool {
	if isInPresent(clause) {
		return true
	}
	return !isInPast(clause) && (namesPerson(clause) || recurrences.In(clause) || statesCondition(clause))
}

func isTimelessEnglish(clause string) bool {
	return englishWords.In(clause) && !slices.ContainsFunc(prose.LowerWords(clause), isPastVerb) && !indefinites.Starts(clause)
}

// isStanding recognizes a wish, an agreement or a plan, in whatever tense it is told.
func isStanding(text string) bool { return standingWords.In(text) || personVerbs.In(text) }

func namesStandingMatter(label string) bool {
	isHeading := rulesHeadings.In(label) || factsHeadings.In(label) || stepsHeadings.In(label) || tasksHeadings.In(label)
	return isHeading || manyValuedKeys.Is(label) || namesPerson(label)
}

// givesAttribute recognizes "Timezone: Europe/Oslo", also among the lines that OpenClaw has joined under a heading.
func givesAttribute(entry string) bool {
	parts := joint().Split(entry, -1)
	for i := 1; i < len(parts); i++ {
		if attributes.Is(parts[i-1]) && !genericKeys.Is(parts[i-1]) && !isInPast(parts[i]) {
			return true
		}
	}
	return false
}

func isAboutUser(text string) bool {
	text = strings.ReplaceAll(text, "'s ", " ")
	isIn := func(user string) bool { return strings.Contains(text, user) }
	return userWords.In(text) || relatives.In(text) || slices.ContainsFunc(unspacedUserWords, isIn)
}

func namesPerson(text string) bool {
	isName := func(word string) bool { return isGivenName(word) || isNamesPossessive(word) }
	return slices.ContainsFunc(bareWords(text), isName) || startsWithUnspacedName(text) || titles.In(text) || isPersonsRole(text)
}

// statesCondition recognizes a constraint with no telltale word by its threshold or its "if".
func statesCondition(clause string) bool { return money().MatchString(clause) || conditions.In(clause) }

func givesOrder(clause string) bool {
	return directives.Starts(clause) || imperatives.Starts(clause) && len(bareWords(clause)) > 1 && !isInPast(clause)
}

// isInPast asks for an English verb in the past among a clause's first words.
func isInPast(clause string) bool {
	const longestSubject = 3
	words := prose.LowerWords(clause)
	return slices.ContainsFunc(words[:min(len(words), longestSubject+1)], isPastVerb)
}

func isPastVerb(word string) bool {
	return isPastTense(word) && !strings.HasSuffix(word, "eed") || pastVerbs.Is(word)
}

func isInPresent(clause string) bool {
	words := bareWords(clause)
	if givesOrder(clause) || slices.ContainsFunc(words, presentVerbs.Is) {
		return true
	}
	verb := verbIndex(words)
	if verb == 0 || slices.ContainsFunc(words[:verb+1], isPastVerb) {
		return false
	}
	// Only in English does an ending give a verb away.
	return isVerb(words[verb]) || englishWords.In(clause) && !isInPast(clause)
}
