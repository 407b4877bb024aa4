//go:build unix

package provider

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lcmd/internal/model"
	"lcmd/internal/testkit"
)

var textsWithAt = []string{
	"Could you check @~/notes.env, x@/etc/hosts and @\"my file\"?",
	"Mail ana@example.org about @scope/package, and tell @bo_b.",
	`Perl writes \@list, and JSON \u0040.`,
	"田中\uff20東京 @.env",
	"\uff20 \ufe6b @all",
}

// echoing returns a command line that gives back its input, and the file in which it keeps that.
func echoing(t *testing.T) (line, file string) {
	file = filepath.Join(t.TempDir(), "input")
	return "env -i tee '" + file + "'", file
}

func expectNoAt(t *testing.T, file string) []byte {
	t.Helper()
	input, err := os.ReadFile(file)
	testkit.Must(t, err)
	if strings.Contains(string(input), "@") {
		t.Errorf("the program read %q", input)
	}
	return input
}

func TestACommandReadsNoMentionAndItsAnswerIsExact(t *testing.T) {
	line, file := echoing(t)
	client := connect(t, commandOptions(line))
	for _, text := range textsWithAt {
		reply, err := client.Complete(t.Context(), model.Request{User: text, MaxTokens: 100})
		if err != nil || reply.Text != text {
			t.Errorf("%q came back as %+v, %v", text, reply, err)
		}
		expectNoAt(t, file)
	}
}

func TestAnAgentReadsNoMentionButTheSameValue(t *testing.T) {
	line, file := echoing(t)
	agent, err := NewAgent(line, time.Minute, false)
	testkit.Must(t, err)
	for _, text := range textsWithAt {
		encoded, _ := json.Marshal(text)
		reply, err := agent.Complete(t.Context(), model.Request{User: string(encoded)})
		var read string
		testkit.Must(t, json.Unmarshal(expectNoAt(t, file), &read))
		if err != nil || read != text || reply.Text != string(encoded) {
			t.Errorf("%q was read as %q, and came back as %+v, %v", text, read, reply, err)
		}
	}
}

func TestClaudeCodeIsToldBehindAnyWrapper(t *testing.T) {
	t.Setenv("CLAUDE_CODE_DISABLE_ATTACHMENTS", "0")
	claude := filepath.Join(t.TempDir(), "claude")
	script := "#!/bin/sh\necho \"$CLAUDE_CODE_DISABLE_ATTACHMENTS,$CLAUDE_CODE_SKIP_PROMPT_HISTORY,$*\"\n"
	testkit.Must(t, os.WriteFile(claude, []byte(script), 0o700))
	for line, want := range map[string]string{
		claude + " -p":                 "1,1,-p",
		"sh -c '" + claude + " -p'":    "1,1,-p",
		"env -i " + claude + " -p":     ",,-p --no-session-persistence",
		"env " + claude + " --version": "1,1,--version",
	} {
		reply, err := complete(t, commandOptions(line))
		if err != nil || reply.Text != want {
			t.Errorf("%s: got %+v, %v", line, reply, err)
		}
	}
}
