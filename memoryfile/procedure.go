package memoryfile

import (
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

// unitsOf groups the blocks that move or stay together: a procedure from its lead-in to
// its last step and what that leads, and a rule or a comment with all that it introduces.
func (m *mover) unitsOf(parent *node) (units [][]*node) {
	blocks := parent.children
	lastStep := -1
	for i, n := range blocks {
		if m.isStep(n) {
			lastStep = i
		}
	}
	for start := 0; start < len(blocks); {
		end := m.endOfUnit(blocks, start)
		if slices.ContainsFunc(blocks[start:end], m.isStep) {
			end = max(end, lastStep+1)
			for end < len(blocks) && blocks[end].kind == opaque {
				end++
			}
		}
		units = append(units, blocks[start:end])
		start = end
	}
	return units
}

func (m *mover) endOfUnit(blocks []*node, start int) int {
	if first := blocks[start]; first.kind == label && len(first.children) == 0 && m.holdOnHeading(first) != "" {
		return start + 1 + len(first.labelsBelow())
	}
	governs := m.governs(blocks[start])
	end := start + 1
	for end < len(blocks) && blocks[end].level == 0 {
		isLed := blocks[end-1].leads && blocks[end].kind != item
		if !isLed && !governs {
			break
		}
		end++
	}
	return end
}

// governs reports whether n stays, and keeps the blocks after it up to the next heading.
func (m *mover) governs(n *node) bool {
	return n.level == 0 && (n.leads || m.isComment(n)) && m.holdWithin([]*node{n}) != ""
}

var (
	doneMark = lazy.Compile(`(?i)[✅✔✓☑]|\b(?:done|completed?|finished)\b|完成|完了`)
	stress   = lazy.Compile(`[!！❗‼🔴🛑📌]|\p{Lu}{6}|\p{Lu}{3} \p{Lu}{4}`)
	// The ways to number a step that Markdown does not know.
	stepNumber = lazy.Compile(`(?i)^(?:\d\d?[.)] |\d\d?[、）]|[(（]\d\d?[)）]|[①-⑳]|\d\x{FE0F}|\pL+ \d\d?[:.] |第.{1,2}步)`)
	// A step that is ticked, or opens with a verb in the past. "Feed" and "Embed" are not.
	reportedStep = lazy.Compile(`^\s*\d+[.)] +\**(?:[✅✔✓☑]|\p{Lu}\pL+[^\PLeb]ed )`)
)

// isStressed recognizes a warning in any language by its capitals or its marks.
func isStressed(heading string) bool {
	return stress().MatchString(heading) && !doneMark().MatchString(heading)
}

// isStep reports whether n is numbered, and is not a chapter of the file.
func (d *document) isStep(n *node) bool {
	isChapter := n.kind == section && (n.parent == d.root || d.isTitle(n.parent))
	if n.kind == opaque || isChapter {
		return false
	}
	return n.kind == step || stepNumber().MatchString(n.text) && !monthName().MatchString(strings.Fields(n.text)[0])
}

// holdsNamedSteps reports whether n has numbered steps under a name. Its date then says when they were laid down.
// They are a day's work if the heading is a bare date or says "done", or if most of them tell what happened.
func (d *document) holdsNamedSteps(n *node) bool {
	steps, reports := 0, 0
	for _, child := range n.children {
		if !d.isStep(child) {
			continue
		}
		steps++
		if reportedStep().MatchString(child.text) {
			reports++
		}
	}
	return steps > 0 && 3*reports < 2*steps && !isBareDate(n.text) && !doneMark().MatchString(n.text) && !n.isPromotedSection()
}

// isBareDate reports whether a heading has no word but those of a date.
func isBareDate(heading string) bool {
	return heading != "" && all(prose.LowerWords(heading), func(word string) bool {
		return !strings.ContainsFunc(word, unicode.IsLetter) || isDatePart(word) || weekdays.Is(word)
	})
}

// isBulletedProcedure recognizes steps without numbers by two of three signs: a colon before them, several orders, and a rule among them.
func isBulletedProcedure(n *node) bool {
	orders := 0
	for _, child := range n.children {
		isOrder := imperatives.Starts(child.text) || directives.Starts(child.text)
		if child.kind == item && isOrder && !child.isUnfinished() && !doneMark().MatchString(child.text) {
			orders++
		}
	}
	followsColon := n.kind == label && strings.HasSuffix(n.text, ":")
	if orders > 1 && followsColon {
		return true
	}
	return (orders > 1 || followsColon) && slices.ContainsFunc(n.children, holdsRule)
}

func holdsRule(n *node) bool { return n.any((*node).isRule) }
