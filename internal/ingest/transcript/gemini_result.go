package transcript

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"lcmd/internal/text/lazy"
	"lcmd/store"
)

// geminiBlocked starts the result of a command that the host would not run, which it records as a success.
const geminiBlocked = "Command injection detected:"

// These lines stand before and after a command's output. An old output is cut, and put in tags with the name of its file.
var (
	geminiMasked     = lazy.Compile(`(?s)^<tool_output_masked>\n(.*)\n\nOutput too large\.[^\n]*\n</tool_output_masked>$`)
	geminiShellStart = lazy.Compile(`(?s)^(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): (?:\(empty\))?`)
	geminiShellEnd   = lazy.Compile(`^(?:(Exit Code|Signal): (-?\d+|\(none\))|(?:Background PIDs|Process Group PGID): .*)$`)
)

// geminiShellOutput takes a command's output from the lines that describe it. The exit status may be empty.
func geminiShellOutput(text string) (output, status string) {
	if masked := geminiMasked().FindStringSubmatch(text); masked != nil {
		text = masked[1]
	}
	output = text[len(geminiShellStart().FindString(text)):]
	for {
		end := strings.LastIndexByte(output, '\n')
		match := geminiShellEnd().FindStringSubmatch(output[end+1:])
		if end < 0 || match == nil {
			return output, status
		}
		output = output[:end]
		number, err := strconv.Atoi(match[2])
		switch {
		case match[1] == "Signal" && number > 0:
			const bySignal = 128 // as a shell gives it
			status = strconv.Itoa(bySignal + number)
		case match[1] == "Exit Code":
			if err == nil {
				status = cmp.Or(status, match[2])
			}
			return strings.TrimSuffix(output, "\nError: (none)"), status
		}
	}
}

// geminiResult returns nothing for a call that has not ended.
func geminiResult(m Message, id string, call object) []Message {
	status := call.get("status").Str
	if !call.has("result") && status != "error" && status != "cancelled" {
		return nil
	}
	m.ID += "#" + id + "#result"
	m.CallID = id
	m.Tool = call.name("name")
	text := cmp.Or(geminiOutput(call.get("result"), id), call.text("resultDisplay"))
	if inner, isWrapped := strings.CutPrefix(text, "<untrusted_context>\n"); isWrapped {
		text = strings.TrimSuffix(inner, "\n</untrusted_context>")
	}
	m.Failed = status == "error" || status == "cancelled"
	if m.Tool == "run_shell_command" {
		// A command that failed is still a call that succeeded.
		output, exit := geminiShellOutput(text)
		text = withStatus(output, exit)
		m.Failed = m.Failed || isBadStatus(exit) || strings.HasPrefix(text, geminiBlocked)
	}
	return m.saying(store.RoleTool, append([]Block{TextBlock(text)}, geminiImages(call.get("result"))...)...)
}

// geminiOutput takes one call's output from a result, which may hold those of the calls beside it.
func geminiOutput(result gjson.Result, id string) (output string) {
	for part := range listOf(result) {
		answer := objectOf(part).object("functionResponse")
		if answer == nil || output != "" && answer.name("id") != id {
			continue
		}
		output = cmp.Or(answer.object("response").text("output", "error"), answer.get("response").Raw)
	}
	return strings.TrimSpace(output + "\n" + textsIn(result, "\n"))
}

func geminiImages(parts gjson.Result) (images []Block) {
	for part := range listOf(parts) {
		if data := objectOf(part).get("inlineData"); data.IsObject() && len(images) < MostBlocks {
			images = append(images, Block{PartType: "file", RawType: "image", Raw: `{"type":"image","source":` + data.Raw + "}"})
		}
	}
	return images
}
