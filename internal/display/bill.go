package display

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"lcmd/internal/admin"
	"lcmd/internal/model"
	"lcmd/internal/nightly"
	"lcmd/store"
)

// costLine tells of calls and their tokens, or is empty if there were none.
func costLine(used model.Usage, dryRun bool) string {
	if used.Calls+used.Reused+used.Tokens() == 0 {
		return ""
	}
	made := "Made"
	if dryRun {
		made = "Would make about"
	}
	replies := onlyIf(used.ReplyTokens > 0, " and "+number(used.ReplyTokens)+" reply")
	line := fmt.Sprintf("%s %s, with %s prompt%s tokens.",
		made, counted(used.Calls, "model call", "model calls"), number(used.PromptTokens), replies)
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
func costAndGain(r nightly.Report) (paragraphs []string) {
	c := r.Compaction
	went, save := "went", "save"
	if r.DryRun {
		went, save = "would go", "would save about"
	}
	if cost := costLine(c.Usage, r.DryRun); cost != "" {
		batched := fmt.Sprintf(" %s of the calls %s in batches, at half the price.", number(c.Batched), went)
		paragraphs = append(paragraphs, cost+onlyIf(c.Batched > 0, batched))
	}
	saved := savingsOf(r)
	if saved.inPrompts > 0 {
		together := onlyIf(saved.prompts > 1, " of these conversations, taken together")
		gain := fmt.Sprintf("The summaries %s %s tokens on each later turn%s.", save, number(saved.inPrompts), together)
		paragraphs = append(paragraphs, gain)
	}
	if saved.elsewhere > 0 {
		gain := fmt.Sprintf("Outside lossless-claw, the summaries %s %s tokens on each later turn that resumes from `lcmd context`.",
			save, number(saved.elsewhere))
		paragraphs = append(paragraphs, gain+" The host's own prompt stays as it is.")
	}
	return paragraphs
}

// savings are tokens. Only lossless-claw puts summaries in a prompt, and prompts counts those that it will shorten.
type savings struct{ inPrompts, prompts, elsewhere int }

func savingsOf(r nightly.Report) (s savings) {
	for _, o := range r.Compaction.Conversations {
		saved := o.TokensBefore - o.TokensAfter
		if r.Plugin != nil || (store.Conversation{SessionKey: o.Session}).Imported() {
			s.elsewhere += saved
			continue
		}
		s.inPrompts += saved
		if saved > 0 {
			s.prompts++
		}
	}
	return s
}

// billLine is empty if no call of the run had a price.
func billLine(r nightly.Report) string {
	if r.Dollars == 0 {
		return ""
	}
	cost := "cost " + model.InDollars(r.Dollars)
	if r.DryRun {
		cost = "would " + cost + " if every summary reached its full length, so most likely less"
	}
	leftOut := onlyIf(r.Unpriced != nil, " That leaves out "+english.WordSeries(r.Unpriced, "and")+", for lack of a price.")
	return fmt.Sprintf("At the prices in openclaw.json, the run %s.%s", cost, leftOut)
}

func (p *page) batchesInFlight(batches []admin.Batch, now time.Time) {
	for _, b := range batches {
		standing := "in flight since " + momentFrom(b.SentAt, now)
		switch {
		case b.Abandoned:
			standing = fmt.Sprintf("left with %s since %s; collected only if a model uses that server again", b.Server, moment(b.SentAt))
		case b.Collected:
			standing = "collected, and still to be deleted"
		}
		p.linef("Batch     %s, %s to %s, %s", cmp.Or(b.ID, "unconfirmed"), counted(b.Requests, "request", "requests"), b.Model, standing)
	}
}
