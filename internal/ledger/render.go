package ledger

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/text/tokens"
)

// Of the lists that are long and soon out of date, a summary has only so many entries.
const (
	shownChecks   = 4
	shownActions  = 5
	shownFailures = 2
)

// Render writes the work in about room tokens, a line for each list. Where room is short, the oldest entries of the longest list go first.
func (w *Work) Render(room int) string {
	paths := make([]string, len(w.Files))
	for i, file := range w.Files {
		paths[i] = file.Path
	}
	folder := CommonFolder(paths)
	var done, failed []Action
	for _, action := range w.Actions {
		if action.Failed {
			failed = append(failed, action)
		} else {
			done = append(done, action)
		}
	}
	lists := []*list{
		newList("Commits", w.Commits, longestList),
		newList("Done with tools", folded(done), shownActions),
		newList("Failed", failed, shownFailures),
		newList("Last checks", w.Checks, shownChecks),
		newList("Tasks still open then", w.OpenTasks(), longestList),
	}
	lists = append(fileLists(w.Files, folder), lists...)
	total := tokens.Estimate(folder)
	for _, l := range lists {
		total += l.tokens
	}
	for total > room {
		longest := slices.MaxFunc(lists, func(a, b *list) int { return a.tokens - b.tokens })
		if longest.tokens == 0 {
			return ""
		}
		total -= longest.dropOldest()
	}
	var b strings.Builder
	if folder != "" {
		b.WriteString("Below, ./ is " + folder + "\n")
	}
	for _, l := range lists {
		l.write(&b)
	}
	return b.String()
}

// folded lets the last of many like actions, such as the replies to a review, stand for them all. One with an address stays.
func folded(actions []Action) (kept []Action) {
	const many = 3
	alike := map[string]int{}
	for _, action := range actions {
		if action.Detail == "" {
			alike[action.shape()]++
		}
	}
	seen := map[string]int{}
	for _, action := range actions {
		shape := action.shape()
		if alike[shape] < many || action.Detail != "" {
			kept = append(kept, action)
			continue
		}
		seen[shape]++
		if seen[shape] == alike[shape] {
			action.Call += fmt.Sprintf(" and %d like it", alike[shape]-1)
			kept = append(kept, action)
		}
	}
	return kept
}

// shape is a call up to its first quoted text, without its numbers.
func (a Action) shape() string {
	start, _, _ := strings.Cut(a.Call, `"`)
	return strings.Join(strings.FieldsFunc(start, unicode.IsDigit), "")
}

// list is one line of the rendered work.
type list struct {
	title   string
	entries []string
	dropped int
	tokens  int
}

func newList[T fmt.Stringer](title string, entries []T, most int) *list {
	l := &list{title: title}
	for _, entry := range entries[max(len(entries)-most, 0):] {
		l.entries = append(l.entries, entry.String())
	}
	l.dropped = len(entries) - len(l.entries)
	const countTokens = 6
	if l.entries != nil {
		l.tokens = tokens.Estimate(title) + countTokens
	}
	for _, entry := range l.entries {
		l.tokens += tokens.Estimate(entry, "; ")
	}
	return l
}

// dropOldest returns the tokens saved.
func (l *list) dropOldest() int {
	saved := tokens.Estimate(l.entries[0], "; ")
	if len(l.entries) == 1 {
		saved = l.tokens
	}
	l.entries = l.entries[1:]
	l.dropped++
	l.tokens -= saved
	return saved
}

func (l *list) write(b *strings.Builder) {
	if len(l.entries) == 0 {
		return
	}
	b.WriteString(l.title)
	if l.dropped > 0 {
		fmt.Fprintf(b, " (after %d more)", l.dropped)
	}
	b.WriteString(": " + strings.Join(l.entries, "; ") + "\n")
}

// fileLists has a list for each kind of change, with "./" in place of folder.
func fileLists(files []File, folder string) (lists []*list) {
	short := func(name string) string {
		if rest, isInside := strings.CutPrefix(name, folder); isInside && folder != "" {
			return "./" + rest
		}
		return name
	}
	for _, change := range []Change{Created, Written, Changed, Moved, Deleted, Restored} {
		var alike []File
		for _, file := range files {
			if file.Change == change {
				alike = append(alike, File{Path: short(file.Path), From: short(file.From)})
			}
		}
		lists = append(lists, newList("Files "+string(change), alike, longestList))
	}
	return lists
}

// CommonFolder returns the folder, with its last slash, that saves most if it is written once. It is "" if none saves much.
func CommonFolder(paths []string) string {
	const leastSaving = 35
	counts := map[string]int{}
	best, bestSaving := "", leastSaving
	for _, name := range paths {
		for folder := path.Dir(name); path.IsAbs(folder) && folder != "/"; folder = path.Dir(folder) {
			if saving := counts[folder] * len(folder); saving > bestSaving {
				best, bestSaving = folder+"/", saving
			}
			counts[folder]++
		}
	}
	return best
}

func (f File) String() string {
	if f.From != "" {
		return f.From + " to " + f.Path
	}
	return f.Path
}

func (c Commit) String() string {
	text := strings.TrimSpace(c.Hash + " " + c.Subject)
	switch {
	case c.IsInNewRepository:
		return text + " (in a new repository)"
	case c.FormerHash != "":
		return text + " (amended from " + c.FormerHash + ")"
	case c.Amends:
		return text + " (amended)"
	}
	return text
}

func (c Check) String() string {
	text := "`" + c.Command + "` "
	if c.Folder != "" {
		text += "in " + c.Folder + " "
	}
	text += string(c.Outcome) + quoted(c.Detail)
	if c.IsOutdated {
		text += ", before later edits"
	}
	return text
}

func (a Action) String() string { return a.Call + quoted(a.Detail) }

func (t Task) String() string { return t.Text }

func quoted(detail string) string {
	if detail == "" {
		return ""
	}
	return " (" + detail + ")"
}
