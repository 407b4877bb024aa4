package memoryjob

import (
	"strings"
	"testing"

	"lcmd/internal/testkit"
)

func TestAPendingRewriteWithAForgottenTextIsGivenUpAndLosesNoLine(t *testing.T) {
	for _, step := range []string{"journal", "archive", "replace", "record"} {
		h := newHome(t, clean+finished)
		afterStep = func(at string) {
			if at == step {
				panic(at)
			}
		}
		func() {
			defer func() { h.expect("killed after", recover(), any(step)) }()
			h.night()
		}()
		afterStep = func(string) {}
		h.with(func(k *Keeper) {
			drop := func(text string, apply bool) int {
				count, err := DropRewrites(k.state, func(s string) bool { return strings.Contains(s, text) }, apply)
				testkit.Must(t, err)
				return count
			}
			h.expect(step+": another text", drop("coffee", true), 0)
			h.expect(step+": counted", drop("ladder", false), 1)
			h.expect(step+": dropped", drop("ladder", true), 1)
			h.expect(step+": left", drop("ladder", false), 0)
		})
		h.night()
		h.expect(step+": the line", strings.Contains(h.read(h.path)+h.archive(), "ladder"), true)
		h.expect(step+": fsck", h.git("fsck", "--strict", "--no-dangling"), "")
	}
}
