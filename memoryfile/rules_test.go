package memoryfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lcmd/internal/testkit"
	"lcmd/internal/text/prose"
)

// savedAs lists the ways in which people save a file.
var savedAs = map[string]func(string) string{
	"plain":            func(s string) string { return s },
	"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"CR":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
	"BOM":              func(s string) string { return bom + s },
	"no final newline": func(s string) string { return strings.TrimSuffix(strings.ReplaceAll(s, "\n", "\r\n"), "\r\n") },
}

// memoryCase is a file, what the rules leave of it, and what is left if every proposal is accepted too.
type memoryCase struct{ name, input, want, reviewed string }

func readCases(t testing.TB, file string) (cases []memoryCase) {
	data, err := os.ReadFile(filepath.Join("..", "testdata", "memory", file))
	testkit.Must(t, err)
	for line := range strings.Lines(string(data)) {
		if name, ok := strings.CutPrefix(line, "=== "); ok {
			cases = append(cases, memoryCase{name: strings.TrimSpace(name)})
			continue
		}
		c := &cases[len(cases)-1]
		if rest, isDropped := strings.CutPrefix(line, "DROP"); isDropped {
			c.input += strings.TrimPrefix(rest, " ")
		} else if rest, isProposed := strings.CutPrefix(line, "MAYBE "); isProposed {
			c.input, c.want = c.input+rest, c.want+rest
		} else {
			c.input, c.want, c.reviewed = c.input+line, c.want+line, c.reviewed+line
		}
	}
	return cases
}

func allCases(t testing.TB) []memoryCase {
	return slices.Concat(readCases(t, "rot.cases"), readCases(t, "traps.cases"), readCases(t, "doubts.cases"))
}

func TestWhatTheRulesCannotProveIsProposed(t *testing.T) {
	for _, c := range readCases(t, "doubts.cases") {
		for way, save := range savedAs {
			content, rejected := []byte(save(c.input)), Protected{}
			for _, p := range Doubts(content, nil, nil) {
				for _, id := range p.Protects {
					rejected[id] = true
				}
			}
			if again := Doubts(content, nil, rejected); again != nil {
				t.Errorf("%s: a rejected proposal came back: %v", c.name, again[0].Changes)
			}
			for waiting := Doubts(content, nil, nil); waiting != nil; waiting = Doubts(content, nil, nil) {
				content = waiting[0].Content
			}
			if string(content) != save(c.reviewed) {
				t.Errorf("%s, %s, with all accepted:\n%s", c.name, way, Diff([]byte(save(c.reviewed)), content))
				break
			}
		}
	}
}

func TestRules(t *testing.T) {
	for _, c := range allCases(t) {
		for way, save := range savedAs {
			result := Clean([]byte(save(c.input)), nil)
			if got := string(result.Content); got != save(c.want) || (result.Changes == nil) != (c.input == c.want) {
				t.Errorf("%s, %s:\n%s", c.name, way, Diff([]byte(save(c.want)), result.Content))
				break
			}
			if again := Clean(result.Content, nil); again.Changes != nil {
				t.Errorf("%s: a second run made %v", c.name, again.Changes)
			}
			protected := Protected{}
			for _, id := range Lost([]byte(save(c.input)), result.Content) {
				protected[id] = true
			}
			if redone := Clean([]byte(save(c.input)), protected); redone.Changes != nil {
				t.Errorf("%s: after a revert it made %v", c.name, redone.Changes)
			}
		}
	}
}

var anyLine = []string{
	"", "", "# Memory", "## One", "## Two", "### 2026-01-02", "**Label:**", "Intro:", "---", "===", "```", "> Quoted.",
	"| a | b |", "1. Step", "Plain words.",
	"- Tea", "- Tea", "* Tea.", "  - Milk", "\t- Milk", "-", "- - Nested", "- Port: 80", "- Port: 81 (was 80)",
	"- ~~Port: 79~~", "- Port: 82", "    indented",
	"- Never use port 80.", "- ~~Rule: never on Fridays~~", "- Rule: any day", "- The dog's name is Rex.",
	"- 2026-01-02: dog renamed to Max.", "- The dog's name is Rex, a beagle.",
	"<!-- openclaw-memory-promotion:k -->", "<!-- x:start -->", "<!-- x:end -->",
}

