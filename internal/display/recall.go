package display

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"lcmd/internal/content"
	"lcmd/internal/recall"
	"lcmd/internal/search"
	"lcmd/internal/text/prose"
)

// when keeps the zone that a time has.
func when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format("2006-01-02 15:04 MST")
}

func span(first, last time.Time) string {
	if when(first) == when(last) || first.IsZero() {
		return when(last)
	}
	if first.Format(time.DateOnly) == last.Format(time.DateOnly) {
		return first.Format("2006-01-02 15:04") + " to " + last.Format("15:04 MST")
	}
	return first.Format(time.DateOnly) + " to " + last.Format(time.DateOnly)
}

// listed joins the values that are not empty.
func listed(separator string, values ...string) string {
	var kept []string
	for _, value := range values {
		if value != "" {
			kept = append(kept, value)
		}
	}
	return strings.Join(kept, separator)
}

// shortened keeps a name from filling a page.
func shortened(name string) string { return fmt.Sprintf("%.200s", name) }

func (p *page) emphasized(text string) string {
	if !p.colour || text == "" {
		return text
	}
	return "\x1b[1;31m" + text + "\x1b[0m"
}

func (p *page) hitHeading(h search.Hit) {
	cover := ""
	if h.Summary != "" {
		cover = "in " + h.Summary
		if h.CoveredBy != h.Summary {
			cover += " under " + h.CoveredBy
		}
	}
	p.linef("%s", listed("  ", h.Label(), h.Origin(), when(h.At), shortened(h.Session), sessionOf(h), cover))
}

// Hits gives each hit a line that says what it is, and one with the match.
func (s Style) Hits(found search.Hits, more string) string {
	p := s.page()
	if found.Note != "" {
		p.linef("%s", found.Note)
	}
	for _, h := range found.Hits {
		p.hitHeading(h)
		flat := func(from, to int) string {
			text := h.Snippet[from:to]
			words := prose.OneLine(text)
			if strings.TrimLeftFunc(text, unicode.IsSpace) != text {
				words = " " + words
			}
			if strings.TrimRightFunc(text, unicode.IsSpace) != text && words != " " {
				words += " "
			}
			return Safe(words)
		}
		p.WriteString("    " + strings.TrimSpace(flat(0, h.Start)+p.emphasized(flat(h.Start, h.End))+flat(h.End, len(h.Snippet))) + "\n")
	}
	if len(found.Hits) == 0 {
		p.linef("No matches.")
	}
	if found.More {
		p.paragraph("There are more matches. %s", more)
	}
	for _, reason := range found.Skipped {
		p.linef("Not searched: %s", reason)
	}
	return p.String()
}

// blocks writes the text of an entry, with a label wherever it is not simply what was said.
func (p *page) blocks(e recall.Entry) {
	for i, b := range e.Blocks {
		if b.Kind != content.KindText || i > 0 {
			p.linef("[%s]", listed(": ", strings.ReplaceAll(b.Kind, "_", " "), b.Tool))
		}
		p.Grow(len(b.Text) + 1)
		p.WriteString(Verbatim(b.Text))
		p.WriteByte('\n')
	}
}

// Expansion writes a page of originals.
func (s Style) Expansion(page recall.Page) string {
	p := s.page()
	through := ""
	for _, e := range page.Items {
		if e.Summary != through && e.Summary != "" {
			p.linef("=== from %s ===", e.Summary)
		}
		through = e.Summary
		continued := onlyIf(e.Continued, "continued")
		origin := cmp.Or(e.Role, e.Kind)
		if e.ByHost {
			origin = content.KindHost
		}
		p.linef("--- %s ---", listed("  ", e.ID, origin, e.Name, when(e.At), continued))
		p.blocks(e)
	}
	if len(page.IDs) == 0 {
		p.linef("No matches.")
	}
	for _, damage := range page.Damage {
		p.linef("Warning: %s.", damage)
	}
	return p.String()
}

