package recall

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"lcmd/internal/model"
	"lcmd/internal/model/provider"
	"lcmd/internal/sample"
	"lcmd/internal/search"
	"lcmd/internal/sessionkey"
	"lcmd/internal/testkit"
)

// useEmbedder sets a scripted model, to which the words of each group mean the same.
func (h *home) useEmbedder(synonyms []string) *testkit.Ollama {
	server := testkit.NewOllama(h.t, 512, nil)
	server.Embeds(testkit.BagOfWords(384, synonyms...))
	h.nameEmbedder(server, "scripted")
	return server
}

func (h *home) nameEmbedder(server *testkit.Ollama, name string) {
	opts := provider.Options{Provider: provider.Ollama, Model: name, BaseURL: server.URL, Timeout: time.Minute, RetryFor: 1}
	h.opts.Models.Embedding = opts.Embedding(nil)
}

func (h *home) tryToEmbed() (search.Embedded, error) {
	return h.library(Options{KeepIndex: true}).Embed(h.t.Context(), model.NewConnector(h.opts.Models))
}

func (h *home) embed() search.Embedded {
	done, err := h.tryToEmbed()
	testkit.Must(h.t, err)
	return done
}

func (h *home) ask(opts Options, q Question) Answer {
	a, err := h.library(opts).Ask(h.t.Context(), q)
	testkit.Must(h.t, err)
	return a
}

func homeWithMeaning(t *testing.T) (*home, *testkit.Ollama) {
	h := newHome(t, "0.15")
	h.Add("agent:zoo:main", said("Our physician comes on Tuesday."))
	h.AddIdle("agent:a:main", 20)
	return h, h.useEmbedder([]string{"physician doctor"})
}

func TestAQuestionFindsWhatMeansTheSame(t *testing.T) {
	h, server := homeWithMeaning(t)
	question := Question{Prompt: "Which doctor?"}
	if a := h.ask(Options{}, question); len(a.Passages) > 0 || !strings.Contains(a.SearchNote, "no night") {
		t.Errorf("with no vectors, got %s", asJSON(t, a))
	}
	h.write("workspace/MEMORY.md", "# Notes\n\n- A physician for the walrus\n")
	h.embed()
	got := found(t, h.library(Options{}), Query{Pattern: question.Prompt, Mode: ModeSemantic, Limit: 2})
	if !strings.Contains(got, "msg#1") || !strings.Contains(got, "MEMORY.md:1") {
		t.Errorf("grep found %q", got)
	}
	for _, elsewhere := range []Selection{{Conversation: 2}, {Before: "2001-01-01"}} {
		question.Selection = elsewhere
		if a := h.ask(Options{}, question); strings.Contains(asJSON(t, a), "physician") {
			t.Errorf("%+v: got %s", elsewhere, asJSON(t, a))
		}
	}
	server.Close()
	a := h.ask(Options{}, Question{Prompt: "Which physician comes?"})
	if a.Passages[0].ID != "msg#1" || a.ByMeaning || a.Failure != nil || !strings.Contains(a.SearchNote, "cannot be reached") {
		t.Errorf("with the model down, got %s", asJSON(t, a))
	}
}

func TestWhatHasNoVectorYetIsFoundByItsWords(t *testing.T) {
	h, server := homeWithMeaning(t)
	h.embed()
	h.Say(2, "The doctor has moved to Leeds.", time.Now())
	server.Rescript(nil)
	a := h.ask(Options{}, Question{Prompt: "Where has the doctor moved?"})
	if !strings.Contains(a.Passages[0].Snippet, "Leeds") || !a.ByMeaning || len(server.Embedded()) != 1 {
		t.Errorf("got %s, and sent %q", asJSON(t, a), server.Embedded())
	}
}

func TestOnlyALocalModelIsSentHistoryDuringASearch(t *testing.T) {
	for remoteHost, want := range map[string]bool{"": true, "https://a.example": false} {
		h, server := homeWithMeaning(t)
		server.Show("remote_host", remoteHost)
		h.ask(Options{KeepIndex: true}, Question{Prompt: "Which doctor?"})
		if isSent := len(server.Embedded()) > 1; isSent != want {
			t.Errorf("%q was sent %q", remoteHost, server.Embedded())
		}
	}
}

