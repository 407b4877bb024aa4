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

// reading is what the words of one line show about its subject.
type reading struct {
	words   []string
	form    form
	subject subject
	// isOrder is set for "Never deploy on Fridays", which is said to the agent.
	isOrder bool
	// introduces is set if the line mentions someone or something that later lines could be about.
	introduces bool
	// opensWithTime is set for "Monday: office" and "On Monday I am in the office".
	opensWithTime bool
	// headShape is set for a pair that could head a record.
	headShape valueShape
}

// isAttribute reports whether the line can only say more about a subject that is already there.
func (r *reading) isAttribute() bool { return r.form == predicate || r.form == pair && !r.introduces }

// startsWithName is true of "Rafael's birthday is in June", and false of "The dog's name is Rex", which may be anyone's dog.
func (r *reading) startsWithName() bool { return r.subject.isNamed() && !isDeterminer(r.words[0]) }

// startsWithHost is true of "web-1" and "example.org", and false of "IPv6" and "fail2ban".
func (r *reading) startsWithHost() bool {
	return len(r.words) > 0 && isHostName(r.words[0]) && strings.ContainsAny(r.words[0], "-.")
}

// isAboutThing is true of "Staging DB port: 5433" and "The car is blue".
func (r *reading) isAboutThing() bool {
	if r.form == pair {
		return r.subject == namedThing
	}
	startsWithArticle := r.form == sentence && len(r.words) > 0 && articles.Is(r.words[0])
	return startsWithArticle && r.subject < actor && !slices.ContainsFunc(r.words, isPersonsRole)
}

// isOnlyAboutPerson is true of "Zoe is 7", and false of "Zoe owns a flat", after which the flat may be the subject.
func (r *reading) isOnlyAboutPerson() bool {
	bringsThing := func(word string) bool { return isDeterminer(word) || indefinites.Is(word) }
	return r.subject >= someone && !slices.ContainsFunc(r.words[1:], bringsThing)
}

// mayStartWithName recognizes "Atlas is in", "Borealis looks after" and "Kestrel started".
func (r *reading) mayStartWithName() bool {
	if len(r.words) < 2 || !isCapitalized(r.words[0]) || isDeterminer(r.words[0]) || r.subject == theUser {
		return false
	}
	second := r.words[1]
	switch r.form {
	case predicate:
		return false
	case phrase:
		return endsInS(second) || isPastTense(second)
	}
	return r.subject >= definite && (isVerb(second) || endsInS(second)) || isPastTense(second)
}

const longestFragment = 3

var (
	checkbox   = lazy.Compile(`^\[[^\]]\] `)
	indexEntry = lazy.Compile(`^\[[^\]]+\]\([^)]+\.md\)`)
	// A name and what it stands for: "Greta, my aunt".
	apposition = lazy.Compile(`^\S+(?: \S+){0,2}(?:, | \(| [-–—] )`)
)

// read returns n's reading, which is worked out only for the few lines that need one.
func (n *node) read() *reading {
	if n.reading != nil {
		return n.reading
	}
	r := readText(strings.ReplaceAll(n.statement(), "~~", ""))
	switch {
	case len(n.children) > 0:
		// Its children say what there is to say of it, so it is no caption for its siblings.
		r.form = sentence
		r.subject = max(r.subject, definite)
	case r.form == predicate && n.under(rulesHeadings):
		r.subject = specific
	case (r.form == phrase || r.form == fragment) && endsInS(r.words[0]) && n.parent.has(factsHeadings):
		// Under "Profile", the first word of "Cycles to work" is a verb.
		r.form = predicate
	}
	r.headShape = headShapeOf(n)
	n.reading = r
	return r
}