// Description writes what an id names, with its lineage as a tree.
func (s Style) Description(d recall.Description) string {
	p := s.page()
	p.linef("%s  %s", d.ID, listed(" ", d.Role, d.Kind, d.Type))
	amount := func(n int, unit string) string { return onlyIf(n > 0, number(n)+" "+unit) }
	missing := onlyIf(d.Type == content.TypeFile, "not found; LCM_LARGE_FILES_DIR names the folder")
	var rows [][]string
	for _, row := range [][]string{
		{"Session", fmt.Sprintf("%s (conversation %d)", shortened(d.Session), d.Conversation)},
		{"Said in", sessionsNamed(d.Sessions)},
		{"Name", listed(", ", d.Name, shortened(d.MIMEType))},
		{"Time", when(d.At)},
		{"Size", listed(", ", amount(d.Tokens, "tokens"), amount(d.SourceTokens, "tokens of messages"), amount(d.Size, "bytes"))},
		{"Model", shortened(d.Model)},
		{"Path", cmp.Or(d.Path, missing)},
		{"Files", strings.Join(d.Files[:min(len(d.Files), rowsListed)], ", ")},
		{"Covered by", cmp.Or(d.CoveredBy, "no summary")},
	} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}
	p.table("ll", rows)
	p.WriteByte('\n')
	p.tree(d.Lineage, "", "")
	p.WriteByte('\n')
	p.blocks(d.Entry)
	if d.Truncated {
		p.paragraph("The text is cut here; expand %s for all of it.", d.ID)
	}
	return p.String()
}

func (p *page) tree(b *recall.Branch, stem, indent string) {
	kind := b.Kind
	if b.Depth > 0 {
		kind = fmt.Sprint("depth ", b.Depth)
	}
	rest := listed(" and ", onlyIf(b.OtherSummaries > 0, counted(b.OtherSummaries, "summary", "summaries")),
		onlyIf(b.OtherMessages > 0, counted(b.OtherMessages, "message", "messages")))
	about, text := listed(", ", kind, span(b.Earliest, b.Latest)), b.Preview
	switch {
	case b.Repeated:
		about, text = "", "(again: the lineage is damaged)"
	case b.Sources == nil:
		about = listed(", ", about, rest)
	}
	if b.Described {
		text = "<-- this"
	}
	p.linef("%s%s", stem, listed("  ", b.ID, about, text))
	if b.SkippedLevels > 0 {
		p.linef("%s⋮ %s", indent, counted(b.SkippedLevels, "level", "levels"))
	}
	for i, source := range b.Sources {
		if i == len(b.Sources)-1 && rest == "" {
			p.tree(source, indent+"└─ ", indent+"   ")
		} else {
			p.tree(source, indent+"├─ ", indent+"│  ")
		}
	}
	if b.Sources != nil && rest != "" {
		p.linef("%s└─ %s more", indent, rest)
	}
}

// Answer writes an answer with its sources, or the best passages.
func (s Style) Answer(a recall.Answer) string {
	p := s.page()
	if a.Answer != "" {
		p.WriteString(Verbatim(a.Answer) + "\n")
	}
	if a.Note != "" {
		p.paragraph("%s", a.Note)
	}
	if a.SearchNote != "" {
		p.paragraph("%s", a.SearchNote)
	}
	if len(a.Cited) > 0 {
		p.paragraph("Sources:")
	}
	for _, h := range a.Passages {
		p.WriteByte('\n')
		p.hitHeading(h)
		for _, line := range safeLines(h.Snippet) {
			p.linef("    %s", line)
		}
	}
	return p.String()
}

// Stats writes how much history there is.
func (s Style) Stats(stats recall.Stats) string {
	p := s.page()
	p.linef("These tools see %s.", cmp.Or(stats.Project, "the whole store"))
	p.linef("Conversations: %d", stats.Conversations)
	p.linef("Messages: %d (%d tokens)", stats.Messages, stats.MessageTokens)
	p.linef("Summaries: %d (%d tokens, up to depth %d)", stats.Summaries, stats.SummaryTokens, stats.Depth)
	p.linef("Files: %d", stats.Files)
	if len(stats.Recent) > 0 {
		p.linef("Period: %s", span(stats.Earliest, stats.Latest))
		p.paragraph("Last used:")
	}
	for _, a := range stats.Recent {
		p.linef("  %s", listed("  ", shortened(a.Name()), fmt.Sprint("conversation ", a.ID),
			span(a.First, a.Last), onlyIf(a.Archived, "archived")))
	}
	return p.String()
}
