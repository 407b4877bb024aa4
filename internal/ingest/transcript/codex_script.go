package transcript

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lcmd/internal/text/lazy"
	"lcmd/store"
)

// readStep returns the call and the result of a command or patch that a script has made.
// Newer models only write scripts, and only events tell what those did.
func (r *codexReader) readStep(m Message, event object) []Message {
	step := event.object("item")
	// A rollout in the older layout has this event for a patch, and none for a command.
	if kindOf(event) == "patch_apply_end" {
		step = event
	}
	id := step.name("id", "call_id")
	// The other events repeat a call of the model's, under its id.
	if !strings.HasPrefix(id, "exec-") || step.get("status").Str == "in_progress" {
		return nil
	}
	var call Block
	switch kindOf(step) {
	case "commandexecution":
		call = callBlock(id, "shell", `{"command":`+cmp.Or(step.get("command").Raw, "[]")+"}")
	case "filechange", "patch_apply_end":
		call = callBlock(id, "apply_patch", outlineOfPatch(step.object("changes")))
	default:
		return nil
	}
	result := m
	result.CallID = id
	result.Failed = step.get("status").Str != "completed" && !step.get("success").Bool()
	output := cmp.Or(step.text("aggregated_output"), step.text("stdout")+step.text("stderr"))
	r.stepOutputs = append(r.stepOutputs, Digest(output))
	if step.get("status").Str == "declined" {
		output = cmp.Or(output, "rejected by user")
	} else {
		output = withStatus(output, step.name("exit_code"))
	}
	return append(m.saying(store.RoleAssistant, call), result.saying(store.RoleTool, TextBlock(output))...)
}

// scriptArgument matches an argument that a script gives as a plain string.
var scriptArgument = lazy.Compile(`[{,]\s*"?(cmd|workdir)"?:\s*("(?:[^"\\]|\\.)*")\s*`)

// soleCommand returns the input of the command that a script starts with, if it calls no other tool.
func soleCommand(script string) string {
	before, rest, _ := strings.Cut(script, "await tools.exec_command(")
	if strings.Contains(before, "{") || strings.Count(script, "tools.") != 1 {
		return ""
	}
	input := map[string]string{}
	for _, at := range scriptArgument().FindAllStringSubmatchIndex(rest, 2) {
		if strings.IndexAny(rest[at[1]:], ",}") == 0 {
			input[rest[at[2]:at[3]]] = gjson.Parse(rest[at[4]:at[5]]).Str
		}
	}
	if input["cmd"] == "" {
		return ""
	}
	encoded, _ := json.Marshal(input) // strings always encode
	return string(encoded)
}

// unrecordedStep returns the call and the result of a script's sole command, if no event has told of it.
// Most scripts print only the output, so that the exit status is lost.
func (r *codexReader) unrecordedStep(m, ofScript Message) []Message {
	const headingAndOutput = 2
	if r.command == "" || ofScript.CallID != r.script || r.stepOutputs != nil ||
		ofScript.Failed || len(ofScript.Blocks) != headingAndOutput {
		return nil
	}
	output, status := stepOutput(ofScript.Blocks[1].Text)
	r.stepOutputs = []string{Digest(output)}
	result := m
	result.CallID = "exec-" + r.script
	result.Failed = isBadStatus(status)
	output = withStatus(output, cmp.Or(status, "unknown"))
	call := callBlock(result.CallID, "exec_command", r.command)
	return append(m.saying(store.RoleAssistant, call), result.saying(store.RoleTool, TextBlock(output))...)
}

// stepOutput reads what a script has printed of a step, bare or as JSON. The exit status may be empty.
func stepOutput(printed string) (output, status string) {
	if !strings.HasPrefix(printed, `{"chunk_id"`) {
		return printed, ""
	}
	step := objectOf(gjson.Parse(printed))
	return step.text("output"), step.name("exit_code")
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

// withoutStepOutputs leaves out what a script has printed of its steps, as each step has it.
func (r *codexReader) withoutStepOutputs(result Message) Message {
	result.Blocks = slices.DeleteFunc(result.Blocks, func(b Block) bool {
		printed, _ := stepOutput(b.Text)
		return b.Text != "" && slices.Contains(r.stepOutputs, Digest(printed))
	})
	r.stepOutputs = nil
	return result
}