func readText(text string) *reading {
	r := &reading{words: bareWords(text)}
	r.opensWithTime = startsWithTime(text) || len(r.words) > 1 && prepositions.Is(r.words[0]) && weekdays.Is(r.words[1])
	if key, value, isPair := keyValue(text); isPair {
		r.form = pair
		r.subject = subjectOfKey(key)
		r.introduces = r.subject.isNamed() || pairIntroduces(key, value)
		return r
	}
	r.form, r.subject = formOf(text, r.words)
	if outsideReferences.In(text) {
		// "Maria owns it" and "Maria is coming too" are about something else as well.
		r.subject = min(r.subject, generic)
	}
	r.isOrder = isOrder(text, r)
	mentions := mentionsSomeone(text, r.words)
	if r.form == fragment && mentions {
		r.form = caption
	}
	namesAnother := r.subject.isNamed() && r.subject != theUser
	r.introduces = mentions || namesAnother || r.form == caption || r.mayStartWithName()
	return r
}

func formOf(text string, words []string) (form, subject) {
	switch {
	case len(words) == 0, strings.HasSuffix(text, "?"), strings.HasSuffix(text, "？"):
		return caption, dependent
	case strings.HasPrefix(text, "[") && indexEntry().MatchString(text):
		return sentence, namedThing
	case isPredicate(text, words) && bringsAnother(text, words):
		return sentence, dependent
	case isPredicate(text, words):
		return predicate, dependent
	case backReferences.Starts(text):
		return sentence, dependent
	case isWrittenUnspaced(text):
		return formOfUnspaced(text)
	}
	return formOfSpaced(text, words)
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

// pairIntroduces recognizes "Optician: Ms. Lind", "Hanne: cousin" and "Monday: office".
func pairIntroduces(key, value string) bool {
	keyWords := bareWords(key)
	keyHasName := slices.ContainsFunc(keyWords, isIdentifier) || slices.ContainsFunc(keyWords, isGivenName)
	return keyHasName || isRole(key) || startsWithTime(key) || isPersonsRole(value) || titles.In(key) || titles.In(value)
}

func isPredicate(text string, words []string) bool {
	isRule := len(words) > 1 && (ruleWords.Starts(text) || words[0] == "No")
	if isRule || strings.HasPrefix(text, "[") && checkbox().MatchString(text) {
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

var (
	// Spanish and Russian forbid with "not" and an infinitive.
	prohibition = lazy.Compile(`^(?:No \pL{4,}[aei]r|Не \pL+ть) `)
	habit       = lazy.Compile(`^(?i:never|always) \pL{2,}(?:[^su]s|ed|ly)\b`)
)

// isOrder tells "Never deploy on Fridays" from "Never eats meat" and "The van never starts".
// In languages other than English, the telling word need not come first.
func isOrder(text string, r *reading) bool {
	if r.form != predicate {
		mayLackSubject := r.form != sentence || r.subject == generic && isWrittenUnspaced(text)
		return mayLackSubject && r.form != phrase && orderWords.In(text)
	}
	isEnglishHabit := habit().MatchString(text)
	return orderWords.Starts(text) && !isEnglishHabit || directives.Starts(text) || prohibition().MatchString(text)
}

// bringsAnother recognizes a predicate after which the subject may be its object: "Has a son", "Owns a Volvo".
func bringsAnother(text string, words []string) bool {
	if ruleWords.Starts(text) {
		return false
	}
	for i := 1; i < len(words); i++ {
		if isPersonsRole(words[i]) || indefinites.Is(words[i-1]) && (isRole(words[i]) || isCapitalized(words[i])) {
			return true
		}
	}
	return false
}

// isWrittenUnspaced reports whether text is in a script whose words we cannot tell apart.
func isWrittenUnspaced(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return prose.IsUnspaced(r) && !unicode.Is(unicode.Hangul, r) })
}

// A number of years, which only a sentence about someone has after a name.
var unspacedAge = lazy.Compile(`^\p{Katakana}[\p{Katakana}ー]+は\d+[歳才]|^[^今现現年已]\p{Han}{1,2}今年[\d一二三四五六七八九十两]+[岁歲]`)

func formOfUnspaced(text string) (form, subject) {
	const longestCaption = 6
	first, _ := utf8.DecodeRuneInString(text)
	isShort := utf8.RuneCountInString(text) <= longestCaption
	switch {
	case !isInWord(first):
		return caption, dependent
	case startsWithUnspacedUser(text):
		return sentence, theUser
	case unspacedAge().MatchString(text):
		return sentence, person
	case startsWithUnspacedName(text) && personVerbs.In(text):
		return sentence, person
	case startsWithUnspacedName(text) && (!isShort || verbs.In(text)):
		return sentence, someone
	case isShort && !verbs.In(text):
		return caption, dependent
	case environments.Starts(text) && verbs.In(text):
		return sentence, namedThing
	case verbs.In(text):
		return sentence, generic
	}
	return unknownForm, dependent
}

func formOfSpaced(text string, words []string) (form, subject) {
	verb := verbIndex(words)
	switch {
	case startsWithPerson(text, words):
		return sentence, subjectOfPerson(words)
	case declinedUser.Starts(text):
		return sentence, theUser
	case indefinites.Is(words[0]) && verb > 0:
		return sentence, dependent
	case indefinites.Is(words[0]) && len(words) > longestFragment:
		return phrase, dependent
	case speakers.Is(words[0]) && len(words) > 2:
		return sentence, subjectOfSpeaker(words)
	case vagueSubjects.Is(words[0]) && len(words) > 2:
		return sentence, generic
	case verb > 0:
		return sentence, subjectOfSentence(words[:verb], words[verb:])
	}
	return formWithoutVerb(text, words)
}

func formWithoutVerb(text string, words []string) (form, subject) {
	switch {
	case isCaption(text, words):
		return caption, dependent
	case len(words) <= longestFragment:
		return fragment, dependent
	case isDeterminer(words[0]):
		return sentence, subjectOfNouns(words[:2])
	case isNamesPossessive(words[0]):
		return sentence, person
	case slices.ContainsFunc(words, englishWords.Is):
		return phrase, dependent
	}
	return unknownForm, dependent
}

// verbIndex returns where the subject ends, or 0 if no verb follows one.
func verbIndex(words []string) int {
	const longestSubject = 6
	end := min(len(words)-1, longestSubject+1)
	for i := 1; i < end; i++ {
		if isVerb(words[i]) && !isCapitalized(words[i]) && !isDeterminer(words[i-1]) {
			return i
		}
	}
	for i := 1; i < end; i++ {
		if looksLikeVerb(words, i) {
			return i
		}
	}
	return 0
}

// looksLikeVerb knows any other English verb by its ending and its place.
// It tells "Petra signs cheques" from the plurals in "Free returns by post" and "Minor updates enabled".
func looksLikeVerb(words []string, i int) bool {
	word, previous, next := words[i], words[i-1], words[i+1]
	if !endsInS(word) || isCapitalized(word) || isDeterminer(word) || isDeterminer(previous) {
		return false
	}
	if isProperName(words[:i]) && !endsInS(words[0]) && !isModifier(words[0]) {
		return true
	}
	followsNoun := i == 1 || isDeterminer(words[0]) || isNamesPossessive(words[0])
	return followsNoun && !endsInS(previous) && !prepositions.Is(next) && !isModifier(next)
}

func isCaption(text string, words []string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	if len(words) == 1 || !isInWord(first) || isIdentifier(words[0]) || apposition().MatchString(text) {
		return true
	}
	names := 0
	for _, word := range words {
		if isCapitalized(word) || isIdentifier(word) {
			names++
		}
	}
	isMostlyNames := names > 1 && 5*names >= 3*len(words)
	return isMostlyNames || len(words) <= longestFragment && startsWithTime(text)
}

func isVerb(word string) bool { return verbs.Is(word) || personVerbs.Is(word) }

func isDeterminer(word string) bool { return articles.Is(word) || ownWords.Is(word) }

func isPastTense(word string) bool { return strings.HasSuffix(word, "ed") }

func isModifier(word string) bool { return isPastTense(word) || strings.HasSuffix(word, "ly") }

// endsInS recognizes an English plural or verb, and not "bus", "class" or "Ann's".
func endsInS(word string) bool {
	const shortest = 4
	stem, found := strings.CutSuffix(word, "s")
	return found && len(word) >= shortest && !strings.ContainsAny(stem[len(stem)-1:], "su'")
}

func all[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}
