package memoryfile

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lcmd/internal/text/markup"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/tokens"
)

// Instructions is the system prompt for a Question.
//
//go:embed instructions.txt
var Instructions string

// Schema is the JSON schema of an answer. It leaves a model no way to write text.
const Schema = `{"type":"object","additionalProperties":false,"required":["findings"],` +
	`"properties":{"findings":{"type":"array","maxItems":30,"items":{
"type":"object","additionalProperties":false,"required":["remove","keep","kind"],"properties":{
"remove":{"type":"integer"},"keep":{"type":"integer"},` +
	`"kind":{"enum":["paraphrase","subsumed","stale","contradiction","changelog","empty"]}}}}}}`

var reasonsByKind = map[string]Reason{
	"paraphrase":    SaidAgain,
	"subsumed":      SaidAgain,
	"stale":         Outdated,
	"changelog":     Outdated,
	"contradiction": Contradiction,
	"empty":         NoContent,
}

// Finding is a model's claim that one line makes another needless. It names the
// lines by id, so it holds for as long as both are in the file.
type Finding struct {
	Remove string `json:"remove"`
	Keep   string `json:"keep"`
	Reason Reason `json:"reason"`
}

// Question is a part of a file, with its statements numbered by line.
type Question struct {
	Text string
	ids  map[int]string
}

// isAddressable reports whether a model may point at n.
func (n *node) isAddressable() bool { return n.isFact() && !n.frozen && n.text != "" }

// withheld is what a mask leaves of private text.
const withheld = "[private]"

// Questions divides a file into parts of at most limit tokens. The file's
// updates stand in every part, since the facts that they change can be anywhere.
func Questions(content []byte, limit int, mask func(string) string) []Question {
	q := questioner{document: parse(content), limit: limit, mask: mask, texts: map[*node]string{}}
	updates, others := q.statements()
	if len(updates)+len(others) < 2 {
		return nil
	}
	var questions []Question
	for len(questions) == 0 || len(others) > 0 {
		var shown map[*node]bool
		shown, others = q.nextPart(updates, others)
		questions = append(questions, newQuestion(shown, q.texts))
	}
	return questions
}

type questioner struct {
	*document
	limit int
	mask  func(string) string
	texts map[*node]string
}

// text returns n as the model sees it: masked, and cut if it is long.
func (q *questioner) text(n *node) string {
	const longestLine = 150
	text, isKnown := q.texts[n]
	if isKnown || n == q.root {
		return text
	}
	text = n.statement()
	// A secret is known as it is written, which normalizing may change.
	raw := q.verbatim(n.first, n.ownEnd)
	if masked := q.mask(raw); masked != raw {
		text = normalize(prose.WithoutBullet(strings.TrimLeft(masked, "# ")))
	}
	q.texts[n], _ = tokens.Cut(text, min(longestLine, q.limit/8))
	return q.texts[n]
}

func (q *questioner) cost(n *node) int {
	const lineNumber = 3
	return tokens.Estimate(q.text(n)) + lineNumber
}

// statements returns the latest updates, up to a third of the limit, and all else in file order.
func (q *questioner) statements() (updates, others []*node) {
	room := q.limit
	for _, n := range slices.Backward(q.nodes) {
		// Two private lines look alike to the model, though they differ.
		if !n.isAddressable() || strings.Contains(q.text(n), withheld) {
			continue
		}
		if room > q.limit*2/3 && (changeVerb().MatchString(n.text) || n.under(updatesHeadings)) {
			updates = append(updates, n)
			room -= q.cost(n) + q.cost(n.parent)
		} else {
			others = append(others, n)
		}
	}
	slices.Reverse(others)
	return updates, others
}

// nextPart shows the updates and as many others as fit, at least one, each under its headings.
func (q *questioner) nextPart(updates, others []*node) (shown map[*node]bool, rest []*node) {
	shown = map[*node]bool{}
	size := 0
	show := func(n *node) {
		for ; n != q.root && !shown[n]; n = n.parent {
			shown[n] = true
			size += q.cost(n)
		}
	}
	for _, n := range updates {
		show(n)
	}
	for i, n := range others {
		if i > 0 && size+q.cost(n)+q.cost(n.parent) > q.limit {
			return shown, others[i:]
		}
		show(n)
	}
	return shown, nil
}

func newQuestion(shown map[*node]bool, texts map[*node]string) Question {
	nodes := slices.SortedFunc(maps.Keys(shown), func(a, b *node) int { return a.first - b.first })
	q := Question{ids: map[int]string{}}
	var b strings.Builder
	for _, n := range nodes {
		for p := n.parent; p.kind == item; p = p.parent {
			b.WriteString("  ")
		}
		if n.isAddressable() {
			q.ids[n.first+1] = n.id()
			fmt.Fprintf(&b, "[%d] %s\n", n.first+1, texts[n])
		} else {
			fmt.Fprintf(&b, "%s %s\n", strings.Repeat("#", max(n.level, 1)), texts[n])
		}
	}
	q.Text = b.String()
	return q
}

// Findings reads a model's answer. It drops findings that point at no numbered line.
func (q Question) Findings(answer string) ([]Finding, error) {
	answer = markup.AfterReasoning(answer)
	var parsed struct {
		Findings *[]struct {
			Remove, Keep int
			Kind         string
		}
	}
	start := max(strings.IndexByte(answer, '{'), 0)
	if err := json.NewDecoder(strings.NewReader(answer[start:])).Decode(&parsed); err != nil || parsed.Findings == nil {
		return nil, errors.New("the answer is not the JSON that was asked for")
	}
	var findings []Finding
	for _, f := range *parsed.Findings {
		finding := Finding{q.ids[f.Remove], q.ids[f.Keep], reasonsByKind[f.Kind]}
		if finding.Remove != "" && finding.Keep != "" && finding.Remove != finding.Keep && finding.Reason != "" {
			findings = append(findings, finding)
		}
	}
	return findings, nil
}
