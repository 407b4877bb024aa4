package ingest

import (
	"archive/tar"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lcmd/internal/testkit"
)

const otherAgents = "the log of an agent other than Claude Code, Codex, Gemini CLI and OpenClaw"

func jsonLines(records ...string) string { return strings.Join(records, "\n") + "\n" }

func tarred(t *testing.T, text string) string {
	var packed strings.Builder
	archive := tar.NewWriter(&packed)
	testkit.Must(t, archive.WriteHeader(&tar.Header{Name: "s.jsonl", Size: int64(len(text))}))
	_, err := archive.Write([]byte(text))
	testkit.Must(t, err)
	testkit.Must(t, archive.Close())
	return packed.String()
}

func TestAnUnreadableFileIsNamedAndLeavesNoTrace(t *testing.T) {
	claude := shop.Transcript(5, chat(noon, "one", "two"))
	openClaw := testkit.SessionFile("o", chat(noon, "one", "two"))
	plain := jsonLines(`{"role":"user","content":"Hi."}`, `{"role":"assistant","content":"Hello."}`)
	for name, c := range map[string]struct{ text, says string }{
		"a headless gemini":  {jsonLines(`{"type":"user","content":"Hi."}`, `{"type":"gemini","content":"Hello."}`), otherAgents},
		"parts":              {jsonLines(`{"uuid":"1","type":"user","message":{"role":"user","parts":[{"text":"Hi."}]}}`), otherAgents},
		"events":             {jsonLines(`{"type":"session.start"}`, `{"type":"user.message","data":{"content":"Hi."}}`), otherAgents},
		"another reply":      {jsonLines(`{"type":"user","message":"Hi."}`, `{"type":"bot","message":"Hello."}`), "line 2"},
		"whole chats":        {jsonLines(`{"conversations":[{"from":"human","value":"Hi."}]}`), otherAgents},
		"another header":     {jsonLines(`{"type":"session","id":"1"}`, `{"type":"turn","role":"user","text":"Hi."}`), otherAgents},
		"another content":    {jsonLines(`{"type":"message","message":{"role":"user","text":"Hi."}}`), "a plain chat log"},
		"pairs":              {jsonLines(`{"prompt":"Hi.","response":"Hello."}`), otherAgents},
		"other roles":        {jsonLines(`{"role":"human","content":"Hi."}`), "a plain chat log"},
		"another role later": {plain + jsonLines(`{"role":"model","parts":[{"text":"Hi."}]}`), "line 3 belongs to a plain chat log"},
		"roles and messages": {jsonLines(`{"role":"user","message":{"content":[{"type":"text","text":"Hi."}]}}`), "a plain chat log"},
		"a document":         {"{\n  \"messages\": [\n" + `{"type":"user","message":"Hi."}` + "\n]}", "one JSON document"},
		"a list":             {"[\n" + strings.Replace(claude, "\n", ",\n", 1) + "]", "one JSON document"},
		"zstd":               {"\x28\xb5\x2f\xfd\x04\n" + claude, "packed with zstd"},
		"tar":                {tarred(t, claude), "packed with tar"},
		"binary":             {"\x7fELF\x02\x00\x00\x01", "a binary file"},
		"prose":              {"Dear diary\n", "not a transcript"},
		"codex at the end":   {strings.Repeat(claude, 300) + codexSession, "from line 601 on"},
		"roles at the end":   {claude + plain, "line 3 belongs to a plain chat log"},
		"both hosts":         {claude + openClaw, "from line 3 on"},
		"both hosts, turned": {openClaw + claude, "from line 4 on"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, "0.15")
			bad := b.write("bad.jsonl", c.text)
			good := b.write("good.jsonl", shop.Transcript(0, chat(noon, "kept")))
			for _, paths := range [][]string{{b.dir}, {bad, good}} {
				report, err := Nightly(t.Context(), b.opts, paths)
				testkit.Must(t, err)
				if len(report.Problems) != 1 || report.Problems[0].File != bad || !strings.Contains(report.Problems[0].Error, c.says) {
					t.Errorf("got %v, want %q", report.Problems, c.says)
				}
			}
			b.want(contents, "kept")
			if !isGone(newRun(b.opts).bookmarks().path(bad)) {
				t.Error("it has a bookmark")
			}
		})
	}
}

func TestASessionWithNoMessagesIsNoError(t *testing.T) {
	for _, text := range []string{
		"", "\ufeff\r\n\r\n", `{"type":"us`,
		jsonLines(`{"type":"summary","summary":"Tea"}`, `{"type":"file-history-snapshot","snapshot":{}}`, `{"type":"novel"}`),
		jsonLines(`{"type":"queue-operation","operation":"enqueue","content":"Hi."}`),
		jsonLines(`{"type":"novel","sessionId":"s"}`),
		jsonLines(`{"type":"session","id":"o"}`, `{"type":"model_change"}`),
	} {
		newBench(t, "0.15").load("s.jsonl", text, 0)
	}
}

func TestNewRecordTypesRefuseNothing(t *testing.T) {
	novel := jsonLines(
		`{"type":"novel","payload":{"role":"user","content":"x"}}`, `{"type":"novel","role":"user","content":"x"}`, `{"size":1}`)
	newBench(t, "0.15").load("s.jsonl", novel+shop.Transcript(0, chat(noon, "a"))+novel, 1)
	newBench(t, "0.15").load("s.jsonl", testkit.SessionFile("o", chat(noon, "a"))+novel, 1)
}

func TestAWalkNamesOnlyConversations(t *testing.T) {
	b := newBench(t, "0.15")
	b.write("history.jsonl", jsonLines(`{"display":"Hi.","project":"/nowhere","sessionId":"s"}`))
	b.write("s/subagents/workflows/journal.jsonl", jsonLines(`{"type":"result","result":"done"}`))
	b.write("s/subagents/agent-1.meta.json", `{"agentType":"Explore"}`)
	b.write("s/tool-results/rows.jsonl", codexSession)
	b.write("o.trajectory.jsonl", jsonLines(`{"traceSchema":"openclaw-trajectory","data":{"messages":[{"role":"user","content":"Hi."}]}}`))
	b.write("o.jsonl.sha256", "0a1b  o.jsonl\n")
	b.write("thumbs.db", "\x01\x00\x02")
	turn := `{"type": "user", "content": "` + strings.Repeat("Hi. ", 9000) + `"}`
	chats := b.write("chats/session.json", jsonLines("{", `"messages": [`, turn, "]}"))
	report, err := Import(t.Context(), b.opts, []string{b.dir})
	if err != nil || len(report.Problems) != 1 || report.Problems[0].File != chats {
		t.Errorf("%v, %v", report.Problems, err)
	}
}

func TestAnOlderReadersBookmarkHidesNothing(t *testing.T) {
	b := newBench(t, "0.15")
	path := b.write("other.jsonl", jsonLines(`{"prompt":"Hi.","response":"Hello."}`))
	info, err := os.Stat(path)
	testkit.Must(t, err)
	database, err := filepath.EvalSymlinks(b.Path)
	testkit.Must(t, err)
	old, err := json.Marshal(map[string]any{
		"transcript": path, "database": database, "size": info.Size(), "modified": info.ModTime().UnixNano(),
	})
	testkit.Must(t, err)
	testkit.Must(t, newRun(b.opts).bookmarks().save(path, json.RawMessage(old)))
	if report, err := Nightly(t.Context(), b.opts, []string{b.dir}); err != nil || len(report.Problems) != 1 {
		t.Errorf("%+v, %v", report, err)
	}
}
