// Package lazy compiles regular expressions on first use. Compiling all of the
// jobs' patterns at start would double the time of a hook or a search.
package lazy

import (
	"regexp"
	"sync"
	"testing"
)

// Regexp gives its compiled pattern when it is called.
type Regexp func() *regexp.Regexp

// Compile takes a pattern that is known to be valid. In a test it compiles at once, so that none can be wrong unnoticed.
func Compile(pattern string) Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	if testing.Testing() {
		compiled()
	}
	return compiled
}
