package ingest

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	testkit.Must(t, err)
	return string(text)
}

func (b *bench) night() Report {
	b.t.Helper()
	report, err := Nightly(b.t.Context(), b.opts, []string{b.dir})
	if err != nil || report.Problems != nil {
		b.t.Fatalf("%v, %v", report.Problems, err)
	}
	return report
}

// payloads returns the content of each stored file, by its path.
func (b *bench) payloads() map[string]string {
	all := map[string]string{}
	for _, path := range b.Rows(`SELECT storage_uri FROM large_files`) {
		all[path] = readFile(b.t, path)
	}
	return all
}

func (b *bench) wantPayload(text string) {
	b.t.Helper()
	if got := readFile(b.t, b.Text(`SELECT storage_uri FROM large_files`)); got != text {
		b.t.Errorf("the file holds %.80q, want %.80q", got, text)
	}
}

func TestImportingAgainRestoresPayloads(t *testing.T) {
	long := strings.Repeat("It rained.\n", 200_000)
	image := base64.StdEncoding.EncodeToString([]byte("\x89PNG"))
	text := record("1", "user", encode(long)) +
		record("2", "assistant", `[{"type":"thinking","thinking":`+encode(long[:200_000])+`},`+
			`{"type":"tool_use","id":"a","input":{"x":`+encode(long)+`}}]`) +
		record("3", "user", `[{"type":"image","source":{"media_type":"image/png","data":"`+image+`"}}]`)
	overwrite := func(path string) error {
		return os.WriteFile(path, []byte(strings.Repeat("x", len(readFile(t, path)))), 0o600)
	}
	for name, c := range map[string]struct {
		harm       func(path string) error
		isNightly  bool
		noChecksum bool
	}{
		"lost":                          {harm: os.Remove, isNightly: true},
		"cut short":                     {harm: func(path string) error { return os.Truncate(path, 2) }, isNightly: true},
		"overwritten":                   {harm: overwrite},
		"overwritten, with no checksum": {harm: overwrite, noChecksum: true},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, "0.15")
			b.load("s.jsonl", text, 3)
			if c.noChecksum {
				for path := range b.payloads() {
					id, _, _ := strings.Cut(filepath.Base(path), ".")
					plain := filepath.Join(filepath.Dir(path), id+filepath.Ext(path))
					testkit.Must(t, os.Rename(path, plain))
					b.Do(`UPDATE large_files SET storage_uri = ? WHERE file_id = ?`, plain, id)
				}
				b.night()
			}
			if report := b.night(); report.Unchanged != 1 {
				t.Fatalf("%+v", report)
			}
			want, rows := b.payloads(), b.Dump()
			for path := range want {
				testkit.Must(t, c.harm(path))
			}
			b.opts.LargeTokens = 1 << 30
			var report Report
			if c.isNightly {
				report = b.night()
			} else {
				report = b.load("s.jsonl", text, 0)
			}
			if report.Restored != 4 || b.Dump() != rows || b.night().Unchanged != 1 {
				t.Errorf("%+v", report)
			}
			for path, got := range b.payloads() {
				if got != want[path] {
					t.Errorf("%s holds %.40q", path, got)
				}
			}
		})
	}
}

func TestAPayloadOfTheGatewaysIsRestoredOnlyFromItsOwnText(t *testing.T) {
	b, long := newBench(t, "0.15"), strings.Repeat("row\n", 900)
	messages := append(chat(noon, "Export it."), sample.Message{Role: "tool", CallID: "c", Tool: "exec", Text: long, At: noon})
	b.Add("agent:a", messages)
	const id = "file_00000000000000aa"
	path := filepath.Join(b.opts.FilesDir, "1", id+".txt")
	b.Do(`UPDATE conversations SET session_id = 's1'`)
	b.Do(`UPDATE messages SET content = '[LCM Tool Output: ` + id + ` | tool=exec]' WHERE role = 'tool'`)
	b.Do(`INSERT INTO large_files (file_id, conversation_id, byte_size, storage_uri) VALUES (?, 1, ?, ?)`, id, len(long), path)
	b.load("s1.jsonl", strings.Replace(testkit.SessionFile("s1", messages), `row\n`, "", 1), 0)
	if !isGone(path) {
		t.Error("another text took its place")
	}
	b.load("s1.jsonl", testkit.SessionFile("s1", messages), 0)
	b.wantPayload(long)
}

func resultRecord(text string, more ...string) string {
	return record("r", "user", `[{"type":"tool_result","tool_use_id":"a","content":`+encode(text)+`}]`, more...)
}

func preview(path string) string {
	return "<persisted-output>\nOutput too large (70KB). Full output saved to: " + path +
		"\n\nPreview (first 2KB):\nstart\n</persisted-output>"
}

