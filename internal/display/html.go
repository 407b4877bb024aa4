package display

import (
	_ "embed"
	"html/template"
	"io"

	"lcmd/compaction"
	"lcmd/internal/admin"
	"lcmd/internal/job/cleanjob"
	"lcmd/internal/state"
)

//go:embed report.html
var pageSource string

// Page writes an account as one HTML page that loads nothing and runs nothing.
func Page(out io.Writer, a admin.Account) error {
	scale, trendScale := 1, 1
	changed := a.Compaction.Changed()
	for _, o := range changed {
		scale = max(scale, o.TokensBefore, o.TokensAfter)
	}
	for _, r := range a.Trend {
		trendScale = max(trendScale, r.TokensBefore, r.TokensAfter)
	}
	page, err := template.New("report").Funcs(template.FuncMap{
		"number": number, "counted": counted, "moment": moment, "title": title, "verdict": verdict, "measures": measures, "usage": usage,
		"lines": safeLines, "safe": Safe, "summarizer": summarizer, "memoryVerdict": memoryVerdict,
		"trustWarning": trustWarning, "diffClass": diffClass, "folderNotes": folderNotes,
		"memoryNotes": memoryNotes, "backlogNote": backlogNote, "amongThem": cleanjob.AmongThem,
		"percent": func(part, whole int) int { return min(100*part/max(whole, 1), 100) },
		"tone":    tone, "ifAny": ifAny, "billLine": billLine, "costAndGain": costAndGain,
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	data := struct {
		admin.Account
		Changed, Left     []compaction.Outcome
		Scale, TrendScale int
		Unfinished        string
	}{Account: a, Changed: changed, Scale: scale, TrendScale: trendScale, Unfinished: unfinished}
	if a.Compaction != nil {
		data.Left = grouped(a.Compaction.Conversations)
	}
	return page.Execute(out, data)
}

// tone is the class that colours a run's verdict.
func tone(r state.Run) string {
	if r.OK {
		return "good"
	}
	return "bad"
}
