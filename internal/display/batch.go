package display

import (
	"fmt"
	"strings"

	"lcmd/internal/mapper"
)

// Batch returns the closing report of lcmd map.
func (s Style) Batch(r mapper.Report) string {
	p := s.page()
	summary := fmt.Sprintf("%s of %s succeeded", number(r.Succeeded), counted(r.Lines, "line", "lines"))
	if r.Failed > 0 {
		summary += fmt.Sprintf(", %s failed", number(r.Failed))
	}
	if r.NotDone > 0 {
		summary += ", " + counted(r.NotDone, "was not done", "were not done")
	}
	if r.Written {
		p.linef("%s. Wrote %s.", summary, r.Output)
	} else {
		p.linef("%s, so %s keeps the results of an earlier run.", summary, r.Output)
	}
	if r.Failures != nil {
		var rows [][]string
		for _, row := range r.Failures {
			rows = append(rows, []string{fmt.Sprint("line ", row.Line), row.Error})
		}
		if more := r.Failed - len(r.Failures); more > 0 {
			rows = append(rows, []string{"and " + number(more) + " more", ""})
		}
		p.paragraph("Failed")
		p.table("ll", rows)
	}
	switch {
	case r.PromptTokens > 0:
		p.cost(r.Usage, false)
	case r.Reused > 0:
		p.paragraph("Made %s. An earlier run had already done %s.", counted(r.Calls, "call", "calls"), counted(r.Reused, "line", "lines"))
	case r.Calls > 0:
		p.paragraph("Made %s.", counted(r.Calls, "call", "calls"))
	}
	if r.Rejected > 0 {
		p.linef("The checks turned down %s.", counted(r.Rejected, "answer", "answers"))
	}
	for _, note := range r.Notes {
		p.paragraph("%s.", note)
	}
	if r.Stopped != "" {
		p.paragraph("Stopped early: %s.", strings.ReplaceAll(r.Stopped, "\n", "; "))
	}
	if r.Failed+r.NotDone > 0 {
		p.paragraph("The same command again does only the lines that have no result.")
	}
	return p.String()
}
