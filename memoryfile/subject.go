package memoryfile

import (
	"slices"
	"strings"
)

// subject says how firmly a line's own words fix what it is about. A line that we cannot read has the weakest.
type subject uint8

const (
	dependent  subject = iota // "Port: 22", "She likes tea"
	generic                   // "The port is 22", "Logs are kept": anything may have one
	definite                  // "The canoe is red", and "Parking is free", whose first word may or may not be a name
	specific                  // "The fuse box is in the hall", "Mark is the manager"
	namedThing                // "edge-1 is down", "Staging DB port: 5433"
	actor                     // "Petra signs the invoices", which she may do for each of two firms
	someone                   // a name, and words that we cannot read, which may give a role
	person                    // "Zoe is 7", "Rafael's birthday is in June", "My sister lives in Porto"
	theUser                   // "The user prefers dark mode"
)

func (s subject) isNamed() bool { return s >= namedThing }

// subjectOfKey looks for a key that names both a subject and one of its attributes. "Staging: yes" names only one.
func subjectOfKey(key string) subject {
	words := bareWords(key)
	switch {
	case environments.In(key) && attributes.In(key):
		return namedThing
	case len(words) < 2:
		return dependent
	case userWords.Is(strings.TrimSuffix(words[0], "'s")) && strings.HasSuffix(words[0], "'s"):
		return theUser
	case slices.ContainsFunc(words, isNamesPossessive), slices.ContainsFunc(words, isGivenName) && attributes.In(key):
		return person
	case isIdentifier(words[0]):
		return namedThing
	}
	return dependent
}

// startsWithPerson recognizes a sentence that opens with a known name, in any language: "Zoe is 7", "A Marta le gusta".
// "Greta, my aunt" and "Luna the cat" are no sentences.
func startsWithPerson(text string, words []string) bool {
	const shortestSentence = 3
	if len(words) < shortestSentence || apposition().MatchString(text) {
		return false
	}
	if beforeNames.Is(words[0]) {
		return isGivenName(words[1]) && len(words) > shortestSentence
	}
	if !isGivenName(words[0]) && !titles.Is(words[0]) {
		return false
	}
	rest := afterName(words)
	if len(rest) < 2 {
		return false
	}
	describesName := isDeterminer(rest[0]) || prepositions.Is(rest[0])
	return verbIndex(words) > 0 || !describesName && !isPastTense(rest[0])
}

func afterName(words []string) []string {
	for len(words) > 0 && isCapitalized(words[0]) {
		words = words[1:]
	}
	return words
}

func subjectOfPerson(words []string) subject {
	rest := afterName(words)
	switch {
	case givesRole(rest):
		return specific
	case titles.Is(words[0]), len(rest) > 0 && endsInS(rest[0]) && !isVerb(rest[0]):
		return actor
	case verbIndex(words) == 0 && !slices.ContainsFunc(rest, englishWords.Is) && !slices.ContainsFunc(rest, personVerbs.Is):
		return someone
	}
	return person
}

// givesRole recognizes "is the manager" and "is our contact", which leave open of what.
func givesRole(rest []string) bool {
	if len(rest) < 2 || !copulas.Is(rest[0]) {
		return false
	}
	return articles.Is(rest[1]) || ownWords.Is(rest[1]) && !slices.ContainsFunc(rest, relatives.Is)
}

// subjectOfSpeaker is weaker for "I collect the rent", whose rent may be that of the line above.
func subjectOfSpeaker(words []string) subject {
	if slices.ContainsFunc(words, articles.Is) {
		return definite
	}
	return specific
}

// startsWithUnspacedUser tells 用户喜欢… (the user likes) from 用户名是… (the user name is).
func startsWithUnspacedUser(text string) bool {
	return slices.ContainsFunc(unspacedUserWords, func(user string) bool {
		rest, found := strings.CutPrefix(text, user)
		return found && (personVerbs.Starts(rest) || afterUser.Starts(rest))
	})
}

