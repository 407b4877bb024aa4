package transcript

import (
	"strings"

	"github.com/tidwall/gjson"

	"lcmd/internal/text/lazy"
	"lcmd/store"
)

var (
	// codexEnd matches the lines of figures above the output of a command that has ended.
	codexEnd = lazy.Compile(`^(?:Chunk ID: .*\n)?(?:Wall time: .*\n)?(?:Exit code:|Process exited with code) (-?\d+)\n` +
		`(?:[A-Z][a-z ]+: .*\n)*?Output:\n?`)
	// A rollout does not record whether a call succeeded. These are Codex's words for one that it could not or might not make.
	codexFailure = lazy.Compile(`^(?:Wall time: .*\n)?(?:(?:\w+ ){0,2}failed\b[^\n]*:|(?:execution )?error:|unsupported call:|` +
		`aborted\b|user (?:rejected|cancelled) MCP tool call|[^\n]*rejected by user\W*$)`)
)

func codexResult(m Message, item object) Message {
	m.Role = store.RoleTool
	m.CallID = item.name("call_id")
	output := item.get("output")
	if output.Type != gjson.String {
		m.Failed = strings.HasPrefix(output.Get("0.text").Str, "Script failed")
		return m.asResult(item)
	}
	text, status := codexOutput(textOf(output))
	const enough = 300
	m.Failed = isBadStatus(status) || status == "" && codexFailure().MatchString(text[:min(len(text), enough)])
	m.Blocks = []Block{TextBlock(withStatus(text, status))}
	return m
}

func isBadStatus(status string) bool { return status != "" && status != "0" }

// withStatus starts a failed command's output as Claude Code does.
func withStatus(output, status string) string {
	if isBadStatus(status) {
		return "Exit code " + status + "\n" + output
	}
	return output
}

// codexOutput takes a command's output from what Codex has put around it. The exit status is empty if there is none.
func codexOutput(whole string) (text, status string) {
	if match := codexEnd().FindStringSubmatch(whole); match != nil {
		return whole[len(match[0]):], match[1]
	}
	if !strings.HasPrefix(whole, "{") {
		return whole, ""
	}
	wrapped := objectOf(gjson.Parse(whole))
	if status := wrapped.object("metadata").name("exit_code"); status != "" && wrapped.has("output") {
		return wrapped.text("output"), status
	}
	return whole, ""
}
