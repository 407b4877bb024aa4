package provider

import (
	"fmt"
	"net/http"
	"testing"
)

func TestOpenAIIsAskedNotToStoreUnlessItsServerRefusesThat(t *testing.T) {
	fine := finished(OpenAI)
	for name, c := range map[string]struct {
		pages []page
		want  string
	}{
		"it takes the field": {[]page{fine}, "[false false]"},
		"it names the field": {[]page{{status: 400, body: `{"error":{"message":"Unknown name \"store\""}}`}, fine}, "[false  ]"},
		"it names nothing":   {[]page{{status: 422, body: `{"detail":"Extra inputs are not permitted"}`}, fine}, "[false  ]"},
		"another cause":      {[]page{{status: 400, body: `{"error":{"code":"content_filter"}}`}, fine}, "[false false]"},
		"a later fault":      {[]page{fine, {status: http.StatusBadRequest}, fine}, "[false false false]"},
	} {
		server := serve(t, nil, c.pages...)
		client := connect(t, server.options(OpenAI))
		askOfSize(t, client, 10)
		askOfSize(t, client, 10)
		var sent []string
		for _, call := range server.calls() {
			sent = append(sent, call.Get("store").Raw)
		}
		if got := fmt.Sprint(sent); got != c.want {
			t.Errorf("%s: sent %s, want %s", name, got, c.want)
		}
	}
}
