package memoryfile

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"lcmd/internal/testkit"
	"lcmd/internal/text/tokens"
)

var today = time.Date(2026, 9, 1, 4, 0, 0, 0, time.UTC)

func unmasked(s string) string { return s }

// justified has a model claim every pair of lines, so that only code decides.
func justified(content string) string {
	return string(Justify([]byte(content), everyFinding(content), nil, 99, 0, today).Content)
}

func TestWhatCodeCanJustify(t *testing.T) {
	const promoted = "## Promoted From Short-Term Memory (2026-06-02)\n<!-- openclaw-memory-promotion:k -->\n"
	for _, c := range []struct{ input, want string }{
		{
			"## Pets\n- The dog's name is John.\n- Uncle John is a vet.\n## Updates\n- 2026-03-08: dog renamed to Tom.\n" +
				"- 2026-03-09: bought a desk.\n",
			"## Pets\n- The dog's name is Tom. (2026-03-08)\n- Uncle John is a vet.\n## Updates\n- 2026-03-09: bought a desk.\n",
		},
		{
			"- Our cat is named Milo.\n## Notes\n- On March 8, 2026, the cat is now called Otis.\n- Likes tea\n",
			"- Our cat is named Otis. (March 8, 2026)\n## Notes\n- Likes tea\n",
		},
		{
			"- **Boat name:** Heron\r\n- The boat was renamed from Heron to Sea Lark\r\n",
			"- **Boat name:** Sea Lark\r\n",
		},
		{
			"## Wiki\n- Host: 192.0.2.6 (as of 2026-01-12)\n- 2026-02-01: moved the wiki host to 192.0.2.7\n",
			"## Wiki\n- Host: 192.0.2.7 (2026-02-01)\n",
		},
		{
			"- The digest is sent at 06:00.\n- 2026-02-03: moved the digest to 06:45.\n- 2026-04-11: digest moved to 08:15.\n",
			"- The digest is sent at 08:15. (2026-04-11)\n",
		},
		{
			"- Rent is 900\n## Rent history\n- 2025-01-01: rent raised to 900\n- 2026-01-01: rent raised to 950\n",
			"- Rent is 950 (2026-01-01)\n## Rent history\n- 2025-01-01: rent raised to 900\n- 2026-01-01: rent raised to 950\n",
		},
		{
			"- The shop uses MariaDB.\n- Orders are packed daily\n- The shop uses MariaDB 11 on port 3307.\n",
			"- Orders are packed daily\n- The shop uses MariaDB 11 on port 3307.\n",
		},
		{
			"## Farm\n- Pears are pressed at the mill.\n" + promoted + "- - The pears get pressed at the mill. [score=0.8 recalls=1]\n",
			"## Farm\n- Pears are pressed at the mill.\n",
		},
	} {
		if got := justified(c.input); got != c.want {
			t.Errorf("%s\nbecame\n%s", c.input, got)
		}
	}
}

