package display

import (
	"time"

	"github.com/dustin/go-humanize"

	"lcmd/internal/admin"
	"lcmd/internal/job/compactjob"
)

// bill follows the line on calls and tokens with what they cost and what they gain.
func (p *page) bill(c *compactjob.Report, dryRun bool) {
	went, cost, save := "went", "cost", "save"
	if dryRun {
		went, cost, save = "would go", "would cost", "would save about"
	}
	if c.Batched > 0 {
		p.linef("%s of them %s in batches, at half the price.", number(c.Batched), went)
	}
	if c.Dollars > 0 {
		p.linef("At the prices in openclaw.json, that %s %s.", cost, dollars(c.Dollars))
	}
	if saved := c.TokensBefore - c.TokensAfter; saved > 0 {
		turn := "each later turn"
		if countShrunk(c) > 1 {
			turn += " of these conversations, taken together"
		}
		p.paragraph("The summaries %s %s tokens on %s.", save, number(saved), turn)
	}
}

func countShrunk(c *compactjob.Report) (count int) {
	for _, o := range c.Conversations {
		if o.TokensAfter < o.TokensBefore {
			count++
		}
	}
	return count
}

func dollars(amount float64) string {
	if amount < 0.01 {
		return "less than $0.01"
	}
	return "about $" + humanize.FormatFloat("#,###.##", amount)
}

func (p *page) batchesInFlight(batches []admin.Batch, now time.Time) {
	for _, b := range batches {
		p.linef("Batch     %s, %s to %s, in flight since %s",
			b.ID, counted(b.Requests, "request", "requests"), b.Model, momentFrom(b.SentAt, now))
	}
}
