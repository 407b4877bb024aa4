package display

import (
	"strings"

	"lcmd/internal/admin"
	"lcmd/internal/state"
)

// Checkup shows the doctor's findings, and what to do next.
func (s Style) Checkup(c admin.Checkup) string {
	p := s.page()
	p.checkup(c)
	return p.String()
}

func (p *page) checkup(c admin.Checkup) {
	var rows [][]string
	var fixable, damage, mended int
	type kind struct{ level, check string }
	alike := map[kind]int{}
	for _, f := range c.Findings {
		k := kind{string(f.Level), strings.ReplaceAll(f.Check, "_", " ")}
		alike[k]++
		switch {
		case alike[k] <= rowsListed:
			rows = append(rows, []string{k.level, k.check, joined(": ", f.Session, f.Detail)})
		case alike[k] == rowsListed+1:
			rows = append(rows, []string{k.level, k.check, "and more; --json lists them all"})
		}
		switch f.Level {
		case admin.Damage:
			damage++
		case admin.Mended:
			mended++
		}
		if f.Fixable {
			fixable++
		}
	}
	p.table("lll", rows)
	if mended > 0 {
		p.paragraph("Mended %s. `lcmd undo %d` takes that back.", counted(mended, "fault", "faults"), c.Run)
	}
	if damage > 0 {
		p.paragraph("Found %s.", counted(damage, "fault", "faults"))
	} else {
		p.paragraph("Found no damage.")
	}
	if fixable > 0 {
		p.linef("`lcmd doctor --fix` mends %s, once each conversation is quiet.", counted(fixable, "finding", "findings"))
	}
}

// Undoing shows the plan for an undo, or what came of it.
func (s Style) Undoing(u admin.Undoing) string {
	p := s.page()
	p.linef("%s", joined(": ", title(u.Run), u.Run.Headline))
	rows := [][]string{{"Conversation", "Summaries removed", "Restored", "Context items", "Result"}}
	var left [][]string
	undone := 0
	for _, c := range u.Conversations {
		if c.Status == admin.Refused || c.Status == admin.Unchanged {
			left = append(left, []string{c.Session, string(c.Status), c.Detail})
			continue
		}
		rows = append(rows, []string{c.Session, number(c.Removed), number(c.Rewritten),
			number(c.ItemsBefore) + " -> " + number(c.ItemsAfter), string(c.Status)})
		if c.Status == admin.Restored {
			undone++
		}
	}
	if len(rows) > 1 {
		p.linef("")
		p.shortTable("lrrrl", rows)
	}
	if left != nil {
		p.paragraph("Left as they are")
		p.shortTable("lll", left)
	}
	switch {
	case u.Unmatched != "":
		p.paragraph("Nothing to undo: --session %s matches no conversation that it changed.", u.Unmatched)
		p.linef("`lcmd report --list` has the other runs, and `lcmd undo RUN` takes back one of those.")
	case len(u.Conversations) == 0:
		p.paragraph("Nothing to undo: none of its work on a conversation stands.")
	case undone > 0:
		p.paragraph("Runs leave the undone conversations alone until `lcmd undo --release`.")
	}
	for _, c := range u.Rewrites {
		p.paragraph("Its rewrite of %s is taken back separately, by `lcmd memory revert %.8s`.", c.File, c.ID)
	}
	for _, c := range u.Later {
		p.paragraph("A later run changed no conversation, but rewrote %s. `lcmd memory revert %.8s` takes that back.", c.File, c.ID)
	}
	return p.String()
}

// Released lists the conversations that runs may compact again.
func (s Style) Released(subjects []state.Subject) string {
	if len(subjects) == 0 {
		return "No such conversation is held.\n"
	}
	p := s.page()
	p.linef("The next run may compact these again:")
	p.subjects(subjects)
	return p.String()
}
