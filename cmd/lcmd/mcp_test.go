package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"lcmd/internal/testkit"
	"lcmd/internal/text/tokens"
)

type toolArguments = map[string]any

// toolCase is a call, and a pattern for its result. One that starts with "error: " is for a failed call.
type toolCase struct {
	Name      string        `json:"name"`
	Arguments toolArguments `json:"arguments"`
	want      string
}

// recallMachine has a compacted project, and an agent that the project must not see.
func recallMachine(t *testing.T) (m *machine, ours, theirs string) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	m = newMachine(t, testkit.NewDB(t, "0.15"), "CLAUDE_PROJECT_DIR="+dir)
	m.AddIdle("cc:"+filepath.Base(dir)+":main", 200)
	m.AddIdle("agent:main:main", 200)
	m.Do(`UPDATE conversations SET title = ? WHERE conversation_id = 1`, dir)
	m.Do(`UPDATE message_parts SET tool_input = '{"command":"feed walrus"}'
		WHERE rowid = (SELECT min(rowid) FROM message_parts WHERE part_type = 'tool')`)
	m.Say(2, "A private narwhal.", testkit.Yesterday)
	m.run(exitOK)
	const firstLeaf = `SELECT summary_id FROM summary_messages JOIN summaries USING (summary_id)
		WHERE conversation_id = ? ORDER BY message_id LIMIT 1`
	return m, m.Text(firstLeaf, 1), m.Text(firstLeaf, 2)
}

func projectCases(ours, theirs string) []toolCase {
	return []toolCase{
		{"lcm_grep", toolArguments{"pattern": "wal+rus"}, `(?m)^msg#\d+  tool call \(exec\) .* in ` + ours},
		{"lcm_grep", toolArguments{"pattern": "feeding", "mode": "full_text", "scope": "messages",
			"limit": 5, "sort": "hybrid", "since": "2020-01-01"}, "feed walrus"},
		{"lcm_grep", toolArguments{"pattern": "narwhal", "allConversations": true}, "^No matches"},
		{"lcm_grep", toolArguments{"pattern": "narwhal", "session_key_prefix": "agent:"}, "^No matches"},
		{"lcm_grep", toolArguments{"pattern": "narwhal", "conversationId": 2}, "error: conversation 2 was not found"},
		{"lcm_grep", toolArguments{"pattern": "("}, "error: invalid regular expression"},
		{"lcm_grep", toolArguments{}, "error: .*pattern"},
		{"lcm_describe", toolArguments{"id": ours}, "├─ msg#1  user"},
		{"lcm_grep", toolArguments{"pattern": "walrus", "limit": "2", "since": nil,
			"all_conversations": "true", "sessionKeyPrefix": "cc:"}, "feed walrus"},
		{"lcm_grep", toolArguments{"pattern": "walrus", "limit": "many"}, "error: .*limit"},
		{"lcm_grep", toolArguments{"pattern": "walrus", "newer": "7d"}, "error: .*newer"},
		{"lcm_describe", toolArguments{"id": 1, "tokenCap": 200.5}, "^msg#1  user"},
		{"lcm_describe", toolArguments{"id": "[conv=1 msg#1]"}, "^msg#1  user"},
		{"lcm_expand", toolArguments{"summary_ids": ours}, "--- msg#1 "},
		{"lcm_expand", toolArguments{"summaryIds": `["` + ours + `"]`}, "--- msg#1 "},
		{"lcm_describe", toolArguments{"id": theirs}, "error: .* was not found"},
		{"lcm_expand", toolArguments{"summaryIds": []string{ours}, "includeMessages": true},
			`(?s)--- msg#1 .*\{"command":"feed walrus"\}.*cursor: "`},
		{"lcm_expand", toolArguments{"summaryIds": []string{ours}, "includeMessages": false}, "^--- " + ours + "  leaf"},
		{"lcm_expand", toolArguments{"summaryIds": []string{ours, theirs}}, "error: .* was not found"},
		{"lcm_expand_query", toolArguments{"prompt": "Who fed the walrus or narwhal?"}, `best passages.\s+msg#\d+  tool call`},
		{"lcm_expand_query", toolArguments{"prompt": "narwhal", "summaryIds": []string{theirs}}, "error: .* was not found"},
		{"lcm_sessions", toolArguments{"limit": "5"}, `^\S+  claude-code  .* on main  \d+ messages`},
		{"lcm_stats", toolArguments{}, "Conversations: 1\n"},
	}
}

func textOf(result *mcp.CallToolResult) string {
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return "error: " + text
	}
	return text
}

