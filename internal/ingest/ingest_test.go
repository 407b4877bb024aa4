package ingest

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"lcmd/internal/ingest/transcript"
	"lcmd/internal/sample"
	"lcmd/internal/sessionkey"
	"lcmd/internal/testkit"
)

var (
	noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	shop = testkit.Session{ID: "s1", Dir: "/nowhere/shop", Branch: "main"}
)

// bench is a database, and a folder for transcripts.
type bench struct {
	*testkit.DB
	t    *testing.T
	dir  string
	opts Options
}

func newBench(t *testing.T, release string) *bench {
	db := testkit.NewDB(t, release)
	return &bench{db, t, t.TempDir(), Options{Database: db.Path, FilesDir: t.TempDir(), StateDir: t.TempDir(), LargeTokens: 25000}}
}

func (b *bench) write(name, text string) string {
	path := filepath.Join(b.dir, name)
	testkit.Must(b.t, os.MkdirAll(filepath.Dir(path), 0o700))
	testkit.Must(b.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// load imports a text, and checks how many messages are new and what damage is reported.
func (b *bench) load(name, text string, imported int, problems ...string) Report {
	b.t.Helper()
	report, err := Import(b.t.Context(), b.opts, []string{b.write(name, text)})
	testkit.Must(b.t, err)
	var got []string
	for _, p := range report.Problems {
		got = append(got, filepath.Base(p.String()))
	}
	if report.Imported != imported || !slices.Equal(got, problems) {
		b.t.Fatalf("imported %d with the problems %q, want %d and %q", report.Imported, got, imported, problems)
	}
	return report
}

func (b *bench) want(query string, rows ...string) {
	b.t.Helper()
	if got := b.Rows(query); !slices.Equal(got, rows) {
		b.t.Fatalf("%s\n got %.2000q\nwant %.2000q", query, got, rows)
	}
}

const (
	notJSON = "this is not a whole JSON record"
	cutOff  = "a record is cut off; the one after it in this line was read"

	contents = `SELECT content FROM messages ORDER BY message_id`
	sizes    = `SELECT coalesce(session_key, session_id), count(*) FROM messages
		JOIN conversations USING (conversation_id) GROUP BY conversation_id`
)

// chat is a user and an assistant who say the texts in turn, a minute apart.
func chat(start time.Time, texts ...string) (messages []sample.Message) {
	for i, text := range texts {
		messages = append(messages,
			sample.Message{Role: []string{"user", "assistant"}[i%2], Text: text, At: start.Add(time.Duration(i) * time.Minute)})
	}
	return messages
}

// record is a line of Claude Code's, with content and further members as JSON.
func record(uuid, role, content string, more ...string) string {
	return fmt.Sprintf(`{"type":%q,"uuid":%q,"cwd":"/nowhere/shop","timestamp":"2026-03-02T12:00:00.000Z",%s"message":{"content":%s}}`+"\n",
		role, uuid, strings.Join(append(more, ""), ","), content)
}

func TestRowsEqualTheGateways(t *testing.T) {
	messages := sample.Conversation(1, 40, noon)
	const rows = `
		SELECT seq, role, content, m.created_at, i.ordinal, i.created_at, (SELECT content FROM messages_fts WHERE rowid = m.message_id),
			(SELECT json_group_array(json_array(part_type, text_content, tool_call_id, tool_name, json(tool_input)) ORDER BY ordinal)
				FROM message_parts p WHERE p.message_id = m.message_id)
		FROM messages m JOIN context_items i USING (message_id) ORDER BY seq`
	for _, release := range testkit.Releases {
		for name, text := range map[string]string{"claude": shop.Transcript(0, messages), "openclaw": testkit.SessionFile("s1", messages)} {
			t.Run(release+"/"+name, func(t *testing.T) {
				gateway := testkit.NewDB(t, release)
				gateway.Add("agent:main:main", messages)
				b := newBench(t, release)
				const schema = `SELECT sql FROM sqlite_schema`
				before := b.Rows(schema)
				// The file is cut in the middle of a line, grows, and then stays as it is.
				half := text[:len(text)/2]
				first := strings.Count(half, "\n") - strings.Count(half, `"type":"session"`)
				b.load("s1.jsonl", half, first)
				b.load("s1.jsonl", text, len(messages)-first)
				b.load("copy.jsonl", text, 0)
				b.want(rows, gateway.Rows(rows)...)
				b.want(schema, before...)
			})
		}
	}
}

func TestClaudeCodeRecords(t *testing.T) {
	b := newBench(t, "0.15")
	report := b.load("s.jsonl", `{"type":"summary","summary":"x"}`+"\n"+
		record("1", "user", `"Fix it."`)+
		record("2", "user", `"Caveat."`, `"isMeta":true`)+
		record("3", "assistant",
			`[{"type":"tool_use","id":"a","name":"Read","input":{}},{"type":"tool_use","id":"b","name":"Bash","input":{}}]`)+
		`{"type":"from-the-future","message":{"role":"user","content":"not a message"}}`+"\n"+
		record("4", "user", `[{"type":"tool_result","tool_use_id":"a","content":`+
			`[{"type":"text","text":"one"},{"type":"text","text":"two"}]},`+
			`{"type":"tool_result","tool_use_id":"b","content":"denied","is_error":true},{"type":"text","text":"Stop."}]`)+
		`{"type":"attachment","uuid":"5","attachment":{"type":"queued_command","prompt":"And the docs."}}`+"\n"+
		`{"type":"attachment","uuid":"6","attachment":{"type":"hook_additional_context","content":["injected"]}}`+"\n"+
		record("7", "assistant", `[{"type":"novel","value":7}]`)+
		record("8", "user", `"Search."`, `"isSidechain":true`)+
		`{"type":"message","message":{"role":"user","content":"of another host"}}`+"\n"+
		record("9", "assistant", `[]`), 10)
	if report.Unknown != 2 {
		t.Errorf("%d records are reported as unknown", report.Unknown)
	}
	b.want(`
		SELECT session_key, role, content, coalesce(tool_name, ''),
			coalesce(metadata ->> 'isError', metadata ->> '$.raw.value', ''), m.created_at
		FROM messages m JOIN conversations USING (conversation_id)
			JOIN message_parts USING (message_id) WHERE ordinal = 0 ORDER BY message_id`,
		"cc:shop:HEAD|user|Fix it.|||2026-03-02 12:00:00", "cc:shop:HEAD|system|Caveat.|||2026-03-02 12:00:00",
		"cc:shop:HEAD|assistant||Read||2026-03-02 12:00:00", "cc:shop:HEAD|tool|one\ntwo|Read||2026-03-02 12:00:00",
		"cc:shop:HEAD|tool|denied|Bash|1|2026-03-02 12:00:00", "cc:shop:HEAD|user|Stop.|||2026-03-02 12:00:00",
		"cc:shop:HEAD|user|And the docs.|||2026-03-02 12:00:00", "cc:shop:HEAD|assistant|||7|2026-03-02 12:00:00",
		"cc:shop:HEAD:subagents|user|Search.|||2026-03-02 12:00:00", "cc:shop:HEAD|assistant||||2026-03-02 12:00:00")
}

func TestEqualMessagesAreKeptAndCopiesAreNot(t *testing.T) {
	b := newBench(t, "0.15")
	bare := `{"role":"user","content":"ok"}` + "\n"
	b.load("bare.jsonl", bare+bare, 2)
	b.load("bare.jsonl", bare+bare+bare, 1)
	b.load("prompted.jsonl", `{"role":"system","content":"Be brief."}`+"\n"+bare, 2)
	noID := `{"type":"user","message":{"content":"ok"}}` + "\n"
	b.load("noid.jsonl", noID+noID, 2)
	b.load("noid.jsonl", noID+noID, 0)

	original := shop.Transcript(0, chat(noon, "ok", "ok", "ok"))
	b.load("s1.jsonl", original, 3)
	forked := strings.ReplaceAll(original, `"s1"`, `"s2"`)
	b.load("s2.jsonl", forked+shop.Transcript(3, chat(noon, "ok")), 1)
	b.load("s3.jsonl", strings.NewReplacer(`"s1"`, `"s3"`, `/shop"`, `/shop/."`).Replace(original), 0)
	b.load("s4.jsonl", strings.ReplaceAll(original, "ok", "another text under the same ids"), 3)

	// OpenClaw adds ids to an old file, and writes entries again when it edits one.
	old := testkit.SessionFile("o", chat(noon, "hello"))
	b.load("o.jsonl", old, 1)
	_, entry, _ := strings.Cut(old, "\n")
	b.load("o.jsonl", strings.Replace(old, `"type":"message"`, `"type":"message","id":"e1"`,
		1)+strings.Replace(entry, "T12:", "T13:", 1), 0)
}

func TestDamage(t *testing.T) {
	one, two := record("1", "user", `"one"`), record("2", "assistant", `"two"`)
	notTranscript := "s.jsonl: " + transcript.ErrNotTranscript.Error()
	for name, c := range map[string]struct {
		text     string
		imported int
		problems []string
	}{
		"a torn end":            {one + two[:40], 1, nil},
		"no last line end":      {one + strings.TrimSpace(two), 2, nil},
		"a bad line":            {one + "\n{oops\n" + two, 2, []string{"s.jsonl:3: " + notJSON}},
		"a bad first line":      {"oops\n" + one, 1, []string{"s.jsonl:1: " + notJSON}},
		"no content":            {one + `{"type":"user"}` + "\n", 1, []string{"s.jsonl:2: this user record has no message.content"}},
		"two in one line":       {strings.TrimSpace(one) + two, 2, nil},
		"a record after a torn": {one[:50] + two, 1, []string{"s.jsonl:1: " + cutOff}},
		"an inner object": {one + `{"type":"progress","message":{"role":"user","content":"x"}` + "\n",
			1, []string{"s.jsonl:2: " + notJSON}},
		"zeros":           {one + "\x00\x00\x00" + two, 2, nil},
		"endless nesting": {one + `{"a":` + strings.Repeat("[", 2<<20) + "\n" + two, 2, []string{"s.jsonl:2: " + notJSON}},
		"empty":           {"", 0, nil},
		"prose":           {"Dear diary", 0, []string{notTranscript}},
		"other records":   {`{"id":1}` + "\n", 0, []string{notTranscript}},
	} {
		t.Run(name, func(t *testing.T) { newBench(t, "0.15").load("s.jsonl", c.text, c.imported, c.problems...) })
	}
}

func TestFilesAsSaved(t *testing.T) {
	text := shop.Transcript(0, chat(noon, "héllo 你好", "😀"))
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write([]byte(text))
	testkit.Must(t, packer.Close())
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	testkit.Must(t, err)
	for name, saved := range map[string]string{
		"crlf.jsonl": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n\r\n"), "cr.jsonl": strings.ReplaceAll(text, "\n", "\r"),
		"wide.jsonl": wide, "s.jsonl.gz": packed.String(),
	} {
		b := newBench(t, "0.15")
		b.load(name, saved, 2)
		b.want(contents, "héllo 你好", "😀")
		b.load("clean.jsonl", text, 0)
	}
}

func TestAwkwardText(t *testing.T) {
	b := newBench(t, "0.15")
	b.load("s.jsonl", record("1", "user", `"a\u0000b"`)+record("2", "user", "\"c\xffd\"")+record("3", "user", `"e\ud83d\u001bf"`)+
		record("4", "user", `"  {\"text\": \"'; DROP TABLE messages\"}\n"`), 4)
	b.want(contents, "a\x00b", "c\ufffdd", "e\ufffd\x1bf", "  {\"text\": \"'; DROP TABLE messages\"}\n")
}

func TestPayloads(t *testing.T) {
	// Every kind of escape comes to stand where a long string is cut.
	const escaped, plain = `é\n\ud83d\ude00\"\\ud83d😀.`, "é\n😀\"\\ud83d😀."
	long, longText := strings.Repeat(escaped, 120_000), strings.Repeat(plain, 120_000)
	table := "id,name,price\n" + strings.Repeat("1,tea,2.50\n", 12000)
	list := "[" + strings.Repeat(`{"id":1,"tags":[]},`, 9000) + "{}]"
	image := strings.Repeat("\x89PNG\x00", 300_000)
	deep := strings.Repeat("[", 1200) + strings.Repeat("]", 1200)
	call := func(input string) string {
		return `[{"type":"tool_use","id":"a","name":"Write","input":` + input + `}]`
	}
	for name, c := range map[string]struct{ role, content, file, says string }{
		"a long text": {"user", `"` + long + `"`, longText,
			"| user.txt | text/plain | 2,280,000 bytes]\n\nExploration Summary:\nText, 120,001 lines."},
		"a long input": {"assistant", call(`{"text":"` + long + `"}`), `{"text":"` + long + `"}`, "Write-input.json"},
		"a table": {"user", `[{"type":"tool_result","content":` + encode(table) + `}]`,
			table, "12,001 lines and 3 columns. First row: id, name, price."},
		"json": {"user", encode(list), list, "JSON: an array of 9,001 items, the first an object with the keys id, tags"},
		"an image": {
			"user", `[{"type":"image","source":{"media_type":"image/png","data":"` +
				base64.StdEncoding.EncodeToString([]byte(image)) + `"}}]`, image, "image.png",
		},
		"deep json":   {"assistant", call(deep), deep, "Write-input.json"},
		"many blocks": {"user", "[" + strings.Repeat(`"a",`, transcript.MostBlocks) + `"b","c"]`, `["b","c"]`, "user.json"},
		"many results": {
			"user", `[ {"type":"tool_result","content": [ ` + strings.Repeat(`"a", `, transcript.MostBlocks) +
				`{"type":"text","text":"b"} , 7,"c" ]}]`,
			`[{"type":"text","text":"b"} , 7,"c"]`, "tool.json",
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, "0.15")
			text := record("1", c.role, c.content)
			b.load("s.jsonl", text, 1)
			b.load("s.jsonl", text, 0)
			id, path, _ := strings.Cut(b.Text(`SELECT file_id, storage_uri FROM large_files`), "|")
			stored, err := os.ReadFile(path)
			testkit.Must(t, err)
			if info, _ := os.Stat(path); string(stored) != c.file || info.Mode() != 0o600 {
				t.Errorf("the file has %d bytes and the mode %v, want %d private ones", len(stored), info.Mode(), len(c.file))
			}
			stub := b.Text(`SELECT coalesce(text_content, tool_input ->> 'externalized') FROM message_parts ORDER BY ordinal DESC LIMIT 1`)
			if !strings.Contains(stub, c.says) || !strings.Contains(stub, id) || len(stub) > 1000 {
				t.Errorf("the message holds %.1200q, want %q", stub, c.says)
			}
		})
	}
}

