package compaction

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

func TestANewValueOutranksAllElseIfAnEarlierNightKeptTheOldOne(t *testing.T) {
	const older = "The kiln runs at 1240 degrees."
	const newer = "Having read the glaze maker's notes again, I turned the kiln down to 1180 degrees."
	for _, hasOlder := range []bool{true, false} {
		n := newNight(t, "0.15")
		n.Settings.LeafTargetTokens = 400
		first := sample.Message{Role: "user", Text: "Good morning."}
		if hasOlder {
			first.Text = older
		}
		n.buriedIn(60, first)
		n.run(nil)

		crowd := []sample.Message{{Role: "assistant", Text: newer}}
		for i := range 100 {
			crowd = append(crowd, sample.Message{Role: "user", Text: fmt.Sprintf("We decided on shelf %d.", 7000+i)})
		}
		for i := range crowd {
			crowd[i].At = testkit.Yesterday
		}
		testkit.Must(t, n.Append(1, append(crowd, sample.Conversation(2, 60, testkit.Yesterday)...)...))
		n.Age(2 * time.Hour)
		n.run(nil)
		expect(t, "the old value is kept", strings.Contains(n.activeText(), older), hasOlder)
		expect(t, "the new value is kept", strings.Contains(n.activeText(), newer), hasOlder)
	}
}
