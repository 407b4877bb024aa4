package bench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

// BenchmarkRecall times the commands, hooks and MCP tools that read history, in one project:
// right after its import with no cache, after a night, and with the vectors of a model that answers at once.
func BenchmarkRecall(b *testing.B) {
	lcmd := build(b)
	for _, s := range []shape{{40, 250, usualOutput}, {1400, 250, usualOutput}, {5, 70_000, usualOutput}} {
		b.Run(s.String(), func(b *testing.B) {
			h := newHome(b, filepath.Join(b.TempDir(), "lcm.db"))
			h.env = append(h.env, "PATH="+filepath.Dir(lcmd)+":"+os.Getenv("PATH"))
			h.run("git", "init", "-q", "-b", "main", "shop")
			folder := writeSessions(b, s, filepath.Join(h.dir, "shop"))
			h.run(lcmd, "import", folder)
			h.timeInShop(b, "no cache", coldCalls)

			h.run(lcmd, "--run-now")
			summary := testkit.OpenDB(b, h.path).Text(`SELECT summary_id FROM summaries ORDER BY depth DESC LIMIT 1`)
			h.env = append(h.env, "SUMMARY="+summary)
			h.timeInShop(b, "warm", slices.Concat(commandCalls, toolCalls))
			h.timeCapture(b, lcmd, filepath.Join(folder, "session-0.jsonl"), s.messages)

			b.Run("vectors", func(b *testing.B) {
				h.b = b
				model := testkit.NewOllama(b, 512, nil)
				model.Embeds(testkit.BagOfWords(384))
				h.env = append(h.env, "OLLAMA_HOST="+model.URL, "LCMD_EMBEDDING_MODEL=ollama/scripted")
				c := h.run(lcmd, "--run-now")
				b.Logf("a night embedded %d passages in %v of CPU time and %.0f MB", len(model.Embedded()), c.cpu, c.peakMB)
				h.timeInShop(b, "warm", []call{{"ask", `lcmd ask --json "` + question + `"`, "by_meaning"}})
			})
		})
	}
}

// call is a line for the shell, with a text that its output must have.
type call struct{ name, line, want string }

var (
	words = newGenerator(0).words
	// question has words of all frequencies.
	question = "What about the change in " + strings.Join([]string{words[120], words[400], words[1500], words[6000]}, " ")
	rare     = words[6000]

	coldCalls = []call{
		{"hook session-start", `rm -rf ../.local/state/lcmd/briefing; lcmd hook session-start </dev/null`, "user"},
		tool("lcm_grep", `"mode":"full_text","pattern":"`+rare+`"`, "msg#"),
		tool("lcm_expand_query", `"prompt":"`+question+`"`, "msg#"),
	}
	commandCalls = []call{
		{"hook session-start", `lcmd hook session-start </dev/null`, "standing rules"},
		{"brief", `lcmd brief`, "standing rules"},
		{"ask", `lcmd ask "` + question + `"`, "msg#"},
		{"ask with common words", `lcmd ask "What about the change, the server, the build and the error?"`, "msg#"},
		{"grep rare word", `lcmd grep --mode full_text ` + rare, "msg#"},
		{"grep common word", `lcmd grep --mode full_text port`, "msg#"},
		{"grep regex", `lcmd grep '(?i)[a-f0-9]{40}|walrus' 2>&1`, "No matches"},
		{"grep --session", `lcmd grep --session session-1 port`, "msg#"},
		{"describe", `lcmd describe $SUMMARY`, "sum_"},
		{"expand", `lcmd expand $SUMMARY`, "msg#"},
		{"context", `lcmd context`, "sum_"},
		{"sessions", `lcmd sessions`, "session-"},
		{"sessions --file", `lcmd sessions --file part3.go`, "Changed"},
	}
	toolCalls = []call{
		tool("lcm_grep", `"mode":"full_text","pattern":"`+rare+`"`, "msg#"),
		tool("lcm_expand_query", `"prompt":"`+question+`"`, "msg#"),
		tool("lcm_describe", `"id":"$SUMMARY"`, "messages"),
		tool("lcm_expand", `"id":"$SUMMARY"`, "msg#"),
		tool("lcm_sessions", ``, "session-"),
		tool("lcm_stats", ``, "cc:shop"),
	}
)

// tool starts a server for one call.
func tool(name, arguments, want string) call {
	return call{name, `lcmd mcp <<END
{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"` + name + `","arguments":{` + arguments + `}}}
END`, want}
}

func (h *home) timeInShop(b *testing.B, state string, calls []call) {
	for _, c := range calls {
		h.time(b, state+"/"+c.name, "sh", "-c", "cd shop && {\n"+c.line+"\n} >../out && grep -q -- \"$0\" ../out", c.want)
	}
}

func (h *home) time(b *testing.B, name string, command ...string) {
	b.Run(name, func(b *testing.B) {
		h.b = b
		measure(b, func() cost { return h.run(command...) })
	})
	h.b = b
}

// timeCapture times the hook that stores a session, which has grown by 100 messages each time. session-end does the same work.
func (h *home) timeCapture(b *testing.B, lcmd, transcript string, written int) {
	session := testkit.Session{ID: "session-0", Dir: filepath.Join(h.dir, "shop"), Branch: "main"}
	g := newGenerator(usualOutput)
	b.Run("warm/hook pre-compact", func(b *testing.B) {
		h.b = b
		measure(b, func() cost {
			more := g.conversation(100)
			file, err := os.OpenFile(transcript, os.O_APPEND|os.O_WRONLY, 0)
			testkit.Must(b, err)
			_, err = file.WriteString(session.Transcript(written, more))
			testkit.Must(b, errors.Join(err, file.Close()))
			written += len(more)
			input := fmt.Sprintf(`{"transcript_path":%q,"cwd":%q}`, transcript, session.Dir)
			return h.run("sh", "-c", `echo "$1" | "$0" hook pre-compact`, lcmd, input)
		})
	})
	h.b = b
}

// writeSessions returns a folder with a transcript for each of s's conversations. Each gives a rule, and half its calls are edits.
// A quarter are on the branch that is checked out, and each of the others has a branch to itself.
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
