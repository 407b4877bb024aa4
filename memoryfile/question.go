package memoryfile

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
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
const Schema = `{"type":"object","additionalProperties":false,"required":["findings"],"properties":{"findings":{"type":"array","maxItems":30,"items":{
"type":"object","additionalProperties":false,"required":["remove","keep","kind"],"properties":{
"remove":{"type":"integer"},"keep":{"type":"integer"},"kind":{"enum":["paraphrase","subsumed","stale","contradiction","changelog","empty"]}}}}}}`

var reasonsByKind = map[string]Reason{
	"paraphrase": SaidAgain, "subsumed": SaidAgain, "stale": Outdated, "changelog": Outdated, "contradiction": Contradiction, "empty": NoContent,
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
	const longestLine = 150
	d := parse(content)
	texts := map[*node]string{}
	cost := func(n *node) int {
		if _, ok := texts[n]; !ok && n != d.root {
			// A secret is known as it is written, which normalizing may change.
			text := n.statement()
			if raw := d.verbatim(n.first, n.ownEnd); mask(raw) != raw {
				text = normalize(prose.WithoutBullet(strings.TrimLeft(mask(raw), "# ")))
			}
			texts[n], _ = tokens.Cut(text, min(longestLine, limit/8))
		}
		return tokens.Estimate(texts[n]) + 3
	}
	// Two private lines look alike to the model, though they differ.
	isWithheld := func(n *node) bool {
		cost(n)
		return strings.Contains(texts[n], withheld)
	}
	var updates, others []*node
	room := limit
	for _, n := range slices.Backward(d.nodes) {
		switch {
		case !n.isAddressable(), isWithheld(n):
		case room > limit*2/3 && (changeVerb().MatchString(n.text) || n.under(updatesHeadings)):
			updates, room = append(updates, n), room-cost(n)-cost(n.parent)
		default:
			others = append(others, n)
		}
	}
	if len(updates)+len(others) < 2 {
		return nil
	}
	slices.Reverse(others)
	var questions []Question
	for {
		shown := map[*node]bool{}
		size := 0
		show := func(n *node) {
			for ; n != d.root && !shown[n]; n = n.parent {
				shown[n], size = true, size+cost(n)
			}
		}
		for _, n := range updates {
			show(n)
		}
		for first := true; len(others) > 0 && (first || size+cost(others[0])+cost(others[0].parent) <= limit); first, others = false, others[1:] {
			show(others[0])
		}
		questions = append(questions, newQuestion(shown, texts))
		if len(others) == 0 {
			return questions
		}
	}
}

func newQuestion(shown map[*node]bool, texts map[*node]string) Question {
	var nodes []*node
	for n := range shown {
		nodes = append(nodes, n)
	}
	slices.SortFunc(nodes, func(a, b *node) int { return a.first - b.first })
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
