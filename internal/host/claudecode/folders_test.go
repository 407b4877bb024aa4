package claudecode

import (
	"strings"
	"testing"
)

func TestClaudeName(t *testing.T) {
	for dir, want := range map[string]string{
		"/work/my_app.v2":                 "-work-my-app-v2",
		"/work/é😀":                        "-work----",
		"/" + strings.Repeat("a", 199):    "-" + strings.Repeat("a", 199),
		"/" + strings.Repeat("deep/", 50): "-" + strings.Repeat("deep-", 39) + "deep-yvg3tb",
	} {
		if got := ClaudeName(dir); got != want {
			t.Errorf("%s: got %s, want %s", dir, got, want)
		}
	}
}
