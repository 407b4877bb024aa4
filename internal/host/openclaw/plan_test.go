package openclaw

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// carryOut plans an edit, and follows the plan as it appears in the script.
func carryOut(before, after string) (p plan, result string) {
	script := check(check(newPlan("MEMORY.md", before, after, time.Now())).script())
	first, _, _ := strings.Cut(string(script), "\n")
	check(0, json.Unmarshal([]byte(strings.TrimPrefix(first, "const plan = ")), &p))
	if result, ok := applyPlan(p, before); ok {
		return p, result
	}
	return p, "a failed check"
}

func TestPlansOfAwkwardEditsAreSmallAndExact(t *testing.T) {
	for _, e := range awkwardEdits() {
		for _, way := range [][2]string{{e.before, e.after}, {e.after, e.before}} {
			if p, got := carryOut(way[0], way[1]); got != way[1] || len(p.Pieces) > 12 {
				t.Errorf("%s: %d pieces give %.200q", e.name, len(p.Pieces), got)
			}
		}
		if p, _ := carryOut(e.before, e.after); p.Tool != e.tool {
			t.Errorf("%s: uses %s", e.name, p.Tool)
		}
	}
}

// anyEdit draws a text that is not blank, and another to turn it into.
var anyEdit = rapid.Custom(func(t *rapid.T) [2]string {
	ends := rapid.SampledFrom([][]string{{"\n"}, {"\r\n"}, {"\n", "\r\n", "\r"}}).Draw(t, "ends")
	parts := rapid.SliceOf(rapid.OneOf(rapid.SampledFrom(ends), rapid.SampledFrom([]string{"- a", "- b", bom, " ", "🙂", `"\`, "\u2028"})))
	text := func() string { return strings.Join(parts.Draw(t, "parts"), "") }
	return [2]string{text() + "x" + text(), text()}
})

func TestEveryPlanIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := anyEdit.Draw(t, "edit")
		if _, got := carryOut(texts[0], texts[1]); got != texts[1] {
			t.Fatalf("got %q", got)
		}
	})
}
