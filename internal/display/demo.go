package display

import (
	"strings"

	"lcmd/internal/nightly"
)

// Demo returns the demo's report, with a sample summary and the number of
// messages found to be still reachable. keptIn is empty if the home is removed.
func (s Style) Demo(r nightly.Report, summary string, messages int, keptIn string) string {
	p := s.page()
	p.linef("lcmd built a sample OpenClaw home and did its nightly run there, in %.1f s.", r.Seconds)
	p.report(r)
	p.paragraph("One of the new summaries, for an afternoon of debugging:")
	for line := range strings.SplitSeq(summary, "\n") {
		p.linef("  %s", line)
	}
	p.paragraph("Checked: the contexts still lead to all %s, in their order.", counted(messages, "message", "messages"))
	if keptIn != "" {
		p.linef("The sample is in %s.", keptIn)
	}
	p.linef("Next, see what lcmd would do with your own data: lcmd --run-now --dry-run")
	return p.String()
}
