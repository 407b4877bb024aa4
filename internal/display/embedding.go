package display

import (
	"github.com/dustin/go-humanize/english"

	"lcmd/internal/job"
	"lcmd/internal/job/embedjob"
)

// embedding is silent on a night with nothing new.
func (p *page) embedding(r *embedjob.Report) {
	if r == nil {
		return
	}
	if r.Passages > 0 {
		left := onlyIf(r.Left > 0, " Messages left: "+number(r.Left)+".")
		p.paragraph("Embedded %s with %s, in %s tokens.%s", english.Plural(r.Passages, "passage", ""), r.Model, number(r.Tokens), left)
	}
	if r.Status != job.Done {
		p.paragraph("Embedding %s: %s", r.Status, r.Detail)
	}
	for _, note := range r.Notes {
		p.paragraph("%s", note)
	}
}
