package display

import (
	"strings"
	"testing"

	"lcmd/internal/admin"
	"lcmd/internal/ingest"
	"lcmd/internal/job/cleanjob"
	"lcmd/internal/job/compactjob"
	"lcmd/internal/job/importjob"
	"lcmd/internal/memoryjob"
)

func TestThePageHasEachWarningOfTheTerminalOnceAndAsText(t *testing.T) {
	var a admin.Account
	a.Entry.Finished = true
	var file memoryjob.Outcome
	file.Path, file.AtRisk = "<b>MEMORY.md", true
	a.Memory = &cleanjob.Report{Report: memoryjob.Report{Files: []memoryjob.Outcome{file}}}
	a.Import = &importjob.Report{Report: ingest.Report{Problems: []ingest.Problem{{File: "<b>torn.jsonl"}}}}
	a.Compaction = &compactjob.Report{}
	a.Compaction.Outages, a.Compaction.Notes = []string{"<b> is down"}, []string{"A fallback model took over: <b> is down."}
	var page strings.Builder
	if err := Page(&page, a); err != nil {
		t.Fatal(err)
	}
	for _, warning := range []string{"<b>MEMORY.md has changed since", "<b>torn.jsonl", "<b> is down"} {
		inText, inPage := strings.Count(Style{}.Account(a), warning),
			strings.Count(page.String(), strings.ReplaceAll(warning, "<b>", "&lt;b&gt;"))
		if inText != 1 || inPage != 1 {
			t.Errorf("%q is in the text %d times, and in the page %d", warning, inText, inPage)
		}
	}
}
