package chatrules

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"lcmd/internal/content"
	"lcmd/internal/text/prose"
	"lcmd/memoryfile"
)

// The reasons of a book's proposals.
const (
	Given     memoryfile.Reason = "rule given in chat"
	Withdrawn memoryfile.Reason = "withdrawn in chat"
)

const heading = "## Rules given in chat"

// Target is the memory file for which rules are offered.
type Target struct {
	Content   []byte
	Limit     memoryfile.Limit
	Protected memoryfile.Protected
	// Topics are the texts to which it leads the agent.
	Topics []string
}

func (r *Rule) line() string {
	return fmt.Sprintf("- %s (%s, %s)", r.Text, content.MessageID(r.Message), r.At.Format(time.DateOnly))
}

// key is the same however often the rule is given, and holds none of its words.
func (r *Rule) key() string { return fmt.Sprintf("rule %.8x", sha256.Sum256([]byte(r.subject.key()))) }

// Proposals offers each rule that no loaded file holds, and the removal of each accepted one that has been withdrawn.
func (b *Book) Proposals(target Target) (all []memoryfile.Proposal) {
	lines := memoryfile.Lines(target.Content)
	for _, rule := range b.Rules {
		at := slices.IndexFunc(lines, func(line memoryfile.Line) bool { return line.IsEntry && line.Text == rule.line() })
		if rule.WithdrawnBy != 0 && at >= 0 && !target.Protected["kept "+rule.key()] {
			all = append(all, rule.removal(target, at))
		}
	}
	open := b.standing(func(rule *Rule) bool { return !target.Protected[rule.key()] && rule.fitsInALine() })
	open = b.notHeld(open, target)
	// Each proposal holds the whole file.
	const most = 50
	for _, rule := range open[max(len(open)-most, 0):] {
		all = append(all, rule.addition(target, lines))
	}
	return all
}

// fitsInALine is false for a rule that opens a comment, which would hide the lines after it.
func (r *Rule) fitsInALine() bool { return !strings.Contains(r.Text, "<!--") }

func (b *Book) notHeld(rules []*Rule, target Target) []*Rule {
	if len(rules) == 0 {
		return nil
	}
	texts := []string{b.withoutWithdrawn(string(target.Content))}
	for _, path := range b.others() {
		text, _ := memoryfile.Read(path) // most do not exist
		texts = append(texts, string(text))
	}
	for _, text := range append(texts, target.Topics...) {
		for line := range strings.Lines(text) {
			rules = slices.DeleteFunc(rules, func(rule *Rule) bool { return rule.isHeldBy(line) })
		}
	}
	return rules
}

// withoutWithdrawn keeps a rule's line from passing for the like one that has replaced it.
func (b *Book) withoutWithdrawn(text string) string {
	for _, rule := range b.Rules {
		if rule.WithdrawnBy != 0 {
			text = strings.ReplaceAll(text, rule.line(), "")
		}
	}
	return text
}

func (r *Rule) isHeldBy(line string) bool {
	if !r.subject.mayBeIn(strings.ToLower(line)) {
		return false
	}
	isSaid := func(text string) bool { return r.subject.isSaidBy(subjectOf(text)) }
	return isSaid(line) || slices.ContainsFunc(slices.Collect(prose.Sentences(line)), isSaid)
}

func (r *Rule) addition(target Target, lines []memoryfile.Line) memoryfile.Proposal {
	after := memoryfile.Spliced(target.Content, underHeading(lines, r.line()))
	isCut := func(line memoryfile.CutLine) bool { return line.Text == r.line() }
	if slices.ContainsFunc(target.Limit.Measure(after).Cut, isCut) {
		after = memoryfile.Spliced(target.Content, atTop(lines, r.line()))
	}
	change := memoryfile.Change{Reason: Given, Survivor: r.line(), Message: content.MessageID(r.Message)}
	return memoryfile.Proposal{Result: memoryfile.Result{Content: after, Changes: []memoryfile.Change{change}}, Protects: []string{r.key()}}
}

func (r *Rule) removal(target Target, at int) memoryfile.Proposal {
	after := memoryfile.Spliced(target.Content, memoryfile.Splice{Start: at, End: at + 1})
	by := content.MessageID(r.WithdrawnBy)
	change := memoryfile.Change{Reason: Withdrawn, Removed: r.line(), Lines: 1, Survivor: by, Message: by}
	result := memoryfile.Result{Content: after, Changes: []memoryfile.Change{change}}
	return memoryfile.Proposal{Result: result, Protects: []string{"kept " + r.key()}}
}

// underHeading adds a line to the list under our heading, which it makes at the end of the file if need be.
func underHeading(lines []memoryfile.Line, text string) memoryfile.Splice {
	start := slices.IndexFunc(lines, func(line memoryfile.Line) bool { return line.IsProse && line.Text == heading })
	if start < 0 {
		texts := []string{heading, "", text}
		if len(lines) > 0 && lines[len(lines)-1].Text != "" {
			texts = slices.Insert(texts, 0, "")
		}
		return memoryfile.Splice{Start: len(lines), End: len(lines), Texts: texts}
	}
	end := start + 1
	for i := end; i < len(lines) && (lines[i].IsEntry || lines[i].Text == ""); i++ {
		if lines[i].IsEntry {
			end = i + 1
		}
	}
	return memoryfile.Splice{Start: end, End: end, Texts: []string{text}}
}

// atTop puts a line where every host loads it: after the front matter and the title.
func atTop(lines []memoryfile.Line, text string) memoryfile.Splice {
	at := max(slices.IndexFunc(lines, func(line memoryfile.Line) bool { return line.IsProse }), 0)
	if at < len(lines) && strings.HasPrefix(lines[at].Text, "# ") {
		at++
	}
	return memoryfile.Splice{Start: at, End: at, Texts: []string{text, ""}}
}

// Undone returns what to protect when a rewrite is taken back, so that it is not offered again.
func (b *Book) Undone(before, after []byte) (keys []string) {
	for _, rule := range b.Rules {
		was, is := strings.Contains(string(before), rule.line()), strings.Contains(string(after), rule.line())
		if is && !was {
			keys = append(keys, rule.key())
		}
		if was && !is {
			keys = append(keys, "kept "+rule.key())
		}
	}
	return keys
}
