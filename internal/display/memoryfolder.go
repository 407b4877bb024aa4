package display

import (
	"fmt"
	"strings"

	"lcmd/internal/memoryfolder"
	"lcmd/internal/memoryjob"
	"lcmd/memoryfile"
)

var faultKinds = []memoryfile.Reason{memoryfolder.DeadLink, memoryfolder.Unlisted, memoryfolder.Twin, memoryfolder.LongLine}

// folderNotes says in a sentence each what is wrong with Claude Code's folder.
func folderNotes(s memoryjob.Standing) (notes []string) {
	if s.Folder == nil {
		return nil
	}
	if s.Folder.Error != "" {
		notes = append(notes, fmt.Sprintf("Its folder could not be checked: %s.", s.Folder.Error))
	}
	if s.Folder.NearlyFull && s.Load.Size <= s.Load.Limit {
		notes = append(notes, fmt.Sprintf("The index is nearly full, at %s. %s cuts what comes after that limit.", usage(s.Load), s.Host))
	}
	for _, kind := range faultKinds {
		var places []string
		for _, fault := range s.Folder.Faults {
			if fault.Kind == kind {
				places = append(places, placeOfFault(fault))
			}
		}
		if places != nil {
			notes = append(notes, fmt.Sprintf("%s: %s.", counted(len(places), string(kind), string(kind)+"s"), firstFew(places)))
		}
	}
	return notes
}

func placeOfFault(fault memoryfolder.Fault) string {
	switch fault.Kind {
	case memoryfolder.DeadLink:
		return fmt.Sprintf("%s in line %d", fault.File, fault.Line)
	case memoryfolder.Twin:
		return fmt.Sprintf("%s repeats %s", fault.File, fault.Other)
	case memoryfolder.LongLine:
		return fmt.Sprintf("line %d", fault.Line)
	}
	return fault.File
}

func firstFew(texts []string) string {
	const few = 5
	if len(texts) <= few {
		return strings.Join(texts, ", ")
	}
	return fmt.Sprintf("%s and %s more, which --json lists", strings.Join(texts[:few], ", "), number(len(texts)-few))
}

func (p *page) folder(s memoryjob.Standing) {
	for _, note := range folderNotes(s) {
		p.linef("  %s", note)
	}
}
