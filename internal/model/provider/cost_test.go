package provider

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"lcmd/internal/model"
	"lcmd/internal/testkit"
)

// BenchmarkCall times a call of a leaf's size, with its server in the same process.
func BenchmarkCall(b *testing.B) {
	line := "The build failed in \"cmd/main.go\" at <line 12>, so the flag was renamed.\n"
	request := model.Request{System: strings.Repeat(line, 20), User: strings.Repeat(line, 120), MaxTokens: 1200}
	text := strings.Repeat("A word. ", 250)
	for provider, reason := range map[string]string{Ollama: "stop", OpenAI: "stop", Anthropic: "end_turn"} {
		b.Run(provider, func(b *testing.B) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				_, _ = io.WriteString(w, ended(provider, text, reason).body)
			}))
			defer server.Close()
			client, err := Connect(b.Context(), Options{
				Provider: provider, Model: "m", BaseURL: server.URL, Window: 32768, Timeout: time.Minute, Budget: model.NewBudget(1 << 30),
			})
			testkit.Must(b, err)
			b.ReportAllocs()
			for b.Loop() {
				_, err := client.Complete(b.Context(), request)
				testkit.Must(b, err)
			}
		})
	}
}
