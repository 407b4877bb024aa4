package transcript

import (
	"testing"
	"time"
)

func TestAnOriginBesideTheTextMarksAMessageAndKeepsItsIdentity(t *testing.T) {
	for start, origin := range map[string]string{
		`{"type":"user","uuid":"a","message":{"content":"Done."}`:                     `,"origin":{"kind":"peer"}`,
		`{"type":"attachment","attachment":{"type":"queued_command","prompt":"Done."`: `,"commandMode":"task-notification"`,
		`{"type":"message","message":{"role":"user","content":"Done."`:                `,"provenance":{"kind":"inter_session"}`,
	} {
		end := "}}"
		if start[len(start)-1] == '}' {
			end = "}"
		}
		plain, _ := new(newPass(nil, "s.jsonl", time.Time{})).readRecord(start+end, LongStrings{})
		marked, _ := new(newPass(nil, "s.jsonl", time.Time{})).readRecord(start+origin+end, LongStrings{})
		if len(plain) != 1 || len(marked) != 1 || plain[0].ByHost || !marked[0].ByHost || plain[0].Identity != marked[0].Identity {
			t.Errorf("%s: got %+v and %+v", origin, plain, marked)
		}
	}
}
