package summarize

import (
	"slices"
	"strings"

	"lcmd/internal/ledger"
	"lcmd/internal/text/prose"
	"lcmd/internal/text/term"
)

// priority orders candidates before their scores do.
type priority int

const (
	optional priority = iota
	// update may replace something in a summary that is being written at the same time.
	update
	// asked is the rest of what the user said at work.
	asked
	// binding is a veto, a rule, or an exact value that the user gave.
	binding
	// replacing gives a new value to something that an earlier summary has an old one for, unless both are the assistant's.
	replacing
)

// A value is a reading, such as a timing, if more sentences than this give one between the same words.
const mostAlike = 3

func (c *candidate) priorityAmong(alike int) priority {
	switch {
	case c.source == vetoed, c.source == inherited, c.isSetting(alike), c.source > pasted && c.isRule():
		return binding
	case c.isRoutine:
		return optional
	case c.source == requested && (c.position > 0 || !c.isLastOfBlock || c.saysSomething()):
		return asked
	case c.mayBeUpdate(alike):
		return update
	}
	return optional
}

// markRoutine marks the quotes that repeat a pattern, if a good part of all do. In any long text a few seem to.
func (r *ranking) markRoutine(frames map[[2]*feature]int) {
	var routine []*candidate
	for i := range r.candidates {
		if c := &r.candidates[i]; c.repeatsAPattern(frames[c.frame]) {
			routine = append(routine, c)
		}
	}
	for _, c := range routine {
		c.isRoutine = 4*len(routine) > len(r.candidates)
	}
}

// repeatsAPattern holds for a sentence of a kind that comes again and again, as in a job's daily report: it has no word of its own.
func (c *candidate) repeatsAPattern(alike int) bool {
	const fewestWords, fewestUses = 5, 6
	hasOwnValue := c.value != nil && (alike <= mostAlike || c.value.Class == term.Value)
	if len(c.features) < fewestWords || hasOwnValue {
		return false
	}
	return !c.hasAny(func(f *feature) bool { return !f.IsExact() && f.weight > 0 && f.quotes < fewestUses })
}

// mayBeUpdate holds for a short, plain statement with a value or a change: "The dentist is on Thursday now."
func (c *candidate) mayBeUpdate(alike int) bool {
	const longest, longestChoice = 24, 16
	if c.weight == 0 || c.cost > longest || prose.IsQuestion(c.text) || !c.hasAny((*feature).isSubject) {
		return false
	}
	if c.value != nil {
		return alike <= mostAlike && (c.isChat() || c.source == concluded && isPlainValue(c.value.Term))
	}
	tellsOfChange := c.cues.hasAny(changeCue) && !c.cues.hasAny(courtesyCue|listenerCue)
	return c.isChat() && (tellsOfChange || c.opensWithChoice() && !strings.HasSuffix(c.text, "!") && c.cost <= longestChoice)
}

func (c *candidate) hasAny(is func(*feature) bool) bool { return slices.ContainsFunc(c.features, is) }

// saysSomething is false for "hi" and "please continue".
func (c *candidate) saysSomething() bool {
	return ledger.IsRefusal(c.text) || c.hasAny(func(f *feature) bool { return f.weight > 0 })
}

// firmness puts what the user has surely set ahead of a chat's remark that happens to have a number or a word of change.
func (c *candidate) firmness() float64 {
	const firm = 4
	setsValue := c.value != nil && (c.value.Class == term.Value || c.cues.hasAny(bindingCues))
	if c.source >= requested || c.isUsers() && setsValue {
		return firm
	}
	return 1
}

// isSetting reports whether a quote gives something an exact value.
func (c *candidate) isSetting(alike int) bool {
	if c.value == nil || c.weight == 0 || prose.IsQuestion(c.text) {
		return false
	}
	isDecided := c.cues.hasAny(bindingCues | taskCue)
	if c.source > pasted {
		return c.value.Class == term.Value || isDecided || alike <= mostAlike
	}
	return c.source != relayed && c.source != concluded && c.value.Class == term.Value && isDecided
}

// isRule passes over a chat's "Always good to hear from you!".
func (c *candidate) isRule() bool {
	isPleasantry := c.isChat() && c.cues.hasAny(courtesyCue)
	return !isPleasantry && ledger.IsRule(c.text)
}
