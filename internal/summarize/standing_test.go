package summarize

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatReplacesAnEarlierSummarysValueIsKeptFirst(t *testing.T) {
	for _, c := range []struct{ earlier, speaker, newer string }{
		{"user: The upload retry limit is 5.", "user",
			"After a long think I would rather have the upload give up at retry 8, all things considered."},
		{"The user's rent is 1150 EUR.", "assistant", "With the garage and the cellar added, the rent comes to 1310 EUR."},
	} {
		crowded := new(talk).Say(c.speaker, c.newer)
		for i := range 40 {
			crowded.User(fmt.Sprintf("We decided: %s is %d.", strings.Repeat("z", 4+i%3), 7000+i))
		}
		room := Size{200, 200}
		if strings.Contains(Read(crowded.Passages, nil).Summary(room), c.newer) {
			t.Errorf("%q is kept anyway, so this proves nothing", c.newer)
		}
		notes := Read(crowded.Passages, nil)
		notes.Follow([]Standing{StandingIn(c.earlier)})
		mustHave(t, notes.Summary(room), c.newer)
	}
}

func TestADecisionOutlastsRemarksThatOnlyLookLikeChanges(t *testing.T) {
	const decision = "Please always quote 30301 when the travel scheduler comes up."
	chat := new(talk).User(decision)
	var earlier []Standing
	for _, thing := range strings.Fields("garden piano kayak novel fence attic choir sauna canoe quilt") {
		earlier = append(earlier, StandingIn("user: I have had the "+thing+" for 3 years."))
		chat.User("New " + thing + " now!")
	}
	notes := Read(chat.Passages, nil)
	notes.Follow(earlier)
	mustHave(t, notes.Summary(Size{60, 60}), decision)
}

func TestAChoiceInPlainWordsIsKeptThoughNoEarlierSummaryIsInView(t *testing.T) {
	const choice = "Postgres it is for the ledger, after all."
	chat := new(talk).User(choice)
	for _, thing := range strings.Fields("garden piano kayak novel fence attic choir sauna canoe quilt") {
		chat.User("Yesterday my " + thing + " won a prize at the " + thing + "s fair in Lisbon.")
	}
	mustHave(t, summaryOf(chat, 80), choice)
}