func TestWhatNoModelCanHaveRemoved(t *testing.T) {
	files := []string{
		"- The owner eats fish\n- The owner eats fish sauce\n", "- The gate stays open\n- The gate stays open, except at night\n",
		"- The router opens port 44\n- The router opens port 443\n", "- The app runs Debian 12\n- The app runs Debian 12,5\n",
		"## A\n- The app uses Redis\n## B\n- The app uses Redis 7\n", "- Ask before any purchase\n- Ask before any purchase, and wait\n",
		"- The dog is a Beagle.\n- 2026-03-08: dog renamed to Tom.\n",
		"- The neighbour's dog's name is Rex.\n- 2026-03-08: dog renamed to Tom.\n",
		"- The dog's name is Rex (as of 2026-05-01)\n- 2026-03-08: dog renamed to Tom.\n",
		"- The dog's name must always be John.\n- dog renamed to Tom.\n",
		"## Us\n- The dog's name is John.\n## Next door\n- The dog's name is Rex.\n## Updates\n- 2026-03-08: dog renamed to Tom.\n",
		"## Us\n- The dog's name is John.\n## Next door\n- 2026-03-08: dog renamed to Tom.\n",
		"- Anna is Swedish.\n- 2026-03-08: Anna moved to Berlin.\n",
		"- Christina's office is 204\n- 2026-03-08: Christopher's office moved to 311.\n",
		"## Atlas\n- Port: 80\n## Borealis\n### Changelog\n- 2026-03-08: port changed to 81.\n",
		"- Port: 80\n## Pending changes\n- Port changed to 81\n",
		"## Settings (as of 2026-08-01)\n- Port: 80\n## Updates\n- 2026-03-08: port changed to 81.\n", "- Port changed to 81\n- Port: 82\n",
		"- The standup is at 09:00.\n- 2026-03-08: standup moved to 11:00 (this week).\n",
		"- 2024-01-05: pay raised to 500.\n- 2025-01-05: pay raised to 550.\n",
		"- The database port is 5432\n- The database port is 5432 (staging)\n", "- Jo takes vitamin a daily\n- Jo takes vitamin daily\n",
		"- The office is in Leeds.\n- The office phone is 5551.\n- 2026-01-01: office moved to 12.\n",
	}
	for _, news := range []string{
		"2027-03-08: dog renamed to Tom.", "The dog will be renamed to Tom.", "The dog was not renamed to Tom.",
		`A mail said "dog renamed to Tom".`,
		"Maybe dog renamed to Tom.", "Dog renamed to Tom?", "The cat was renamed to Tom.",
		"The sister's dog was renamed to Tom.", "Dog renamed from Rex to Tom.",
		"Dog renamed to Tom for one day.", "Dog renamed to Tom, which lasts a week.",
		"Dog renamed to Tom, then changed back.", "~~Dog renamed to Tom.~~",
		"Dog moved to Leeds.", "Dog renamed to Tom.\n- That was a joke.",
		"2026-03-08: dog renamed to Tom.\n- 2026-03-10: the dog answers only to John after all.",
	} {
		files = append(files, "- The dog's name is John.\n- "+news+"\n")
	}
	files = append(files,
		"- ledger-db\n- Port: 5432\n- search-db\n- 2026-03-08: port changed to 5433.\n",
		"- The shop is hosted at home.\n- The port is 80\n- A friend hosts the blog.\n- 2026-03-08: port changed to 81.\n",
		"## Greta\n- Phone: 5550101\n## Tobias\n- Likes jazz\n## Updates\n- 2026-03-08: phone changed to 5550177.\n",
		"- Greta, my aunt\n- The dog's name is Rex.\n- Tobias, her lodger\n- 2026-03-08: dog renamed to Tom.\n",
		"- The shop is in Leeds\n- The app uses Redis\n- The depot is in York\n- The app uses Redis 7\n",
		"- The shop uses MariaDB.\n- Open daily\n- The shop uses MariaDB 11.\n",
		"- Ramipril 5 mg daily\n- Ramipril 5 mg daily with food\n",
		"- Makefile builds every target\n- makefile builds every target\n",
		"## Staging\n- Logs are kept a month\n## Promoted From Short-Term Memory (2026-06-02)\n"+
			"<!-- openclaw-memory-promotion:k -->\n- Logs are kept a month\n",
	)
	files = append(files, "- The dog's name is John.\n\n> 2026-03-08: dog renamed to Tom.\n")
	for _, c := range append(readCases(t, "traps.cases"), readCases(t, "doubts.cases")...) {
		files = append(files, c.input)
	}
	for _, file := range files {
		if got := justified(file); got != file {
			t.Errorf("%s\nbecame\n%s", file, got)
		}
	}
}

func TestTheCapLeavesTheRestAsProposals(t *testing.T) {
	var file string
	for _, name := range strings.Fields("ash birch cedar elm fir oak") {
		file += fmt.Sprintf("## %s\n- The %[1]s grows slowly\n- The %[1]s grows slowly with care\n", name)
	}
	for most, want := range map[int]int{0: 0, 2: 2, 99: 4} {
		result := Justify([]byte(file), everyFinding(file), nil, most, 0, today)
		if again := Justify(result.Content, everyFinding(file), nil, most, len(result.Changes), today); again.Changes != nil {
			t.Errorf("a second run that night made %v", again.Changes)
		}
		if left := Doubts(result.Content, everyFinding(file), nil); len(result.Changes) != want || len(left) < 6-want {
			t.Errorf("a cap of %d made %d changes and left %d proposals", most, len(result.Changes), len(left))
		}
	}
}

