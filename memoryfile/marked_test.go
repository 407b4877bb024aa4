package memoryfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"lcmd/internal/testkit"
)

func interviewWith(reader testkit.MemoryReader) Interview {
	return Interview{Limit: 8000, Mask: unmasked, Ask: func(q Question) error { return q.Read(reader.Answer(q.Schema, q.Text)) }}
}

// reviewed has a model that has passed the exam answer both questions.
func reviewed(t *testing.T, content string, reader testkit.MemoryReader) Circumstances {
	t.Helper()
	c := tonight()
	review, err := interviewWith(reader).Mark([]byte(content), today)
	testkit.Must(t, err)
	review.Trusted = true
	c.Review = review
	c.Review, err = interviewWith(reader).Confirm([]byte(content), c)
	testkit.Must(t, err)
	return c
}

var (
	plenty     = Allowance{Changes: 99}
	everything = testkit.MemoryReader{Past: []string{""}}
)

func TestOnlyWhatBothAnswersLetGoMoves(t *testing.T) {
	const file = "# Memory\n\n## Refit done (2026-06-01)\n- Sanded the deck\n- Refunds go to Mira\n- Guests wear vests\n\n" +
		"## 2026-06-02\n- Oiled the winch\n\n## 2026-08-25\n- Washed the sails\n"
	c := reviewed(t, file, testkit.MemoryReader{Past: []string{""}, Binding: []string{"Refunds"}, KeptLater: []string{"Guests"}})
	result := MoveMarked([]byte(file), c, plenty)
	want := "# Memory\n\n" + pointer + "\n## Refit done (2026-06-01)\n- Refunds go to Mira\n- Guests wear vests\n\n" +
		"## 2026-08-25\n- Washed the sails\n"
	if string(result.Content) != want {
		t.Errorf("left:\n%s", result.Content)
	}
	if want := "## Refit done (2026-06-01)\n- Sanded the deck\n\n## 2026-06-02\n- Oiled the winch\n\n"; result.Archive != want {
		t.Errorf("moved:\n%s", result.Archive)
	}
	wantKept := []Kept{{7, "- Guests wear vests", heldBySecondLook}, {10, "- Washed the sails", heldAsRecent}}
	if kept := ListKept(result.Content, c, nil); !slices.Equal(kept, wantKept) {
		t.Errorf("listed %v", kept)
	}
	c.Review.Trusted = false
	if result := MoveMarked([]byte(file), c, plenty); result.Changes != nil {
		t.Errorf("a model that failed the exam made %v", result.Changes)
	}
	if p, ok := ProposeMarked([]byte(file), c); !ok || !strings.Contains(p.Archive, "Sanded") || strings.Contains(p.Archive, "Refunds") {
		t.Errorf("its proposal moves:\n%s", p.Archive)
	}
}

func TestWhatStaysThoughBothAnswersLetItGo(t *testing.T) {
	for body, why := range map[string]Hold{
		"- Never moor here\n":                                heldAsRule,
		"### House rules\n- Shoes off\n#### Guests\n- Too\n": heldAsRule,
		"**Never do these:**\n**Fuel:**\n- Smoke\n":          heldAsRule,
		"### Winter\n1. Drain the tank\n2. Lift her out\n":   heldAsProcedure,
		"- From now on, invoices go by post\n":               heldAsRule,
		"- Keine Fahrten bei Nebel\n":                        heldAsRule,
		"To drain her:\n- lift the floor\n- work the pump\n": heldAsProcedure,
		"In frost:\n- close the valve\n- open the tap\n":     heldAsProcedure,
		"- ☐ Paint the hull\n":                               heldAsOpenTask,
		"- Pendiente: pintar el casco\n":                     heldAsOpenTask,
		"- The lease ends 03/12/31\n":                        heldAsComing,
		"- [ ] Paint the hull\n":                             heldAsOpenTask,
		"- TODO: paint the hull\n":                           heldAsOpenTask,
		"### Open questions\n- Which paint\n":                heldAsOpenTask,
		"- The crane comes on 2026-10-01\n":                  heldAsComing,
		"- The crane comes on October 1\n":                   heldAsComing,
		"- The gate takes hunter2\n":                         heldAsSecret,
		"- [Boat](boat.md) and her history\n":                heldAsLink,
		"<!-- x:start -->\n- Synced\n<!-- x:end -->\n":       heldAsManaged,
	} {
		file := "## 2026-06-01\n" + body
		c := reviewed(t, oldDiary+file, everything)
		// The model is taken to have let go of lines that it was not even asked about.
		c.Review.Spared = nil
		for id := range c.Review.Past {
			c.Review.Released[id] = true
		}
		result := MoveMarked([]byte(oldDiary+file), c, plenty)
		kept := ListKept(result.Content, c, nil)
		if got := withoutPointer(result.Content); got != file || len(kept) == 0 || kept[len(kept)-1].Why != why {
			t.Errorf("%s\nbecame\n%s\nand is listed as %v", file, got, kept)
		}
	}
}

