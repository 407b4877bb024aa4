package memoryfile

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

// form is the grammatical shape of a line.
type form uint8

const (
	unknownForm form = iota // four words or more, in a language whose verbs we cannot find
	pair                    // "Port: 22"
	predicate               // "Likes tea", "Never restart it": the subject is left out
	sentence                // "The gate is blue"
	caption                 // "Ms. Lind (optician)", "edge-1": a name and no statement
	fragment                // "front bedroom"
	phrase                  // "Soup with bread rolls": longer, and with no verb where we would know one
)

// anchor says how firmly a line's own words fix what it is about. A line that we cannot read has the weakest.
type anchor uint8

const (
	dependent anchor = iota // "Port: 22", "She likes tea"
	generic                 // "The port is 22", "Logs are kept": anything may have one
	definite                // "The canoe is red"
	specific                // "The fuse box is in the hall", "My bicycle is green"
	named                   // "Rafael's birthday is in June", "edge-1 is down"
)

// reading is what the words of one line show about its subject.
type reading struct {
	form   form
	anchor anchor
	// introduces is set if the line mentions someone or something that later lines could be about.
	introduces bool
	words      []string
	headShape  valueShape
}

// isAttribute reports whether the line can only say more about a subject that is already there.
func (r reading) isAttribute() bool { return r.form == predicate || r.form == pair && !r.introduces }

// mayStartWithName recognizes "Noa is in", "Noa looks after" and "Noa started".
func (r reading) mayStartWithName() bool {
	if len(r.words) < 2 || !isCapitalized(r.words[0]) || isDeterminer(r.words[0]) {
		return false
	}
	if r.form == phrase && endsInS(r.words[1]) {
		return true
	}
	return r.anchor >= definite && isVerb(r.words[1]) || r.form != predicate && isPastTense(r.words[1])
}

const (
	longestFragment = 3
	longestSubject  = 6
)

var (
	checkbox   = lazy.Compile(`^\[[^\]]\] `)
	indexEntry = lazy.Compile(`^\[[^\]]+\]\([^)]+\.md\)`)
	// A host, an address or a name in code: "edge-1", "example.org".
	identifier = lazy.Compile("^`|^\\pL[\\pL_-]*\\d|^[\\w-]{2,}[.@][\\w.-]*[a-z]{2}$")
	// A name and what it stands for: "Greta, my aunt".
	apposition = lazy.Compile(`^\S+(?: \S+){0,2}(?:, | \(| [-–—] )`)
)

// read returns n's reading, which is worked out only for the few lines that need one.
func (d *document) read(n *node) *reading {
	if n.reading != nil {
		return n.reading
	}
	r := d.readText(strings.ReplaceAll(n.statement(), "~~", ""))
	switch {
	case len(n.children) > 0:
		// Its children say what there is to say of it, so it is no caption for its siblings.
		r.form, r.anchor = sentence, max(r.anchor, definite)
	case r.form == predicate && n.under(rulesHeadings):
		r.anchor = specific
	case (r.form == phrase || r.form == fragment) && endsInS(r.words[0]) && n.parent.has(factsHeadings):
		// Under "Owner", the first word of "Cycles to work" is a verb.
		r.form = predicate
	}
	r.headShape = headShapeOf(n)
	n.reading = &r
	return n.reading
}

func (d *document) readText(text string) reading {
	r := reading{words: bareWords(text)}
	if key, value, isPair := keyValue(text); isPair {
		return readPair(r.words, key, value)
	}
	r.introduces = mentionsSomeone(text, r.words)
	switch {
	case len(r.words) == 0, strings.HasSuffix(text, "?"), strings.HasSuffix(text, "？"):
		r.form = caption
	case strings.HasPrefix(text, "[") && indexEntry().MatchString(text):
		r.form, r.anchor = sentence, named
	case isPredicate(text, r.words) && bringsAnother(r.words):
		r.form = sentence
	case isPredicate(text, r.words):
		r.form = predicate
	case isWrittenUnspaced(text):
		r.form, r.anchor = readUnspaced(text)
	default:
		r.form, r.anchor = d.readSpaced(text, r.words)
	}
	if r.anchor > generic && objectPronouns.In(text) {
		r.anchor = generic
	}
	if r.form == fragment && r.introduces {
		r.form = caption
	}
	r.introduces = r.introduces || r.form == caption || r.anchor == named || r.mayStartWithName()
	return r
}