// Identities are stored, so these hold for every release.
func TestTheTextsOfAHugeRecordAreThoseOfAnyOther(t *testing.T) {
	b, text := newBench(t, "0.15"), strings.Repeat("a \"line\"\n", 9000)
	block := `{"type":"text","text":` + encode(text) + `}`
	b.load("s.jsonl", record("1", "user", "["+block+"]")+record("2", "user", "["+strings.Repeat(block+",", 19)+encode(text)+"]"), 2)
	b.want(`SELECT part_id, length(text_content) FROM message_parts WHERE ordinal = 0 ORDER BY message_id`,
		"lcmd-mm94mtc0-245cdc606dc5c75fe4e5-0|81000", "lcmd-mm94mtc0-10b5953931a96cb1f0f0-0|81000")
	stored, err := os.ReadFile(b.Text(`SELECT storage_uri FROM large_files ORDER BY rowid DESC LIMIT 1`))
	if err != nil || string(stored) != text {
		t.Errorf("the last block is %.40q: %v", stored, err)
	}
}

func TestThreshold(t *testing.T) {
	b := newBench(t, "0.15")
	b.opts.LargeTokens = 300
	b.load("s.jsonl", shop.Transcript(0,
		chat(noon, strings.Repeat("a", 1200), strings.Repeat("b", 1201), strings.Repeat("好", 200), strings.Repeat("好", 201))), 4)
	b.want(`SELECT content LIKE '[LCM File:%' FROM messages`, "0", "1", "0", "1")
}

