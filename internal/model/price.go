package model

import "github.com/dustin/go-humanize"

// Price is what a model costs, in dollars for a million tokens. The zero Price is unknown.
type Price struct{ Prompt, Reply float64 }

// IsKnown reports whether there is a price above 0.
func (p Price) IsKnown() bool { return p.Prompt > 0 || p.Reply > 0 }

// InBatch is the price through a batch API.
func (p Price) InBatch() Price { return Price{p.Prompt / 2, p.Reply / 2} }

// Of returns a cost in dollars.
func (p Price) Of(c Cost) float64 {
	return (p.Prompt*float64(c.PromptTokens) + p.Reply*float64(c.ReplyTokens)) / 1e6
}

// InDollars puts an amount in words.
func InDollars(amount float64) string {
	if amount < 0.01 {
		return "less than $0.01"
	}
	return "about $" + humanize.FormatFloat("#,###.##", amount)
}

// Bill is what a run's calls have cost.
type Bill struct {
	Dollars float64 `json:"dollars,omitempty"`
	// Unpriced names the models that may cost money, and that Dollars leaves out for lack of a price.
	Unpriced []string `json:"unpriced_models,omitempty"`
}
