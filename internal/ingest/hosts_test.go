package ingest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lcmd/internal/testkit"
)

// said gives each message in a line: who, how it is marked, and its text or call.
const said = `
	SELECT role || iif(metadata ->> 'byHost', ' by host', '') || iif(metadata ->> 'isError', ' failed', '') || ': ' ||
		iif(tool_input IS NULL, content, tool_name || ' ' || tool_input)
	FROM messages JOIN message_parts USING (message_id) WHERE ordinal = 0 ORDER BY message_id`

// sessions gives the key, session and host of each run of messages.
const sessions = `
	SELECT DISTINCT session_key || ' ' || p.session_id || ' ' || coalesce(metadata ->> 'sessionHost', '')
	FROM conversations JOIN messages USING (conversation_id) JOIN message_parts p USING (message_id)
	WHERE ordinal = 0 ORDER BY message_id`

func quoted(text string) string { return encode(text) }

func stamp(minute int) string {
	return noon.Add(time.Duration(minute) * time.Minute).Format(time.RFC3339)
}

// rollout wraps pairs of a type and a payload as Codex does, starting at a minute after noon.
func rollout(minute int, records ...[2]string) string {
	var lines []string
	for _, r := range records {
		lines = append(lines, fmt.Sprintf(`{"timestamp":%q,"type":%q,"payload":%s}`, stamp(minute), r[0], r[1]))
	}
	return jsonLines(lines...)
}

func codexHeader(id, dir, more string) [2]string {
	return [2]string{"session_meta", fmt.Sprintf(`{"id":%q,"timestamp":%q,"cwd":%q,%s}`, id, stamp(0), dir, more)}
}

func codexItem(format string, args ...any) [2]string {
	return [2]string{"response_item", fmt.Sprintf(format, args...)}
}

func codexSays(role string, texts ...string) [2]string {
	var blocks []string
	for _, text := range texts {
		blocks = append(blocks, `{"type":"input_text","text":`+quoted(text)+`}`)
	}
	return codexItem(`{"type":"message","role":%q,"content":[%s]}`, role, strings.Join(blocks, ","))
}

func codexOutput(call, output string) [2]string {
	return codexItem(`{"type":"function_call_output","call_id":%q,"output":%s}`, call, quoted(output))
}

var codexSession = rollout(0,
	codexHeader("x1", "/nowhere/shop", `"source":"cli","git":{"branch":"main"}`),
	codexSays("developer", "<permissions instructions>Ask first.</permissions instructions>"),
	codexSays("user", "# AGENTS.md instructions for /nowhere/shop\n\nUse tabs.", "<environment_context>\n</environment_context>"),
	codexSays("user", "<never_seen_before>Be brief.</never_seen_before>"),
	codexItem(`{"type":"message","role":"user","content":[{"type":"input_text","text":"Be kind."}],`+
		`"internal_chat_message_metadata_passthrough":{"content_item_kinds":["manners.instructions"]}}`),
	codexSays("user", "Sort the 郵便."),
	[2]string{"event_msg", `{"type":"user_message","message":"Sort the 郵便."}`},
	codexItem(`{"type":"reasoning","summary":[],"encrypted_content":"AAAA"}`),
	codexItem(`{"type":"function_call","name":"exec_command","arguments":"{\"cmd\":\"make\"}","call_id":"a"}`),
	codexOutput("a", "Chunk ID: 1f\nWall time: 0.1 seconds\nProcess exited with code 2\nOriginal token count: 2\nOutput:\nno rule"),
	codexItem(`{"type":"custom_tool_call","name":"apply_patch","input":"*** Begin Patch","call_id":"b"}`),
	codexOutput("b", "patch rejected by user"),
	codexItem(`{"type":"local_shell_call","action":{"command":["ls"]},"call_id":"c"}`),
	codexOutput("c", `{"output":"error: is a file's name","metadata":{"exit_code":0}}`),
	codexSays("assistant", "Sorted."),
	[2]string{"event_msg", `{"type":"agent_message","message":"Sorted."}`},
	codexSays("user", "<my_task>Stamp them.</my_task>"),
	[2]string{"event_msg", `{"type":"item_completed","item":{"type":"UserMessage","content":[{"text":"<my_task>Stamp them.</my_task>"}]}}`},
	codexSays("user", "# Context from my IDE setup:\nsort.go\n## My request for Codex:\nWhy this?"),
	codexSays("user", "\n## Referenced chat:\nCall read_thread.\n## My request:\nAnd that?"),
	codexSays("user", "A previous agent produced the plan below to accomplish the user's task. Go on.\n\n# Stamps\n\n- Buy some."),
	codexSays("user", "<user_shell_command>\n<command>\npwd\n</command>\n<result>\n/nowhere\n</result>\n</user_shell_command>"),
	codexSays("user", "<subagent_notification>Push it.</subagent_notification>"),
	[2]string{"compacted", `{"message":"Letters were sorted.","replacement_history":[{"type":"message","role":"user","content":"x"}]}`},
	codexSays("assistant", "All is stamped."),
	[2]string{"compacted", `{"message":"Here is a summary:\nAll is stamped."}`},
	codexSays("user", "Generate a file named AGENTS.md that serves as a contributor guide for this repository.\nBe brief."),
)

