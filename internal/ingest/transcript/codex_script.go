package transcript

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lcmd/store"
)

// readStep returns the call and the result of a command or patch that a script has made.
// Newer models only write scripts, and only events tell what those did.
func (r *codexReader) readStep(m Message, step object) []Message {
	id := step.name("id")
	// The other events repeat a call of the model's, under its id.
	if !strings.HasPrefix(id, "exec-") || step.get("status").Str == "in_progress" {
		return nil
	}
	var call Block
	switch kindOf(step) {
	case "commandexecution":
		call = callBlock(id, "shell", `{"command":`+cmp.Or(step.get("command").Raw, "[]")+"}")
	case "filechange":
		call = callBlock(id, "apply_patch", outlineOfPatch(step.object("changes")))
	default:
		return nil
	}
	result := m
	result.CallID = id
	result.Failed = step.get("status").Str != "completed"
	output := cmp.Or(step.text("aggregated_output"), step.text("stdout")+step.text("stderr"))
	r.stepOutputs = append(r.stepOutputs, Digest(output))
	if step.get("status").Str == "declined" {
		output = cmp.Or(output, "rejected by user")
	} else {
		output = withStatus(output, step.name("exit_code"))
	}
	return append(m.saying(store.RoleAssistant, call), result.saying(store.RoleTool, TextBlock(output))...)
}

var patchHeadings = map[string]string{"add": "Add File", "update": "Update File", "delete": "Delete File"}

// outlineOfPatch returns a call's input that names the files. The script has the changes themselves.
func outlineOfPatch(changes object) string {
	var patch strings.Builder
	for _, change := range changes {
		patch.WriteString("*** " + patchHeadings[change.value.Get("type").Str] + ": " + change.key + "\n")
		if target := change.value.Get("move_path").Str; target != "" {
			patch.WriteString("*** Move to: " + target + "\n")
		}
	}
	input, _ := json.Marshal(map[string]string{"input": "*** Begin Patch\n" + patch.String() + "*** End Patch"}) // a string always encodes
	return string(input)
}

// withoutStepOutputs leaves out what a script has printed of its steps, bare or as JSON, as each step has it.
func (r *codexReader) withoutStepOutputs(result Message) Message {
	result.Blocks = slices.DeleteFunc(result.Blocks, func(b Block) bool {
		printed := b.Text
		if output := gjson.Get(printed, "output"); strings.HasPrefix(printed, `{"chunk_id"`) {
			printed = textOf(output)
		}
		return b.Text != "" && slices.Contains(r.stepOutputs, Digest(printed))
	})
	r.stepOutputs = nil
	return result
}
