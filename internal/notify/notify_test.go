package notify

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAHeadlineStaysTextInAChat(t *testing.T) {
	type message struct{ Text, Content, Headline string }
	heard := make(chan message, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var m message
		if err := json.NewDecoder(r.Body).Decode(&m); err != nil {
			t.Error(err)
		}
		heard <- m
	}))
	defer server.Close()
	const headline = "<!channel> & <@1> @everyone [a](b) me@host"
	if errs := (Targets{WebhookURL: server.URL}).Send(t.Context(), News{Headline: headline}); len(errs) > 0 {
		t.Fatal(errs)
	}
	want := message{
		Text:     "lcmd: &lt;!channel&gt; &amp; &lt;@1&gt; @everyone [a](b) me@host",
		Content:  "lcmd: <!channel> & <\u200b@1> @\u200beveryone [a]\u200b(b) me@host",
		Headline: headline,
	}
	if got := <-heard; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
