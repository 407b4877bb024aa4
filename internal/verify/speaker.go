package verify

import (
	"slices"
	"strings"

	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

var (
	firstName = lazy.Compile(`^(\p{Lu}\pL+)`)
	signature = lazy.Compile(`^(\p{Lu}\p{Ll}+): `)
	// "Hey Ada!" or "Thanks, Ada."
	address = lazy.Compile(`(?:^(?:Hi|Hey|Hello|Thanks) |, )(\p{Lu}\p{Ll}+)[!,.?]`)
	// The subject of a clause, after any label such as "Rule:".
	subjectOfClause = lazy.Compile(`^(?:\pL+: )?(?:[Tt]he )?(\pL+)(?:['’]s)? `)
)

// withSpeakers names the speakers: by the host's label, by a name before their words, or by what the other side calls them.
func withSpeakers(passages []message.Passage) []turn {
	turns := make([]turn, len(passages))
	signed, called := map[string]int{}, map[message.Kind][]string{}
	for i, p := range passages {
		turns[i].Passage = p
		if !turns[i].isSpeech() {
			continue
		}
		signed[openingName(signature, p.Text)]++
		if name := openingName(address, p.Text); name != "" {
			called[otherSide(p.Kind)] = append(called[otherSide(p.Kind)], name)
		}
	}
	for i := range turns {
		t := &turns[i]
		switch {
		case !t.isSpeech():
		case t.Name != "":
			t.speaker = openingName(firstName, t.Name)
		case signed[""] == 0:
			t.speaker = openingName(signature, t.Text)
		case len(called) == 2:
			t.speaker = commonest(called[t.Kind])
		}
	}
	return turns
}

// openingName returns, in lower case, the name that a pattern finds at the start of a text.
func openingName(pattern lazy.Regexp, text string) string {
	const reach = 40
	match := pattern().FindStringSubmatch(text[:min(len(text), reach)])
	if match == nil {
		return ""
	}
	return strings.ToLower(match[1])
}

func otherSide(kind message.Kind) message.Kind {
	if kind == message.User {
		return message.Assistant
	}
	return message.User
}

// commonest returns the name that most of names are, if there is one.
func commonest(names []string) string {
	middle := slices.Sorted(slices.Values(names))[len(names)/2]
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == middle })
	if len(others)*2 >= len(names) {
		return ""
	}
	return middle
}

// person returns the speaker whom a word names, if any.
func (r *record) person(word string) string {
	start, end := prose.NextWord(word, 0, "")
	name := strings.ToLower(word[start:end])
	if !r.speakers[name] {
		return ""
	}
	return name
}

// subject is whom a clause is about.
type subject struct {
	// name is set for a speaker who is called by name, and kind for "the user" or "the agent".
	name string
	kind message.Kind
	// predicate is the rest of the clause.
	predicate string
}

func (r *record) subjectOf(clause string) (s subject, found bool) {
	// Small models write a dialogue as a dialogue: "Ada: I sold my bicycle."
	if label, said, isLabelled := strings.Cut(clause, ": "); isLabelled && r.speakers[strings.ToLower(label)] {
		return subject{name: strings.ToLower(label), predicate: said}, true
	}
	match := subjectOfClause().FindStringSubmatch(clause)
	if match == nil {
		return s, false
	}
	s = subject{name: r.person(match[1]), predicate: clause[len(match[0]):]}
	switch {
	case userWords.Is(match[1]):
		s.kind = message.User
	case agentWords.Is(match[1]):
		s.kind = message.Assistant
	}
	return s, s.name != "" || s.kind != ""
}

func (s subject) spoke(t turn) bool { return t.Kind == s.kind || s.name != "" && t.speaker == s.name }

// wrongSpeaker finds that what a clause ascribes to one speaker came from another.
func (r *record) wrongSpeaker(clause string) []int {
	who, found := r.subjectOf(clause)
	if !found || who.name == "" && !originatingWords.Starts(who.predicate) {
		return nil
	}
	topic := r.topic(who.predicate)
	switch {
	case len(topic) < 2:
		return nil
	case who.name != "":
		return r.saidOfAnother(who, r.supportFor(topic))
	}
	return r.cameFromOtherSide(who, r.supportFor(topic))
}

// saidOfAnother finds that somebody else said it of themselves, and the subject said nothing like it.
func (r *record) saidOfAnother(who subject, s support) []int {
	theirs, share := best(s.lines, func(i int) bool {
		t, text := r.turnOf(i), r.lines[i].text
		return t.speaker != "" && !who.spoke(t) && selfWords.In(text) && !isQuestion(text) && !addresses(text)
	})
	_, ownShare := best(s.turns, func(i int) bool { return who.spoke(r.turns[i]) })
	if share < half || ownShare > share*2/3 {
		return nil
	}
	return []int{theirs}
}

// addresses reports whether a sentence may be about its hearer, as "I love your new bike" is.
func addresses(text string) bool {
	words := prose.LowerWords(text)
	isPromise := slices.Contains(words, "i'll")
	return !isPromise && slices.ContainsFunc(words, func(word string) bool { return word == "you" || word == "your" || word == "you're" })
}

// cameFromOtherSide finds that the other side said it first, and the subject at most repeated it.
func (r *record) cameFromOtherSide(who subject, s support) []int {
	theirs, share := best(s.turns, func(i int) bool { return r.turns[i].Kind == otherSide(who.kind) })
	if share < half {
		return nil
	}
	_, earlier := best(s.turns[:theirs], func(i int) bool { return who.spoke(r.turns[i]) })
	_, anywhere := best(s.turns, func(i int) bool { return who.spoke(r.turns[i]) })
	// A user is terse, and the agent spells out what was meant.
	enough := share * 2 / 3
	if who.kind == message.User {
		enough = share / 3
	}
	if earlier >= enough || anywhere > share || who.kind == message.User && anywhere >= share*2/3 {
		return nil
	}
	return []int{r.bestLineOf(theirs, s)}
}

// agentsDeed finds that the agent itself said that it did what a clause has the user do. Small models write so throughout.
func (r *record) agentsDeed(clause string) []int {
	who, _ := r.subjectOf(clause)
	deed, _, _ := strings.Cut(strings.TrimPrefix(who.predicate, "has "), " ")
	if who.kind != message.User || !strings.HasSuffix(deed, "ed") || framing.Is(deed) {
		return nil
	}
	tellsOfIt := func(i int) bool { return slices.Contains(prose.LowerWords(r.lines[i].text), deed) }
	isUsers := func(i int) bool { return r.turnOf(i).Kind == message.User && tellsOfIt(i) }
	if slices.ContainsFunc(r.linesWith(keyOf(deed)), isUsers) {
		return nil
	}
	line, share := best(r.supportFor(r.topic(who.predicate)).lines, func(i int) bool {
		return r.turnOf(i).Kind == message.Assistant && claims(r.lines[i].text, deed)
	})
	if share < half {
		return nil
	}
	return []int{line}
}

// claims reports whether a sentence tells of a deed as the speaker's own: "I have fixed it", or "Fixed it".
func claims(sentence, deed string) bool {
	const reach = 3
	words := prose.LowerWords(sentence)
	at := slices.Index(words, deed)
	followsI := at > 0 && at <= reach && strings.HasPrefix(words[0]+"'", "i'")
	return (at == 0 || followsI) && !addresses(sentence)
}