// bareWords splits text at spaces, keeps the case, and drops the punctuation around each word.
func bareWords(text string) []string {
	var words []string
	for word := range strings.FieldsSeq(strings.ReplaceAll(text, "’", "'")) {
		word = strings.TrimFunc(word, func(r rune) bool { return !isInWord(r) && r != '`' })
		if word != "" {
			words = append(words, word)
		}
	}
	return words
}

func readPair(words []string, key, value string) reading {
	keyWords := bareWords(key)
	r := reading{form: pair, words: words}
	if len(keyWords) > 1 && (isNamesPossessive(keyWords[0]) || isIdentifier(keyWords[0])) {
		r.anchor = named
	}
	r.introduces = r.anchor == named || isRole(key) || roles.In(value) || titles.In(key) || titles.In(value) ||
		startsWithTime(key) || slices.ContainsFunc(keyWords, isIdentifier)
	return r
}

func isPredicate(text string, words []string) bool {
	isOrder := len(words) > 1 && (ruleWords.Starts(text) || words[0] == "No")
	if isOrder || strings.HasPrefix(text, "[") && checkbox().MatchString(text) {
		return true
	}
	if isWrittenUnspaced(text) {
		return personVerbs.Starts(text)
	}
	if len(words) < 2 || isRole(words[0]) || isVerb(words[1]) {
		return false
	}
	return isVerb(words[0]) || len(words) > 2 && (imperatives.Is(words[0]) || directives.Is(words[0]))
}

// bringsAnother recognizes a predicate after which the subject may be its object: "Has a son", "Owns a Volvo".
func bringsAnother(words []string) bool {
	if ruleWords.Starts(strings.Join(words, " ")) {
		return false
	}
	for i := 1; i < len(words); i++ {
		if roles.Is(words[i]) || indefinites.Is(words[i-1]) && (isRole(words[i]) || isCapitalized(words[i])) {
			return true
		}
	}
	return false
}

// isWrittenUnspaced reports whether text is in a script whose words we cannot tell apart.
func isWrittenUnspaced(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return prose.IsUnspaced(r) && !unicode.Is(unicode.Hangul, r) })
}

func readUnspaced(text string) (form, anchor) {
	const longestName = 6
	runes := []rune(text)
	switch {
	case len(runes) <= longestName, !isInWord(runes[0]):
		return caption, dependent
	case backReferences.Starts(text):
		return sentence, dependent
	case verbs.In(text) && titles.In(string(runes[:longestName])) && !isRole(text):
		return sentence, named
	case verbs.In(text):
		return sentence, generic
	}
	return unknownForm, dependent
}

func (d *document) readSpaced(text string, words []string) (form, anchor) {
	isShort := len(words) <= longestFragment
	verb := verbIndex(words)
	switch {
	case backReferences.Starts(text), indefinites.Is(words[0]) && verb > 0:
		return sentence, dependent
	case indefinites.Is(words[0]) && !isShort:
		return phrase, dependent
	case vagueSubjects.Is(words[0]) && len(words) > 2:
		return sentence, generic
	case verb > 0:
		return sentence, d.anchorOf(words[:verb], words[verb:])
	case isCaption(text, words):
		return caption, dependent
	case isShort:
		return fragment, dependent
	case isDeterminer(words[0]):
		return sentence, d.anchorOf(words[:2], nil)
	case isNamesPossessive(words[0]):
		return sentence, named
	case slices.ContainsFunc(words, englishWords.Is):
		return phrase, dependent
	}
	return unknownForm, dependent
}

// verbIndex returns where the subject ends, or 0 if no verb follows one.
func verbIndex(words []string) int {
	candidates := words[:min(len(words)-1, longestSubject+1)]
	for i := 1; i < len(candidates); i++ {
		if isVerb(words[i]) && !isCapitalized(words[i]) && !isDeterminer(words[i-1]) {
			return i
		}
	}
	// Any other English verb shows by its ending, where a noun phrase must come first.
	opensWithNoun := isDeterminer(words[0]) || titles.Is(words[0]) || isNamesPossessive(words[0])
	for i := 1; i < len(candidates) && (i == 1 || opensWithNoun); i++ {
		followsNoun := !isDeterminer(words[i-1]) && !endsInS(words[i-1])
		if followsNoun && endsInS(words[i]) && !isCapitalized(words[i]) && !isDeterminer(words[i]) && mayBeObject(words[i+1]) {
			return i
		}
	}
	return 0
}

// mayBeObject tells the verb in "Petra signs cheques" from the plurals in "Free returns by post" and "Minor updates enabled".
func mayBeObject(word string) bool { return !prepositions.Is(word) && !isModifier(word) }

func isModifier(word string) bool { return isPastTense(word) || strings.HasSuffix(word, "ly") }