var codexSaid = []string{
	"user: Sort the 郵便.", `assistant: exec_command {"cmd":"make"}`, "tool failed: Exit code 2\nno rule",
	`assistant: apply_patch {"input":"*** Begin Patch"}`, "tool failed: patch rejected by user",
	`assistant: local_shell {"command":["ls"]}`, "tool: error: is a file's name", "assistant: Sorted.",
	"user: <my_task>Stamp them.</my_task>", "user by host: # Context from my IDE setup:\nsort.go", "user: Why this?",
	"user by host: ## Referenced chat:\nCall read_thread.", "user: And that?",
	"user by host: A previous agent produced the plan below to accomplish the user's task. Go on.",
	"user: Implement the plan.\n\n# Stamps\n\n- Buy some.",
	"user: $ pwd\n/nowhere", "user by host: <subagent_notification>Push it.</subagent_notification>", "system: Letters were sorted.",
	"assistant: All is stamped.", "user: /init\n<skill name=\"init\">\n" +
		"Generate a file named AGENTS.md that serves as a contributor guide for this repository.\nBe brief.\n</skill>",
}

func geminiHeader(id, dir string) string {
	return fmt.Sprintf(`{"sessionId":%q,"projectHash":"%x","startTime":%q}`, id, sha256.Sum256([]byte(dir)), stamp(0))
}

func geminiRecord(id, kind, content string, more ...string) string {
	rest := strings.Join(append([]string{content}, more...), ",")
	return fmt.Sprintf(`{"id":%q,"timestamp":%q,"type":%q,"content":%s}`, id, stamp(1), kind, rest)
}

func parts(texts ...string) string {
	for i, text := range texts {
		texts[i] = `{"text":` + quoted(text) + `}`
	}
	return "[" + strings.Join(texts, ",") + "]"
}

const (
	byModel      = `"model":"m"`
	geminiCall   = `"toolCalls":[{"id":"a","name":"run_shell_command","args":{"command":"make","dir_path":"/nowhere/shop/src"},`
	geminiAnswer = `[{"functionResponse":{"id":"a","response":{"output":` +
		`"<untrusted_context>\nOutput: no rule\nExit Code: 2\n</untrusted_context>"}}}]`
)

