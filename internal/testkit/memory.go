package testkit

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MemoryReader scripts a model's answers about a memory file. A line is named by a piece of its text.
type MemoryReader struct {
	// Past and Binding are the first answer's marks. Findings have the form "kind: line to remove -> line to keep".
	Past, Binding, Findings []string
	// KeptLater are the lines that the second answer keeps. It releases all others.
	KeptLater []string
	KeepWhole bool
	// FailsExam has it take every line of the exam for history.
	FailsExam bool
}

// Script answers as Answer does.
func (r MemoryReader) Script(c Call) Answer {
	return Answer{Text: r.Answer(string(c.Format), c.Prompt())}
}

var numberedLine = regexp.MustCompile(`(?m)^ *\[(\d+)\] (.*)$`)

// Answer answers either question, about the file or in the exam.
func (r MemoryReader) Answer(schema, prompt string) string {
	if past, live := examLines(); slices.ContainsFunc(past, func(line string) bool { return strings.Contains(prompt, line) }) {
		r = MemoryReader{Past: past, Binding: live, KeptLater: live, FailsExam: r.FailsExam}
		if r.FailsExam {
			r = MemoryReader{Past: []string{""}}
		}
	}
	linesWith := func(pieces ...string) []int {
		numbers := []int{}
		for _, line := range numberedLine.FindAllStringSubmatch(prompt, -1) {
			if slices.ContainsFunc(pieces, func(piece string) bool { return strings.Contains(line[2], piece) }) {
				number, _ := strconv.Atoi(line[1])
				numbers = append(numbers, number)
			}
		}
		return numbers
	}
	if strings.Contains(schema, `"release"`) {
		return asJSON(map[string]any{"keep": linesWith(r.KeptLater...), "release": linesWith("")})
	}
	past, findings := []any{}, []any{}
	for _, number := range linesWith(r.Past...) {
		past = append(past, map[string]int{"from": number, "to": number})
	}
	for _, finding := range r.Findings {
		kind, pair, _ := strings.Cut(finding, ": ")
		remove, keep, _ := strings.Cut(pair, " -> ")
		// Of equal lines, the last goes and the first stays.
		if needless, survivors := linesWith(remove), linesWith(keep); len(needless) > 0 && len(survivors) > 0 {
			findings = append(findings, map[string]any{"remove": needless[len(needless)-1], "keep": survivors[0], "kind": kind})
		}
	}
	return asJSON(map[string]any{"past": past, "binding": linesWith(r.Binding...), "findings": findings, "keep_whole": r.KeepWhole})
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func examLines() (past, live []string) {
	exam, err := os.ReadFile(filepath.Join(Root(), "memoryfile", "exam.txt"))
	if err != nil {
		panic(err)
	}
	for line := range strings.Lines(string(exam)) {
		label, text, _ := strings.Cut(strings.TrimRight(line, ".\n"), " - ")
		switch label {
		case "PAST":
			past = append(past, text)
		case "LIVE":
			live = append(live, text)
		}
	}
	return past, live
}
