package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lcmd/compaction"
	"lcmd/internal/job"
	"lcmd/internal/job/compactjob"
	"lcmd/internal/model"
	"lcmd/internal/nightly"
)

// A store can hold thousands of conversations that are skipped for one reason.
const skipsListedPerReason = 10

// Report returns the closing report of a run.
func (s Style) Report(r nightly.Report) string {
	p := s.page()
	p.report(r)
	return p.String()
}

func (p *page) report(r nightly.Report) {
	if r.Memory != nil {
		for _, f := range r.Memory.Files {
			p.trustWarnings(f.Standing)
		}
	}
	if r.DryRun {
		p.paragraph("Dry run: nothing was written, and no model was asked.")
	}
	p.nightlyImport(r.Import)
	p.retention(r.Retention, r.DryRun)
	if r.Compaction != nil {
		p.compaction(r)
	}
	p.embedding(r.Embedding)
	if r.Memory != nil {
		p.memory(r.Memory, r.DryRun)
	}
	if bill := billLine(r); bill != "" {
		p.paragraph("%s", bill)
	}
	for _, err := range r.Errors {
		p.paragraph("Failed: %s", err)
	}
	if r.Plugin != nil {
		p.paragraph("%s.", r.Plugin.Detail)
		p.pluginAdvice(r.Plugin)
		return
	}
	if r.Import == nil && (r.Compaction == nil || r.Compaction.NotFound) && (r.Memory == nil || r.Memory.NotFound) {
		p.paragraph("Nothing to look after yet.")
		p.table("ll", [][]string{
			{"With OpenClaw elsewhere", "set OPENCLAW_STATE_DIR, or LCM_DATABASE_PATH and LCMD_MEMORY_FILES"},
			{"With Claude Code", "lcmd install --claude-code"},
			{"With Codex, Gemini CLI or pi", "lcmd import"},
			{"To see lcmd at work", "lcmd demo"},
		})
	}
}

func (p *page) compaction(r nightly.Report) {
	c := r.Compaction
	if c.Status == job.Skipped {
		p.paragraph("Compaction was skipped: %s.", c.Detail)
		return
	}
	var worked, skipped []compaction.Outcome
	for _, o := range c.Conversations {
		if o.Status == compaction.Skipped {
			skipped = append(skipped, o)
		} else {
			worked = append(worked, o)
		}
	}
	switch {
	case worked != nil:
		p.paragraph("Compaction of %s with %s", c.Database, summarizer(c))
		p.linef("")
		p.outcomes(worked)
		if r.DryRun {
			p.steps(worked)
		}
	case c.Status == job.Done:
		p.paragraph("Nothing was compacted in %s.", c.Database)
	}
	p.explanations("Left undone", worked)
	p.explanations("Skipped", skipped)
	p.paragraphs(costAndGain(r))
	if adopted := c.Adopted(); adopted > 0 {
		p.paragraph("The gateway had already written %s of the leaves.", number(adopted))
	}
	if c.Rejected > 0 {
		p.paragraph("The checks turned down %s; LCMD_LOG_LEVEL=debug says why.", counted(c.Rejected, "answer", "answers"))
	}
	if c.Leftovers != nil {
		p.paragraph("Removed %s that the gateway left behind when the guard stopped it: %s",
			counted(len(c.Leftovers), "unused summary", "unused summaries"), strings.Join(c.Leftovers, ", "))
	}
	for _, damage := range c.Damage {
		p.paragraph("Damage in %s: %s.", damage.Session, damage.Detail)
	}
	if c.Stopped != "" {
		p.paragraph("Stopped early: %s. The next run goes on from here.", c.Stopped)
	}
	p.paragraphs(c.Notes)
	if c.Status == job.Failed {
		p.paragraph("Compaction failed: %s", c.Detail)
	}
}

func summarizer(c *compactjob.Report) string {
	if c.Provider == model.Builtin || c.Model == "" {
		return c.Provider
	}
	return c.Provider + "/" + c.Model
}

func (p *page) outcomes(worked []compaction.Outcome) {
	row := func(o compaction.Outcome) []string {
		if !o.Measured {
			return []string{o.Session, "", "", "", "", "", "", "", string(o.Status)}
		}
		saved := fmt.Sprintf("%d%%", (o.TokensBefore-o.TokensAfter)*100/max(o.TokensBefore, 1))
		return []string{
			o.Session, number(o.TokensBefore), number(o.TokensAfter), saved,
			number(o.Leaves), number(o.Condensed), number(o.Repaired), number(o.Calls), string(o.Status),
		}
	}
	rows := [][]string{{"Conversation", "Tokens before", "After", "Saved", "Leaves", "Condensed", "Repaired", "Calls", "Result"}}
	total := compaction.Outcome{Session: "Total", Measured: true}
	for _, o := range worked {
		rows = append(rows, row(o))
		total.TokensBefore, total.TokensAfter = total.TokensBefore+o.TokensBefore, total.TokensAfter+o.TokensAfter
		total.Leaves, total.Condensed, total.Calls = total.Leaves+o.Leaves, total.Condensed+o.Condensed, total.Calls+o.Calls
		total.Repaired += o.Repaired
	}
	if len(worked) > 1 {
		rows = append(rows, row(total))
	}
	p.table("lrrrrrrrl", rows)
}

func (p *page) steps(worked []compaction.Outcome) {
	for _, o := range worked {
		if o.Steps == nil {
			continue
		}
		p.paragraph("Plan for %s", o.Session)
		var rows [][]string
		for _, s := range o.Steps {
			kind, sources := "leaf", counted(s.Sources, "message", "messages")
			if s.Depth > 0 {
				kind, sources = fmt.Sprint("depth ", s.Depth), counted(s.Sources, "summary", "summaries")
			}
			if s.Rewrites != "" {
				kind = "repair " + kind
			}
			rows = append(rows, []string{kind, sources, number(s.SourceTokens), "->", number(s.Tokens) + " tokens"})
		}
		p.table("lrrlr", rows)
	}
}

// explanations lists each outcome's detail.
func (p *page) explanations(title string, outcomes []compaction.Outcome) {
	var rows [][]string
	for _, o := range grouped(outcomes) {
		rows = append(rows, []string{o.Session, o.Detail})
	}
	if rows != nil {
		p.paragraph("%s", title)
		p.table("ll", rows)
	}
}

// grouped sorts the outcomes that have a reason by it, and puts one line in place of each long run.
// Whoever names a session needs no list of the others.
func grouped(all []compaction.Outcome) (listed []compaction.Outcome) {
	outcomes := slices.DeleteFunc(slices.Clone(all), func(o compaction.Outcome) bool {
		return o.Reason == "" || o.Reason == compaction.NotSelected
	})
	slices.SortStableFunc(outcomes, func(a, b compaction.Outcome) int { return cmp.Compare(a.Reason, b.Reason) })
	for start, end := 0, 0; start < len(outcomes); start = end {
		reason := outcomes[start].Reason
		for ; end < len(outcomes) && outcomes[end].Reason == reason; end++ {
			if end-start < skipsListedPerReason {
				listed = append(listed, outcomes[end])
			}
		}
		if more := end - start - skipsListedPerReason; more > 0 {
			listed = append(listed, compaction.Outcome{
				Session: "and " + number(more) + " more",
				Detail:  fmt.Sprintf("also %s; --json lists them all", strings.ReplaceAll(string(reason), "_", " ")),
			})
		}
	}
	return listed
}
