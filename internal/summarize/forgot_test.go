package summarize

import (
	"fmt"
	"testing"
)

func TestAStoryThatLacksMostSettledValuesForgotMost(t *testing.T) {
	chat := new(talk).User("Which ports do the services get?")
	for i, service := range []string{"billing", "search", "mailer", "export"} {
		chat.Assistant(fmt.Sprintf("We decided that the %s service listens on port %d.", service, 4100+i))
	}
	for story, want := range map[string]bool{
		"They decided on which ports the billing, search, mailer and export services listen.": true,
		"The services listen on ports: billing 4100, search 4101 and mailer 4102.":            false,
	} {
		if got := Read(chat.Passages, nil).IsMostlyMissingFrom(story); got != want {
			t.Errorf("%q forgot most: %t", story, got)
		}
	}
}
