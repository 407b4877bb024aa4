package recall

import (
	"slices"
	"strings"
	"testing"

	"lcmd/internal/model/provider"
	"lcmd/internal/testkit"
)

func homeWithAnswers(t *testing.T) *home {
	h := newHome(t, "0.15")
	id := h.AddIdle("agent:a:main", 40)
	h.Do(`UPDATE sqlite_sequence SET seq = 1000 WHERE name = 'messages'`)
	testkit.Must(t, h.Append(id,
		said("Where shall the walrus tank go?", "Behind gate 4417.", "The walrus feeder's password: Xk29fjq0Lp!a", "日志保存在东京的服务器上")...))
	h.write("workspace/MEMORY.md", "## Passwords\n\n- walrus gate: Zq8vv71mmPa\n")
	return h
}

func TestWithNoModelTheBestPassagesAreTheAnswer(t *testing.T) {
	l := homeWithAnswers(t).library(Options{})
	for question, want := range map[string][]string{"Where did we put the tank for the walruses?": {"msg#1001", "msg#1002"},
		"日志保存在哪里？": {"msg#1004"}} {
		a, err := l.Ask(t.Context(), Question{Prompt: question})
		testkit.Must(t, err)
		for i, id := range want {
			if a.Passages[i].ID != id || a.Answer != "" {
				t.Errorf("%s: got %s", question, asJSON(t, a))
			}
		}
	}
}

func TestAnAnswerKeepsOnlyWhatItsPassagesBearOut(t *testing.T) {
	h := homeWithAnswers(t)
	model := testkit.NewOllama(t, 8192, nil)
	h.useModel(provider.Options{Provider: "ollama", Model: "scripted", BaseURL: model.URL, Window: 8192, Timeout: 1e10, RetryFor: 1})
	ask := func(answer testkit.Answer) Answer {
		model.Rescript(func(testkit.Call) testkit.Answer { return answer })
		a, err := h.library(Options{}).Ask(t.Context(), Question{Prompt: "Where is the walrus tank?"})
		testkit.Must(t, err)
		return a
	}
	for reply, want := range map[string]string{
		"<think>hm</think>Behind gate 4417 [msg#1002].":                          "Behind gate 4417 [msg#1002].",
		"Behind gate 4417 [msg_1002, msg#100, sum_0123456789abcdef].":            "Behind gate 4417 [msg#1002].",
		"Behind gate 4417 [msg#1002] [msg#10021]. Its code is 59173 (msg#1001).": "Behind gate 4417 [msg#1002].",
	} {
		if a := ask(testkit.Answer{Text: reply}); a.Answer != want || !slices.Equal(a.Cited, []string{"msg#1002"}) || len(a.Passages) != 1 {
			t.Errorf("%s: got %s", reply, asJSON(t, a))
		}
	}
	if sent := model.Calls()[0].Prompt(); strings.Contains(sent, "Xk29") || strings.Contains(sent, "Zq8v") ||
		!strings.Contains(sent, "walrus gate") || !strings.Contains(sent, "walrus feeder") {
		t.Errorf("the password was not masked:\n%s", sent)
	}
	if a := ask(testkit.Answer{Text: "It is behind gate 9951."}); a.Answer != "" || len(a.Cited) > 0 || a.Passages[0].ID != "msg#1001" {
		t.Errorf("an invented answer: got %s", asJSON(t, a))
	}
	if a := ask(testkit.Answer{Status: 401, Text: `{"error":"no"}`}); a.Failure == nil || a.Passages[0].ID != "msg#1001" {
		t.Errorf("a failing model: got %s", asJSON(t, a))
	}
}
