package brief

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"lcmd/internal/ledger"
	"lcmd/internal/text/prose"
)

const (
	// The rules come from so many messages at most, and take no more than rulesRoom units.
	mostRuleSources = 24
	rulesRoom       = 2000
	ruleTokens      = 70

	// The branch's vetoes are joined by a few from the project's latest stays on other branches.
	mostVetoes, mostOtherVetoes, latestStays = 5, 2, 6
	vetoTokens                               = 70
)

// quote is a statement that the index names.
type quote struct {
	source
	stay stay
}

// quotesOf returns some sources of each stay, those of the latest stay first and its latest first.
func quotesOf(stays []stay, sources func(stay) []source) (quotes []quote) {
	for _, s := range stays {
		for _, from := range slices.Backward(sources(s)) {
			quotes = append(quotes, quote{from, s})
		}
	}
	return quotes
}

func latestRules(stays []stay) []quote {
	return first(quotesOf(stays, func(s stay) []source { return s.Rules }), mostRuleSources)
}

func latestVetoes(stays []stay, branch string) []quote {
	vetoesOf := func(s stay) []source { return s.Vetoes }
	isHere := func(q quote) bool { return q.stay.branch() == branch }
	here := slices.DeleteFunc(quotesOf(stays, vetoesOf), func(q quote) bool { return !isHere(q) })
	elsewhere := slices.DeleteFunc(quotesOf(first(stays, latestStays), vetoesOf), isHere)
	return slices.Concat(first(here, mostVetoes), first(elsewhere, mostOtherVetoes))
}

func first[T any](list []T, most int) []T { return list[:min(len(list), most)] }

// statements reads the quotes, and returns them with the latest first.
func (w *writer) statements(ctx context.Context, quotes []quote) (all []said, err error) {
	for _, q := range quotes {
		statements, err := w.statementsIn(ctx, q.stay, q.source)
		if err != nil {
			return nil, err
		}
		for _, s := range statements {
			all = append(all, said{s, q.stay.branch()})
		}
	}
	slices.SortStableFunc(all, func(a, b said) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.MessageID, a.MessageID)) })
	return all, nil
}

// said is a statement with the branch on which it was made.
type said struct {
	ledger.Statement
	branch string
}

// when dates a statement, and names its branch if that is another.
func (w *writer) when(s said) string {
	if s.branch == w.Project.Branch {
		return w.day(s.At)
	}
	return w.day(s.At) + " " + onBranch(s.branch)
}

func (w *writer) ruleSection(ctx context.Context, quotes []quote) (*section, error) {
	all, err := w.statements(ctx, quotes)
	rules := newSection("The user's standing rules, latest first")
	seen := map[string]bool{}
	room := rulesRoom
	for _, s := range all {
		for _, sentence := range s.Rules() {
			words := strings.Join(prose.LowerWords(sentence), " ")
			text := w.when(s) + ": " + ledger.Statement{Text: sentence}.Brief(ruleTokens) + cite(s.Origin)
			if !seen[words] && units(text) <= room {
				rules.add(rule, text)
				room -= units(text)
				w.quoted[s.MessageID] = w.quoted[s.MessageID] || sentence == s.Text
			}
			seen[words] = true
		}
	}
	return rules, err
}

func (w *writer) vetoSection(ctx context.Context, quotes []quote) (*section, error) {
	all, err := w.statements(ctx, quotes)
	vetoes := newSection("The user's vetoes, latest first")
	for _, s := range all {
		vetoes.add(veto, w.when(s)+", rejecting "+s.About+": "+s.Brief(vetoTokens)+cite(s.Origin))
		w.quoted[s.MessageID] = true
	}
	return vetoes, err
}
