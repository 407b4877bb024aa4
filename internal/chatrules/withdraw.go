package chatrules

import (
	"slices"

	"lcmd/internal/ledger"
	"lcmd/internal/text/prose"
)

var (
	retractions  = prose.ReadList(wordLists, "retraction")
	permissions  = prose.ReadList(wordLists, "permission")
	releases     = prose.ReadList(wordLists, "release")
	affirmations = prose.ReadList(wordLists, "affirmation")
	corrections  = prose.ReadList(wordLists, "correction")
	ruleNames    = prose.ReadList(wordLists, "rule name")
)

// mayWithdraw reports whether a sentence has the form of one that takes a rule back. An exception for once does not.
func mayWithdraw(sentence string) bool {
	hasForm := retractions.In(sentence) || permissions.In(sentence) || releases.In(sentence)
	return hasForm && !affirmations.In(sentence) && !prose.IsQuestion(sentence) && !ledger.IsForOnce(sentence)
}

// Add enters the owner's next Turn, and reports whether that has changed the book.
func (b *Book) Add(t Turn) (matters bool) {
	for _, sentence := range t.Sentences {
		var ended []*Rule
		if mayWithdraw(sentence) {
			ended = b.withdrawnBy(sentence, t)
		}
		rule := &Rule{Text: sentence, Message: t.Message, At: t.At, conversation: t.Conversation, subject: subjectOf(sentence)}
		// "From now on you may …" only lifts a ban, where there is one.
		if ended == nil && ledger.IsRule(sentence) && b.isNew(rule) {
			ended = b.replacedBy(rule)
			b.Rules = append(b.Rules, rule)
			matters = true
		}
		for _, old := range ended {
			old.WithdrawnBy = t.Message
			matters = true
		}
	}
	return matters
}

// standing returns the rules that are in force and pass a test.
func (b *Book) standing(passes func(*Rule) bool) (rules []*Rule) {
	for _, rule := range b.Rules {
		if rule.WithdrawnBy == 0 && passes(rule) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// isNew is false for a rule that is said again, and for one such as "Never do that", which means nothing alone.
func (b *Book) isNew(rule *Rule) bool {
	saysTheSame := func(old *Rule) bool { return rule.subject.isSaidBy(old.subject) && old.subject.isSaidBy(rule.subject) }
	return len(rule.subject.stems) > 0 && b.standing(saysTheSame) == nil
}

// replacedBy returns the rules that a new one turns round, gives another number, or says that it corrects.
func (b *Book) replacedBy(rule *Rule) []*Rule {
	isCorrection := corrections.In(rule.Text)
	return b.standing(func(old *Rule) bool {
		isAlike := old.subject.isBan == rule.subject.isBan && 2*old.subject.shared(rule.subject) >= len(old.subject.stems)
		return old.Message != rule.Message && (slices.Equal(old.subject.stems, rule.subject.stems) || isCorrection && isAlike)
	})
}

func (b *Book) withdrawnBy(sentence string, t Turn) []*Rule {
	about := subjectOf(sentence, retractions, permissions, releases, ruleNames)
	isRetraction := retractions.In(sentence)
	namesRule := isRetraction && ruleNames.In(sentence)
	if len(about.stems) == 0 && isRetraction {
		return b.lastGiven(t, namesRule)
	}
	return b.standing(func(rule *Rule) bool {
		fits := isRetraction || rule.subject.isBan && permissions.In(sentence) || !rule.subject.isBan && releases.In(sentence)
		shared := rule.subject.shared(about)
		// "The Friday rule" needs no more words to be known by.
		isNamed := namesRule && 2*shared >= len(about.stems)
		coversEither := 2*shared >= len(rule.subject.stems) || shared == len(about.stems)
		return fits && (isNamed || coversEither && shared >= min(2, len(rule.subject.stems)))
	})
}

// lastGiven returns what "Scratch that" takes back: the last rule, if the owner has said nothing since or calls it a rule.
func (b *Book) lastGiven(t Turn, namesRule bool) []*Rule {
	rules := b.standing(func(rule *Rule) bool {
		return rule.conversation == t.Conversation && (namesRule || rule.Message == t.Previous || rule.Message == t.Message)
	})
	return rules[max(len(rules)-1, 0):]
}