func TestOnlyMaskedProseIsEmbedded(t *testing.T) {
	h := newHome(t, "1.0")
	h.Add("agent:zoo:main", []sample.Message{
		{Role: "user", Text: "Keep " + password + " <private>and the diagnosis</private> safe."},
		{Role: "assistant", Reasoning: "A thought.", Text: "Noted.", CallID: "c", Tool: "exec", Arguments: `{"command":"env"}`},
		{Role: "tool", CallID: "c", Text: "DB_PASS=" + password},
	})
	h.Add("agent:zoo:cron:1", said("An ignored session."))
	h.write("workspace/MEMORY.md", "- It is "+password)
	ignored, err := sessionkey.ParsePattern("agent:*:cron:**")
	testkit.Must(t, err)
	h.opts.Unsent = []sessionkey.Pattern{ignored}
	server := h.useEmbedder(nil)
	h.embed()
	h.ask(Options{KeepIndex: true}, Question{Prompt: "Who has " + password + "?"})
	want := []string{"- It is [secret]", "Keep [secret] [private] safe.", "Noted.", "Who has [secret]?"}
	if got := slices.Sorted(slices.Values(server.Embedded())); !slices.Equal(got, want) {
		t.Errorf("sent %q", got)
	}
}

func TestEmbeddingKeepsToTheCeilingAndResumes(t *testing.T) {
	h, server := homeWithMeaning(t)
	h.opts.Models.MaxTokens = 600
	first, err := h.tryToEmbed()
	if !errors.Is(err, model.ErrTokenLimit) || first.Passages == 0 || first.Left == 0 || first.Tokens > h.opts.Models.MaxTokens {
		t.Fatalf("got %+v, %v", first, err)
	}
	h.opts.Models.MaxTokens = 0
	second := h.embed()
	if all := h.inIndex("speech"); second.Left != 0 || first.Passages+second.Passages != all || len(server.Embedded()) != all {
		t.Errorf("%+v and %+v, with %d texts sent, of %d", first, second, len(server.Embedded()), all)
	}
	server.Close()
	if third := h.embed(); third != (search.Embedded{}) {
		t.Errorf("with nothing new, got %+v", third)
	}
}

func TestATextThatIsRefusedHoldsUpNoOther(t *testing.T) {
	h, server := homeWithMeaning(t)
	sound := testkit.BagOfWords(384)
	server.Embeds(func(text string) []float32 {
		if strings.Contains(text, "Our") {
			return nil
		}
		return sound(text)
	})
	if done := h.embed(); done.Refused != 1 || done.Passages != h.inIndex("speech")-1 {
		t.Errorf("got %+v", done)
	}
	h.Say(1, "More.", time.Now())
	server.Embeds(func(string) []float32 { return nil })
	if done, err := h.tryToEmbed(); err == nil || done.Left != 1 {
		t.Errorf("a server that refuses everything gave %+v, %v", done, err)
	}
}

func TestVectorsOfAnotherModelAreNotCompared(t *testing.T) {
	h, server := homeWithMeaning(t)
	all := h.embed().Passages
	question := Question{Prompt: "Which doctor?"}
	h.nameEmbedder(server, "other")
	if h.ask(Options{}, question).ByMeaning || h.embed().Passages != all || !h.ask(Options{}, question).ByMeaning {
		t.Error("the other model did not start afresh")
	}
	server.Embeds(testkit.BagOfWords(100))
	if h.ask(Options{}, question).ByMeaning {
		t.Error("vectors of another size were compared")
	}
	h.Say(1, "More.", time.Now())
	if done := h.embed().Passages + h.embed().Passages; done != all+1 || !h.ask(Options{}, question).ByMeaning {
		t.Errorf("%d passages have vectors of the new size", done)
	}
}
