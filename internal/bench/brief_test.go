package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

// BenchmarkBriefing times the session-start hook in one project, a quarter of whose sessions are on the branch that is checked out.
// Each of the others has a branch to itself.
func BenchmarkBriefing(b *testing.B) {
	lcmd := build(b)
	for _, s := range []shape{{8, 250, usualOutput}, {1400, 250, usualOutput}, {70, 5000, usualOutput}} {
		b.Run(s.String(), func(b *testing.B) {
			h := newHome(b, filepath.Join(b.TempDir(), "lcm.db"))
			h.run("git", "init", "-q", "-b", "main", "shop")
			h.run(lcmd, "import", writeSessions(b, s, filepath.Join(h.dir, "shop")))
			timeIn := func(name, command string) {
				b.Run(name, func(b *testing.B) {
					h.b = b
					measure(b, func() cost { return h.run("sh", "-c", `cd shop && `+command, lcmd) })
				})
			}
			const hook = `"$0" hook session-start </dev/null | grep -q 'last reply\|user:'`
			timeIn("hook after the import", hook)
			timeIn("hook with no cache", `rm -r ../.local/state/lcmd/briefing ../.local/state/lcmd/masking 2>/dev/null; `+hook)
			h.b = b
			// This fills the caches, as a night or the capturing hooks do.
			h.run("sh", "-c", `cd shop && "$0" brief`, lcmd)
			timeIn("hook", hook)
			timeIn("sessions", `"$0" sessions`)
			timeIn("sessions --file", `"$0" sessions --file part3.go | grep -q Changed`)
		})
	}
}

// writeSessions returns a folder with a transcript for each of s's conversations. Each gives a rule, and half its calls are edits.
func writeSessions(b *testing.B, s shape, project string) string {
	folder, g := b.TempDir(), newGenerator(s.outputLines)
	for i := range s.conversations {
		session := testkit.Session{ID: fmt.Sprint("session-", i), Dir: project, Branch: "main"}
		if i%4 != 0 {
			session.Branch = fmt.Sprint("branch-", i)
		}
		messages := g.conversation(s.messages)
		messages[0].Text += " Never use " + g.word() + " " + g.word() + " here."
		for j := range messages {
			messages[j].At = messages[j].At.Add(time.Duration((i-s.conversations)*s.messages) * time.Minute)
			if messages[j].Arguments != "" && g.IntN(2) == 0 {
				makeEdit(&messages[j], fmt.Sprintf("%s/part%d.go", project, g.IntN(5+s.conversations/8)), g.prose(6))
			}
		}
		path := filepath.Join(folder, session.ID+".jsonl")
		testkit.Must(b, os.WriteFile(path, []byte(session.Transcript(0, messages)), 0o600))
	}
	return folder
}

func makeEdit(m *sample.Message, path, text string) {
	m.Tool = "Edit"
	m.Arguments = fmt.Sprintf(`{"file_path":%q,"old_string":%q,"new_string":%q}`, path, text, strings.ToUpper(text))
}
