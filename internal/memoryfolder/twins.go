package memoryfolder

import (
	"cmp"
	"slices"

	"lcmd/internal/text/prose"
)

// findTwins pairs each topic with an earlier one that has its text, its name or its description.
func (f *Folder) findTwins() {
	// A listed file comes first, so that it stands for an unlisted twin.
	topics := slices.Clone(f.topics)
	slices.SortStableFunc(topics, func(a, b *topic) int { return cmp.Compare(f.placeOf(a), f.placeOf(b)) })
	firstWith := map[string]*topic{}
	for _, t := range topics {
		var twin *topic
		for _, mark := range t.marks() {
			twin = cmp.Or(twin, firstWith[mark])
			firstWith[mark] = cmp.Or(firstWith[mark], t)
		}
		if twin == nil {
			continue
		}
		fault := Fault{Kind: Twin, File: t.file, Other: twin.file}
		t.isCopy = t.body == twin.body
		_, hasEntry := f.entryFor(t)
		if t.isCopy && hasEntry {
			fault.Line = f.placeOf(t) + 1
			fault.mend = &mend{Splice: removing(f.placeOf(t))}
		}
		f.faults = append(f.faults, fault)
	}
}

// marks are what two topics share if they are twins, the surest first.
func (t *topic) marks() []string {
	if t.body == "" {
		return nil
	}
	marks := []string{"text " + prose.OneLine(t.body), "name " + slug(stemOf(t.file))}
	if t.name != "" {
		marks = append(marks, "name "+slug(t.name))
	}
	if t.description != "" {
		marks = append(marks, "description "+fold(t.description))
	}
	return slices.Compact(marks)
}

// placeOf is the first line that links to a topic. Other listed topics come after all lines, and unlisted ones last.
func (f *Folder) placeOf(t *topic) int {
	for _, l := range f.index.links {
		if l.file == t.file {
			return l.line
		}
	}
	if t.isListed {
		return len(f.index.lines)
	}
	return len(f.index.lines) + 1
}

// entryFor returns the link of the line that lists a topic and nothing else.
func (f *Folder) entryFor(t *topic) (link, bool) {
	line := f.placeOf(t)
	if line >= len(f.index.lines) {
		return link{}, false
	}
	return f.index.entryOf(line)
}
