package summarize

import (
	"strings"
	"testing"
)

func TestAStatementIsNeverQuotedWithoutWhatTurnsIt(t *testing.T) {
	const statement = "Move the sessions to Redis on port 6380 because it is fast."
	for text, needed := range map[string]string{
		"## Rejected\n### Redis\n" + statement:       "Rejected",
		"Do none of the following.\n- " + statement:  "Do none",
		"> " + statement + "\nA stranger wrote so.":  "> Move",
		"~~Wait. " + statement + " Go.~~ We stayed.": "~~",
	} {
		for room := 30; room < 200; room += 10 {
			got := summaryOf(new(talk).Run("ls", "a").Assistant(text), room)
			if strings.Contains(got, "6380") && !strings.Contains(got, needed) {
				t.Errorf("in %d tokens:\n%s", room, got)
			}
		}
	}
}

func TestAValueNeedsNoSentence(t *testing.T) {
	for answer, want := range map[string]string{
		"36":                                   "assistant: 36",
		"No.":                                  "assistant: No.",
		"192.168.1.40":                         "assistant: 192.168.1.40",
		"The door's code is:\n```\n48213\n```": "The door's code is: 48213",
		"Die Daten:\nIBAN: DE02 1203 0000 0000 2020 51": "IBAN: DE02 1203 0000 0000 2020 51",
	} {
		mustHave(t, summaryOf(new(talk).User("What does the router say?").Run("ls", "a").Assistant(answer), 400), want)
	}
}
