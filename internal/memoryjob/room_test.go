package memoryjob

import (
	"runtime/debug"
	"strings"
	"testing"
)

func TestALargeFileRaisesTheHeapsLimitForAWhile(t *testing.T) {
	const limit = 32 << 20
	t.Setenv("GOMEMLIMIT", "")
	h := newHome(t, clean)
	h.put(h.path, strings.Repeat("- A\n", 500_000))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(limit))
	restore := makeRoomFor(h.path)
	h.expect("raised", debug.SetMemoryLimit(-1) > limit, true)
	restore()
	h.expect("restored", debug.SetMemoryLimit(-1), int64(limit))
}