func TestConversationsOfAProject(t *testing.T) {
	b := newBench(t, "0.15")
	// The later session has the earlier name, and the folder holds other things too.
	b.write("a.jsonl", testkit.Session{ID: "a", Dir: shop.Dir, Branch: "main"}.Transcript(0, chat(noon.Add(time.Hour), "third")))
	b.write("deep/b.jsonl", shop.Transcript(0, chat(noon, "first"))+
		testkit.Session{ID: "s1", Dir: "/nowhere/else", Branch: "fix"}.Transcript(1, chat(noon, "", "second", "on fix")[1:]))
	b.write("c.jsonl", testkit.Session{ID: "c", Dir: "/elsewhere/shop",
		Branch: "main"}.Transcript(0, chat(noon.Add(2*time.Hour), "namesake")))
	b.write("history.jsonl", `{"display":"x"}`)
	b.write("notes.md", "x")
	testkit.Must(t, os.Symlink(b.dir, filepath.Join(b.dir, "loop")))
	report, err := Import(t.Context(), b.opts, []string{b.dir})
	if err != nil || report.Problems != nil || report.Files != 3 {
		t.Fatalf("%+v, %v", report, err)
	}
	b.load("old.jsonl", testkit.Session{ID: "old", Dir: shop.Dir,
		Branch: "main"}.Transcript(0, chat(noon.AddDate(0, 0, -9), "long ago")), 1)
	b.want(`SELECT session_key, title, group_concat(content ORDER BY seq) FROM messages
		JOIN conversations USING (conversation_id) GROUP BY conversation_id`,
		"cc:shop:main|/nowhere/shop|first,second,third", "cc:shop:fix|/nowhere/shop|on fix",
		"cc:shop~"+b.Text(`SELECT substr(session_key, 9, 8) FROM conversations WHERE conversation_id = 3`)+":main|/elsewhere/shop|namesake",
		"cc:shop:main:earlier|/nowhere/shop|long ago")
}

