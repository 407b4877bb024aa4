package model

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
