package display

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"lcmd/internal/admin"
	"lcmd/internal/job/plugincheck"
	"lcmd/internal/state"
)

// bar draws how much of a limit is used.
func bar(used, limit int) string {
	const width = 24
	filled := max(min(used*width/max(limit, 1), width), 0)
	return "[" + strings.Repeat("#", filled) + strings.Repeat(".", width-filled) + "]"
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func momentFrom(t, now time.Time) string {
	return fmt.Sprintf("%s (%s)", moment(t), humanize.RelTime(t, now, "ago", "from now"))
}

// verdict says in a word how a run ended.
func verdict(r state.Run) string {
	switch {
	case !r.Finished:
		return "unfinished"
	case r.Undone > 0 && r.Undoable > 0:
		return "partly undone"
	case r.Undone > 0:
		return "undone"
	case !r.OK:
		return "FAILED"
	}
	return "ok"
}

// Status shows how things stand, the warnings first.
func (s Style) Status(status admin.Status, now time.Time) string {
	p := s.page()
	for _, f := range status.Memory {
		p.trustWarnings(f)
	}
	for _, warning := range status.Warnings {
		p.linef("Warning: %s.", warning)
	}
	p.runs(status, now)
	p.linef("Model     %s", status.Model)
	for _, note := range status.ModelNotes {
		p.linef("          %s", note)
	}
	p.batchesInFlight(status.Batches, now)
	p.database(status.Database, now)
	if status.Plugin != nil {
		// The other states are among the warnings.
		if status.Plugin.State == plugincheck.Missing {
			p.paragraph("%s.", status.Plugin.Detail)
		} else {
			p.paragraph("lossless-claw stores nothing.")
		}
		p.pluginAdvice(status.Plugin)
	}
	if len(status.Memory) > 0 {
		p.paragraph("Memory files")
	}
	for _, f := range status.Memory {
		p.linef("  %s", f.Path)
		if f.Error != "" {
			p.linef("  Error: %s", f.Error)
		}
		if f.Host != "" {
			p.load(f)
		}
	}
	if len(status.Held) > 0 {
		p.paragraph("Undone, and held until `lcmd undo --release`")
		p.subjects(status.Held)
	}
	return p.String()
}

func (p *page) subjects(subjects []state.Subject) {
	var rows [][]string
	for _, subject := range subjects {
		rows = append(rows, []string{subject.Session})
	}
	p.shortTable("l", rows)
}

func (p *page) runs(status admin.Status, now time.Time) {
	switch last := status.LastRun; {
	case last == nil:
		p.paragraph("Last run  never; `lcmd --run-now` does one")
	case !last.Finished && status.Running:
		p.paragraph("Last run  %d, under way since %s", last.ID, momentFrom(last.StartedAt, now))
	default:
		p.paragraph("Last run  %d, %s: %s", last.ID, momentFrom(last.StartedAt, now), verdict(*last))
		if last.Finished {
			p.linef("          %s", last.Headline)
		}
	}
	var by []string
	for _, method := range status.ScheduledBy {
		by = append(by, method.Words())
	}
	if by == nil {
		p.linef("Next run  %s, if a timer of your own starts it; `lcmd install` sets one up", momentFrom(status.NextRun, now))
	} else {
		p.linef("Next run  %s, by %s", momentFrom(status.NextRun, now), strings.Join(by, " and "))
	}
}

func (p *page) database(d admin.Database, now time.Time) {
	switch {
	case d.Error != "":
		p.linef("Database  Error: %s", d.Error)
		return
	case !d.Found:
		p.linef("Database  none at %s", d.Path)
		return
	}
	p.linef("Database  %s, %s with a WAL of %s, %s", d.Path, humanize.Bytes(uint64(d.Bytes)),
		humanize.Bytes(uint64(d.WALBytes)), counted(d.Conversations, "conversation", "conversations"))
	if !d.LastIngested.IsZero() {
		p.linef("          last message from the gateway %s", momentFrom(d.LastIngested, now))
	}
	backlog := "none"
	if d.Backlog > 0 {
		backlog = fmt.Sprintf("%s tokens in %s", number(d.Backlog), counted(d.Backlogged, "conversation", "conversations"))
	}
	if d.Unmeasured > 0 {
		backlog += fmt.Sprintf(", not counting the %s shortest", number(d.Unmeasured))
	}
	p.linef("Backlog   %s", backlog)
	if len(d.Largest) == 0 {
		return
	}
	p.paragraph("Largest contexts")
	var rows [][]string
	hasGuess := false
	for _, c := range d.Largest {
		row := []string{bar(c.Tokens, c.Budget), number(c.Tokens), "of " + number(c.Budget), "", c.Session}
		switch {
		case c.Imported:
			row[0], row[2] = "", "tokens"
		case c.BudgetIsGuess:
			row[2] += " (a guess)"
			hasGuess = true
		}
		if c.Backlog > 0 {
			row[3] = number(c.Backlog) + " to compact"
		}
		rows = append(rows, row)
	}
	p.shortTable("lrlrl", rows)
	if hasGuess {
		p.linef("  A guess is the gateway's default. It has recorded no budget there, and the model's window may be smaller.")
	}
}

func (p *page) pluginAdvice(absence *plugincheck.Absence) {
	for _, sentences := range absence.Advice {
		p.linef("%s", sentences)
	}
}