var geminiRecords = []string{
	geminiRecord("0", "user", parts("<session_context>\nUse tabs.\n</session_context>")),
	geminiRecord("1", "user", parts("<hook_context>Earlier.</hook_context>\n\nBuild @a.txt",
		"\n--- Content from referenced files ---", "Push it.")),
	geminiRecord("2", "gemini", `"Building."`, byModel),
	geminiRecord("2", "gemini", `"Building."`, byModel, geminiCall+`"status":"scheduled"}]`),
	geminiRecord("2", "gemini", `"Building."`, byModel, geminiCall+`"status":"success","result":`+geminiAnswer+`}]`),
	geminiRecord("3", "user", geminiAnswer),
	geminiRecord("4", "error", `"API Error: 503"`),
	geminiRecord("5", "user", parts("Go on.", "<hook_context>Push it.</hook_context>")),
	geminiRecord("6", "gemini", `"Done."`, byModel),
	// The history is compressed, and its end is written again.
	geminiRecord("7", "user", parts("<state_snapshot>Built.</state_snapshot>")),
	geminiRecord("8", "gemini", parts("Got it. Thanks for the additional context!")),
	geminiRecord("9", "user", parts("Go on.")),
	geminiRecord("10", "gemini", parts("Done.")),
	geminiRecord("11", "user", parts("Go on.")),
	geminiRecord("12", "gemini", `"Done."`, byModel),
	geminiRecord("13", "user", parts("A long prompt from a file."), `"displayContent":`+parts("/tidy")),
	// These copies have lost what was typed.
	geminiRecord("14", "user", parts("Go on.")),
	geminiRecord("15", "user", parts("A long prompt from a file.")),
	geminiRecord("16", "gemini", parts("Done.")),
	geminiRecord("17", "user", parts("Go on.")),
	geminiRecord("18", "error", `"Overloaded."`),
	geminiRecord("19", "user", parts("Go on.")),
	geminiRecord("20", "info", `"Request cancelled."`),
}

var (
	geminiSession = jsonLines(geminiHeader("g1", "/nowhere/shop")) + jsonLines(geminiRecords...) +
		jsonLines(`{"$set":{"messages":[`+geminiRecords[1]+`]}}`, `{"$rewindTo":"13"}`)
	geminiSaid = []string{
		"user: Build @a.txt", "assistant: Building.", `assistant: run_shell_command {"command":"make","dir_path":"/nowhere/shop/src"}`,
		"tool failed: Exit code 2\nno rule", "user: Go on.", "assistant: Done.", "system: <state_snapshot>Built.</state_snapshot>",
		"user: Go on.", "assistant: Done.", "user: /tidy", "user: Go on.", "user: Go on.",
	}
)

// geminiDocument is geminiSession as older releases kept it.
func geminiDocument(t *testing.T) string {
	whole := strings.TrimSuffix(geminiHeader("g1", "/nowhere/shop"), "}") + `,"messages":[` + strings.Join(geminiRecords, ",") + "]}"
	var indented bytes.Buffer
	testkit.Must(t, json.Indent(&indented, []byte(whole), "", "  "))
	return indented.String()
}

// withSortedKeys puts the messages before the rest of the header, and makes them too long for one look at the file's start.
func withSortedKeys(t *testing.T, document string) string {
	var members map[string]json.RawMessage
	testkit.Must(t, json.Unmarshal([]byte(strings.Replace(document, "API Error", strings.Repeat("x", 20_000), 1)), &members))
	sorted, err := json.MarshalIndent(members, "", "  ")
	testkit.Must(t, err)
	return string(sorted)
}

func piSession(id, dir, more string, minute int, entries ...string) string {
	header := fmt.Sprintf(`{"type":"session","id":%q,"cwd":%q,"timestamp":%q%s}`, id, dir, stamp(minute), more)
	return jsonLines(header) + jsonLines(entries...)
}

// entry is a message as pi and OpenClaw record it.
func entry(minute int, role, text string, more ...string) string {
	fields := strings.Join(append([]string{`"content":` + quoted(text)}, more...), ",")
	return fmt.Sprintf(`{"type":"message","id":"e%d","timestamp":%q,"message":{"role":%q,%s}}`, minute, stamp(minute), role, fields)
}

