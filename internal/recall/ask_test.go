package recall

import (
	"slices"
	"strings"
	"testing"
	"time"

	"lcmd/internal/model/provider"
	"lcmd/internal/sample"
	"lcmd/internal/sessionkey"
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
	for question, want := range map[string][]string{"Where did we put the tank for the walruses?": {"msg#1002", "msg#1001"},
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
	if a := ask(testkit.Answer{Text: "It is behind gate 9951."}); a.Answer != "" || len(a.Cited) > 0 || a.Passages[0].ID != "msg#1002" {
		t.Errorf("an invented answer: got %s", asJSON(t, a))
	}
	if a := ask(testkit.Answer{Status: 401, Text: `{"error":"no"}`}); a.Failure == nil || a.Passages[0].ID != "msg#1002" {
		t.Errorf("a failing model: got %s", asJSON(t, a))
	}
}

func TestAnIgnoredSessionGoesToTheModelOnlyIfItIsNamed(t *testing.T) {
	h := homeWithAnswers(t)
	h.Add("agent:diary:main", said("The walrus tank gave me nightmares."))
	ignored, err := sessionkey.ParseGlob("agent:diary:*")
	testkit.Must(t, err)
	h.opts.Unsent = []sessionkey.Pattern{ignored}
	model := testkit.NewOllama(t, 8192, func(testkit.Call) testkit.Answer { return testkit.Answer{Text: "No idea."} })
	h.useModel(provider.Options{Provider: "ollama", Model: "scripted", BaseURL: model.URL, Window: 8192, Timeout: 1e10, RetryFor: 1})
	for i, session := range []string{"", "agent:diary:main"} {
		h.ask(Options{}, Question{Prompt: "Where is the walrus tank?", Selection: Selection{Session: session}})
		if sent := model.Calls()[i].Prompt(); strings.Contains(sent, "nightmares") != (session != "") {
			t.Errorf("with the session %q:\n%s", session, sent)
		}
	}
}

func TestWhatRanksAPassageFirst(t *testing.T) {
	user := func(text string) sample.Message { return sample.Message{Role: "user", Text: text} }
	reply := func(text string) sample.Message { return sample.Message{Role: "assistant", Text: text} }
	on := func(month time.Month, m sample.Message) sample.Message {
		m.At = time.Date(2026, month, 5, 9, 0, 0, 0, time.UTC)
		return m
	}
	filler := strings.Repeat("Nothing of note happened on that day.\n\n", 100)
	// The answer is in the first conversation, and a later one has a rival that would otherwise win.
	for name, c := range map[string]struct {
		question      string
		answer, rival []sample.Message
	}{
		"speech before tools": {"Is the heater broken?",
			[]sample.Message{reply("The heater is broken: 4417.")}, []sample.Message{{Role: "tool", Text: "heater broken"}}},
		"a passage of a long reply": {"Is the heater broken?",
			[]sample.Message{reply(filler + "The heater is broken: 4417.\n\n" + filler)},
			[]sample.Message{reply(filler + "heater " + filler)}},
		"the words of its request": {"Which pump did we order for the walrus?",
			[]sample.Message{user("See to the walrus."), reply("One moment."), reply("Soon."), reply("I ordered pump 4417.")},
			[]sample.Message{reply("I ordered pump 12.")}},
		"its date": {"What did we order in March 2026?",
			[]sample.Message{on(time.March, reply("I ordered pump 4417."))}, []sample.Message{on(time.June, reply("I ordered pump 12."))}},
		"nothing but its date": {"What happened on 5 March 2026?",
			[]sample.Message{on(time.March, reply("I ordered pump 4417."))}, []sample.Message{on(time.June, reply("I ordered pump 12."))}},
		"a date that counts from now": {"What did we order yesterday?",
			[]sample.Message{{Role: "assistant", Text: "I ordered pump 4417.", At: time.Now().UTC().AddDate(0, 0, -1)}},
			[]sample.Message{on(time.June, reply("Yesterday I ordered pump 12."))}},
		"nothing but such a date": {"What did we do yesterday?",
			[]sample.Message{{Role: "assistant", Text: "I ordered pump 4417.", At: time.Now().UTC().AddDate(0, 0, -1)}},
			[]sample.Message{on(time.June, reply("What we did yesterday will do."))}},
		"an answer before a question": {"Is the heater broken?",
			[]sample.Message{reply("The heater is broken: 4417.")}, []sample.Message{user("Is the heater broken?")}},
		"the words of its sitting": {"Which pump did we order for the walrus?",
			[]sample.Message{reply("The walrus is well."), user("Good."), reply("Yes."), user("Go on."), reply("I ordered pump 4417.")},
			[]sample.Message{reply("I ordered pump 12.")}},
		"a result before an aside": {"Is the heater broken?",
			[]sample.Message{reply("The heater is broken: 4417.")},
			[]sample.Message{reply("I will see whether the heater is broken."), reply("No luck.")}},
		"the words inside a name": {"What is the retry limit?",
			[]sample.Message{reply("I set maxRetryLimit to 4417.")}, []sample.Message{reply("Please retry.")}},
	} {
		h := newHome(t, "0.15")
		h.Add("agent:a:main", c.answer)
		h.Add("agent:b:main", c.rival)
		if a := h.ask(Options{}, Question{Prompt: c.question}); !strings.Contains(a.Passages[0].Snippet, "4417") {
			t.Errorf("%s: got %s", name, asJSON(t, a.Passages))
		}
	}
}

func TestAPassageIsMaskedAsPartOfItsWholeMessage(t *testing.T) {
	h := newHome(t, "0.15")
	private := "<private>\n" + strings.Repeat("The diagnosis goes on.\n\n", 200) + "</private>\n\n"
	filler := strings.Repeat("Nothing of note happened.\n\n", 100)
	h.Add("agent:a:main", said(private+filler+"The walrus has "+password+".\n\n"+filler))
	h.Add("agent:b:main", said("The walrus password: "+password))
	shown := asJSON(t, h.ask(Options{}, Question{Prompt: "What has the walrus?"}))
	if !strings.Contains(shown, "walrus has [secret]") || strings.Contains(shown, "Otter") {
		t.Errorf("got %s", shown)
	}
	if a := h.ask(Options{}, Question{Prompt: "diagnosis"}); strings.Contains(asJSON(t, a), "diagnosis") {
		t.Errorf("got %s", asJSON(t, a))
	}
	for _, pattern := range []string{"walrus diagnosis", "password " + password} {
		if got := found(t, h.library(Options{}).Masked(nil), Query{Pattern: pattern, Mode: ModeFullText}); got != "" {
			t.Errorf("%s: a search tells what is hidden: %s", pattern, got)
		}
	}
}
