package display

import (
	"strings"

	"lcmd/internal/install"
)

// Install describes an installation that was done, or shows one in full that is only planned.
func (s Style) Install(plan *install.Plan, isPlanned bool) string {
	p := s.page()
	next := plan.NextRun.Format("Mon 2 Jan 15:04 MST")
	if isPlanned {
		p.linef("`lcmd install` would set up %s that runs lcmd %s.", plan.Method.Words(), plan.Schedule)
		p.linef("The next run would be on %s. Nothing was written.", next)
		for _, f := range plan.Files {
			p.paragraph("# --- %s", f.Path)
			for line := range strings.Lines(f.Content) {
				p.linef("%s", strings.TrimSuffix(line, "\n"))
			}
		}
	} else {
		p.linef("Installed %s that runs lcmd %s.", plan.Method.Words(), plan.Schedule)
		p.linef("The next run is on %s. `lcmd status` shows how it went.", next)
		p.linef("")
		rows := [][]string{{"Saved", plan.Files[0].Path + " (your settings; only you can read it)"}}
		for _, f := range plan.Files[1:] {
			rows = append(rows, []string{"Wrote", f.Path})
		}
		for _, old := range plan.Replaced {
			rows = append(rows, []string{"Removed", old})
		}
		p.table("ll", rows)
	}
	p.paragraphs(plan.Notes)
	return p.String()
}

// Uninstall says what was removed and what was kept.
func (s Style) Uninstall(r install.Removal) string {
	p := s.page()
	if len(r.Removed) == 0 {
		p.linef("No timer of `lcmd install` was found.")
	}
	for _, removed := range r.Removed {
		p.linef("Removed %s", removed)
	}
	if r.Database != "" {
		p.linef("No guard trigger is left in %s.", r.Database)
	}
	p.paragraph("Your summaries and memory files are kept, as is lcmd's state in %s.", r.StateDir)
	p.paragraphs(r.Notes)
	return p.String()
}
