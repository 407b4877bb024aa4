package display

import (
	"cmp"
	"slices"
	"strings"

	"lcmd/internal/ingest"
	"lcmd/internal/job"
	"lcmd/internal/job/importjob"
)

const grownListed = 20

// Import returns the report of an import, without its faults. It recommends nightly, if that is set, as LCMD_IMPORT_PATHS.
func (s Style) Import(r ingest.Report, nightly []string, settingsFile string) string {
	p := s.page()
	p.imported(r)
	if r.Imported > 0 && !r.DryRun {
		p.paragraph("`lcmd grep` searches them now, and `lcmd --run-now` summarizes them.")
	}
	if nightly != nil && r.Files > 0 {
		p.paragraph("To import new sessions in each run, add this to %s:", settingsFile)
		p.linef("  LCMD_IMPORT_PATHS=%s", strings.Join(nightly, ","))
	}
	return p.String()
}

func (p *page) nightlyImport(r *importjob.Report) {
	if r == nil {
		return
	}
	if r.Status != job.Failed || r.Imported > 0 || r.Problems != nil {
		p.imported(r.Report)
		if r.Problems != nil {
			p.paragraph("Not imported:")
		}
		for _, fault := range r.Faults() {
			p.linef("  %s", fault)
		}
	}
	p.paragraphs(r.Notes)
	if r.Status == job.Failed {
		p.paragraph("Import failed: %s", r.Detail)
	}
}

func (p *page) imported(r ingest.Report) {
	messages, files := counted(r.Imported, "message", "messages"), counted(r.Files+r.Unchanged, "file", "files")
	switch {
	case r.Imported > 0 && r.DryRun:
		p.paragraph("Would import %s from %s into %s.", messages, files, r.Database)
	case r.Created:
		p.paragraph("Imported %s from %s into a new database, %s.", messages, files, r.Database)
	case r.Imported > 0:
		p.paragraph("Imported %s from %s into %s.", messages, files, r.Database)
	case r.Files+r.Unchanged > 0:
		p.paragraph("No new messages in %s.", files)
	case r.Problems == nil:
		p.paragraph("No transcripts were found.")
	}
	known := "already stored."
	if r.Created {
		known = "repeated in another file, and stored once."
	}
	for _, fact := range []struct {
		n               int
		one, many, rest string
	}{
		{r.AlreadyStored, "message was", "messages were", known},
		{r.Payloads, "large payload or image is", "large payloads or images are",
			"kept outside the database; `lcmd describe FILE_ID` shows one."},
		{r.Restored, "lost or damaged payload was", "lost or damaged payloads were", "restored."},
		{r.MissingResults, "large tool result is", "large tool results are",
			"not in the session's tool-results folder; only the preview is stored."},
		{r.Ignored, "message was", "messages were", "left out by LCM_IGNORE_SESSION_PATTERNS."},
		{r.Forgotten, "message was", "messages were", "left out, having been forgotten."},
		{r.Unknown, "record that may hold a message was", "records that may hold messages were", "passed over, being of an unknown type."},
		{r.Waiting, "message was", "messages were", "left for later, as the gateway is still writing that session."},
	} {
		if fact.n > 0 {
			p.linef("%s %s", counted(fact.n, fact.one, fact.many), fact.rest)
		}
	}
	p.hosts(r.Hosts)
	p.grown(r.Conversations)
}

func (p *page) hosts(hosts []*ingest.Taken) {
	if len(hosts) == 0 {
		return
	}
	rows := [][]string{{"Host", "Sessions read", "New messages"}}
	for _, h := range hosts {
		rows = append(rows, []string{h.Name, number(h.Sessions), number(h.Imported)})
	}
	p.linef("")
	p.table("lrr", rows)
}

func (p *page) grown(conversations []ingest.Grown) {
	if len(conversations) == 0 {
		return
	}
	largest := slices.SortedStableFunc(slices.Values(conversations), func(a, b ingest.Grown) int {
		return cmp.Compare(b.Imported, a.Imported)
	})
	rows := [][]string{{"Session", "New messages"}}
	for _, c := range largest[:min(len(largest), grownListed)] {
		rows = append(rows, []string{c.Session, number(c.Imported)})
	}
	p.linef("")
	p.table("lr", rows)
	if len(largest) > grownListed {
		p.linef("  and %s", counted(len(largest)-grownListed, "more conversation", "more conversations"))
	}
}
