package memoryfile

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// letters lists the distinct runs of ASCII letters and digits, in which no rule sees a cosmetic difference.
func letters(text string) []string {
	isOther := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := strings.FieldsFunc(norm.NFC.String(text), isOther)
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

func isSubsequence(short, long []string) bool {
	for _, line := range long {
		if len(short) > 0 && trimEnd(short[0]) == trimEnd(line) {
			short = short[1:]
		}
	}
	return len(short) == 0
}

func FuzzPlanning(f *testing.F) {
	for _, c := range append(allCases(f), readCases(f, "moves.cases")...) {
		f.Add(c.input)
	}
	f.Add("## Kitchen\n- Flour is kept in the cellar\n- Oven: gas\n- Flour is kept in the cellar\n-")
	f.Fuzz(func(t *testing.T, input string) {
		if Check([]byte(input)) != nil {
			return
		}
		result := Clean([]byte(input), nil)
		output := string(result.Content)
		if result.Changes == nil && output != input || !isSubsequence(readSource(result.Content).lines, readSource([]byte(input)).lines) {
			t.Errorf("%q became %q, and not by removing lines", input, output)
		}
		onlyCopies := !slices.ContainsFunc(result.Changes, func(c Change) bool {
			return !slices.Contains([]Reason{Duplicate, RepeatedSection, RepeatedFile}, c.Reason)
		})
		if onlyCopies && !strings.Contains(input, "Promoted") && !slices.Equal(letters(input), letters(output)) {
			t.Errorf("%q lost a word in becoming %q", input, output)
		}
		if again := Clean(result.Content, nil); again.Changes != nil {
			t.Errorf("%q became %q, and then %q", input, output, again.Content)
		}
		for name, save := range savedAs {
			saved := Clean([]byte(save(input)), nil)
			if !strings.ContainsAny(input, "\r"+bom) && !slices.Equal(saved.Changes, result.Changes) {
				t.Errorf("%q has the changes %v, but saved as %s %v", input, result.Changes, name, saved.Changes)
			}
		}
		oldest, ok := ProposeArchive([]byte(input), limitedTo(Limit{Units: 20}))
		moves := []Result{MoveDebris([]byte(input), tonight())}
		if ok {
			moves = append(moves, oldest.Result)
		}
		for _, move := range moves {
			if !slices.Equal(letters(input+" "+pointer), letters(string(move.Content)+"\n"+move.Archive+pointer)) {
				t.Errorf("%q is not all in %q and the archive %q", input, move.Content, move.Archive)
			}
		}
		Limit{Units: 20}.Measure([]byte(input))
	})
}

// Whatever a model answers about whatever file, no word is invented, and no rule is lost.
func FuzzFindings(f *testing.F) {
	const rule = "- Never feed the dog after nine."
	f.Add("- The dog's name is Rex.\n- 2026-01-02: dog renamed to Max.\n", `{"findings":[{"remove":2,"keep":3,"kind":"stale"}]}`)
	f.Add("- Uses Helix\n- Uses Helix 25.1\n", "<think>{</think>```json\n"+
		`{"findings":[{"remove":2,"keep":3,"kind":"subsumed"},{"remove":3,"keep":2,"kind":"paraphrase"}]}`)
	f.Add(rule[:len(rule)-1]+" with bones\n",
		`{"findings":[{"remove":1,"keep":2,"kind":"subsumed"},{"remove":-1,"keep":99,"kind":"empty"}]}`)
	f.Add("## 2025-01-02\n- Fixed it\n  - Twice\n**Then:**\n1. Swept\n---\n",
		`{"past":[{"from":0,"to":99}],"release":[1,2,3,4,5,6,7,8,9]}`)
	f.Fuzz(func(t *testing.T, text, answer string) {
		input := rule + "\n" + text
		if Check([]byte(input)) != nil {
			return
		}
		interview := Interview{Limit: 200, Mask: unmasked, Ask: func(q Question) error { return q.Read(answer) }}
		c := tonight()
		c.Review, _ = interview.Mark([]byte(input), today.AddDate(0, -1, 0)) // an error leaves it empty
		c.Review.Trusted = true
		c.Review, _ = interview.Confirm([]byte(input), c)
		results := []Result{Justify([]byte(input), c.Review.Findings, nil, 99, 0, today), MoveMarked([]byte(input), c, plenty)}
		for _, proposal := range Doubts([]byte(input), c.Review.Findings, nil) {
			results = append(results, proposal.Result)
		}
		ListKept([]byte(input), c, nil)
		for _, result := range results {
			output := string(result.Content)
			isInInput := func(word string) bool { return strings.Contains(norm.NFC.String(input)+pointer, word) }
			invented := slices.DeleteFunc(letters(output), isInInput)
			if len(invented) > 0 || !strings.Contains(output, rule) {
				t.Errorf("%q became %q on %q", input, output, answer)
			}
		}
	})
}
