package ledger

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lcmd/internal/message"
	"lcmd/internal/text/lazy"
)

// Task is an entry of the list that the agent keeps with its host's tools.
type Task struct {
	Origin
	// Text is empty if the task was made in an earlier stretch.
	Text     string
	IsClosed bool

	// id is the host's, which counts anew in each session. The tasks of a whole list have none.
	id string
}

const taskTokens = 30

var newTaskID = lazy.Compile(`#(\w+)`)

func (r *reader) addPlan(call Call, result message.Passage) {
	origin := OriginOf(result)
	if list := call.Argument("todos", "plan"); list != "" {
		var tasks []Task
		for _, item := range gjson.Parse(list).Array() {
			text := cmp.Or(item.Get("content").Str, item.Get("step").Str, item.Get("description").Str)
			tasks = append(tasks, Task{Origin: origin, Text: clip(text, taskTokens), IsClosed: isClosed(item.Get("status").Str)})
		}
		r.setTasks(tasks)
		return
	}
	task := Task{Origin: origin, Text: clip(call.Argument("subject"), taskTokens), IsClosed: isClosed(call.Argument("status"))}
	task.id = strings.Clone(cmp.Or(call.Argument("taskId"), firstGroup(newTaskID().FindStringSubmatch(result.Text))))
	if task.id != "" && (task.Text != "" || call.Argument("status") != "") {
		r.addTask(task)
	}
}

func isClosed(status string) bool {
	return slices.Contains([]string{"completed", "done", "cancelled", "canceled", "skipped", "deleted"}, status)
}

func (w *Work) setTasks(tasks []Task) {
	w.Tasks = tasks
	w.hasTaskList = true
}

// addTask adds a task, or updates the one with its id.
func (w *Work) addTask(task Task) {
	at := slices.IndexFunc(w.Tasks, func(known Task) bool { return task.id != "" && known.id == task.id && known.Session == task.Session })
	if at < 0 {
		w.Tasks = appendNewest(w.Tasks, task)
		return
	}
	task.Text = cmp.Or(task.Text, w.Tasks[at].Text)
	w.Tasks[at] = task
}

// OpenTasks returns the tasks that are known and not closed.
func (w *Work) OpenTasks() []Task {
	return slices.DeleteFunc(slices.Clone(w.Tasks), func(t Task) bool { return t.IsClosed || t.Text == "" })
}