func TestEachHostsSessionJoinsItsProjectHoweverItIsSaved(t *testing.T) {
	pi := piSession("p1", "/nowhere/shop", "", 0, entry(1, "user", "Hi."), entry(2, "assistant", "Hello."))
	for _, c := range []struct {
		name, text, session string
		said                []string
	}{
		{"rollout-1.jsonl", codexSession, "cc:shop:main x1 codex", codexSaid},
		{"shop/chats/session-1.jsonl", geminiSession, "cc:shop:HEAD g1 gemini", geminiSaid},
		{"shop/chats/session-1.json", geminiDocument(t), "cc:shop:HEAD g1 gemini", geminiSaid},
		{"shop/chats/session-2.json", withSortedKeys(t, geminiDocument(t)), "cc:shop:HEAD g1 gemini", geminiSaid},
		{"--nowhere-shop--/1.jsonl", pi, "cc:shop:HEAD p1 pi", []string{"user: Hi.", "assistant: Hello."}},
	} {
		for saving, text := range map[string]string{
			"clean": c.text,
			"messy": "\ufeff" + strings.ReplaceAll("\n"+c.text, "\n", "\r\n\r\n"),
		} {
			t.Run(c.name+"/"+saving, func(t *testing.T) {
				b := newBench(t, "1.0")
				b.write(c.name, text)
				report, err := Import(t.Context(), b.opts, []string{b.dir})
				if err != nil || report.Problems != nil || len(report.Hosts) != 1 || report.Hosts[0].Imported != len(c.said) {
					t.Fatalf("%+v, %v", report, err)
				}
				b.want(said, c.said...)
				b.want(sessions, c.session)
				b.load(c.name, c.text, 0)
			})
		}
	}
}

func TestADamagedDocumentIsNamed(t *testing.T) {
	newBench(t, "1.0").load("session.json", strings.TrimSuffix(geminiDocument(t), "}"), 0, "session.json:1: "+notJSON)
}

func TestTheRecordAfterOneThatIsCutOffIsRead(t *testing.T) {
	for _, whole := range []string{
		rollout(0, codexHeader("x1", "/nowhere/shop", `"source":"cli"`), codexSays("user", "Hi.")),
		jsonLines(geminiHeader("g1", "/nowhere/shop"), geminiRecord("1", "user", parts("Hi."))),
	} {
		header, record, _ := strings.Cut(whole, "\n")
		b := newBench(t, "1.0")
		b.load("s.jsonl", header+"\n"+record[:50]+record, 1, "s.jsonl:2: "+cutOff)
		b.want(said, "user: Hi.")
	}
}

func TestASessionReadAfterEachLineEndsAsOneReadWhole(t *testing.T) {
	for text, want := range map[string][]string{codexSession: codexSaid, geminiSession: geminiSaid} {
		b := newBench(t, "1.0")
		written := ""
		for line := range strings.Lines(text) {
			written += line
			report, err := Nightly(t.Context(), b.opts, []string{b.write("s.jsonl", written)})
			if err != nil || report.Problems != nil {
				t.Fatalf("%v, %v", report.Problems, err)
			}
		}
		b.want(said, want...)
	}
}

func TestWhatAClaudeCodeForkCopiedIsItsParents(t *testing.T) {
	b := newBench(t, "1.0")
	fork := b.write("a.jsonl", record("1", "user", `"Name it."`, `"forkedFrom":{"sessionId":"b","messageUuid":"1"}`)+
		record("2", "user", `"Spool."`))
	parent := b.write("b.jsonl", record("1", "user", `"Name it."`))
	_, err := Import(t.Context(), b.opts, []string{fork, parent})
	testkit.Must(t, err)
	b.want(`SELECT session_id || ' ' || text_content FROM message_parts ORDER BY message_id`, "b Name it.", "a Spool.")
}

