package display

import (
	"fmt"
	"strconv"

	"lcmd/internal/admin"
	"lcmd/internal/state"
)

// A terminal shows less than the page does.
const (
	trendListed     = 7
	treesListed     = 10
	summariesListed = 12
)

func title(r state.Run) string { return fmt.Sprintf("Run %d of %s", r.ID, moment(r.StartedAt)) }

const unfinished = "It is under way or was killed, so it left no report. What it stored is valid, and `lcmd undo` can take it back."

// Account shows a run from the journal, with its summary trees and the trend.
func (s Style) Account(a admin.Account) string {
	p := s.page()
	p.linef("%s: %s", title(a.Entry), verdict(a.Entry))
	switch {
	case !a.Entry.Finished:
		p.linef(unfinished)
	case a.Checkup != nil:
		p.linef("")
		p.checkup(*a.Checkup)
	default:
		p.linef("In %.1f s: %s.", a.Seconds, a.Entry.Headline)
		p.report(a.Report)
	}
	if len(a.Trend) > 0 {
		p.paragraph("Trend")
		p.journal(a.Trend[max(len(a.Trend)-trendListed, 0):])
	}
	for _, tree := range a.Trees[:min(len(a.Trees), treesListed)] {
		p.paragraph("The context of %s now (* marks this run's summaries)", tree.Session)
		room := summariesListed
		p.branches(tree.Summaries, "  ", &room)
		p.linef("  %s", counted(tree.Raw, "raw message", "raw messages"))
	}
	if more := len(a.Trees) + a.Omitted - treesListed; more > 0 {
		p.paragraph("The trees of %s more are left out; --html shows more of them.", number(more))
	}
	p.paragraphs(a.Notes)
	return p.String()
}

// branches writes summaries with their sources below them, as far as room lasts. The top level always comes first.
func (p *page) branches(summaries []admin.Summary, indent string, room *int) {
	shown := max(min(len(summaries), *room), 0)
	*room -= shown
	for _, s := range summaries[:shown] {
		p.linef("%s%s%1s  %s: %.60s", indent, s.ID, onlyIf(s.ByThisRun, "*"), measures(s), s.Opening())
		p.branches(s.Sources, indent+"| ", room)
	}
	if more := len(summaries) - shown; more > 0 {
		p.linef("%s%s not shown", indent, counted(more, "summary", "summaries"))
	}
}

func measures(s admin.Summary) string {
	kind := "leaf"
	if s.Depth > 0 {
		kind = fmt.Sprint("depth ", s.Depth)
	}
	return fmt.Sprintf("%s, %s in %s tokens", kind, counted(s.Messages, "message", "messages"), number(s.Tokens))
}

// Journal lists runs.
func (s Style) Journal(runs []state.Run) string {
	if len(runs) == 0 {
		return "No run is on record.\n"
	}
	p := s.page()
	p.journal(runs)
	return p.String()
}

func (p *page) journal(runs []state.Run) {
	rows := [][]string{{"Run", "Started", "Kind", "Tokens before", "After", "Calls", "Result"}}
	for _, r := range runs {
		rows = append(rows, []string{
			strconv.FormatInt(r.ID, 10), moment(r.StartedAt), string(r.Kind),
			ifAny(r.TokensBefore), ifAny(r.TokensAfter), number(r.Calls), verdict(r),
		})
	}
	p.table("rllrrrl", rows)
}

// ifAny writes the size of the contexts that a run changed, or a dash if it changed none.
func ifAny(tokens int) string {
	if tokens == 0 {
		return "-"
	}
	return number(tokens)
}