const (
	wholeResult = "start\nmiddle\nthe very end\n"
	resultPath  = "/former home/.claude/projects/-shop/s1/tool-results/b1.txt"
)

func TestEveryFormOfALargeResultIsStored(t *testing.T) {
	bySubagent := []string{`"isSidechain":true`, `"sessionId":"s1"`}
	for name, c := range map[string]struct{ transcript, text string }{
		"a preview":     {"s1.jsonl", resultRecord(preview(resultPath))},
		"a server's":    {"s1.jsonl", resultRecord("Error: too many tokens. Output has been saved to " + resultPath + ".\nFormat: JSON")},
		"a download":    {"s1.jsonl", resultRecord("A page.\n\n[Binary content (text/plain, 1KB) also saved to " + resultPath + "]")},
		"a field":       {"s1.jsonl", resultRecord("start", `"toolUseResult":{"persistedOutputPath":"`+resultPath+`"}`)},
		"from Windows":  {"s1.jsonl", resultRecord(preview(`C:\Users\me\.claude\projects\C--shop\s1\tool-results\b1.txt`))},
		"a ! command":   {"s1.jsonl", record("r", "user", encode("<bash-stdout>"+preview(resultPath)+"</bash-stdout>"))},
		"a subagent's":  {"s1/subagents/deep/agent-1.jsonl", resultRecord(preview(resultPath), bySubagent...)},
		"an early one":  {"agent-1.jsonl", resultRecord(preview(resultPath), bySubagent...)},
		"a renamed one": {"saved.jsonl", resultRecord(preview(resultPath), `"sessionId":"s1"`)},
		"named twice":   {"s1.jsonl", resultRecord(preview(resultPath)) + strings.Replace(resultRecord(resultPath), `"r"`, `"again"`, 1)},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, "0.15")
			b.write("s1/tool-results/b1.txt", wholeResult)
			messages := strings.Count(c.text, "\n")
			b.load(c.transcript, c.text, messages)
			b.wantPayload(wholeResult)
			b.load(c.transcript, c.text, 0)
			b.want(`SELECT count(*) FROM large_files`, "1")
			b.want(`SELECT content FROM messages WHERE role = 'user' AND content LIKE '%very end%'`)
		})
	}
}

func TestAResultIsAddedLaterWithoutChangingItsMessage(t *testing.T) {
	b := newBench(t, "0.15")
	b.write("s1.jsonl", resultRecord(preview(resultPath)))
	if report := b.night(); report.Imported != 1 || report.MissingResults != 1 || b.night().Unchanged != 1 {
		t.Fatalf("%+v", report)
	}
	b.write("s1/tool-results/b1.txt", wholeResult)
	if report := b.night(); report.Imported != 0 || report.Payloads != 1 {
		t.Fatalf("%+v", report)
	}
	b.want(contents, preview(resultPath))
	testkit.Must(t, os.RemoveAll(b.opts.FilesDir))
	b.night()
	b.wantPayload(wholeResult)
}

func TestAForkThatComesFirstDoesNotHideAResult(t *testing.T) {
	b := newBench(t, "0.15")
	b.write("fork.jsonl", resultRecord(preview(resultPath)))
	b.write("s1.jsonl", resultRecord(preview(resultPath)))
	b.write("s1/tool-results/b1.txt", wholeResult)
	b.night()
	b.wantPayload(wholeResult)
}

func TestResultsComeOnlyFromTheSessionsFolder(t *testing.T) {
	b := newBench(t, "0.15")
	private := b.write("s2/tool-results/b1.txt", "private")
	b.write("s2.jsonl", "")
	folder := filepath.Dir(b.write("s1/tool-results/other.txt", "not named"))
	testkit.Must(t, os.Symlink(private, filepath.Join(folder, "link.txt")))
	testkit.Must(t, os.Symlink("../../s2/tool-results", filepath.Join(folder, "door")))
	testkit.Must(t, syscall.Mkfifo(filepath.Join(folder, "pipe.txt"), 0o600))
	testkit.Must(t, os.Symlink("s2", filepath.Join(b.dir, "s3")))
	for i, path := range []string{
		private, folder + "/../../s2/tool-results/b1.txt", folder + "/link.txt", folder + "/door/b1.txt", folder + "/pipe.txt",
	} {
		for _, name := range []string{"s1", "s3", "s4"} {
			text := resultRecord(fmt.Sprint(preview(path), name, i), `"sessionId":"s2"`,
				`"toolUseResult":{"persistedOutputPath":"`+path+`"}`)
			b.load(name+".jsonl", text, 1)
		}
	}
	b.want(`SELECT file_name FROM large_files`)
}
