package ingest

import "testing"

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
		plain, _ := new(parser).parse(start+end, longStrings{})
		marked, _ := new(parser).parse(start+origin+end, longStrings{})
		if len(plain) != 1 || len(marked) != 1 || plain[0].byHost || !marked[0].byHost || plain[0].identity != marked[0].identity {
			t.Errorf("%s: got %+v and %+v", origin, plain, marked)
		}
	}
}
