package memoryfile

import (
	"bytes"
	"slices"
	"strings"
)

// The pointer is the one line that lcmd writes of its own. As a quotation it is no statement, and leads no list.
const (
	pointerStart = "> Older notes were moved, word for word, to `"
	pointerEnd   = "`. Search or read it for what is past."
)

func isPointer(line string) bool { return strings.HasPrefix(line, pointerStart) }

// WithPointer adds the line that points to the archive, unless content names the archive already.
// It goes under the title: both hosts keep the start of a file, and OpenClaw owns the end.
func WithPointer(content []byte, archive string) []byte {
	if bytes.Contains(content, []byte(archive)) {
		return content
	}
	d := parse(content)
	at := frontMatterEnd(d.lines)
	first := slices.IndexFunc(d.nodes, func(n *node) bool { return n.start >= at })
	if first >= 0 && d.isTitle(d.nodes[first]) && !d.managed[d.nodes[first].ownEnd] {
		at = d.nodes[first].ownEnd
	}
	added := []string{pointerStart + archive + pointerEnd + d.lineEnd}
	if at > 0 {
		added = slices.Insert(added, 0, d.lineEnd)
	}
	if at < len(d.lines) && !isBlank(d.lines[at]) {
		added = append(added, d.lineEnd)
	}
	return d.with(slices.Insert(d.lines, at, added...))
}

// archiveText returns the lines that an edit moves, under copies of their headings, and a blank line.
func (m *mover) archiveText(parcels []parcel, e *edit) string {
	goes := slices.Clone(e.drop)
	for _, p := range parcels {
		if p.isReplaced {
			goes[p.first().first], goes[p.survivor.first] = true, false
		}
	}
	for _, n := range slices.Backward(m.nodes) {
		if goes[n.first] && n.parent != m.root && !m.isTitle(n.parent) {
			for i := n.parent.first; i < n.parent.ownEnd; i++ {
				goes[i] = true
			}
		}
	}
	var text strings.Builder
	endsInText := false
	for i, line := range append(slices.Clip(m.lines), m.lineEnd) {
		if i < len(goes) && goes[i] || endsInText && isBlank(line) {
			text.WriteString(line)
			endsInText = !isBlank(line)
		}
	}
	return text.String()
}

// losesNothing proves a move from the bytes alone: the old lines are the new lines and the archive's
// additions, apart from the pointer and from headings, which may stand in both.
func losesNothing(before []byte, move Result) bool {
	old, kept, archived := countLines(before), countLines(move.Content), countLines([]byte(move.Archive))
	for line, count := range old {
		if kept[line]+archived[line] < count {
			return false
		}
	}
	for line, count := range kept {
		if count > old[line] && !isPointer(line) {
			return false
		}
	}
	for line, count := range archived {
		if count > old[line] {
			return false
		}
	}
	return true
}

// StillHolds reports whether current has each line of archived as often as before had it.
func StillHolds(current, before, archived []byte) bool {
	now, old := countLines(current), countLines(before)
	for line := range countLines(archived) {
		if now[line] < old[line] {
			return false
		}
	}
	return true
}

func countLines(content []byte) map[string]int {
	counts := map[string]int{}
	for _, line := range readSource(content).lines {
		if !isBlank(line) {
			counts[strings.TrimRight(line, "\r\n")]++
		}
	}
	return counts
}
