package display

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lcmd/internal/memoryjob"
	"lcmd/memoryfile"
)

// hasWorkLeft reports whether "nothing to clean" would be untrue of an unchanged file.
func hasWorkLeft(f memoryjob.Outcome) bool {
	isUnread := f.Detail != "" || f.ModelError != ""
	return isUnread || f.Proposals > 0 || f.Marks.Kept != nil || f.NeedsModel != memoryfile.Backlog{} || folderNotes(f.Standing) != nil
}

func backlogNote(b memoryfile.Backlog) string {
	var parts []string
	if b.History > 0 {
		parts = append(parts, counted(b.History, "line under an old date", "lines under old dates"))
	}
	if b.Changes > 0 {
		parts = append(parts, counted(b.Changes, "line that may change an earlier fact", "lines that may change earlier facts"))
	}
	if parts == nil {
		return ""
	}
	return fmt.Sprintf("It takes a model to judge %s; set LCM_SUMMARY_MODEL.", strings.Join(parts, " and "))
}

// memoryNotes says in a sentence each which lines hold secrets, and what became of a model's marks.
func memoryNotes(s memoryjob.Standing) (notes []string) {
	var numbers []string
	for _, line := range s.SecretLines {
		numbers = append(numbers, strconv.Itoa(line))
	}
	if numbers != nil {
		notes = append(notes, fmt.Sprintf("Warning: a secret goes to the agent's model with every session (line %s). "+
			"Keep it in a file of its own.", firstFew(numbers)))
	}
	if s.Marks.FailedExam {
		notes = append(notes, "The model has not passed lcmd's exam in telling rules from history, so its moves are only proposed.")
	}
	if kept := len(s.Marks.Kept); kept > 0 {
		notes = append(notes, counted(kept, "line that the model marked stays", "lines that the model marked stay")+
			"; `lcmd memory status` says why.")
	}
	if s.Marks.Strays > 0 {
		notes = append(notes, counted(s.Marks.Strays, "finding", "findings")+" of the model pointed at no line.")
	}
	return notes
}

func (p *page) notesOn(s memoryjob.Standing) {
	for _, note := range memoryNotes(s) {
		p.linef("  %s", note)
	}
}

// keptLines lists the marked lines that stay, by reason.
func (p *page) keptLines(kept []memoryfile.Kept) {
	byReason := func(a, b memoryfile.Kept) int { return strings.Compare(string(a.Why), string(b.Why)) }
	var why memoryfile.Hold
	for _, line := range slices.SortedStableFunc(slices.Values(kept), byReason) {
		if line.Why != why {
			why = line.Why
			p.paragraph("  Kept, as %s:", why)
		}
		p.linef("  %6d  %s", line.Number, line.Text)
	}
}