// subjectOfSentence judges the words before a verb. The rest begins with that verb.
func subjectOfSentence(words, rest []string) subject {
	switch {
	case isTheUser(words, rest) && givesRole(rest):
		return specific
	case isTheUser(words, rest):
		return theUser
	case len(words) == 1:
		return subjectOfWord(words[0], rest)
	case isNamesPossessive(words[0]):
		return person
	case isProperName(words) && givesRole(rest):
		return specific
	case isDeterminer(words[0]):
		return subjectOfNouns(words)
	}
	return subjectOfBareNouns(words)
}

// isTheUser recognizes the one person whom every memory file is about. In "User is root" it is a login.
func isTheUser(words, rest []string) bool {
	hasArticle := articles.Is(words[0]) && len(words) > 1
	if hasArticle {
		words = words[1:]
	}
	if name, isPossessive := strings.CutSuffix(words[0], "'s"); isPossessive {
		return userWords.Is(name)
	}
	mayBeLogin := copulas.Is(rest[0]) && len(rest) == 2 && !personVerbs.Is(rest[1]) || !hasArticle && verbs.Is(rest[0])
	return len(words) == 1 && userWords.Is(words[0]) && !mayBeLogin
}

// subjectOfNouns judges a subject that starts with "the" or "my".
func subjectOfNouns(words []string) subject {
	nouns := words[1:]
	head := nouns[len(nouns)-1]
	isOwn := ownWords.Is(words[0])
	relative, isPossessive := strings.CutSuffix(nouns[0], "'s")
	switch {
	case relatives.Is(relative) && (isPossessive || isOwn):
		return person
	case isOursInGeneral(words):
		return definite
	case holdsName(words), isOwn && !isCommonplace(head), len(nouns) > 1 && slices.ContainsFunc(nouns, environments.In):
		return namedThing
	case isOwn, len(nouns) > 1 && isRole(nouns[0]), relatives.Is(head):
		return specific
	case environments.Is(head):
		return definite
	case all(nouns, isCommonplace):
		return generic
	case len(nouns) == 1, isCommonplace(head):
		return definite
	}
	return specific
}

// isOursInGeneral recognizes "Our discount", of which there may be one with each firm.
func isOursInGeneral(words []string) bool { return len(words) == 2 && sharedOwnWords.Is(words[0]) }

// subjectOfBareNouns judges a subject of several words that has no article.
func subjectOfBareNouns(words []string) subject {
	last := len(words) - 1
	isOfHost := last > 1 && words[last-1] == "of" && isHostName(words[last])
	switch {
	case isProperName(words), isOfHost, environments.Is(words[0]):
		return namedThing
	case len(words) > 2, isModifier(words[0]), endsInS(words[0]):
		// In "Billed yearly and renews in May" they are no subject at all.
		return dependent
	case slices.ContainsFunc(words, isCommonplace):
		return generic
	}
	return definite
}

// isHostName recognizes "edge-1" and "prod-db".
func isHostName(word string) bool {
	return isIdentifier(word) || !isCapitalized(word) && strings.Contains(word, "-") && environments.In(word)
}

// subjectOfWord tells "Xiomara likes" from "Parking is" and "Logs are".
func subjectOfWord(word string, rest []string) subject {
	switch {
	case isHostName(word):
		return namedThing
	case !isCapitalized(word) && strings.Contains(word, "-"), relatives.Is(word), environments.Is(word):
		return specific
	case !isCapitalized(word), isCommonplace(word), isModifier(word), strings.HasSuffix(word, "ing"):
		return generic
	case isSaidOfPerson(rest) && !isAbbreviation(word):
		return person
	case endsInS(word) && !strings.HasSuffix(rest[0], "s"):
		return generic
	}
	return definite
}

// isSaidOfPerson recognizes "likes tea" and "is allergic". Files live in folders, and jobs work, so those verbs do not count.
func isSaidOfPerson(rest []string) bool {
	return personVerbs.Is(rest[0]) || verbs.Is(rest[0]) && personVerbs.Is(rest[1])
}
