package memoryfile

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
)

// Limit is how much of a file its host loads at the start of a session.
type Limit struct {
	// Units is OpenClaw's limit in UTF-16 units. It keeps both ends of a longer file.
	Units int
	// Lines and Bytes are Claude Code's. It keeps the start.
	Lines, Bytes int
}

// ClaudeCode is the limit on Claude Code's memory index.
var ClaudeCode = Limit{Lines: 200, Bytes: 25_000}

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
	// Size and Limit are in Unit: characters, lines or bytes, whichever is nearest its limit.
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
	for _, wanted := range []bool{true, false} {
		for i, line := range d.lines {
			if isCut[i] && isRule[i] == wanted && !isBlank(line) {
				load.Cut = append(load.Cut, CutLine{i + 1, trimEnd(line), wanted})
			}
		}
	}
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

// measureStart leaves out front matter and comments, which Claude Code does not count.
func (l Limit) measureStart(s source) (Load, []bool) {
	isCut := make([]bool, len(s.lines))
	lines, bytes, inComment := 0, 0, false
	end := len(s.lines)
	for end > 0 && isBlank(s.lines[end-1]) {
		end--
	}
	for i := frontMatterEnd(s.lines); i < end; i++ {
		line := strings.TrimSpace(s.lines[i])
		if inComment || strings.HasPrefix(line, "<!--") {
			inComment = !strings.Contains(line, "-->")
			continue
		}
		lines, bytes = lines+1, bytes+len(s.lines[i])
		isCut[i] = lines > l.Lines || bytes > l.Bytes
	}
	if bytes*l.Lines > lines*l.Bytes {
		return Load{Size: bytes, Limit: l.Bytes, Unit: "bytes"}, isCut
	}
	return Load{Size: lines, Limit: l.Lines, Unit: "lines"}, isCut
}
