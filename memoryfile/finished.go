package memoryfile

import (
	"slices"
	"strings"

	"lcmd/internal/text/lazy"
	"lcmd/internal/text/prose"
)

var (
	// A task that is struck out, ticked or both, and what follows it.
	crossedOff = lazy.Compile(`^(?P<tick>\[[xX]\] |[✅✔✓☑]\x{FE0F}? ?|(?i:done): )?` +
		`(?:~~(?i:to-?do: )?(?P<struck>[^~]+)~~|(?P<plain>[^~(—–✅✔✓☑]+))(?P<rest>.*)$`)
	// What would be lost with a task: code, an address, a path, a time or a long number.
	exactValue   = lazy.Compile("[`/@=]|\\w\\.\\w|\\d:\\d|\\d{3}")
	afterthought = lazy.Compile(`[:→]|, `)
)

// isFinishedTask recognizes a one-off task that is marked as done, and says nothing more.
func isFinishedTask(n *node) bool {
	if !n.isTicked() && !saysDone(n.text) {
		return false
	}
	parts := namedGroups(crossedOff, withoutDates(n.text))
	if parts == nil || !saysOnlyDone(parts["rest"]) || n.under(sequenceHeadings) {
		return false
	}
	if parts["tick"] == "" && !saysDone(parts["rest"]) {
		return false
	}
	if struck := parts["struck"]; struck != "" {
		return isOneOff(struck)
	}
	// What is not struck out may also record how things are set up.
	task := withoutDoneWords(parts["plain"])
	return isOnTaskList(n) && isOneOff(task) && !exactValue().MatchString(task) && !givesSetting(task)
}

func isOnTaskList(n *node) bool {
	hasBoxAndDate := n.isTicked() && dateIn(n.text) != ""
	return hasBoxAndDate || n.under(tasksHeadings) || n.isTicked() && doneMark().MatchString(n.parent.text)
}

var closingDone = lazy.Compile(`(?i)(?:[-:, ]|[✅✔✓☑]\x{FE0F}?|\b(?:done|completed?|finished|on)\b)*$`)

func withoutDoneWords(task string) string {
	return strings.Trim(closingDone().ReplaceAllString(task, ""), " :-")
}

func saysOnlyDone(text string) bool {
	return all(prose.LowerWords(text), func(word string) bool { return word == "on" || saysDone(word) })
}

func saysDone(text string) bool { return doneMark().MatchString(text) || doneWords.In(text) }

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
