package memoryfolder

import (
	"fmt"
	"strings"
	"time"

	"lcmd/internal/secrets"
	"lcmd/memoryfile"
)

const (
	// The agent saves a topic first and lists it next.
	timeToList = time.Hour
	// A copy or a checkout writes all files within this time, in any order.
	timeToCopy = time.Minute
)

// findUnlisted proves a listing only for a file that is newer than the index.
// An older one has most often been dropped from it on purpose.
func (f *Folder) findUnlisted(indexWritten, now time.Time) {
	for _, t := range f.topics {
		if t.isListed || t.isCopy || t.body == "" {
			continue
		}
		fault := Fault{Kind: Unlisted, File: t.file}
		if entry := t.entry(); entry != "" {
			wasForgotten := t.modified.Sub(indexWritten) > timeToCopy && now.Sub(t.modified) > timeToList
			describesItself := t.name != "" && t.description != ""
			fault.mend = &mend{Splice: f.inserting(t, entry), isProven: wasForgotten && describesItself, group: string(Unlisted) + t.kind}
		}
		f.faults = append(f.faults, fault)
	}
}

var titleEscapes = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)

// entry returns a line for the index in the topic's own words, or "" if those may not stand there.
func (t *topic) entry() string {
	entry := fmt.Sprintf("- [%s](%s)", titleEscapes.Replace(t.title()), pathEscapes.Replace(t.file))
	if t.description != "" {
		entry += " — " + t.description
	}
	// A comment that is opened would hide the lines after it.
	if strings.Contains(entry, "<!--") || secrets.Masker(t.description, t.body)(entry) != entry {
		return ""
	}
	if secrets.MayBeIn(entry) {
		return ""
	}
	return t.shortened(entry, len(entry)-len(t.description))
}

// inserting puts an entry after the last one of its kind, or else after the last of all.
func (f *Folder) inserting(t *topic, entry string) memoryfile.Splice {
	lastEntry, lastOfKind := -1, -1
	for _, l := range f.index.links {
		line := f.index.lines[l.line]
		if !line.IsEntry || strings.TrimLeft(line.Text, " \t") != line.Text {
			continue
		}
		lastEntry = l.line
		if other := f.topicAt(l.file); other != nil && t.kind != "" && other.kind == t.kind {
			lastOfKind = l.line
		}
	}
	if lastOfKind >= 0 {
		lastEntry = lastOfKind
	}
	if lastEntry < 0 {
		end := len(f.index.lines)
		return memoryfile.Splice{Start: end, End: end, Texts: []string{entry}}
	}
	bullet := f.index.lines[lastEntry].Text[:1]
	return memoryfile.Splice{Start: lastEntry + 1, End: lastEntry + 1, Texts: []string{bullet + entry[len("-"):]}}
}