// isCommonplace reports whether word names what many subjects have, such as a port or a landlord.
func isCommonplace(word string) bool {
	singular := strings.TrimSuffix(word, "s")
	return attributes.Is(word) || attributes.Is(singular) || isRole(word) || isRole(singular)
}

// anchorOf judges the words before a sentence's verb. The rest begins with the verb, if we found one.
func (d *document) anchorOf(subject, rest []string) anchor {
	switch {
	case isTheUser(subject, rest):
		return named
	case len(subject) == 1 && isIdentifier(subject[0]):
		return named
	case len(subject) == 1:
		return d.anchorOfWord(subject[0], rest)
	case isNamesPossessive(subject[0]), isProperName(subject):
		return named
	case isDeterminer(subject[0]):
		return anchorOfNouns(subject)
	case len(subject) > 2, isModifier(subject[0]), endsInS(subject[0]):
		// In "Billed yearly and renews in May" they are no subject at all.
		return dependent
	case slices.ContainsFunc(subject, isCommonplace):
		return generic
	}
	return definite
}

// isTheUser recognizes the one person whom every memory file is about. In "User is root" it is a login.
func isTheUser(subject, rest []string) bool {
	if articles.Is(subject[0]) && len(subject) > 1 {
		subject = subject[1:]
	}
	isPerson := len(rest) > 0 && !verbs.Is(rest[0])
	return strings.EqualFold(subject[0], "user's") || len(subject) == 1 && strings.EqualFold(subject[0], "user") && isPerson
}

// anchorOfNouns judges a subject that starts with "the" or "my".
func anchorOfNouns(subject []string) anchor {
	nouns, head, isOwn := subject[1:], subject[len(subject)-1], ownWords.Is(subject[0])
	owner, isPossessive := strings.CutSuffix(nouns[0], "'s")
	switch {
	case holdsName(subject), isPossessive && subjectKeys.Is(owner), isOwn && !isCommonplace(head):
		return named
	case isOwn, len(nouns) > 1 && isRole(nouns[0]):
		return specific
	case subjectKeys.Is(head):
		return definite
	case all(nouns, isCommonplace):
		return generic
	case len(nouns) == 1, isCommonplace(head):
		return definite
	}
	return specific
}

// anchorOfWord tells "Imran is" from "Parking is" and "Logs are". The capital at the start of a line shows nothing.
func (d *document) anchorOfWord(word string, rest []string) anchor {
	switch {
	case !isCapitalized(word) && strings.Contains(word, "-"), subjectKeys.Is(word):
		return specific
	case !isCapitalized(word), isCommonplace(word), isModifier(word), strings.HasSuffix(word, "ing"):
		return generic
	case isAbbreviation(word):
		return definite
	case isSaidOfPerson(rest), d.isKnownName(word):
		return named
	case endsInS(word) && !strings.HasSuffix(rest[0], "s"):
		return generic
	case rest[0] == "is" && articles.Is(rest[1]):
		// "Mark is the manager" leaves open of what.
		return specific
	case indefinites.Is(rest[1]), isDeterminer(rest[1]):
		return named
	}
	return definite
}

// isSaidOfPerson reports whether a verb and what follows it are what one says of a person rather than of a thing.
func isSaidOfPerson(rest []string) bool {
	const longestPreposition = 4
	if placeVerbs.Is(rest[0]) {
		// Files live in folders, and a job works every night.
		namesPlace := utf8.RuneCountInString(rest[1]) <= longestPreposition || isModifier(rest[1]) || endsInS(rest[1])
		isPath := func(word string) bool { return isIdentifier(word) || strings.ContainsAny(word, `/\`) }
		return namesPlace && !slices.ContainsFunc(rest, isPath)
	}
	return !verbs.Is(rest[0]) || personVerbs.Is(rest[1])
}

func isCaption(text string, words []string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	names := 0
	for _, word := range words {
		if isCapitalized(word) || isIdentifier(word) {
			names++
		}
	}
	isMostlyNames := names > 1 && 5*names >= 3*len(words)
	return len(words) == 1 || !isInWord(first) || isMostlyNames || isIdentifier(words[0]) ||
		apposition().MatchString(text) || len(words) <= longestFragment && startsWithTime(text)
}

func isVerb(word string) bool { return verbs.Is(word) || personVerbs.Is(word) }

func isDeterminer(word string) bool { return articles.Is(word) || ownWords.Is(word) }

func endsInS(word string) bool {
	const shortest = 4
	return len(word) >= shortest && word[len(word)-1] == 's' && !strings.ContainsAny(word[len(word)-2:len(word)-1], "su'")
}

func all[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}
