package memoryfolder

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"lcmd/internal/text/prose"
)

func (f *Folder) findDeadLinks() {
	seen := map[string]bool{}
	for _, l := range f.index.links {
		// One fault stands for a file. Its next link is found once the first is mended.
		if !seen[l.file] && f.isDead(l) {
			f.faults = append(f.faults, Fault{Kind: DeadLink, File: l.file, Line: l.line + 1, mend: f.mendLink(l)})
		}
		seen[l.file] = true
	}
}

// isDead is false for a link that may be meant from the project's root, such as docs/setup.md or CLAUDE.md.
func (f *Folder) isDead(l link) bool {
	return isTopicName(path.Base(l.file)) && f.isMissing(l.file) && !f.isMissing(path.Dir(l.file))
}

func (f *Folder) isMissing(name string) bool {
	_, err := fs.Stat(f.dir, name)
	return errors.Is(err, fs.ErrNotExist)
}

// mendLink leads the link to where its file has gone. Failing that, only the link goes: its line may be all that is left of the fact.
func (f *Folder) mendLink(l link) *mend {
	if file, isProven := f.successorOf(l); file != "" {
		if t := f.topicAt(file); t != nil {
			t.isListed = true
		}
		return &mend{Splice: f.index.replacing(l.line, l.pathStart, l.pathEnd, pathEscapes.Replace(file)), isProven: isProven}
	}
	line := f.index.lines[l.line]
	saysMore := strings.ContainsFunc(line.Text[:l.start]+line.Text[l.end:], prose.IsWordRune)
	isOnlyAName := slug(stemOf(l.title)) == slug(stemOf(l.file))
	if line.IsEntry && isOnlyAName && !saysMore {
		return &mend{Splice: removing(l.line)}
	}
	return &mend{Splice: f.index.replacing(l.line, l.start, l.end, l.title)}
}

// successorOf returns the one file that a dead link can mean, if there is one. It is proven if only the spelling of the name differs.
func (f *Folder) successorOf(l link) (file string, isProven bool) {
	name := slug(stemOf(l.file))
	var respelt, likely []string
	for _, t := range f.topics {
		hasItsName := t.name != "" && slices.Contains([]string{name, slug(l.title)}, slug(t.name))
		switch {
		case slug(stemOf(t.file)) == name:
			respelt = append(respelt, t.file)
		case hasItsName && !t.isListed:
			likely = append(likely, t.file)
		}
	}
	if len(respelt) == 1 {
		return respelt[0], path.Dir(l.file) == "."
	}
	entries, _ := fs.ReadDir(f.dir, ".") // it has just been read
	for _, entry := range entries {
		moved := path.Join(entry.Name(), path.Base(l.file))
		if entry.IsDir() && !f.isMissing(moved) {
			likely = append(likely, moved)
		}
	}
	if len(likely) == 1 {
		return likely[0], false
	}
	return "", false
}