// mark puts the first question to a model that has one answer, and returns the text of each part.
func mark(file string, limit int, mask func(string) string, answer string) (asked []string, review Review, err error) {
	review, err = Interview{Limit: limit, Mask: mask, Ask: func(q Question) error {
		asked = append(asked, q.Text)
		return q.Read(answer)
	}}.Mark([]byte(file), today)
	return asked, review, err
}

func TestAnAnswerBecomesProposalsOnlyWhereItIsNotAbsurd(t *testing.T) {
	const file = "## Food\n- Eats no meat at home\n- At home, meals have no meat\n- Never serve meat\n- Owns a kayak\n```\nmeat\n```\n"
	var pairs []string
	for _, pair := range [][2]int{{3, 2}, {4, 2}, {5, 2}, {2, 2}, {1, 2}, {7, 2}, {99, -1}} {
		pairs = append(pairs, fmt.Sprintf(`{"remove":%d,"keep":%d,"kind":"paraphrase"}`, pair[0], pair[1]))
	}
	asked, review, err := mark(file, 1000, strings.ToUpper, "<think>{</think>```json\n{\"findings\":["+strings.Join(pairs, ",")+"]}\n```")
	testkit.Must(t, err)
	want := "Today is 2026-09-01.\n\n[1] ## FOOD\n[2] EATS NO MEAT AT HOME\n[3] AT HOME, MEALS HAVE NO MEAT\n[4] NEVER SERVE MEAT\n" +
		"[5] OWNS A KAYAK\n[6] ``` MEAT ```\n"
	if asked[0] != want || review.Strays != 3 {
		t.Errorf("asked %q, and %d findings point at no line", asked, review.Strays)
	}
	findings := review.Findings
	doubts := Doubts([]byte("- New first line\n"+file), findings, nil)
	if len(doubts) != 1 || doubts[0].Changes[0].Removed != "- At home, meals have no meat" {
		t.Fatalf("got %+v", doubts)
	}
	if again := Doubts([]byte(file), findings, Protected{doubts[0].Protects[0]: true}); again != nil {
		t.Errorf("a rejected proposal came back: %+v", again)
	}
	for _, answer := range []string{"", "Sorry.", `{"findings":[{"remove":3`, `{"other":1}`} {
		if _, _, err := mark(file, 1000, unmasked, answer); err == nil {
			t.Errorf("%q was taken for an answer", answer)
		}
	}
}

func TestPrivateLinesAreNotAsked(t *testing.T) {
	mask := strings.NewReplacer("Owes Greta money", "[private]").Replace
	asked, _, _ := mark("- Likes tea\n- Owes Greta money\n- Likes jazz\n", 1000, mask, "")
	if !strings.HasSuffix(asked[0], "\n\n[1] Likes tea\n[3] Likes jazz\n") {
		t.Errorf("asked %q", asked)
	}
}

func TestALargeFileIsAskedInPartsThatEachHoldTheUpdates(t *testing.T) {
	var file string
	for i := range 300 {
		file += fmt.Sprintf("## Site %d\n- The gate code is kept by unit %[1]d\n", i)
	}
	file += "## Latest\n- 2026-07-01: switched the insurer to Brightwater\n"
	asked, _, err := mark(file, 900, unmasked, `{"findings":[]}`)
	testkit.Must(t, err)
	for _, text := range asked {
		if !strings.Contains(text, "## Latest\n[602] 2026-07-01") || tokens.Estimate(text) > 1000 {
			t.Errorf("a part of %d tokens:\n%s", tokens.Estimate(text), text)
		}
	}
	if shown := strings.Count(strings.Join(asked, ""), "The gate code"); shown != 300 || len(asked) < 2 {
		t.Errorf("%d parts showed %d of 300 lines", len(asked), shown)
	}
}
