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
	// Of the latest mostRuleSources messages with rules, mostRules are quoted, in rulesRoom units.
	mostRuleSources, mostRules = 64, 12
	rulesRoom                  = 2000
	ruleTokens                 = 70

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

// latestRules passes over the messages that only repeat a later one, as each that is quoted costs a search of its conversation for secrets.
func (r *reader) latestRules(ctx context.Context, stays []stay) (kept []quote, err error) {
	seen := wordings{}
	for _, q := range first(quotesOf(stays, func(s stay) []source { return s.Rules }), mostRuleSources) {
		passages, err := r.read(ctx, q.stay, q.ids())
		if err != nil {
			return nil, err
		}
		known := len(seen)
		for _, s := range ledger.Of(passages).Statements {
			seen.addNew(s.Rules())
		}
		if len(seen) > known {
			kept = append(kept, q)
		}
		if len(kept) == mostRules {
			break
		}
	}
	return kept, nil
}

// wordings is a set of sentences, without their case and punctuation.
type wordings map[string]bool

// addNew returns those of the sentences that were not in the set.
func (seen wordings) addNew(sentences []string) (added []string) {
	for _, sentence := range sentences {
		words := strings.Join(prose.LowerWords(sentence), " ")
		if !seen[words] {
			seen[words] = true
			added = append(added, sentence)
		}
	}
	return added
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
	seen := wordings{}
	room := rulesRoom
	for _, s := range all {
		for _, sentence := range seen.addNew(s.Rules()) {
			text := w.when(s) + ": " + ledger.Statement{Text: sentence}.Brief(ruleTokens) + cite(s.Origin)
			if units(text) <= room {
				rules.add(rule, text)
				room -= units(text)
				w.quoted[s.MessageID] = w.quoted[s.MessageID] || sentence == s.Text
			}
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
