package display

import (
	"fmt"
	"strings"
	"time"

	"lcmd/internal/job"
	"lcmd/internal/job/cleanjob"
	"lcmd/internal/memoryjob"
	"lcmd/internal/model"
	"lcmd/memoryfile"
)

const changesListed = 20

// trustWarnings come before all else: an agent without its memory is the worst news.
func (p *page) trustWarnings(s memoryjob.Standing) {
	if warning := trustWarning(s); warning != "" {
		p.paragraph("%s", warning)
	}
}

func trustWarning(s memoryjob.Standing) string {
	switch {
	case s.Untrusted:
		return fmt.Sprintf("WARNING: OpenClaw has marked %s as untrusted, and leaves it out of every new session.", s.Path)
	case s.AtRisk:
		return fmt.Sprintf("Warning: %s has changed since the agent last wrote it. After the agent's next write, "+
			"OpenClaw will mark it untrusted and stop loading it.", s.Path)
	case s.Warning != "":
		return fmt.Sprintf("Warning: %s.", s.Warning)
	}
	return ""
}

func (p *page) memory(m *cleanjob.Report, dryRun bool) {
	if m.Status == job.Skipped {
		p.paragraph("Memory was skipped: %s.", m.Detail)
		return
	}
	p.paragraphs(m.Notes)
	for _, f := range m.Files {
		p.paragraph("Memory file %s: %s", f.Path, memoryVerdict(f))
		p.changes(f.Changes)
		p.diff(f.Diff)
		if f.Commit != nil {
			p.committed(f.Commit)
		}
		if f.ModelError != "" {
			p.linef("  Only the rules ran, as the model failed: %s", f.ModelError)
		}
		if f.Load.Size > f.Load.Limit {
			p.linef("  %s loads only part of it (%s); see `lcmd memory status`.", f.Host, usage(f.Load))
		}
		p.notesOn(f.Standing)
		if backlog := backlogNote(f.NeedsModel); backlog != "" {
			p.linef("  %s", backlog)
		}
		p.folder(f.Standing)
		p.waiting(f.Standing)
	}
	p.cost(model.Usage{Cost: m.Cost}, dryRun)
}

func memoryVerdict(f memoryjob.Outcome) string {
	changes := counted(len(f.Changes), "change", "changes")
	verdict := string(f.Status)
	switch {
	case f.Status == memoryjob.Cleaned:
		verdict = "made " + changes
	case f.Status == memoryjob.Planned:
		verdict = "would make " + changes
	case f.Status == memoryjob.Proposed, f.Status == memoryjob.Unchanged && hasWorkLeft(f):
		verdict = "left as it is"
	case f.Status == memoryjob.Unchanged:
		verdict = "nothing to clean"
	}
	return joined("; ", verdict, f.Detail)
}

// load shows a file against its host's limit.
func (p *page) load(f memoryjob.Standing) {
	verdict := "loads all of it"
	if f.Load.Cut != nil {
		verdict = "cuts " + counted(len(f.Load.Cut), "line", "lines")
	}
	p.linef("  %s %s; %s %s", bar(f.Load.Size, f.Load.Limit), usage(f.Load), f.Host, verdict)
	p.notesOn(f)
	p.folder(f)
	p.waiting(f)
}

func usage(l memoryfile.Load) string {
	return fmt.Sprintf("%s of %s %s", number(l.Size), number(l.Limit), l.Unit)
}

func (p *page) waiting(f memoryjob.Standing) {
	if f.Proposals > 0 {
		p.linef("  %s for `lcmd memory review`%s.", counted(f.Proposals, "proposal waits", "proposals wait"), cleanjob.AmongThem(f.Rules))
	}
}

