package summarize

import (
	"testing"

	"lcmd/internal/message"
)

func TestOneSharedWordTiesAUsersValueOnlyToALikeValue(t *testing.T) {
	for later, isTied := range map[string]bool{
		"I decided to spend more of my evenings on the allotment.": false,
		"I changed the allotment to 52917 after all.":              true,
	} {
		notes := Read([]message.Passage{
			{Kind: message.User, Text: "The allotment meter is registered under 48213."},
			{Kind: message.Assistant, Text: later},
		}, nil)
		if newer := newRanking(notes.quotes).candidates[0].newer; (newer != nil) != isTied {
			t.Errorf("%q: tied to %v", later, newer)
		}
	}
}
