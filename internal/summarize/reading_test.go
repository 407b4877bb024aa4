package summarize

import (
	"strings"
	"testing"
)

func TestAStretchOfCommandsIsNotCalledIdle(t *testing.T) {
	mustHave(t, summaryOf(new(talk).Run("./sync --all", "done"), 200), "Ran: `./sync --all`")
}

func TestAGapShowsWhereCodeWasAnnounced(t *testing.T) {
	reply := "The cause is that the cache keeps stale prices, so I changed the lookup to this:\n```go\nfresh()\nprice()\n```\n" +
		"Checkout now reads the price from the database on port 5433."
	mustHave(t, summaryOf(new(talk).Assistant(reply), 400), "lookup to this: …\n")
}

func TestAGapShowsWhereAUsersLinesAreLeftOut(t *testing.T) {
	filler := strings.Repeat("And there is a good deal more that one could say about all of that.\n", 30)
	message := "Never deploy the shop on Fridays.\n" + filler + "Always bind the shop to port 8443."
	mustHave(t, summaryOf(new(talk).User(message), 60), "on Fridays. …\n")
}

func TestTheNextStepIsLeftOutInALanguageThatWeHaveNoListFor(t *testing.T) {
	const finding, nextStep = "Le serveur écoute bien sur le port 4317 et répond correctement.", "Je vais ensuite générer le schéma."
	summary := summaryOf(new(talk).Assistant(finding+" "+nextStep).Run("./schema", "ok"), 400)
	mustHave(t, summary, finding)
	if strings.Contains(summary, nextStep) {
		t.Errorf("it tells of the next step:\n%s", summary)
	}
}
