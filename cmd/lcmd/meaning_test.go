package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lcmd/internal/recall"
	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

// machineWithAVet has an answer that shares no word with vetQuestion.
func machineWithAVet(t *testing.T, env ...string) *machine {
	m := newMachine(t, testkit.NewDB(t, "0.15"), env...)
	m.Add("agent:zoo:main", []sample.Message{{Role: "user", Text: "Our veterinarian visits on Tuesdays.", At: testkit.Yesterday}})
	m.AddIdle("agent:a:main", 10)
	return m
}

const vetQuestion = "When does the animal doctor come?"

func (m *machine) ask(question string) (a recall.Answer) {
	testkit.Must(m.t, json.Unmarshal([]byte(m.start("lcmd", "ask", "--json", question).succeed()), &a))
	return a
}

func checkSearchByMeaning(t *testing.T, m *machine) {
	t.Helper()
	m.says("--run-now", exitOK, "Embedded 21 passages")
	if again := m.says("--run-now", exitOK); strings.Contains(again, "Embedded") {
		t.Errorf("a second night said:\n%s", again)
	}
	if a := m.ask(vetQuestion); !a.ByMeaning || a.Passages[0].ID != "msg#1" {
		t.Errorf("got %+v", a)
	}
	_, call := m.connect("--all")
	if got := textOf(call("lcm_grep", toolArguments{"pattern": vetQuestion, "mode": "semantic"})); !strings.HasPrefix(got, "msg#1 ") {
		t.Errorf("got %s", got)
	}
}

func TestANightEmbedsForASearchByMeaning(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"ollama", "openai"} {
		server := testkit.NewOllama(t, 512, nil)
		server.Embeds(testkit.BagOfWords(384, "veterinarian animal doctor", "visits come"))
		m := machineWithAVet(t, "OLLAMA_HOST="+server.URL, "OPENAI_BASE_URL="+server.URL,
			"LCMD_EMBEDDING_MODEL="+provider+"/nomic-embed-text")
		m.says("--dry-run", exitOK, "a real run embeds")
		if server.Embedded() != nil {
			t.Errorf("a dry run sent %q", server.Embedded())
		}
		checkSearchByMeaning(t, m)
		sent := server.Embedded()
		if !strings.HasPrefix(sent[0], "search_document: ") || sent[len(sent)-1] != "search_query: "+vetQuestion {
			t.Errorf("%s was sent %q", provider, sent)
		}
	}
}

func TestRealOllamaEmbeddings(t *testing.T) {
	chat := realOllama(t)
	m := machineWithAVet(t, "OLLAMA_HOST="+chat.BaseURL, "LCMD_EMBEDDING_MODEL=ollama/"+os.Getenv("TEST_OLLAMA_EMBEDDING_MODEL"))
	checkSearchByMeaning(t, m)
	checkSearchByMeaning(t, machineWithAVet(t,
		"OPENAI_BASE_URL="+chat.BaseURL+"/v1", "LCMD_EMBEDDING_MODEL=openai/"+os.Getenv("TEST_OLLAMA_EMBEDDING_MODEL")))

	// Digits with spaces between are more tokens than the model takes.
	m.Say(1, strings.Repeat("7 ", 540), testkit.Yesterday)
	m.says("--run-now", exitOK, "Embedded 1 passage ")
	m.env = append(m.env, "LCMD_EMBEDDING_MODEL=ollama/"+chat.Model)
	m.says("--run-now", exitFailed, "makes no embeddings")
}

func TestAnEmbeddingModelThatCannotServeFailsOnlyItsOwnJob(t *testing.T) {
	t.Parallel()
	chatOnly := testkit.NewOllama(t, 8192, nil)
	for model, cure := range map[string]string{
		"ollama/chat": "makes no embeddings", "bare-name": "must be ollama/<model> or", "builtin": "must be ollama/<model> or",
	} {
		m := machineWithAVet(t, "OLLAMA_HOST="+chatOnly.URL, "LCMD_EMBEDDING_MODEL="+model)
		m.AddIdle("agent:b:main", 200)
		m.says("--run-now", exitFailed, "Embedding failed", cure)
		a := m.ask("When does the veterinarian come?")
		if m.Int(`SELECT count(*) FROM summaries`) == 0 || a.Passages[0].ID != "msg#1" || !strings.Contains(a.SearchNote, cure) {
			t.Errorf("%s: got %+v", model, a)
		}
	}
}

func TestMCPWritesNoIndex(t *testing.T) {
	t.Parallel()
	state := filepath.Join(t.TempDir(), "state")
	server := testkit.NewOllama(t, 512, nil)
	server.Embeds(testkit.BagOfWords(64))
	m := machineWithAVet(t, "LCMD_STATE_DIR="+state, "OLLAMA_HOST="+server.URL, "LCMD_EMBEDDING_MODEL=ollama/small")
	m.AddIdle("agent:b:main", 700)
	_, call := m.connect("--all")
	got := textOf(call("lcm_expand_query", toolArguments{"prompt": "When does the veterinarian come?"}))
	if _, err := os.Stat(state); err == nil || !strings.Contains(got, "Tuesdays") || !strings.Contains(got, "by words alone") {
		t.Errorf("got %s, and the state folder: %v", got, err)
	}
}