func TestAnotherImportersMessagesEnterTheContext(t *testing.T) {
	b := newBench(t, "0.15")
	b.Add("cc:shop:main", chat(noon, "theirs", "too"))
	b.Do(`DELETE FROM context_items; UPDATE conversations SET session_id = 's1'`)
	b.load("s1.jsonl", shop.Transcript(0, chat(noon, "theirs", "too", "ours")), 1)
	b.want(`SELECT ordinal, content FROM context_items JOIN messages USING (message_id) ORDER BY ordinal`, "0|theirs", "1|too", "2|ours")
}

func TestBesideTheGateway(t *testing.T) {
	all := chat(noon, "hi", "ok", "go on", "ok", "go on", "ok", "more", "ok")
	const stillNamed = `UPDATE conversations SET session_id = 's1';`
	for name, c := range map[string]struct {
		stored, file []sample.Message
		then         string
		want         []string
	}{
		"all of it":        {all, all, stillNamed, []string{"agent:a|8"}},
		"its start":        {all[:5], all, stillNamed, []string{"agent:a|8"}},
		"only its end":     {all[4:], all, stillNamed, []string{"agent:a|4", "s1:missed|4"}},
		"with a hole":      {slices.Concat(all[:2], all[4:]), all, stillNamed, []string{"agent:a|6", "s1:missed|2"}},
		"a trimmed file":   {all[:7], all[6:], stillNamed, []string{"agent:a|8"}},
		"under later time": {all[:6], all, stillNamed + `UPDATE messages SET created_at = '2026-04-01 00:00:00'`, []string{"agent:a|8"}},
		"as a stub": {all, all,
			stillNamed + `DELETE FROM message_parts; UPDATE messages SET content = '[LCM File: x]' WHERE seq = 3`, []string{"agent:a|8"}},
		"after /new":       {all, all, stillNamed + `DELETE FROM context_items`, []string{"agent:a|8"}},
		"in a new session": {all[:3], all[:4], `UPDATE message_parts SET session_id = 's1'`, []string{"agent:a|3", "s1:missed|1"}},
		"a fork of it":     {all[:6], all, `SELECT 1`, []string{"agent:a|6", "s1:missed|2"}},
		"another session":  {all, chat(noon.Add(time.Second), "hi", "ok", "go on", "ok"), `SELECT 1`, []string{"agent:a|8", "s1|4"}},
		"a running turn":   {all, slices.Concat(all, chat(time.Now(), "now")), stillNamed, []string{"agent:a|8"}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, "0.15")
			b.Add("agent:a", c.stored)
			b.Do(c.then)
			path := b.write("s1.jsonl", testkit.SessionFile("s1", c.file))
			for range 2 {
				_, err := Import(t.Context(), b.opts, []string{path})
				testkit.Must(t, err)
				b.want(sizes, c.want...)
			}
		})
	}
}