func drawFile(t *rapid.T) string {
	var lines []string
	for _, run := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(anyLine), 1, 5), 1, 8).Draw(t, "runs") {
		lines = append(lines, slices.Repeat(run, rapid.IntRange(1, 2).Draw(t, "copies"))...)
	}
	way := rapid.SampledFrom([]string{"plain", "CRLF", "BOM", "no final newline"}).Draw(t, "saved")
	return savedAs[way](strings.Join(lines, "\n") + "\n")
}

// everyFinding is what a model that points at all pairs of lines would give.
func everyFinding(content string) (all []Finding) {
	nodes := parse([]byte(content)).nodes
	for _, a := range nodes {
		for _, b := range nodes {
			if a.id() != b.id() {
				all = append(all, Finding{a.id(), b.id(), Outdated})
			}
		}
	}
	return all
}

func TestNoWordIsInventedNoRuleIsLostAndASecondRunChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		input := drawFile(t)
		byRules := Clean([]byte(input), nil).Content
		if again := Clean(byRules, nil); again.Changes != nil {
			t.Fatalf("a second run made %v", again.Changes)
		}
		if diff := Diff([]byte(input), byRules); strings.Contains(diff, "\n+") {
			t.Fatalf("the rules added or moved a line:\n%s", diff)
		}
		result := string(Justify(byRules, everyFinding(string(byRules)), nil, 99, 0, today).Content)
		for _, word := range prose.LowerWords(result) {
			if !slices.Contains(prose.LowerWords(input), word) {
				t.Fatalf("%q is invented", word)
			}
		}
		mustStay := []string{"Never use port 80", "never on Fridays", "Tea", "Milk", "Step", "Quoted", "x:start", "beagle", "Max", "81"}
		for _, kept := range mustStay {
			if strings.Contains(input, kept) && !strings.Contains(result, kept) {
				t.Fatalf("%q is lost from\n%s", kept, input)
			}
		}
		// Only a finding that another line says it too can take a promoted entry, marker and all.
		if strings.Contains(input, "promotion:k") && !strings.Contains(string(byRules), "promotion:k") {
			t.Fatalf("the rules took the last marker from\n%s", input)
		}
		reverted := Revert([]byte(input), []byte(result), []byte(result+"\n- Appended\n"))
		if strings.Contains(Diff([]byte(input), reverted), "\n-") && !strings.Contains(input, "\r") {
			t.Fatalf("a revert lost a line:\n%s", Diff([]byte(input), reverted))
		}
	})
}

func TestFilesThatAreNotTextAreRefused(t *testing.T) {
	for says, content := range map[string]string{
		"not UTF-8":        "\xff\xfe#\x00 \x00",
		"save it as UTF-8": "caf\xe9",
		"8 MB":             strings.Repeat("x", MaxBytes+1),
		"lines":            strings.Repeat("\n", maxLines+1),
	} {
		if err := Check([]byte(content)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want it to say %q", err, says)
		}
	}
}

func BenchmarkClean(b *testing.B) {
	for _, size := range []int{20_000, 200_000, 2_000_000} {
		var file strings.Builder
		for i := 0; file.Len() < size; i++ {
			fmt.Fprintf(&file, "## Site %d\n- **Address:** 192.0.2.%d\n- Visited by the crew of van %d\n"+
				"- Owner: unit %d\n- Address: 192.0.2.%[2]d\n\n", i, i%250, i%7, i)
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.SetBytes(int64(file.Len()))
			for b.Loop() {
				Clean([]byte(file.String()), nil)
			}
		})
	}
}