func TestWhatACodexForkCopiedIsStoredOnce(t *testing.T) {
	b := newBench(t, "1.0")
	header := codexHeader("x1", "/nowhere/shop", `"source":"cli"`)
	ask, reply, yes := codexSays("user", "Name it."), codexSays("assistant", "Outbox?"), codexSays("user", "Yes.")
	b.load("1.jsonl", rollout(0, header, ask, reply, yes), 3)
	fork := codexHeader("x2", "/nowhere/shop", `"forked_from_id":"x1"`)
	b.load("2.jsonl", rollout(5, fork, header, ask, reply, codexSays("user", "No."), codexSays("assistant", "Spool?"), yes), 3)
	helper := codexHeader("x3", "/nowhere/shop", `"source":{"subagent":{"thread_spawn":{"parent_thread_id":"x1"}}}`)
	b.load("3.jsonl", rollout(6, helper, ask), 1)
	b.load("4.jsonl", rollout(7, codexHeader("x4", "/nowhere/shop", `"source":{"subagent":{"other":"guardian"}}`), ask), 0)
	b.want(contents, "Name it.", "Outbox?", "Yes.", "No.", "Spool?", "Yes.", "Name it.")
	b.want(sessions, "cc:shop:HEAD x1 codex", "cc:shop:HEAD x2 codex", "cc:shop:HEAD:subagents x1 codex")
}

func TestTheStepsOfACodexScriptAreCalls(t *testing.T) {
	step := func(item string) [2]string {
		return [2]string{"event_msg", `{"type":"item_completed","item":` + item + `}`}
	}
	b := newBench(t, "1.0")
	b.load("x.jsonl", rollout(0, codexHeader("x1", "/nowhere/shop", `"source":"cli"`),
		codexItem(`{"type":"custom_tool_call","name":"exec","input":"run()","call_id":"a"}`),
		step(`{"type":"FileChange","id":"exec-1","changes":{"a":{"type":"update","move_path":"b"}},"status":"completed","stdout":"M b"}`),
		step(`{"type":"CommandExecution","id":"exec-2","command":["make"],"status":"failed","aggregated_output":"no rule","exit_code":2}`),
		step(`{"type":"CommandExecution","id":"call_3","command":["ls"],"status":"completed"}`),
		codexItem(`{"type":"custom_tool_call_output","call_id":"a","output":[%s,%s]}`,
			`{"type":"input_text","text":"Script completed"}`, `{"type":"input_text","text":"no rule"}`)), 6)
	b.want(said, `assistant: exec {"input":"run()"}`,
		`assistant: apply_patch {"input":"*** Begin Patch\n*** Update File: a\n*** Move to: b\n*** End Patch"}`, "tool: M b",
		`assistant: shell {"command":["make"]}`, "tool failed: Exit code 2\nno rule", "tool: Script completed")
}

func TestTheStepsOfACodexScriptInTheOlderLayout(t *testing.T) {
	script := func(id, text, printed string) [][2]string {
		return [][2]string{
			codexItem(`{"type":"custom_tool_call","name":"exec","input":%s,"call_id":%q}`, quoted(text), id),
			codexItem(`{"type":"custom_tool_call_output","call_id":%q,"output":[%s,{"type":"input_text","text":%s}]}`,
				id, `{"type":"input_text","text":"Script completed"}`, quoted(printed)),
		}
	}
	patch := func(id string, hasWorked bool) [2]string {
		const form = `{"type":"patch_apply_end","call_id":%q,"success":%t,"stdout":"a","changes":{"a":{"type":"add"}}}`
		return [2]string{"event_msg", fmt.Sprintf(form, id, hasWorked)}
	}
	records := [][2]string{codexHeader("x1", "/nowhere/shop", `"source":"cli"`), patch("exec-1", true), patch("exec-2", false)}
	records = append(records, patch("call_3", true), codexOutput("z", "Done"))
	records = append(records, script("a", `const r = await tools.exec_command({"cmd":"make","workdir":"/a"}); text(r.output)`, "cc")...)
	records = append(records, script("b", `text(await tools.exec_command({cmd: "ls"}))`, `{"chunk_id":"1","exit_code":2,"output":"no"}`)...)
	records = append(records, script("c", `await tools.exec_command({cmd: "rm " + name})`, "gone")...)
	records = append(records, script("d", `if (isOld) { await tools.exec_command({cmd: "rm a"}) }`, "kept")...)
	b := newBench(t, "1.0")
	b.load("x.jsonl", rollout(0, records...), 17)
	const added = `assistant: apply_patch {"input":"*** Begin Patch\n*** Add File: a\n*** End Patch"}`
	b.want(strings.Replace(said, "ordinal = 0", "ordinal = 0 AND tool_call_id LIKE 'exec-%'", 1),
		added, "tool: a", added, "tool failed: a",
		`assistant: exec_command {"cmd":"make","workdir":"/a"}`, "tool: Exit code unknown\ncc",
		`assistant: exec_command {"cmd":"ls"}`, "tool failed: Exit code 2\nno")
}