func TestSessionKeysAndIgnoredSessions(t *testing.T) {
	b := newBench(t, "0.15")
	for _, text := range []string{"agent:*:cron:**", "cc:shop:**"} {
		pattern, err := sessionkey.ParsePattern(text)
		testkit.Must(t, err)
		b.opts.Ignore = append(b.opts.Ignore, pattern)
	}
	b.Add("agent:main:taken", chat(noon, "theirs"))
	b.write("sessions.json", `{"agent:main:main":{"sessionId":"a"},"agent:main:cron:x":{"sessionId":"b"},`+
		`"agent:main:taken":{"sessionId":"c"}}`)
	for id, imported := range map[string]int{"a": 1, "b": 0, "c": 1} {
		b.load(id+".jsonl", testkit.SessionFile(id, chat(noon, "hi")), imported)
	}
	if report := b.load("s1.jsonl", shop.Transcript(0, chat(noon, "secret")), 0); report.Ignored != 1 {
		t.Errorf("%+v", report)
	}
	b.want(sizes+` ORDER BY 1`, "agent:main:main|1", "agent:main:taken|1", "c|1")
}

func TestClaudeLCM(t *testing.T) {
	b := newBench(t, "0.15")
	path := b.write("lcm.db", "")
	theirs := testkit.OpenDB(t, path)
	theirs.Do(`
		PRAGMA journal_mode = WAL;
		CREATE TABLE context_items (item_id);
		CREATE TABLE conversations (id, session_id);
		CREATE TABLE messages (id, conversation_id, role, content, created_at);
		INSERT INTO conversations VALUES ('c', 's');
		INSERT INTO messages VALUES ('z', 'c', 'user', 'same', '2026-03-02 12:00:01'), ('y', 'c', 'user', 'same', '2026-03-02 12:00:01'),
			('x', 'c', 'tool', 'last', '2026-03-02 12:00:01'), ('w', 'c', 'assistant', 'first', '2026-03-02 12:00:00')`)
	for _, want := range []int{4, 1} {
		if report, err := Nightly(t.Context(), b.opts, []string{path}); err != nil || report.Imported != want {
			t.Fatalf("%+v, %v", report, err)
		}
		theirs.Do(`INSERT INTO messages VALUES ('v', 'gone', 'user', 'orphan', NULL)`)
	}
	b.want(contents, "first", "same", "same", "last", "orphan")
	b.want(sizes, "claude-lcm:s|4", "claude-lcm:gone|1")

	report, err := Import(t.Context(), b.opts, []string{b.Path, testkit.NewDB(t, "0.15").Path})
	if err != nil || len(report.Problems) != 2 || report.Imported != 0 {
		t.Fatalf("%+v, %v", report, err)
	}
}

