package model

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"lcmd/internal/testkit"
)

// onServer is a model that records how it was connected.
type onServer struct {
	scripted
	doubt    string
	cutAt    int
	budget   *Budget
	connects int
	patience *Patience
}

func (m *onServer) Doubt() string           { return m.doubt }
func (m *onServer) CutAt() int              { return m.cutAt }
func (m *onServer) RefusalOf(string) string { return "" }

func (m *onServer) WaitWith(p *Patience) { m.patience = p }

func (m *onServer) choice(name string) Choice {
	m.name = name
	return Choice{Provider: "test", Name: name, Connect: func(_ context.Context, budget *Budget) (Served, error) {
		m.budget = budget
		m.connects++
		return m, nil
	}}
}

func unreachable(err error) Choice {
	return Choice{Connect: func(context.Context, *Budget) (Served, error) { return nil, err }}
}

func TestModelsAreConnectedOnceInOrderAndShareOneBudget(t *testing.T) {
	var first, ruledOut, last onServer
	misspelt := ruledOut.choice("misspelt")
	misspelt.Err = errors.New("no key")
	connector := NewConnector(Options{
		Chosen:    first.choice("first"),
		Fallbacks: []Choice{unreachable(errors.New("down")), misspelt, {}, last.choice("last")},
		MaxTokens: 100,
	})
	for range 2 {
		models, err := connector.Connect(t.Context())
		if err != nil || len(models) != 2 || models[0] != &first || models[1] != &last {
			t.Fatalf("got %v, %v", models, err)
		}
	}
	if first.connects != 1 || ruledOut.connects != 0 || first.budget != last.budget || !first.budget.IsLimited() {
		t.Errorf("got %d and %d connections, and the budgets %p and %p", first.connects, ruledOut.connects, first.budget, last.budget)
	}
	if got := fmt.Sprint(connector.Name(), connector.Unusable()); got != "test/first[down no key]" {
		t.Errorf("got %q", got)
	}
}

func TestWithNoUsableModelEveryReasonIsGiven(t *testing.T) {
	opts := Options{Chosen: unreachable(errors.New("down")), Fallbacks: []Choice{unreachable(errors.New("gone"))}}
	if _, err := NewConnector(opts).Connect(t.Context()); err == nil || err.Error() != "down\ngone" {
		t.Errorf("got %v", err)
	}
}

func TestFallbacksDoNotStandInForBuiltin(t *testing.T) {
	for note, chosen := range map[string]Choice{"": {}, "Not used: a proxy": unreachable(NotLocalError{Why: "a proxy"})} {
		connector := NewConnector(Options{
			Chosen:    chosen,
			Fallbacks: []Choice{new(onServer).choice("fallback")},
			Decline:   func(why string) string { return "Not used: " + why },
		})
		models, err := connector.Connect(t.Context())
		if models != nil || err != nil || connector.Name() != "" || connector.NotInherited() != note {
			t.Errorf("got %v, %v and %q, want %q", models, err, connector.NotInherited(), note)
		}
	}
}

func TestNotesTellOfANewCeilingAndOfCuts(t *testing.T) {
	local := onServer{cutAt: 2048}
	proxy := onServer{doubt: "it is a proxy"}
	connector := NewConnector(Options{Chosen: local.choice("local"), Fallbacks: []Choice{proxy.choice("proxy")}, UnknownServerTokens: 5000})
	_, err := connector.Connect(t.Context())
	testkit.Must(t, err)
	notes := connector.Notes()
	if len(notes) != 2 || !strings.Contains(notes[0], "5,000 tokens, as proxy") || !strings.Contains(notes[1], "to 2,048 tokens") {
		t.Errorf("got %q", notes)
	}
	if err := local.budget.Reserve(t.Context(), 5001); !errors.Is(err, ErrTokenLimit) {
		t.Errorf("past the ceiling it gave %v", err)
	}
}
