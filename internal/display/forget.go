package display

import (
	"fmt"
	"strings"
	"time"

	"lcmd/internal/forget"
	"lcmd/internal/job"
	"lcmd/internal/job/forgetjob"
	"lcmd/internal/text/redact"
)

const (
	copiesListed   = 10
	sessionsListed = 3
)

// Redaction returns the plan for forgetting a text, or its result.
func (s Style) Redaction(plan *forget.Plan, text redact.Text) string {
	p := s.page()
	rows := [][]string{{"Conversation", "Messages", "Summaries", "Files", "Other places"}}
	for _, c := range plan.Conversations {
		if !c.IsLeft {
			rows = append(rows, []string{c.Session, number(c.Messages), number(c.Summaries), number(c.Files), number(c.Others)})
		}
	}
	switch {
	case len(rows) > 1 && plan.Done:
		p.linef("Replaced the text with %s in:", redact.Mark)
	case len(rows) > 1:
		p.linef("Would replace the text with %s in:", redact.Mark)
	case plan.OK:
		p.linef("No conversation holds the text.")
	}
	if len(rows) > 1 {
		p.linef("")
		p.table("lrrrr", rows)
	}
	if text.IsShort() {
		p.paragraph("The text is short, so it counts only as a word of its own.")
	}
	if plan.Records > 0 {
		p.paragraph("It %s in %s of lcmd's own, such as saved answers and reports.",
			either(plan.Done, "was", "is"), counted(plan.Records, "record", "records"))
	}
	p.forgetting(plan)
	return p.String()
}

func either(condition bool, then, otherwise string) string {
	if condition {
		return then
	}
	return otherwise
}

// Removal returns the plan for forgetting sessions, or its result.
func (s Style) Removal(plan *forget.Plan) string {
	p := s.page()
	if len(plan.Conversations) == 0 {
		p.linef("No stored session matches. `lcmd sessions` lists them.")
	}
	p.removed(plan, either(plan.Done, "Removed", "Would remove"))
	p.forgetting(plan)
	return p.String()
}

func (p *page) removed(plan *forget.Plan, verb string) {
	rows := [][]string{{"Conversation", "Sessions", "From", "To", "Messages", "Summaries", "Files", ""}}
	for _, c := range plan.Conversations {
		if !c.IsLeft {
			rows = append(rows, []string{
				c.Session, sessionsOf(c), dayOf(c.First), dayOf(c.Last),
				number(c.Messages), number(c.Summaries), number(c.Files), either(c.Whole, "all of it", "a part"),
			})
		}
	}
	if len(rows) > 1 {
		p.paragraph("%s %s:", verb, counted(plan.Sessions(), "session", "sessions"))
		p.linef("")
		p.table("llllrrrl", rows)
	}
}

func dayOf(t time.Time) string { return onlyIf(!t.IsZero(), t.UTC().Format(time.DateOnly)) }

func sessionsOf(c forget.Change) string {
	if len(c.Sessions) > sessionsListed {
		return number(len(c.Sessions))
	}
	var ids []string
	for _, session := range c.Sessions {
		ids = append(ids, fmt.Sprintf("%.8s", session.ID))
	}
	return strings.Join(ids, " ")
}

// forgetting ends a plan or a result with what else goes, and what stays.
func (p *page) forgetting(plan *forget.Plan) {
	switch {
	case plan.Done:
		p.paragraph("The search indexes, the free space and the logs of the databases have been cleared.")
	case plan.Changes():
		p.paragraph("This is final. Earlier runs can then no longer be undone in these conversations.")
	case plan.Unfinished:
		p.paragraph("An earlier forget was cut short, and its traces are still to be cleared.")
	}
	p.refusals(plan)
	if plan.Copies != nil {
		p.paragraph("Copies that lcmd cannot remove")
	}
	for _, c := range plan.Copies {
		p.linef("  %s%s", c.What, onlyIf(len(c.Where) > 0, ":"))
		for _, place := range c.Where[:min(len(c.Where), copiesListed)] {
			p.linef("    %s", place)
		}
		if more := len(c.Where) - copiesListed; more > 0 {
			p.linef("    and %s more, which --json lists", number(more))
		}
	}
}

func (p *page) refusals(plan *forget.Plan) {
	if !plan.OK {
		p.paragraph("Not forgotten")
	}
	for _, c := range plan.Conversations {
		if c.Refused != "" {
			p.linef("  %s: %s.", c.Session, c.Refused)
		}
	}
}

func (p *page) retention(r *forgetjob.Report, dryRun bool) {
	if r == nil {
		return
	}
	switch {
	case dryRun:
		p.removed(r.Plan, "LCMD_RETENTION would remove")
	case r.Done:
		p.removed(r.Plan, "LCMD_RETENTION removed")
	}
	if r.Status != job.Failed && len(r.Conversations) == 0 && !r.Unfinished {
		p.paragraph("No session is past LCMD_RETENTION.")
	}
	if r.Unfinished && r.Done {
		p.paragraph("Cleared the traces of a forget that was cut short. If it was `lcmd forget`, run that again to finish it.")
	}
	p.refusals(r.Plan)
	p.paragraphs(r.Notes)
	if r.Status == job.Failed {
		p.paragraph("Retention failed: %s", r.Detail)
	}
}
