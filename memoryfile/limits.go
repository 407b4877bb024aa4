package memoryfile

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Limit is how much of a file its host loads at the start of a session.
type Limit struct {
	// Units is a length in UTF-16 units, which is how both hosts count.
	Units int
	// Lines is set for Claude Code, which keeps the start of a longer file. OpenClaw keeps both ends.
	Lines int
}

// ClaudeCode is the limit on Claude Code's memory index.
var ClaudeCode = Limit{Lines: 200, Units: 25_000}

// Units returns the length of a file as OpenClaw counts it.
func Units(content []byte) int { return units(trimEnd(string(content))) }

func units(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// Load is what a host makes of a file.
type Load struct {
	// Size and Limit are in Unit: characters (UTF-16 units) or lines, whichever is nearer its limit.
	Size  int    `json:"size"`
	Limit int    `json:"limit"`
	Unit  string `json:"unit"`
	// Cut lists the lines that the agent sees in part or not at all, rules first.
	Cut []CutLine `json:"cut,omitempty"`
}

// CutLine is a line that is not loaded.
type CutLine struct {
	Number int    `json:"line"`
	Text   string `json:"text"`
	IsRule bool   `json:"rule"`
}

// Size is Measure without the lines that are cut, which take a parse to sort.
func (l Limit) Size(content []byte) Load {
	load, _ := l.measure(readSource(content))
	return load
}

// Measure returns what the host loads of content.
func (l Limit) Measure(content []byte) Load {
	s := readSource(content)
	load, isCut := l.measure(s)
	if load.Size <= load.Limit {
		return load
	}
	d := parse(content)
	isRule := make([]bool, len(d.lines))
	for _, n := range d.nodes {
		if slices.Contains(isCut[n.first:n.ownEnd], true) && n.level == 0 && n.isRule() {
			for i := n.first; i < n.ownEnd; i++ {
				isRule[i] = true
			}
		}
	}
	var rules, others []CutLine
	for i, line := range d.lines {
		switch {
		case !isCut[i], isBlank(line):
		case isRule[i]:
			rules = append(rules, CutLine{Number: i + 1, Text: trimEnd(line), IsRule: true})
		default:
			others = append(others, CutLine{Number: i + 1, Text: trimEnd(line)})
		}
	}
	load.Cut = slices.Concat(rules, others)
	return load
}

func (l Limit) measure(s source) (Load, []bool) {
	if l.Lines > 0 {
		return l.measureStart(s)
	}
	load := Load{Size: Units(s.with(s.lines)), Limit: l.Units, Unit: "characters"}
	isCut := make([]bool, len(s.lines))
	if load.Size > l.Units {
		head, tail := keptEnds(load.Size, l.Units)
		at := 0
		if s.hasBOM {
			at++
		}
		for i, line := range s.lines {
			isCut[i] = at+units(trimEnd(line)) > head && at < load.Size-tail
			at += units(line)
		}
	}
	return load, isCut
}

// keptEnds returns how much OpenClaw 2026.9 keeps of each end: three quarters
// and one quarter of what its notice leaves of the limit.
func keptEnds(size, limit int) (head, tail int) {
	const noticeUnits = 96 // without its three numbers
	for range 3 {
		room := max(limit-noticeUnits-len(fmt.Sprintf("%d%d%d", head, tail, size)), 0)
		head, tail = room*3/4, room/4
	}
	return head, tail
}

// measureStart counts as Claude Code does: without front matter, comments, or the space around the rest.
func (l Limit) measureStart(s source) (Load, []bool) {
	counted := countedByClaudeCode(s.lines)
	isCut := make([]bool, len(s.lines))
	lines, size := 0, 0
	for i, line := range counted {
		if line == "" {
			continue
		}
		// A lone CR ends no line there.
		if !s.usesCR || lines == 0 {
			lines++
		}
		size += units(line)
		// It cuts at a line feed, which need not fit itself.
		isCut[i] = lines > l.Lines || size-strings.Count(line, "\n") > l.Units
	}
	if size*l.Lines > lines*l.Units {
		return Load{Size: size, Limit: l.Units, Unit: "characters"}, isCut
	}
	return Load{Size: lines, Limit: l.Lines, Unit: "lines"}, isCut
}

// countedByClaudeCode returns the part of each line that counts, which may be none.
func countedByClaudeCode(lines []string) []string {
	counted := slices.Clone(lines)
	clear(counted[:frontMatterEnd(lines)])
	clearComments(counted)
	for i := range counted {
		counted[i] = strings.TrimLeftFunc(counted[i], unicode.IsSpace)
		if counted[i] != "" {
			break
		}
	}
	for i := range slices.Backward(counted) {
		counted[i] = trimEnd(counted[i])
		if counted[i] != "" {
			break
		}
	}
	return counted
}

// clearComments empties the comments that are blocks of their own, and the blank lines after them.
func clearComments(lines []string) {
	inCode := false
	for i := 0; i < len(lines); i++ {
		if strings.HasPrefix(lines[i], "```") || strings.HasPrefix(lines[i], "~~~") {
			inCode = !inCode
		}
		if inCode || !strings.HasPrefix(strings.TrimLeft(lines[i], " "), "<!--") {
			continue
		}
		length := slices.IndexFunc(lines[i:], func(line string) bool { return strings.Contains(line, "-->") })
		if length < 0 {
			return
		}
		last := i + length
		_, rest, _ := strings.Cut(lines[last], "-->")
		clear(lines[i:last])
		lines[last] = rest
		i = last
		for ; last < len(lines) && isBlank(lines[last]); last++ {
			lines[last] = ""
		}
	}
}