func TestBookmarksOnlySaveTime(t *testing.T) {
	b := newBench(t, "0.15")
	night := func(text string, imported, alreadyStored, unchanged int) Report {
		t.Helper()
		if text != "" {
			b.write("s1.jsonl", text)
		}
		r, err := Nightly(t.Context(), b.opts, []string{b.dir})
		if err != nil || r.Imported != imported || r.AlreadyStored != alreadyStored || r.Unchanged != unchanged {
			t.Fatalf("%+v, %v", r, err)
		}
		return r
	}
	night(shop.Transcript(0, chat(noon, "a", "b")), 2, 0, 0)
	night("", 0, 0, 1)
	grown := shop.Transcript(0, chat(noon, "a", "b", "c")) + "oops\n"
	if r := night(grown, 1, 0, 0); len(r.Problems) != 1 || r.Problems[0].Line != 4 {
		t.Errorf("%+v", r.Problems)
	}
	// The database is restored from an older copy.
	b.Do(`DELETE FROM context_items WHERE ordinal > 0; DELETE FROM messages WHERE seq > 1`)
	night("", 2, 1, 0)
	// The file is written anew.
	night(shop.Transcript(9, chat(noon, "new"))+grown, 1, 3, 0)
	b.want(contents, "a", "b", "c", "new")
	testkit.Must(t, os.Remove(filepath.Join(b.dir, "s1.jsonl")))
	night("", 0, 0, 0)
	if newRun(b.opts).bookmarks().all() != nil {
		t.Error("the bookmark outlived its transcript")
	}
}