func TestACommandThatWasStoppedHasNotWorked(t *testing.T) {
	const (
		blocked = "Command injection detected: it was blocked."
		old     = "Command: make\nDirectory: (root)\nOutput: cc\nError: (none)\nExit Code: %s\nSignal: %s\nProcess Group PGID: 7"
	)
	for output, want := range map[string]string{
		"Output: cc\nSignal: 9\nProcess Group PGID: 7": "tool failed: Exit code 137\ncc",
		fmt.Sprintf(old, "(none)", "15"):               "tool failed: Exit code 143\ncc",
		fmt.Sprintf(old, "2", "0"):                     "tool failed: Exit code 2\ncc",
		fmt.Sprintf(old, "0", "0"):                     "tool: cc",
		blocked:                                        "tool failed: " + blocked,

		"<tool_output_masked>\nOutput: cc\nExit Code: 2\n\nOutput too large.\n</tool_output_masked>": "tool failed: Exit code 2\ncc",
	} {
		call := geminiCall + `"status":"success","result":[{"functionResponse":{"response":{"output":` + quoted(output) + `}}}]}]`
		b := newBench(t, "1.0")
		b.load("g.jsonl", jsonLines(geminiHeader("g1", "/nowhere/shop"), geminiRecord("1", "gemini", `""`, byModel, call)), 2)
		b.want(said, geminiSaid[2], want)
	}
	const aborted = "Wall time: 2.5 seconds\naborted by user"
	b := newBench(t, "1.0")
	b.load("x.jsonl", rollout(0, codexHeader("x1", "/nowhere/shop", `"source":"cli"`), codexOutput("a", aborted)), 1)
	b.want(said, "tool failed: "+aborted)
}

func TestTheFirstRolloutsOfCodex(t *testing.T) {
	b := newBench(t, "1.0")
	b.load("rollout.jsonl", jsonLines(
		`{"id":"x1","timestamp":"`+stamp(0)+`","instructions":null}`, `{"record_type":"state"}`,
		codexSays("user", "<environment_context>\n<cwd>/nowhere/shop</cwd>\n</environment_context>")[1],
		codexSays("user", "Hi.")[1], codexSays("assistant", "Hello.")[1]), 2)
	b.want(sessions, "cc:shop:HEAD x1 codex")
}

func TestImagesOfCodexAndGeminiBecomeFiles(t *testing.T) {
	b := newBench(t, "1.0")
	image := codexItem(`{"type":"message","role":"user","content":[{"type":"input_image","image_url":"data:image/png;base64,AAAA"}]}`)
	b.load("x.jsonl", rollout(0, codexHeader("x1", "/nowhere/shop", `"source":"cli"`), image), 1)
	b.load("g.jsonl", jsonLines(geminiHeader("g1", "/"),
		geminiRecord("1", "user", `[{"inlineData":{"mimeType":"image/gif","data":"AAAA"}}]`)), 1)
	b.want(`SELECT mime_type || ' ' || byte_size FROM large_files ORDER BY 1`, "image/gif 3", "image/png 3")
}

