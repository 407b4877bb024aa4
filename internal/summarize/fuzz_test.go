package summarize

import (
	"testing"

	"lcmd/internal/ledger"
)

func FuzzSummary(f *testing.F) {
	f.Add("2) please", "## Ways:\n1. Keep it\n2. Drop it\n| a | b |\n```\nx\n```\nWhich?", "cd a && git commit -qm `x` | head", "FAIL x")
	f.Add("ok", "**Done:**\n- This is it. So: ", "(mv a b; rm -r c) || pytest <<E\r\nx\nE", `{"ok":false}`)
	f.Fuzz(func(t *testing.T, said, answered, command, output string) {
		talk := new(talk).Assistant(answered).User(said).Run(command, output).Call("ask_user", command, output).Assistant(answered)
		ledger.Of(talk.Passages).Render(20)
		notes := Read(talk.Passages, nil)
		notes.Summary(Size{80, 120})
		if got := notes.Summary(Size{40, 40}); !IsBuiltins(got) {
			t.Errorf("got %q", got)
		}
	})
}