// interrupted is a context that ends once it has been asked a number of times.
type interrupted struct {
	context.Context
	left atomic.Int64
}

func (c *interrupted) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestAnInterruptLeavesNoBookmarkBeyondWhatIsStored(t *testing.T) {
	for asked, isEnded := int64(0), true; isEnded; asked++ {
		b := newBench(t, "0.15")
		b.write("a.jsonl", record("1", "user", `"a"`))
		b.write("b.jsonl", record("2", "user", `"b"`))
		ctx := &interrupted{Context: context.Background()}
		ctx.left.Store(asked)
		_, err := Nightly(ctx, b.opts, []string{b.dir})
		isEnded = errors.Is(err, context.Canceled)
		_, err = Nightly(t.Context(), b.opts, []string{b.dir})
		testkit.Must(t, err)
		b.want(contents, "a", "b")
	}
}

func TestALockedDatabaseIsCaughtUpWith(t *testing.T) {
	b := newBench(t, "0.15")
	session := Session{b.write("s1.jsonl", shop.Transcript(0, chat(noon, "mine"))), shop.Dir}
	b.write("s1/subagents/agent-1.jsonl", record("x", "user", `"theirs"`, `"isSidechain":true`, `"gitBranch":"main"`))
	b.Do(`BEGIN IMMEDIATE`)
	if _, err := Capture(t.Context(), b.opts, session); err == nil {
		t.Fatal("wrote to a locked database")
	}
	b.Do(`COMMIT`)
	if _, err := Nightly(t.Context(), b.opts, nil); err != nil || Pending(b.opts) != nil {
		t.Fatalf("%v; pending: %v", err, Pending(b.opts))
	}
	b.want(sizes+` ORDER BY 1`, "cc:shop:main|1", "cc:shop:main:subagents|1")
}