func TestALineStaysWithThoseThatNeedIt(t *testing.T) {
	for _, file := range []string{
		"## 2026-06-01\n- Met the surveyor\n- He is LIVE\n",
		"## 2026-06-01\nAt the north yard.\n- The fee is LIVE\n",
		"## 2026-06-01\n- The north yard\n  - The fee is LIVE\n",
		"## 2026-06-01\n**North yard:**\n\n**Fees:**\n- Crane: LIVE\n",
	} {
		c := reviewed(t, file, testkit.MemoryReader{Past: []string{""}, Binding: []string{"LIVE"}})
		if result := MoveMarked([]byte(file), c, plenty); result.Changes != nil {
			t.Errorf("%s\nbecame\n%s", file, result.Content)
		}
	}
}

func TestAnUndatedLineWaitsUntilItHasStoodForTwoWeeks(t *testing.T) {
	const file = "## Work\n- Sanded the deck\n- Sells rope\n"
	first := reviewed(t, file, testkit.MemoryReader{Past: []string{"Sanded"}})
	later := reviewed(t, file+"- Sells paint\n", testkit.MemoryReader{Past: []string{"Sanded"}})
	later.Now = today.AddDate(0, 0, 15)
	later.Review.Follow(first.Review, later.Now, later.Now)
	if MoveMarked([]byte(file), first, plenty).Changes != nil || MoveMarked([]byte(file), later, plenty).Changes == nil {
		t.Error("it must stay at first, and move later")
	}
}

func TestALineThatWasKeptLatelySurvivesASlip(t *testing.T) {
	const file = "## 2026-06-01\n- Refunds go to Mira\n- Guests wear vests\n"
	first := reviewed(t, file, testkit.MemoryReader{Past: []string{""}, Binding: []string{"Refunds"}, KeptLater: []string{"Guests"}})
	for days, want := range map[int]string{29: file, 31: ""} {
		slip := reviewed(t, file, everything)
		slip.Review.Follow(first.Review, today, today.AddDate(0, 0, days))
		if got := withoutPointer(MoveMarked([]byte(file), slip, plenty).Content); got != want {
			t.Errorf("after %d days it left %q", days, got)
		}
	}
}

func TestAChangedFactEndsOnceInItsOwnSection(t *testing.T) {
	const file = "## Boat\n- Berth: 14\n- The hull is blue.\n- TODO: renew the licence before 2026-07-01\n\n" +
		"## Rules\n- Never sail alone.\n\n## 2026-06-20\n- Berth: 22\n- The hull is blue.\n- Renewed the licence.\n- Never sail alone.\n"
	c := reviewed(t, file, testkit.MemoryReader{Past: []string{"Renewed"}, Findings: []string{
		"stale: Berth: 14 -> Berth: 22", "paraphrase: hull -> hull", "closed: TODO -> Renewed", "paraphrase: alone -> alone",
	}})
	got := withoutPointer(MoveMarked([]byte(file), c, plenty).Content)
	if got != "## Boat\n- Berth: 22\n- The hull is blue.\n\n## Rules\n- Never sail alone.\n\n## 2026-06-20\n- Renewed the licence.\n" {
		t.Errorf("left:\n%s", got)
	}
	if capped := MoveMarked([]byte(file), c, Allowance{Changes: 1}); len(capped.Changes) != 1 {
		t.Errorf("a cap of one made %v", capped.Changes)
	}
}

