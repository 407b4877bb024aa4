package ledger

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/message"
)

// Action is a call that is no edit, commit or check: a push, a message sent, a ticket filed, a command that failed.
type Action struct {
	Origin
	Call   string
	Failed bool
	// Detail is the error, or the address of what was made.
	Detail string
}

func actionOf(call string, result message.Passage, hasFailed bool) Action {
	const searchedForLink = 400
	action := Action{Origin: OriginOf(result), Call: call, Failed: hasFailed}
	if action.Failed {
		action.Detail = causeIn(result.Text)
	} else if len(result.Text) <= searchedForLink && link().FindString(result.Text) == lastLine(result.Text) {
		action.Detail = detail(lastLine(result.Text))
	}
	return action
}

// causeIn returns the words of an output that say why its call failed.
func causeIn(output string) string {
	return detail(cmp.Or(errorInJSON(output), failureIn(output), lastWords(output)))
}

// lastWords returns the last line of an output that is more than its exit status.
func lastWords(output string) string {
	for _, line := range slices.Backward(strings.Split(output, "\n")) {
		if line != message.NoOutput && strings.ContainsFunc(line, unicode.IsLetter) && !badStatus().MatchString(line) {
			return line
		}
	}
	return ""
}

// addAction keeps the last outcome of a call.
func (w *Work) addAction(action Action) {
	w.dropAction(action.Call)
	w.Actions = appendNewest(w.Actions, action)
}

func (w *Work) addLook(call Call, result message.Passage) {
	if !isError(result) {
		w.looks = newestLooks(append(w.looks, Action{Origin: OriginOf(result), Call: call.Gist()}))
	}
}

func newestLooks(looks []Action) []Action { return looks[max(len(looks)-shownActions, 0):] }

// RenderMinor tells what was last run or read, for a stretch of which there is nothing else to tell.
func (w *Work) RenderMinor() string {
	var ran []Action
	for _, call := range w.routine {
		ran = append(ran, Action{Call: call})
	}
	l := newList("Ran", ran, shownActions)
	if ran == nil {
		l = newList("Only looked, lastly with", w.looks, shownActions)
	}
	var b strings.Builder
	l.write(&b)
	return b.String()
}

// addRoutine notes that a command worked which is worth telling only if it fails.
func (w *Work) addRoutine(call string) {
	w.dropAction(call)
	w.routine = appendNewest(w.routine, call)
}

func (w *Work) dropAction(call string) {
	w.Actions = slices.DeleteFunc(w.Actions, func(earlier Action) bool { return earlier.Call == call })
}