func TestAPendingCaptureGoesOnlyToItsOwnDatabase(t *testing.T) {
	b, other := newBench(t, "0.15"), newBench(t, "0.15")
	other.opts.StateDir = b.opts.StateDir
	session := Session{b.write("s1.jsonl", shop.Transcript(0, chat(noon, "mine"))), shop.Dir}
	testkit.Must(t, pendingFolder(b.opts).save("s1", pendingCaptureOf(b.opts, session)))
	for _, each := range []*bench{other, b} {
		_, err := Nightly(t.Context(), each.opts, nil)
		testkit.Must(t, err)
	}
	other.want(contents)
	b.want(contents, "mine")
}

func TestASubagentStaysInItsSessionsProject(t *testing.T) {
	b := newBench(t, "0.15")
	b.write("s1.jsonl", shop.Transcript(0, chat(noon, "mine")))
	b.load("s1/subagents/agent-1.jsonl",
		strings.Replace(record("x", "user", `"theirs"`, `"isSidechain":true`), shop.Dir, "/nowhere/library", 1), 1)
	b.want(sizes, "cc:shop:HEAD:subagents|1")
}

func TestBareRecordsInOtherFoldersAreOtherMessages(t *testing.T) {
	for _, bare := range []string{
		`{"type":"user","message":{"content":"Go on."}}`, `{"type":"user","uuid":"1","message":{"content":"Go on."}}`,
		`{"type":"message","message":{"role":"user","content":"Go on."}}`, `{"role":"user","content":"Go on."}`,
	} {
		b := newBench(t, "0.15")
		b.load("shop/s.jsonl", bare, 1)
		b.load("library/s.jsonl", bare, 1)
		b.load("shop/s.jsonl", bare, 0)
	}
}

// FuzzTranscript checks that whatever is read can be stored, and has the same identity when read again.
func FuzzTranscript(f *testing.F) {
	turn := sample.Conversation(1, 2, noon)
	for _, seed := range []string{
		shop.Transcript(0, turn), testkit.SessionFile("s", turn), `{"type":"user","mess` + record("1", "user", `"\ud83d\u0000"`),
		record("1", "user", `[{"type":"tool_result","content":[{"type":"image","source":{"data":"AAAA"}},7]},null,"x"]`),
		`{"role":"assistant","timestamp":1e99,"reasoning_content":"x","tool_calls":[{"function":{"arguments":"{}"}}]}`,
		`{"type":"message","message":{"role":"bashExecution","command":"ls","output":"a,b,c\n1,2,3"}}`,
	} {
		f.Add(seed)
	}
	folder := payloadFolder{f.TempDir(), 200}
	f.Fuzz(func(t *testing.T, text string) {
		path := filepath.Join(t.TempDir(), "s.jsonl")
		testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
		file, err := transcript.Open(path)
		testkit.Must(t, err)
		defer file.Close()
		sessions, _ := file.Sessions(t.Context(), transcript.Place{}) // a file that is refused has none
		for _, session := range sessions {
			first, second := storableIdentities(t, folder, session), storableIdentities(t, folder, session)
			if !slices.Equal(first, second) {
				t.Fatalf("identities differ: %q and %q", first, second)
			}
		}
	})
}

func storableIdentities(t *testing.T, folder payloadFolder, session transcript.Session) (identities []string) {
	testkit.Must(t, session.Each(func(read *transcript.Message) error {
		m, err := folder.rows(read)
		hasRole := slices.Contains([]string{"system", "user", "assistant", "tool"}, m.Role)
		if err != nil || len(m.Parts) == 0 || !utf8.ValidString(m.Content) || m.At.UTC().Year() > 9999 || !hasRole {
			t.Fatalf("%+v, %v", m, err)
		}
		for _, p := range m.Parts {
			if !json.Valid([]byte(p.Metadata)) || p.ToolInput != "" && !json.Valid([]byte(p.ToolInput)) {
				t.Fatalf("%+v", p)
			}
		}
		identities = append(identities, m.Identity)
		return nil
	}, nil))
	return identities
}
