package memoryfile

import (
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

var (
	// A task that is struck out, ticked or both, and what follows it.
	crossedOff = lazy.Compile(`^(?P<tick>\[[xX]\] |[✅✔✓☑]\x{FE0F}? ?)?(?:~~(?P<struck>[^~]+)~~|(?P<plain>[^~(—–]+))(?P<rest>.*)$`)
	// What would be lost with a task: code, an address, a path, a time or a long number.
	exactValue   = lazy.Compile("[`/@=]|\\w\\.\\w|\\d:\\d|\\d{3}")
	afterthought = lazy.Compile(`[:→]|, `)
)

// isFinishedTask recognizes a one-off task that is marked as done, and says nothing more.
func isFinishedTask(n *node) bool {
	if !n.isTicked() && !strings.HasPrefix(n.text, "~~") && !doneMark().MatchString(n.text) {
		return false
	}
	parts := namedGroups(crossedOff, withoutDates(n.text))
	if parts == nil || !saysOnlyDone(parts["rest"]) || n.under(sequenceHeadings) {
		return false
	}
	isTicked := parts["tick"] != ""
	if struck := parts["struck"]; struck != "" {
		return (isTicked || doneMark().MatchString(parts["rest"])) && isOneOff(struck)
	}
	// A tick alone may also record how things are set up.
	task := withoutDoneWords(parts["plain"])
	isOnTaskList := n.under(tasksHeadings) || n.parent.level > 0 && doneMark().MatchString(n.parent.text) || dateIn(n.text) != ""
	return isTicked && isOnTaskList && isOneOff(task) && !exactValue().MatchString(task) && !givesSetting(task)
}

var closingDone = lazy.Compile(`(?i)(?:[-:, ]|[✅✔✓☑]\x{FE0F}?|\b(?:done|completed?|finished|on)\b)*$`)

func withoutDoneWords(task string) string {
	return strings.Trim(closingDone().ReplaceAllString(task, ""), " :-")
}

func saysOnlyDone(text string) bool {
	return all(prose.LowerWords(text), func(word string) bool { return word == "on" || doneMark().MatchString(word) || word == emojiStyle })
}

// emojiStyle follows some ticks, and counts as a mark on a letter.
const emojiStyle = "\uFE0F"

func isOneOff(task string) bool {
	return !remark().MatchString(task) && !afterthought().MatchString(task) && !recurrences.In(task)
}

// givesSetting recognizes "Switch the bank to Fjord" and "Backups encrypted", which may be the only word on how things are.
func givesSetting(task string) bool {
	words := prose.LowerWords(task)
	if len(words) == 0 {
		return true
	}
	changes := slices.Contains(roots(changeVerbs), prose.Stem(words[0])) || directives.Is(words[0])
	last := words[len(words)-1]
	endsInState := len(words) > 1 && (isPastTense(last) || polarityWords.Is(last))
	return changes || endsInState || slices.ContainsFunc(words[1:], copulas.Is)
}
