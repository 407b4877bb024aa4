package memoryfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"time"

	"lcmd/internal/text/markup"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/tokens"
)

// Question is one request to a model. Its schema leaves the model no way to write text.
type Question struct {
	Instructions, Text, Schema string
	// Read takes the answer, or says why it cannot.
	Read func(answer string) error
}

// Interview puts questions about a file to one model.
type Interview struct {
	// Ask makes a request, and hands its answer to Read.
	Ask func(Question) error
	// Limit is the most tokens of a question's text.
	Limit int
	// Mask hides secrets.
	Mask func(string) string
}

// withheld is what a mask leaves of private text.
const withheld = "[private]"

// errNoAnswer means that a model did not answer in the form that was asked for.
var errNoAnswer = errors.New("the answer is not the JSON that was asked for")

func decodeAnswer(answer string, into any) error {
	answer = markup.AfterReasoning(answer)
	start := max(strings.IndexByte(answer, '{'), 0)
	if json.NewDecoder(strings.NewReader(answer[start:])).Decode(into) != nil {
		return errNoAnswer
	}
	return nil
}

// sheet writes a file's lines as a model sees them.
type sheet struct {
	*document
	Interview
	now time.Time
	// longestLine is in tokens, and mostLines bounds the lines of one part.
	longestLine, mostLines int
	texts                  map[*node]string
}

func (i Interview) newSheet(d *document, now time.Time, longestLine, mostLines int) *sheet {
	return &sheet{document: d, Interview: i, now: now, longestLine: longestLine, mostLines: mostLines, texts: map[*node]string{}}
}

// whole returns n's own text on one line, masked.
func (s *sheet) whole(n *node) string {
	text := n.statement()
	// A secret is known as it is written, which normalizing may change.
	raw := s.verbatim(n.first, n.ownEnd)
	if masked := s.Mask(raw); masked != raw {
		text = normalize(prose.WithoutBullet(strings.TrimLeft(masked, "# ")))
	}
	return prose.OneLine(text)
}

func (s *sheet) text(n *node) string {
	if _, isKnown := s.texts[n]; !isKnown && n != s.root {
		s.texts[n], _ = tokens.Cut(s.whole(n), s.longestLine)
	}
	return s.texts[n]
}

func (s *sheet) cost(n *node) int {
	const lineNumber = 3
	return tokens.Estimate(s.text(n)) + lineNumber
}

// isShown reports whether a model may see n. Two private lines look alike to it, though they differ.
func (s *sheet) isShown(n *node) bool {
	return n.kind != divider && n.text != "" && !s.isComment(n) && !isPointer(n.text) && !strings.Contains(s.text(n), withheld)
}

// part is the lines of one question, by their numbers in the file.
type part map[int]*node

// room is the number of p's lines, rounded up so that a server sees few different schemas.
func (p part) room() int { return max(1<<bits.Len(uint(len(p))), 32) }

func (p part) listSchema() string {
	return fmt.Sprintf(`{"type":"array","maxItems":%d,"items":{"type":"integer"}}`, p.room())
}

// parts divides lines so that each part fits, with its headings and with the lines that stand in every part.
func (s *sheet) parts(inEvery, lines []*node) (parts []part) {
	for len(parts) == 0 || len(lines) > 0 {
		shown, size := part{}, 0
		show := func(n *node) {
			for ; n != s.root && shown[n.first+1] != n; n = n.parent {
				shown[n.first+1] = n
				size += s.cost(n)
			}
		}
		for _, n := range inEvery {
			show(n)
		}
		taken := 0
		for _, n := range lines {
			if taken == s.mostLines || taken > 0 && size+s.cost(n)+s.cost(n.parent) > s.Limit {
				break
			}
			show(n)
			taken++
		}
		parts = append(parts, shown)
		lines = lines[taken:]
	}
	return parts
}

func (s *sheet) write(p part) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Today is %s.\n\n", s.now.Format(time.DateOnly))
	for _, number := range slices.Sorted(maps.Keys(p)) {
		n := p[number]
		for parent := n.parent; parent.level == 0 && parent != s.root; parent = parent.parent {
			b.WriteString("  ")
		}
		fmt.Fprintf(&b, "[%d] ", number)
		if n.level > 0 {
			b.WriteString(strings.Repeat("#", n.level) + " ")
		}
		b.WriteString(s.text(n) + "\n")
	}
	return b.String()
}

// idsOfAll returns the ids of the chosen lines. Equal lines share an id, so it counts only if all of them are chosen.
func (d *document) idsOfAll(chosen map[*node]bool) map[string]bool {
	ids := map[string]bool{}
	for n := range chosen {
		if _, isKnown := ids[n.id()]; !isKnown {
			ids[n.id()] = all(d.nodesWith(n.id()), func(twin *node) bool { return chosen[twin] })
		}
	}
	maps.DeleteFunc(ids, func(_ string, areAll bool) bool { return !areAll })
	return ids
}
