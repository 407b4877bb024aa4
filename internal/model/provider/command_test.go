//go:build unix

package provider

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lcmd/internal/model"
)

func commandOptions(line string) Options {
	return Options{Provider: Command, Model: line, Window: 32768, Timeout: time.Minute}
}

func TestCommandOutcomes(t *testing.T) {
	t.Setenv("SOME_KEY", testKey)
	for line, want := range map[string]string{
		`cat`:                    "text: Rules.\n\nA long record.",
		`echo $HOME * ; "a  b"`:  "text: $HOME * ; a  b",
		`yes`:                    "cut off",
		`true`:                   "outage: .*no output",
		`lcmd-no-such-program x`: "outage: .*install it",
		`sh -c 'echo "bad $SOME_KEY" >&2; exit 3'`:    "outage: .*exit status 3: bad [key]",
		`sh -c 'grep -q record && exit 1; echo Fine'`: "failure: .*exit status 1",
		`sh -c 'sleep 20 & echo Done.'`:               "text: Done.",
	} {
		reply, err := complete(t, commandOptions(line))
		expectOutcome(t, reply, err, want)
	}
}

func TestAProgramThatFailsOnlyOnALongPromptGetsItHalved(t *testing.T) {
	client := connect(t, commandOptions(`sh -c 'test $(wc -c) -lt 8000 && echo Done.'`))
	expectAll(t, client, 1, ofSize(3000), "overflow")
	expectAll(t, client, 1, ofSize(1500), "text: Done.")
}

func TestACommandIsToldTheSchema(t *testing.T) {
	client := connect(t, commandOptions("/bin/sh -c 'echo ${0}json; tail -n 1; echo $0' ```"))
	reply, err := client.Complete(t.Context(), model.Request{User: "Text.", MaxTokens: 100, Schema: `{"type":"object"}`})
	if err != nil || reply.Text != `{"type":"object"}` || client.Name() != "sh" || reply.PromptTokens == 0 {
		t.Errorf("%s gave %+v, %v", client.Name(), reply, err)
	}
}

func TestATimeoutEndsTheProgramsChildren(t *testing.T) {
	mark := filepath.Join(t.TempDir(), "survived")
	opts := commandOptions(`sh -c '(sleep 1; touch "$0") & wait' '` + mark + `'`)
	opts.Timeout = 100 * time.Millisecond
	reply, err := complete(t, opts)
	expectOutcome(t, reply, err, "outage: .*LCMD_CALL_TIMEOUT")
	time.Sleep(1300 * time.Millisecond)
	if _, err := os.Stat(mark); err == nil {
		t.Error("a child lived on")
	}
}

func TestSplitWords(t *testing.T) {
	for line, want := range map[string]string{
		` a  --tools "" ''`: "a|--tools||", `a\ b 'c\"d'e "f\"\g"`: `a b|c\"de|f"\g`, "a \\\n b": "a|b",
		`a "b`: "", `a\`: "", ` `: "", `"" a`: "",
		"a $HOME ~ * $(b) `c` #d >e; f&": "a|$HOME|~|*|$(b)|`c`|#d|>e;|f&",
		`a | b "c\nd"`:                   `a|||b|c\nd`,
		`claude -p --tools "" --system-prompt "Follow the input."`: "claude|-p|--tools||--system-prompt|Follow the input.",
	} {
		if words, err := splitWords(line, modelSetting); strings.Join(words, "|") != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", line, words, err)
		}
	}
}
