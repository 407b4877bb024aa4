package provider

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestRetryAfterHoldsBackEveryCall(t *testing.T) {
	for _, provider := range []string{Ollama, Anthropic} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			s := serve(t, shown, page{429, `{"error":"slow down"}`, "1"}, finished(provider))
			client := connect(t, s.options(provider))
			ask := func() {
				reply, err := client.Complete(t.Context(), small)
				expectOutcome(t, reply, err, "text: Done.")
			}
			var first sync.WaitGroup
			first.Go(ask)
			for held := false; !held; time.Sleep(time.Millisecond) {
				client.gate.mu.Lock()
				held = !client.gate.until.IsZero()
				client.gate.mu.Unlock()
			}
			ask()
			first.Wait()
			if calls := s.calls(); len(calls) != 3 || calls[1].at.Sub(calls[0].at) < time.Second {
				t.Errorf("made %d calls, the second after %s", len(calls), calls[1].at.Sub(calls[0].at))
			}
		})
	}
}

func TestTooLongAWaitIsAnOutage(t *testing.T) {
	for _, wait := range []string{"3600", "99999999999999999999", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		s := serve(t, shown, page{429, `{"error":"slow down"}`, wait})
		reply, err := complete(t, s.options(Ollama))
		expectOutcome(t, reply, err, "outage: .*Retry-After")
		if n := len(s.calls()); n != 1 {
			t.Errorf("made %d calls", n)
		}
	}
}

func TestWaitsWithNoAnswerBetweenThemAddUp(t *testing.T) {
	g := gate{since: time.Now().Add(-time.Minute), until: time.Now(), refusing: true}
	g.hold(10 * time.Second)
	if err := g.wait(t.Context(), "small"); err == nil || !strings.Contains(err.Error(), "1m10s") {
		t.Errorf("got %v", err)
	}
}
