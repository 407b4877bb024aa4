package provider

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"lcmd/internal/model"
	"lcmd/internal/testkit"
)

func TestABatchWhoseResultsAreGoneIsLost(t *testing.T) {
	for name, c := range map[string]struct {
		provider string
		pages    map[string]string
		isLost   bool
	}{
		"no batch":   {Anthropic, nil, true},
		"no results": {Anthropic, map[string]string{"/v1/messages/batches/b": `{"processing_status":"ended"}`}, true},
		"archived": {Anthropic, map[string]string{
			"/v1/messages/batches/b":         `{"processing_status":"ended","archived_at":"2026-01-30T04:00:00Z"}`,
			"/v1/messages/batches/b/results": "No longer available",
		}, true},
		"no output file": {OpenAI, map[string]string{"/v1/batches/b": `{"status":"completed","output_file_id":"out"}`}, true},
		"no error file": {OpenAI, map[string]string{
			"/v1/batches/b":         `{"status":"completed","output_file_id":"out","error_file_id":"errors"}`,
			"/v1/files/out/content": `{"custom_id":"a","response":{"status_code":200,"body":{"choices":[{"finish_reason":"stop"}]}}}`,
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			api := connect(t, serve(t, c.pages, page{status: 404}).options(c.provider)).Batches()
			result, err := api.Collect(t.Context(), model.Batch{ID: "b", Requests: 1}, false)
			testkit.Must(t, err)
			if result.IsLost != c.isLost {
				t.Errorf("got %+v", result)
			}
		})
	}
}

func TestResultsWithFewerRepliesThanWereCountedAreFetchedAgain(t *testing.T) {
	for provider, reply := range map[string]string{
		Anthropic: `{"custom_id":"a","result":{"type":"succeeded","message":{"stop_reason":"end_turn"}}}`,
		OpenAI:    `{"custom_id":"a","response":{"status_code":200,"body":{"choices":[{"finish_reason":"stop"}]}}}`,
	} {
		for results, whole := range map[string]int{"": 0, `{"error":{"message":"timeout"}}`: 0, reply + "\n" + reply[:20]: 1} {
			s := serve(t, map[string]string{
				"/v1/messages/batches/b":         `{"processing_status":"ended","request_counts":{"succeeded":2}}`,
				"/v1/messages/batches/b/results": results,
				"/v1/batches/b":                  `{"status":"completed","output_file_id":"out","request_counts":{"completed":2}}`,
				"/v1/files/out/content":          results,
			}, page{status: 404})
			api := connect(t, s.options(provider)).Batches()
			for isLastTry, want := range map[bool]int{false: 0, true: whole} {
				result, err := api.Collect(t.Context(), model.Batch{ID: "b", Requests: 2}, isLastTry)
				if err != nil || len(result.Replies) != want || result.IsLost != (want == 0) {
					t.Errorf("%s gave %+v, %v for %q, where the last try is %t", provider, result, err, results, isLastTry)
				}
			}
		}
	}
}

func TestOnlyATimeFarFromOursRulesOutAListedBatch(t *testing.T) {
	for createdAt, want := range map[string]bool{"null": true, `"2020-01-01T00:00:00Z"`: false} {
		list := fmt.Sprintf(`{"data":[{"id":"b","created_at":%s,"request_counts":{"processing":1}}]}`, createdAt)
		s := serve(t, map[string]string{"/v1/messages/batches": list}, page{status: 404})
		mayExist, err := connect(t, s.options(Anthropic)).Batches().Find(t.Context(), &model.Batch{Requests: 1, SentAt: time.Now()})
		if err != nil || mayExist != want {
			t.Errorf("created at %s gave %t, %v", createdAt, mayExist, err)
		}
	}
}

func TestABatchThatTheServerCannotDeleteIsNotTakenToBeGone(t *testing.T) {
	for code, isGone := range map[int]bool{404: true, 405: false, 501: false} {
		s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodDelete {
				w.WriteHeader(code)
			} else {
				http.NotFound(w, r)
			}
		}))
		t.Cleanup(s.Close)
		for _, provider := range []string{Anthropic, OpenAI} {
			api := connect(t, (&server{Server: s}).options(provider)).Batches()
			if err := api.Delete(t.Context(), model.Batch{ID: "b", File: "in"}); (err == nil) != isGone {
				t.Errorf("%d from %s gave %v", code, provider, err)
			}
		}
	}
}
