package recall

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lcmd/internal/ingest"
	"lcmd/internal/sample"
	"lcmd/internal/testkit"
	"lcmd/store"
)

// importSession stores a session of Claude Code on the branch main.
func (h *home) importSession(id string, messages []sample.Message) {
	session := testkit.Session{ID: id, Dir: "/nowhere/shop", Branch: "main"}
	opts := ingest.Options{Database: h.Path, FilesDir: h.opts.FilesDir, StateDir: h.opts.StateDir, LargeTokens: 500}
	_, err := ingest.Import(h.t.Context(), opts, []string{h.write(id+".jsonl", session.Transcript(0, messages))})
	testkit.Must(h.t, err)
}

func call(tool, arguments, result string) []sample.Message {
	return []sample.Message{
		{Role: "assistant", CallID: "c1", Tool: tool, Arguments: arguments, At: testkit.Yesterday},
		{Role: "tool", CallID: "c1", Tool: tool, Text: result, At: testkit.Yesterday},
	}
}

func editOf(path string) []sample.Message {
	return call("Edit", fmt.Sprintf(`{"file_path":%q,"old_string":"a","new_string":"b"}`, path), "The file has been updated.")
}

func TestTheSessionsThatChangedAFile(t *testing.T) {
	h := newHome(t, "0.15")
	repository, worktree := filepath.Join(h.opts.Home, "shop"), filepath.Join(h.opts.Home, "tree")
	h.write("shop/README.md", "")
	h.write("shop/docs/README.md", "")
	for _, command := range []string{"init -q", "commit -q --allow-empty -m first", "worktree add -q " + worktree} {
		args := append([]string{"-C", repository, "-c", "user.name=a", "-c", "user.email=a@example.com"}, strings.Fields(command)...)
		testkit.Must(t, exec.Command("git", args...).Run())
	}
	for id, messages := range map[string][]sample.Message{
		"edit":     editOf("/nowhere/shop/src/cart.go"),
		"namesake": editOf("/nowhere/shop/src/oldcart.go"),
		"read":     call("Read", `{"file_path":"/nowhere/shop/src/cart.go"}`, "package cart"),
		"move":     call("Bash", `{"command":"git mv src/cart.go src/basket.go"}`, ""),
		"script":   editOf("/nowhere/shop/说明.md"),
		"top":      editOf(repository + "/README.md"),
		"docs":     editOf(repository + "/docs/README.md"),
		"worktree": editOf(worktree + "/README.md"),
	} {
		h.importSession(id, messages)
	}
	gateway := h.Add("agent:main:main", call("write", `{"path":"notes/cart.go","content":"x"}`, "Done."))
	h.Do(`UPDATE conversations SET session_id = 'gateway' WHERE conversation_id = ?`, gateway)
	t.Chdir(repository)
	for file, want := range map[string]string{
		"cart.go":                   "edit gateway move",
		"./src/cart.go":             "edit move",
		"/nowhere/shop/src/cart.go": "edit move",
		"basket.go":                 "move",
		"说明.md":                     "script",
		"README.md":                 "top worktree",
		"../shop/docs/README.md":    "docs",
		"%":                         "",
	} {
		list, err := h.library(Options{}).Sessions(t.Context(), SessionQuery{File: file})
		var ids []string
		for _, s := range list.Sessions {
			ids = append(ids, s.ID)
		}
		if got := strings.Join(slices.Sorted(slices.Values(ids)), " "); err != nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", file, got, err, want)
		}
	}
}

func TestASessionsIDSelectsOnlyItsOwn(t *testing.T) {
	h := newHome(t, "0.15")
	h.importSession("walrus-1", said("fish", strings.Repeat("fish one ", 500)))
	h.importSession("walrus-2", said("fish", strings.Repeat("fish two ", 500)))
	addSummary(h.DB, 1, "sum_a", "fish", 0, 1)
	addSummary(h.DB, 1, "sum_b", "fish", 2, 3)
	addSummary(h.DB, 1, "sum_c", "fish", 0, 2)
	l := h.library(Options{})
	second := Selection{Session: "walrus-2"}
	for scope, want := range map[string]string{"messages": "msg#3", "summaries": "sum_b sum_c"} {
		got := strings.Fields(found(t, l, Query{Selection: second, Pattern: "^fish$", Scope: scope}))
		slices.Sort(got)
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", scope, got, want)
		}
	}
	files, err := l.Grep(t.Context(), Query{Selection: second, Pattern: "fish", Scope: "files"})
	if err != nil || len(files.Hits) != 1 || files.Hits[0].SessionID != "walrus-2" {
		t.Errorf("got the files %+v, %v", files.Hits, err)
	}
	if stats, err := l.Stats(t.Context(), second); err != nil || stats.Messages != 2 || stats.Summaries != 2 || stats.Files != 1 {
		t.Errorf("got the counts %+v, %v", stats.Census, err)
	}
	_, err = l.Stats(t.Context(), Selection{Session: "walrus"})
	if _, isMistake := errors.AsType[BadRequest](err); !isMistake {
		t.Errorf("the start of two ids gave %v", err)
	}
	d, err := l.Describe(t.Context(), Selection{}, "sum_c", 0)
	if got := fmt.Sprint(d.Sessions); err != nil || got != "[{walrus-1 claude-code} {walrus-2 claude-code}]" {
		t.Errorf("the summary has the sessions %s, %v", got, err)
	}
}

func TestAnIDThatAShellWouldRunGetsNoCommand(t *testing.T) {
	for _, id := range []string{"a; rm b", "$(a)", "--help", "a\n"} {
		if got := resumeCommand(store.Session{ID: id, Host: store.HostCodex}); got != "" {
			t.Errorf("got %q", got)
		}
	}
}