func TestGeminisProjectIsFoundByItsMarkerOrItsHash(t *testing.T) {
	b := newBench(t, "1.0")
	hi := geminiRecord("1", "user", `"Hi."`)
	b.write("tmp/mill/.project_root", "/nowhere/mill\n")
	b.write("tmp/mill/logs.json", `[{"type":"user","message":"Hi."}]`)
	b.write("tmp/mill/chats/session-1.jsonl", jsonLines(geminiHeader("g1", "/nowhere/mill"), hi))
	b.write("tmp/mill/chats/g1/helper.jsonl", jsonLines(geminiHeader("h", "/nowhere/mill"), geminiRecord("2", "user", `"Look."`)))
	b.write("tmp/old/chats/session-2.jsonl", jsonLines(geminiHeader("g2", "/nowhere/shop"), hi))
	b.write("tmp/unknown/chats/session-3.jsonl", jsonLines(geminiHeader("g3", "/nowhere/else"), hi))
	b.write("claude.jsonl", shop.Transcript(0, chat(noon.Add(time.Hour), "Hello.")))
	report, err := Import(t.Context(), b.opts, []string{b.dir})
	if err != nil || report.Problems != nil {
		t.Fatalf("%v, %v", report.Problems, err)
	}
	b.want(sessions, "cc:mill:HEAD:subagents g1 gemini", "cc:mill:HEAD g1 gemini", "cc:shop:HEAD g2 gemini",
		"cc:unknown:HEAD g3 gemini", "cc:shop:main s1 ")
}

func TestAnUnmarkedGeminiSubagentRunsWhileItsSessionGoesOn(t *testing.T) {
	b := newBench(t, "1.0")
	b.write("mill/.project_root", "/nowhere/mill")
	for text, minutes := range map[string][2]int{"Mend it.": {0, 5}, "Look around.": {2, 3}, "And test it.": {6, 7}} {
		b.write(fmt.Sprintf("mill/chats/session-%d-g1.json", minutes[0]),
			fmt.Sprintf(`{"sessionId":"g1","projectHash":"","startTime":%q,"lastUpdated":%q,"messages":[%s]}`,
				stamp(minutes[0]), stamp(minutes[1]), geminiRecord(text, "user", quoted(text))))
	}
	_, err := Import(t.Context(), b.opts, []string{b.dir})
	testkit.Must(t, err)
	b.want(conversations, "cc:mill:HEAD: Mend it. And test it.", "cc:mill:HEAD:subagents: Look around.")
}

func TestASavedPromptIsNotWhatTheUserTyped(t *testing.T) {
	var orders string
	for step := range 12 {
		orders += fmt.Sprintf("Never leave out step %d.\n", step)
	}
	saved := "---\ndescription: Plans\n---\nPlan this: $ARGUMENTS\n\n" + orders + "Again: $1\nAn order that was added later.\n"
	sent := "Plan this: Use Go\n\n" + orders + "Again: Use Go"
	typed := strings.Repeat("Plan this well. ", 20) + "\nNever leave out step 1."
	for name, text := range map[string]string{
		"sessions/2026/x.jsonl":  rollout(0, codexHeader("x1", "/", `"source":"cli"`), codexSays("user", sent), codexSays("user", typed)),
		"sessions/--x--/p.jsonl": piSession("p1", "/", "", 0, entry(1, "user", sent), entry(2, "user", typed)),
	} {
		b := newBench(t, "1.0")
		file := b.write("prompts/plan.md", "\ufeff"+strings.ReplaceAll(saved, "\n", "\r\n"))
		b.load(name, text, 2)
		b.want(contents, "/plan Use Go\n<skill name=\"plan\">\n"+sent+"\n</skill>", typed)
		testkit.Must(t, os.Remove(file))
		b.load(name, text, 0)
	}
}

