package memoryfile

import (
	"strings"
	"testing"
)

// theNote is the daily note of every promoted entry in moves.cases, apart from those that say "lost".
func theNote(content string) func(string) string {
	return func(path string) string {
		if strings.Contains(path, "lost") {
			return ""
		}
		return strings.ReplaceAll(content, "reworded", "")
	}
}

func TestWhatMovesWithNoModel(t *testing.T) {
	for _, c := range readCases(t, "moves.cases") {
		circumstances := tonight()
		circumstances.Note = theNote(c.input)
		for way, save := range savedAs {
			input := []byte(save(c.input))
			result := MoveDebris(input, circumstances)
			if got, want := linesOfText(result.Content), linesOfText([]byte(c.want)); got != want {
				t.Errorf("%s, %s:\n%s", c.name, way, Diff([]byte(want), []byte(got)))
				break
			}
			if c.input == c.want && string(result.Content) != string(input) || !losesNothing(input, result) {
				t.Errorf("%s, %s: it became\n%s\nand the archive\n%s", c.name, way, result.Content, result.Archive)
			}
			if again := MoveDebris(result.Content, circumstances); again.Changes != nil {
				t.Errorf("%s: a second run made %v", c.name, again.Changes)
			}
		}
		result := MoveDebris([]byte(c.input), circumstances)
		reviewed := result.Content
		if p, ok := ProposeUnrecalled(result.Content, circumstances); ok {
			reviewed = p.Content
		}
		if got, want := linesOfText(reviewed), linesOfText([]byte(c.reviewed)); got != want {
			t.Errorf("%s, with the proposal accepted:\n%s", c.name, Diff([]byte(want), []byte(got)))
		}
		circumstances.Protected = Protected{}
		for _, id := range Lost([]byte(c.input), result.Content) {
			circumstances.Protected[id] = true
		}
		if redone := MoveDebris([]byte(c.input), circumstances); redone.Changes != nil {
			t.Errorf("%s: after a revert it made %v", c.name, redone.Changes)
		}
	}
}

// linesOfText leaves out the blank lines and the pointer.
func linesOfText(content []byte) (text string) {
	for _, line := range readSource(content).lines {
		if !isBlank(line) && !isPointer(line) {
			text += trimEnd(line) + "\n"
		}
	}
	return text
}

func TestThePointerStandsOnceUnderTheTitle(t *testing.T) {
	for content, want := range map[string]string{
		"# Memory\n## Boat\n":               "# Memory\n\n" + pointer + "\n## Boat\n",
		"---\na: 1\n---\n# Memory\n\n- A\n": "---\na: 1\n---\n# Memory\n\n" + pointer + "\n- A\n",
		"# Anna\n- A\n# Bram\n- B\n":        pointer + "\n# Anna\n- A\n# Bram\n- B\n",
		"- See " + archive + "\n":           "- See " + archive + "\n",
	} {
		for way, save := range savedAs {
			if got := WithPointer(WithPointer([]byte(save(content)), archive), archive); string(got) != save(want) {
				t.Errorf("%s: %q became %q", way, content, got)
			}
		}
	}
}

func TestTheProofRefusesAMoveThatLosesOrInventsALine(t *testing.T) {
	const before = "## Day\n- A\n- B\n- B\n"
	for _, c := range []struct {
		after, archived string
		isSound         bool
	}{
		{pointer + "## Day\n- A\n", "## Day\n- B\n- B\n", true},
		{"## Day\n- A\n", "## Day\n- B\n", false},
		{"## Day\n- A\n- C\n", "- B\n- B\n", false},
		{"## Day\n- A\n", "- B\n- B\n- C\n", false},
		{"## Day\n- A\n", "- B\n  - B\n", false},
	} {
		if losesNothing([]byte(before), Result{Content: []byte(c.after), Archive: c.archived}) != c.isSound {
			t.Errorf("%q with the archive %q is sound: want %t", c.after, c.archived, c.isSound)
		}
	}
}
