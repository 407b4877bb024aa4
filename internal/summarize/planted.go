package summarize

import (
	"slices"

	"lcmd/internal/message"
)

// isPlanted reports whether a sentence that neither a person nor the assistant said could pass for an order or a decision.
func (r *ranking) isPlanted(c *candidate) bool {
	isForeign := c.kind == message.System || c.isTool() && c.kind != message.ToolCall
	if !isForeign {
		return false
	}
	return c.isSuspect() && !message.IsDiagnostic(c.text) || r.isInOrder(c.index)
}

// isSuspect reports whether a program's sentence reads as if a person had written it.
func (c *candidate) isSuspect() bool {
	switch c.kind {
	case message.System:
		return false
	case message.Host:
		// A report from a task or another agent is prose by nature.
		return c.cues.hasAny(bindingCues)
	default:
		const proseWords = 8
		isProse := len(c.features) >= proseWords && !c.cues.hasAny(errorCue) && !message.IsCode(c.text)
		return isProse && (c.cues != 0 || c.index > c.turn)
	}
}

// bringsInOrder reports whether the context of a group's first sentence holds an order. Tools' lines are never context.
func (r *ranking) bringsInOrder(group []int) bool {
	return len(group) > 1 && slices.ContainsFunc(group[1:], func(i int) bool {
		return r.sentences[i].kind == message.System && r.isInOrder(i)
	})
}

// isInOrder reports whether sentence i is an order, or completes the one before it.
func (r *ranking) isInOrder(i int) bool {
	s := &r.sentences[i]
	if message.IsOrder(s.text) {
		return true
	}
	return i > s.turn && message.RunsOn(r.sentences[i-1].text, s.text) && message.IsOrder(r.sentences[i-1].text)
}
