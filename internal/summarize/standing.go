package summarize

import (
	"slices"
	"strings"

	"lcmd/internal/text/prose"
	"lcmd/internal/text/term"
)

// Standing holds the values and decisions that one summary gives, by the keys of their subjects. The
// statement that replaces one must be kept, or the context would hold only the old one.
type Standing map[string][]*fact

// fact is a sentence that gives a value or a decision.
type fact struct {
	subjects []string
	// value is its most exact term, and pattern the kind of that. Both are empty for a decision in plain words.
	value, pattern string
	// Neither is set for a model's story, which tells of both.
	isUsers, isAssistants bool
}

// StandingIn reads the text of a summary, whoever wrote it.
func StandingIn(summary string) Standing {
	s := Standing{}
	words := newVocabulary(0)
	var speaker fact
	for line := range strings.Lines(summary) {
		if !strings.HasPrefix(line, " ") {
			speaker = fact{isUsers: strings.HasPrefix(line, "user"), isAssistants: strings.HasPrefix(line, "assistant")}
		}
		for sentence := range prose.Sentences(line) {
			s.add(sentence, speaker, &words)
		}
	}
	return s
}

// Standing returns what a summary of the notes may say.
func (n *Notes) Standing() Standing {
	s := Standing{}
	words := newVocabulary(len(n.quotes))
	for _, q := range n.quotes {
		s.add(q.text, fact{isUsers: q.isUsers(), isAssistants: !q.isUsers()}, &words)
	}
	return s
}

// add fills in f, which has only its speaker, if the sentence is a fact.
func (s Standing) add(sentence string, f fact, words *vocabulary) {
	if !f.isUsers && !strings.ContainsAny(sentence, "0123456789") || prose.IsQuestion(sentence) {
		return
	}
	var value term.Term
	var cues cue
	for t := range term.All(sentence) {
		word := words.featureOf(t)
		cues |= word.cues
		if t.IsExact() && t.Class > value.Class {
			value = t
		} else if word.isSubject() && !slices.Contains(f.subjects, word.key) {
			f.subjects = append(f.subjects, word.key)
		}
	}
	if !isPlainValue(value) && (!f.isUsers || value.Text == "" && !cues.hasAny(bindingCues)) {
		return
	}
	f.value = value.Text
	f.pattern = patternOf(value.Text)
	for _, key := range f.subjects {
		s[key] = append(s[key], &f)
	}
}

// Follow tells the notes what the summaries before them say.
func (n *Notes) Follow(earlier []Standing) { n.earlier = earlier }

// raiseReplacements marks the newest statement on each topic if it may replace what stands. The mark outlasts this ranking.
func (r *ranking) raiseReplacements(earlier []Standing) {
	facts := map[*feature][]*fact{}
	for _, s := range earlier {
		for key, about := range s {
			if subject := r.known[key]; subject != nil {
				facts[subject] = append(facts[subject], about...)
			}
		}
	}
	for t, c := range r.newest {
		uses := t.subject.quotes + len(facts[t.subject])
		for _, old := range facts[t.subject] {
			if c.leastPriority == replacing {
				break
			}
			c.leastPriority = max(c.leastPriority, c.priorityOver(old, t, uses))
		}
		c.priority = max(c.priority, c.leastPriority)
	}
}

// priorityOver returns the priority that c earns as the successor of a fact on a topic, whose subject has so many uses.
func (c *candidate) priorityOver(old *fact, t topic, uses int) priority {
	hasLikeValue := t.pattern != anyPattern && t.pattern == old.pattern
	if !hasLikeValue && t.pattern != anyPattern || c.value != nil && c.value.Text == old.value {
		return optional
	}
	shared := old.subjectsIn(c)
	isMereTalk := old.isUsers && !c.isUsers() && !hasLikeValue
	isNamedAgain := hasLikeValue && t.subject.isName()
	switch {
	case !isNamedAgain && !isSameSubject(uses, shared, isMereTalk):
		return optional
	case hasLikeValue && c.surelyReplaces(old, shared):
		return replacing
	}
	return binding
}

// surelyReplaces passes over a small number with one word in common, and the assistant's talk that follows its own.
func (c *candidate) surelyReplaces(old *fact, shared int) bool {
	return (c.isUsers() || !old.isAssistants) && (c.value.Class > term.ShortNumber || shared >= 2)
}

func (f *fact) subjectsIn(c *candidate) (count int) {
	for _, word := range c.features {
		if slices.Contains(f.subjects, word.key) {
			count++
		}
	}
	return count
}
