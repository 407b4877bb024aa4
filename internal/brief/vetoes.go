package brief

import (
	"context"
	"slices"
)

const (
	// The branch's vetoes are joined by a few from the project's latest stays on other branches.
	mostVetoes, mostOtherVetoes, latestStays = 5, 2, 6
	vetoTokens                               = 70
)

func latestVetoes(stays []stay, branch string) []quote {
	vetoesOf := func(s stay) []source { return s.Vetoes }
	isHere := func(q quote) bool { return q.stay.branch() == branch }
	here := slices.DeleteFunc(quotesOf(stays, vetoesOf), func(q quote) bool { return !isHere(q) })
	elsewhere := slices.DeleteFunc(quotesOf(first(stays, latestStays), vetoesOf), isHere)
	return slices.Concat(first(here, mostVetoes), first(elsewhere, mostOtherVetoes))
}

func (w *writer) vetoSection(ctx context.Context, quotes []quote) (*section, error) {
	all, err := w.statements(ctx, quotes, w.known)
	vetoes := newSection("The user's vetoes, latest first")
	for _, s := range slices.Backward(all) {
		vetoes.add(veto, w.when(s)+", rejecting "+s.About+": "+s.Brief(vetoTokens)+cite(s.Origin))
		w.quoted[s.MessageID] = true
	}
	return vetoes, err
}
