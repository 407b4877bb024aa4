// Package memoryfolder checks Claude Code's memory folder: an index, which is loaded, and the topic files that it lists.
//
// It plans edits to the index alone. A topic file is only ever read.
package memoryfolder

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"lcmd/memoryfile"
)

// IndexName is the file that Claude Code loads.
const IndexName = "MEMORY.md"

// The kinds of fault.
const (
	DeadLink memoryfile.Reason = "dead link"
	Unlisted memoryfile.Reason = "unlisted file"
	Twin     memoryfile.Reason = "twin file"
	LongLine memoryfile.Reason = "overlong line"
)

// Fault is something wrong with a folder.
type Fault struct {
	Kind memoryfile.Reason `json:"kind"`
	// File is the topic file that it concerns, if any.
	File string `json:"file,omitempty"`
	// Line is its line of the index, from 1, if any.
	Line int `json:"line,omitempty"`
	// Other is the file's twin.
	Other string `json:"other,omitempty"`

	// mend is nil if only the owner or the agent can mend it.
	mend *mend
}

// mend is an edit to one line of the index.
type mend struct {
	memoryfile.Splice
	isProven bool
	// group is shared by mends that are proposed together. It is empty for one that stands alone.
	group string
}

// key is what protects a fault from being mended or reported again.
func (f Fault) key() string { return string(f.Kind) + " " + f.File }

// Folder is a folder as it was read.
type Folder struct {
	dir    fs.FS
	index  index
	topics []*topic
	faults []Fault
}

// Check reads the topic files in dir and compares them with content, which is that of the index.
// It passes over the faults that the user has chosen to keep.
func Check(dir fs.FS, content []byte, protected memoryfile.Protected, now time.Time) (*Folder, error) {
	info, err := fs.Stat(dir, IndexName)
	if err != nil {
		return nil, err
	}
	f := &Folder{dir: dir, index: readIndex(content)}
	f.topics, err = readTopics(dir)
	if err != nil {
		return nil, err
	}
	f.markListed()
	// Each check goes by what the earlier ones have found out about the topics.
	f.findDeadLinks()
	f.findTwins()
	f.findUnlisted(info.ModTime(), now)
	f.findLongLines()
	f.faults = slices.DeleteFunc(f.faults, func(fault Fault) bool { return protected[fault.key()] })
	return f, nil
}

// Faults lists what is wrong, by kind.
func (f *Folder) Faults() []Fault { return f.faults }

// Mended returns the index with the mends that need nobody's word.
func (f *Folder) Mended() memoryfile.Result {
	isDoubted := func(fault Fault) bool { return fault.mend == nil || !fault.mend.isProven }
	return f.apply(slices.DeleteFunc(slices.Clone(f.faults), isDoubted)).Result
}

// Proposals returns the mends that are still due, one for each group.
func (f *Folder) Proposals() (all []memoryfile.Proposal) {
	var order []string
	groups := map[string][]Fault{}
	for _, fault := range f.faults {
		if fault.mend == nil {
			continue
		}
		group := cmp.Or(fault.mend.group, fault.key())
		if groups[group] == nil {
			order = append(order, group)
		}
		groups[group] = append(groups[group], fault)
	}
	// Each proposal holds the whole index.
	const most = 50
	for _, group := range order[:min(len(order), most)] {
		if p := f.apply(groups[group]); p.Changes != nil {
			all = append(all, p)
		}
	}
	return all
}

// apply leaves out a second mend of one line, and a new entry that would leave the index nearly full.
func (f *Folder) apply(faults []Fault) memoryfile.Proposal {
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Or(a.mend.Start-b.mend.Start, a.mend.End-b.mend.End) })
	p := memoryfile.Proposal{Result: memoryfile.Result{Content: f.index.content}}
	var splices []memoryfile.Splice
	for _, fault := range faults {
		if len(splices) > 0 && fault.mend.Start < splices[len(splices)-1].End {
			continue
		}
		after := memoryfile.Spliced(f.index.content, append(splices, fault.mend.Splice)...)
		if fault.Kind == Unlisted && IsNearlyFull(memoryfile.ClaudeCode.Size(after)) {
			continue
		}
		splices = append(splices, fault.mend.Splice)
		p.Content = after
		p.Changes = append(p.Changes, f.change(fault))
		p.Protects = append(p.Protects, fault.key())
	}
	return p
}

// IsNearlyFull reports whether an index has reached nine tenths of what its host loads.
func IsNearlyFull(load memoryfile.Load) bool { return load.Size*10 >= load.Limit*9 }

func (f *Folder) change(fault Fault) memoryfile.Change {
	c := memoryfile.Change{Reason: fault.Kind, Survivor: strings.TrimSpace(strings.Join(fault.mend.Texts, " "))}
	if fault.mend.End > fault.mend.Start {
		c.Removed = strings.TrimSpace(f.index.lines[fault.mend.Start].Text)
		c.Lines = 1
	}
	c.Survivor = cmp.Or(c.Survivor, fault.Other)
	return c
}

// Undone returns what to protect when a rewrite of an index is taken back, so that no night repeats it.
func Undone(before, after []byte) (keys []string) {
	was, is := readIndex(before), readIndex(after)
	for _, l := range was.linksNotIn(is) {
		for _, kind := range []memoryfile.Reason{DeadLink, Twin, LongLine} {
			keys = append(keys, Fault{Kind: kind, File: l.file}.key())
		}
	}
	for _, l := range is.linksNotIn(was) {
		keys = append(keys, Fault{Kind: Unlisted, File: path.Base(l.file)}.key())
	}
	return keys
}
