package brief

import (
	"context"
	"slices"

	"lcmd/internal/chatrules"
	"lcmd/internal/ledger"
	"lcmd/internal/secrets"
)

const (
	// So many of the latest messages that give a rule are read, and so many that may withdraw one.
	mostRuleSources, mostWithdrawals = 64, 200
	// Of the rules that stand, so many are quoted, in rulesRoom units.
	mostRules, rulesRoom = 12, 2000
	ruleTokens           = 70
)

// standingRule is a sentence of a statement.
type standingRule struct {
	said
	sentence string
}

// standingRules returns those that nothing has withdrawn or replaced, the latest first.
// They are masked only as far as their own messages show a secret.
func (r *reader) standingRules(ctx context.Context, stays []stay) (rules []standingRule, err error) {
	quotes := first(quotesOf(stays, func(s stay) []source { return s.Rules }), mostRuleSources)
	if quotes == nil {
		return nil, nil
	}
	withdrawals := first(quotesOf(stays, func(s stay) []source { return s.Withdrawals }), mostWithdrawals)
	all, err := r.statements(ctx, slices.Concat(quotes, withdrawals), new(secrets.Known))
	var book chatrules.Book
	byMessage := map[int64]said{}
	for _, s := range all {
		byMessage[s.MessageID] = s
		book.Add(chatrules.Turn{
			Message: s.MessageID, Previous: s.from.Previous, Conversation: s.from.stay.in.ID, Sentences: chatrules.NotableSentences(s.Text),
		})
	}
	for _, rule := range slices.Backward(book.Rules) {
		if rule.WithdrawnBy == 0 {
			rules = append(rules, standingRule{byMessage[rule.Message], rule.Text})
		}
	}
	return first(rules, mostRules), err
}

func (w *writer) ruleSection(standing []standingRule) *section {
	rules := newSection("The user's standing rules, latest first")
	room := rulesRoom
	for _, s := range standing {
		text := w.when(s.said) + ": " + ledger.Statement{Text: w.known.Hide(s.sentence)}.Brief(ruleTokens) + cite(s.Origin)
		if units(text) <= room {
			rules.add(rule, text)
			room -= units(text)
			w.quoted[s.MessageID] = w.quoted[s.MessageID] || s.sentence == s.Text
		}
	}
	return rules
}
