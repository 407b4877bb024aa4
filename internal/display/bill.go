package display

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"lcmd/internal/admin"
	"lcmd/internal/job/compactjob"
	"lcmd/internal/model"
	"lcmd/internal/nightly"
)

// costLine tells of calls and their tokens, or is empty if there were none.
func costLine(used model.Usage, dryRun bool) string {
	if used.Calls+used.Reused+used.Tokens() == 0 {
		return ""
	}
	line := "Made %s, with %s prompt and %s reply tokens."
	if dryRun {
		line = "Would make about %s, with %s prompt and %s reply tokens."
	}
	line = fmt.Sprintf(line, counted(used.Calls, "model call", "model calls"), number(used.PromptTokens), number(used.ReplyTokens))
	if used.Reused > 0 {
		line += fmt.Sprintf(" An earlier run had already paid for %s.", counted(used.Reused, "answer", "answers"))
	}
	return line
}

func (p *page) cost(used model.Usage, dryRun bool) {
	if line := costLine(used, dryRun); line != "" {
		p.paragraph("%s", line)
	}
}

// costAndGain are the paragraphs on what the summaries took, and what they save.
func costAndGain(c *compactjob.Report, dryRun bool) (paragraphs []string) {
	went, save := "went", "save"
	if dryRun {
		went, save = "would go", "would save about"
	}
	if cost := costLine(c.Usage, dryRun); cost != "" {
		batched := fmt.Sprintf(" %s of the calls %s in batches, at half the price.", number(c.Batched), went)
		paragraphs = append(paragraphs, cost+onlyIf(c.Batched > 0, batched))
	}
	if saved := c.TokensBefore - c.TokensAfter; saved > 0 {
		together := onlyIf(countShrunk(c) > 1, " of these conversations, taken together")
		paragraphs = append(paragraphs, fmt.Sprintf("The summaries %s %s tokens on each later turn%s.", save, number(saved), together))
	}
	return paragraphs
}

func countShrunk(c *compactjob.Report) (count int) {
	for _, o := range c.Conversations {
		if o.TokensAfter < o.TokensBefore {
			count++
		}
	}
	return count
}

// billLine is empty if no call of the run had a price.
func billLine(r nightly.Report) string {
	if r.Dollars == 0 {
		return ""
	}
	cost := "cost"
	if r.DryRun {
		cost = "would cost"
	}
	leftOut := onlyIf(r.Unpriced != nil, " That leaves out "+english.WordSeries(r.Unpriced, "and")+", for lack of a price.")
	return fmt.Sprintf("At the prices in openclaw.json, the run %s %s.%s", cost, dollars(r.Dollars), leftOut)
}

func dollars(amount float64) string {
	if amount < 0.01 {
		return "less than $0.01"
	}
	return "about $" + humanize.FormatFloat("#,###.##", amount)
}

func (p *page) batchesInFlight(batches []admin.Batch, now time.Time) {
	for _, b := range batches {
		standing := "in flight since " + momentFrom(b.SentAt, now)
		if b.Collected {
			standing = "collected, and still to be deleted"
		}
		p.linef("Batch     %s, %s to %s, %s", cmp.Or(b.ID, "unconfirmed"), counted(b.Requests, "request", "requests"), b.Model, standing)
	}
}