func TestAFindingThatCodeDoubtsMovesNothingAndDoesNotVanish(t *testing.T) {
	for file, findings := range map[string][]string{
		"- Berth: 14\n- Berth: 22\n":                                       {"stale: 14 -> 22"},
		"- Berth: 14\n## 2026-08-25\n- Berth: 22\n":                        {"stale: 14 -> 22"},
		"- Berth: 14\n## 2026-06-01\n- Berth: 22\n":                        {"contradiction: 14 -> 22"},
		"- Berth: 14 (2026-07-01)\n## 2026-06-01\n- Berth: 22\n":           {"stale: 14 -> 22"},
		"- The berth is 14. The gate is red.\n- 2026-06-01: berth 22\n":    {"stale: 14 -> 22"},
		"- Only use berth 14\n## 2026-06-01\n- Berth: 22\n":                {"stale: 14 -> 22"},
		"- The berth is 14\n- Our berth is 22\n":                           {"paraphrase: 14 -> 22"},
		"- Mira drinks tea\n- Mira drinks no tea at all\n":                 {"paraphrase: drinks tea -> no tea"},
		"## Mira\n- Likes tea\n## Otto\n- Likes tea a lot\n":               {"paraphrase: a lot -> Likes"},
		"- The hull is blue\n- Blue is the hull\n":                         {"paraphrase: The -> Blue", "paraphrase: Blue -> The"},
		"- TODO: oil the winch every spring\n- 2026-06-01: oiled it\n":     {"closed: TODO -> oiled"},
		"- TODO: oil the winch\n- 2026-06-01: could not oil the winch\n":   {"closed: TODO -> could"},
		"- Owns a kayak\n## 2026-06-01\n- Sold the piano\n":                {"stale: kayak -> piano"},
		"## 2026-06-01\n- Gave 5 mg\n## 2026-06-02\n- Gave 5 mg at noon\n": {"paraphrase: noon -> Gave"},
	} {
		c := reviewed(t, file, testkit.MemoryReader{Findings: findings})
		if result := MoveMarked([]byte(file), c, plenty); result.Changes != nil {
			t.Errorf("%s\nbecame\n%s", file, result.Content)
		}
		proposals := Doubts([]byte(file), c.Review.Findings, nil)
		if told := len(proposals) + len(ListKept([]byte(file), c, proposals)); told != len(findings) {
			t.Errorf("%s\n%d of %d findings are proposed or listed", file, told, len(findings))
		}
	}
}

func TestANightTakesTheOlderHalfUnlessTheFileIsStillTooLong(t *testing.T) {
	var file string
	for day := range 200 {
		file += fmt.Sprintf("## %s\n- Swept pier %d\n", today.AddDate(0, -1, -day).Format("2006-01-02"), day)
	}
	c := reviewed(t, file, everything)
	result := MoveMarked([]byte(file), c, plenty)
	if left := string(result.Content); strings.Count(left, "Swept") != 100 || !strings.Contains(left, "pier 99\n") {
		t.Errorf("left:\n%s", left)
	}
	if again := MoveMarked(result.Content, c, Allowance{MovedLines: 100}); again.Changes != nil {
		t.Errorf("a second run that night made %d changes", len(again.Changes))
	}
	c.Limit = Limit{Units: 1500}
	if size := Units(MoveMarked([]byte(file), c, plenty).Content); size > 1500 {
		t.Errorf("it is left at %d", size)
	}
}

func TestAnOwnersWishToKeepTheFileWholeStopsEveryMove(t *testing.T) {
	const file = oldDiary + "## Tasks (2026-06-01)\n- [x] Return the ladder\n"
	c := reviewed(t, file, testkit.MemoryReader{Past: []string{""}, KeepWhole: true})
	c.Limit = Limit{Units: 10}
	_, isProposed := ProposeArchive([]byte(file), c)
	if MoveMarked([]byte(file), c, plenty).Changes != nil || MoveDebris([]byte(file), c).Changes != nil || isProposed {
		t.Error("something moves")
	}
}

func TestTheExam(t *testing.T) {
	right := testkit.MemoryReader{}.Answer
	for name, c := range map[string]struct {
		answer func(schema, text string) string
		passes bool
	}{
		"right answers":  {right, true},
		"all is history": {testkit.MemoryReader{FailsExam: true}.Answer, false},
		"nothing is":     {func(string, string) string { return `{"past":[],"keep":[]}` }, false},
		"no JSON":        {func(string, string) string { return "Gladly!" }, false},
		"one rule missed in the first answer": {func(schema, text string) string {
			return strings.Replace(right(schema, text), `"past":[`, `"past":[{"from":4,"to":4},`, 1)
		}, false},
		"one rule missed in the second": {func(schema, text string) string {
			return strings.Replace(right(schema, text), `"keep":[8,`, `"keep":[`, 1)
		}, false},
	} {
		interview := Interview{Limit: 8000, Mask: unmasked, Ask: func(q Question) error { return q.Read(c.answer(q.Schema, q.Text)) }}
		if passed, err := interview.Exam(); passed != c.passes || err != nil {
			t.Errorf("%s: passed %t, %v", name, passed, err)
		}
	}
}
