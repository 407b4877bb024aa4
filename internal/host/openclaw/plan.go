package openclaw

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	largestScript = 64 << 10 // OpenClaw's limit
	largestFile   = 1 << 20  // well within a script's memory, time and tool calls
	bom           = "\uFEFF"
)

//go:embed apply.js
var applyScript string

// plan is the data that apply.js works from. OpenClaw's read tool shows a file
// without its BOM and with LF for CRLF, and the plan is in terms of that view.
// It copies lines by number, so only text that the file lacks takes up room.
type plan struct {
	Path    string `json:"path"`
	Expires int64  `json:"expires"` // Unix milliseconds
	Before  string `json:"before"`  // digest of the view
	Pieces  []any  `json:"pieces"`  // the new view: spans and strings
	// Tool is "edit" where that is exact, because it also keeps what is appended
	// after the script's check. It guesses line ends, so the rest take "write".
	Tool  string `json:"tool"`
	BOM   bool   `json:"bom"`   // for "write"
	Ends  []int  `json:"ends"`  // for "write": how many lines end in LF, then in CRLF, and so on
	After string `json:"after"` // digest of the text that the tool is given
}

// span is the lines from one index up to another.
type span [2]int

func view(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, bom), "\r\n", "\n")
}

func newPlan(name, before, after string, expires time.Time) (plan, error) {
	seen, wanted := view(before), view(after)
	switch {
	case max(len(before), len(after)) > largestFile:
		return plan{}, refused("the file is over %d MiB", largestFile>>20)
	case !utf8.ValidString(before) || !utf8.ValidString(after):
		return plan{}, refused("the file is not valid UTF-8")
	case strings.TrimSpace(seen) == "":
		return plan{}, refused("a script cannot check a blank file")
	}
	p := plan{Path: name, Expires: expires.UnixMilli(), Before: digest(seen), Pieces: pieces(seen, wanted)}
	if editIsExact(before, after) {
		p.Tool = "edit"
		p.After = digest(wanted)
	} else {
		p.Tool = "write"
		p.After = digest(after)
		p.BOM = strings.HasPrefix(after, bom)
		p.Ends = lineEnds(after)
	}
	return p, nil
}

// editIsExact reports whether the BOM stays and both texts have one kind of line end.
func editIsExact(before, after string) bool {
	if strings.HasPrefix(before, bom) != strings.HasPrefix(after, bom) {
		return false
	}
	only := func(text, end string) bool { return !strings.ContainsAny(strings.ReplaceAll(text, end, ""), "\r\n") }
	if strings.Contains(before, "\r\n") {
		return only(before, "\r\n") && only(after, "\r\n")
	}
	return only(before, "\n") && only(after, "\n")
}

func lineEnds(text string) []int {
	runs := []int{0}
	for line := range strings.Lines(text) {
		if strings.HasSuffix(line, "\r\n") != (len(runs)%2 == 0) {
			runs = append(runs, 0)
		}
		runs[len(runs)-1]++
	}
	return runs
}

// pieces spells wanted as runs of the lines of seen, and as text where seen has no such line.
func pieces(seen, wanted string) []any {
	have, want := slices.Collect(strings.Lines(seen)), slices.Collect(strings.Lines(wanted))
	places := map[string][]int{}
	for i, line := range have {
		places[line] = append(places[line], i)
	}
	all := []any{}
	for next := 0; len(want) > 0; {
		candidates := places[want[0]]
		if candidates == nil {
			all = append(all, want[0])
			want = want[1:]
			continue
		}
		// Of equal lines, the next one down is the likeliest to start a long run.
		nearest, _ := slices.BinarySearch(candidates, next)
		from := candidates[nearest%len(candidates)]
		for next = from; next < len(have) && len(want) > 0 && have[next] == want[0]; next++ {
			want = want[1:]
		}
		all = append(all, span{from, next})
	}
	return all
}

// script returns the program for OpenClaw. JSON is a JavaScript literal, so the file's text stays data.
func (p plan) script() ([]byte, error) {
	script := bytes.NewBufferString("const plan = ")
	encoder := json.NewEncoder(script)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(p); err != nil {
		return nil, err
	}
	script.WriteString(";\n" + applyScript + "\nreturn await apply(plan);\n")
	if script.Len() > largestScript {
		return nil, refused("the change does not fit in a script of %d KiB", largestScript>>10)
	}
	return script.Bytes(), nil
}