func (p *page) changes(changes []memoryfile.Change) {
	var rows [][]string
	for _, c := range changes[:min(len(changes), changesListed)] {
		if c.IsAddition() {
			rows = append(rows, []string{string(c.Reason), c.Survivor})
			continue
		}
		if c.Lines > 1 {
			c.Removed += fmt.Sprintf(" (%d lines)", c.Lines)
		}
		reason := string(c.Reason)
		if c.Moved && c.Reason != memoryfile.Archived {
			reason = "archived: " + reason
		}
		rows = append(rows, []string{reason, c.Removed})
		if !strings.HasPrefix(c.Removed, c.Survivor) {
			rows = append(rows, []string{"  by", c.Survivor})
		}
	}
	if more := len(changes) - changesListed; more > 0 {
		rows = append(rows, []string{"and " + number(more) + " more"})
	}
	p.table("ll", rows)
}

func (p *page) committed(c *memoryjob.Commit) {
	where := c.Repository
	if c.Why != "" {
		where = fmt.Sprintf("lcmd's audit repository (%s)", c.Why)
	}
	p.linef("  Committed as %.8s in %s. `lcmd memory revert %.8[1]s` takes it back.", c.ID, where)
}

var diffColours = map[string]string{"removed": "31", "added": "32", "hunk": "36"}

// diff writes a unified diff, in colour if the page has it.
func (p *page) diff(diff string) {
	for _, line := range safeLines(diff) {
		if code := diffColours[diffClass(line)]; code != "" && p.colour {
			line = "\x1b[" + code + "m" + line + "\x1b[0m"
		}
		p.WriteString(line + "\n")
	}
}

func diffClass(line string) string {
	switch {
	case strings.HasPrefix(line, "-"):
		return "removed"
	case strings.HasPrefix(line, "+"):
		return "added"
	case strings.HasPrefix(line, "@"):
		return "hunk"
	}
	return ""
}

// MemoryStatus shows each file against its host's limit.
func (s Style) MemoryStatus(files []memoryjob.Standing) string {
	p := s.page()
	for _, f := range files {
		p.trustWarnings(f)
	}
	for _, f := range files {
		p.paragraph("%s", f.Path)
		if f.Error != "" {
			p.linef("  Error: %s", f.Error)
		}
		if f.Host == "" {
			continue
		}
		p.load(f)
		p.keptLines(f.Marks.Kept)
		for i, line := range f.Load.Cut {
			if i == 0 || f.Load.Cut[i-1].IsRule != line.IsRule {
				kind := "Other lines"
				if line.IsRule {
					kind = "Rules"
				}
				p.paragraph("  %s that the agent does not see:", kind)
			}
			p.linef("  %6d  %s", line.Number, strings.ReplaceAll(line.Text, "\t", "    "))
		}
	}
	return p.String()
}

// Proposal shows a proposal as a diff.
func (s Style) Proposal(proposal memoryjob.Proposal) string {
	p := s.page()
	p.linef("Proposal %s for %s", proposal.ID, proposal.File)
	p.changes(proposal.Changes)
	if proposal.Archive != "" {
		p.linef("  The lines go to %s, word for word, which leaves %s.", proposal.Archive, usage(proposal.After))
		p.linef("  Open tasks and lines that look like rules stay. Check that no other rule is among these.")
	}
	p.diff(proposal.Diff)
	return p.String()
}

// Committed says where a rewrite was committed.
func (s Style) Committed(did string, c *memoryjob.Commit) string {
	p := s.page()
	p.linef("%s %s.", did, c.File)
	p.committed(c)
	return p.String()
}

// Commit shows a rewrite with its message and, if there is one, its diff.
func (s Style) Commit(c *memoryjob.Commit, diff string) string {
	p := s.page()
	p.linef("%.8s  %s  %s", c.ID, c.Time.Local().Format(time.DateTime+" MST"), c.File)
	for line := range strings.Lines(c.Message) {
		p.linef("    %s", strings.TrimSuffix(line, "\n"))
	}
	p.linef("")
	p.diff(diff)
	return p.String()
}