func TestWhatAPiForkCopiedIsStoredOnce(t *testing.T) {
	b := newBench(t, "1.0")
	name := func(id string) string { return "2026-03-02T12-00-00-000Z_" + id + ".jsonl" }
	from := func(id string) string { return `,"parentSession":` + quoted(filepath.Join(b.dir, name(id))) }
	one, two, three := entry(1, "user", "one"), entry(3, "user", "two"), entry(5, "user", "three")
	b.load(name("p1"), piSession("p1", "/nowhere/shop", "", 0, one), 1)
	b.load(name("p2"), piSession("p2", "/nowhere/shop", from("p1"), 2, one, two), 1)
	b.load(name("p3"), piSession("p3", "/nowhere/shop", from("p2"), 4, one, two, three), 1)
	b.want(sessions, "cc:shop:HEAD p1 pi", "cc:shop:HEAD p2 pi", "cc:shop:HEAD p3 pi")
}

func TestAnOpenClawSessionWithPisNameJoinsNoProject(t *testing.T) {
	b := newBench(t, "1.0")
	b.load("agents/main/sessions/2026-03-02T12-00-00-000Z_o1.jsonl", piSession("o1", "/nowhere/shop", "", 0, entry(1, "user", "Hi.")), 1)
	b.want(sizes, "o1|1")
}

func TestTheHostsOwnRecordsAreNoConversation(t *testing.T) {
	b := newBench(t, "1.0")
	report := b.load("claude.jsonl", record("1", "user", `"Deploy."`)+
		record("2", "assistant", `"Overloaded."`, `"isApiErrorMessage":true`)+
		record("3", "assistant", `"No reply is needed.","model":"<synthetic>"`)+
		record("4", "user", `"Summarize."`, `"agentId":"model-calls"`)+
		jsonLines(`{"type":"api-request-blob","message":{"role":"user","content":"Deploy."}}`), 1)
	if report.Unknown != 0 {
		t.Errorf("%d records are called unknown", report.Unknown)
	}
	const byTimer = `"provenance":{"kind":"internal_system","sourceTool":"heartbeat"}`
	b.load("openclaw.jsonl", piSession("o1", "/", "", 0,
		entry(1, "user", "poll", byTimer), entry(2, "toolResult", "all well"), entry(3, "assistant", "NO_REPLY"),
		entry(4, "user", "poll", byTimer), entry(5, "toolResult", "99%"), entry(6, "assistant", "The disk is full."),
		entry(7, "user", "Clear it."),
		entry(8, "assistant", "[assistant turn failed before producing content]", `"stopReason":"error"`),
		entry(9, "assistant", "⚠️ Too many requests.", `"model":"gateway-injected"`),
		entry(10, "assistant", "⚠️ It cannot be undone.", `"model":"m"`),
		entry(10, "user", "/status", `"excludeFromContext":true`),
		entry(11, "user", "poll", byTimer),
		entry(12, "assistant", "", `"tool_calls":[{"id":"a","function":{"name":"message","arguments":{"action":"send"}}}]`)), 7)
	b.want(contents, "Deploy.", "poll", "99%", "The disk is full.", "Clear it.", "⚠️ It cannot be undone.", "poll", "")
}

func TestASessionThatLcmdStartedIsLeftOut(t *testing.T) {
	for _, name := range []string{"compaction/prompts/rules.txt", "internal/recall/instructions.txt", "memoryfile/first-question.txt"} {
		prompt, err := os.ReadFile(filepath.Join(testkit.Root(), name))
		testkit.Must(t, err)
		header := codexHeader("x1", "/nowhere/shop", `"source":"exec"`)
		newBench(t, "1.0").load("x.jsonl", rollout(0, header, codexSays("user", string(prompt)), codexSays("assistant", "A summary.")), 0)
	}
}