func checkTools(t *testing.T, tools []*mcp.Tool, cases []toolCase, results []*mcp.CallToolResult) {
	t.Helper()
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name)
		if !tool.Annotations.ReadOnlyHint {
			t.Errorf("%s is not marked read-only", tool.Name)
		}
	}
	slices.Sort(names)
	if strings.Join(names, " ") != "lcm_describe lcm_expand lcm_expand_query lcm_grep lcm_sessions lcm_stats" {
		t.Errorf("the tools are %v", names)
	}
	for i, c := range cases {
		got := textOf(results[i])
		if !regexp.MustCompile(c.want).MatchString(got) ||
			results[i].IsError != strings.HasPrefix(c.want, "error: ") || strings.Contains(got, "private") {
			t.Errorf("%s %v: got\n%.600s\nwant %s", c.Name, c.Arguments, got, c.want)
		}
	}
}

func (m *machine) startMCP(flags ...string) (*mcp.ClientSession, *os.Process) {
	server := exec.Command("lcmd", append([]string{"mcp"}, flags...)...)
	server.Env = m.env
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"},
		nil).Connect(m.t.Context(), &mcp.CommandTransport{Command: server}, nil)
	testkit.Must(m.t, err)
	return session, server.Process
}

// connect starts a server, and returns a function that calls its tools.
func (m *machine) connect(flags ...string) (*mcp.ClientSession, func(string, toolArguments) *mcp.CallToolResult) {
	session, _ := m.startMCP(flags...)
	m.t.Cleanup(func() { testkit.Must(m.t, session.Close()) })
	return session, func(name string, arguments toolArguments) *mcp.CallToolResult {
		result, err := session.CallTool(m.t.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments})
		testkit.Must(m.t, err)
		return result
	}
}

func TestMCPServesOneProjectOrAllWithinBoundsAndWritesNothing(t *testing.T) {
	t.Parallel()
	m, ours, theirs := recallMachine(t)
	m.Say(2, strings.Repeat("\x1b語 long ", 50_000), testkit.Yesterday)
	long := "msg#" + m.Text(`SELECT max(message_id) FROM messages`)
	version := m.Int(`PRAGMA data_version`)

	session, call := m.connect()
	listed, err := session.ListTools(t.Context(), nil)
	testkit.Must(t, err)
	cases := projectCases(ours, theirs)
	var results []*mcp.CallToolResult
	for _, c := range cases {
		results = append(results, call(c.Name, c.Arguments))
	}
	checkTools(t, listed.Tools, cases, results)

	_, call = m.connect("--all")
	if got := textOf(call("lcm_grep", toolArguments{"pattern": "narwhal", "session_key_prefix": "agent:"})); !strings.Contains(got,
		"private narwhal") {
		t.Errorf("with --all, got %s", got)
	}
	for name, arguments := range map[string]toolArguments{
		"lcm_grep": {"pattern": ".", "limit": 1e6}, "lcm_describe": {"id": long, "tokenCap": 1e6},
		"lcm_expand":       {"id": long, "tokenCap": 1e6},
		"lcm_expand_query": {"prompt": "suite passed", "tokenCap": 1e6, "maxTokens": 1e6},
	} {
		if size := tokens.Estimate(textOf(call(name, arguments))); size < 2000 || size > 24_000 {
			t.Errorf("%s returned %d tokens", name, size)
		}
	}
	var pages strings.Builder
	for arguments := (toolArguments{"id": theirs, "tokenCap": 1500}); ; {
		page := textOf(call("lcm_expand", arguments))
		pages.WriteString(page)
		if tokens.Estimate(page) > 1500 {
			t.Fatalf("a page has %d tokens", tokens.Estimate(page))
		}
		next := regexp.MustCompile(`cursor: "(.*)"\n$`).FindStringSubmatch(page)
		if next == nil {
			break
		}
		arguments["cursor"] = next[1]
	}
	if got, want := strings.Count(pages.String(), "\n--- msg#"),
		m.Int(`SELECT count(*) FROM summary_messages WHERE summary_id = ?`, theirs); got != want {
		t.Errorf("the pages have %d messages, want %d", got, want)
	}
	if m.Int(`PRAGMA data_version`) != version {
		t.Error("the database was written to")
	}
}

func TestTheOfficialTypeScriptClientListsAndCallsEveryTool(t *testing.T) {
	sdk := os.Getenv("TEST_MCP_CLIENT")
	if sdk == "" {
		t.Skip("run it through scripts/with-mcp-client.sh, which needs npm")
	}
	m, ours, theirs := recallMachine(t)
	m.env = append(m.env, "TEST_MCP_CLIENT="+sdk)
	cases := projectCases(ours, theirs)
	calls, err := json.Marshal(cases)
	testkit.Must(t, err)
	client := m.start("node", filepath.Join(testkit.Root(), "testdata", "mcp", "client.mjs"), string(calls))
	if client.status() != exitOK {
		t.Fatal(&client.stderr)
	}
	var got struct {
		Tools   []*mcp.Tool
		Results []*mcp.CallToolResult
	}
	testkit.Must(t, json.Unmarshal(client.stdout.Bytes(), &got))
	checkTools(t, got.Tools, cases, got.Results)
}
