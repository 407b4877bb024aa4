package gitfile

import (
	"regexp"
	"slices"
	"strings"
)

// matchGlob matches as git's wildmatch does for paths. go-git's matcher misses
// [!x], character classes and some uses of **, and so would let ignored files in.
func matchGlob(pattern, name string, foldCase bool) bool {
	fold := func(c byte) byte {
		if foldCase && 'A' <= c && c <= 'Z' {
			return c + 'a' - 'A'
		}
		return c
	}
	// reached[n] says that the pattern so far can match name[:n].
	reached := make([]bool, len(name)+1)
	reached[0] = true
	for i := 0; i < len(pattern); {
		if !slices.Contains(reached, true) {
			return false
		}
		if pattern[i] == '*' {
			i = matchStars(pattern, i, name, reached)
			continue
		}
		accepts, size := nextByteTest(pattern[i:], fold)
		if size == 0 {
			return false
		}
		for n := len(name); n > 0; n-- {
			reached[n] = reached[n-1] && accepts(fold(name[n-1]))
		}
		reached[0] = false
		i += size
	}
	return reached[len(name)]
}

// matchStars advances reached over the stars at start, and returns where they end.
func matchStars(pattern string, start int, name string, reached []bool) int {
	end := len(pattern) - len(strings.TrimLeft(pattern[start:], "*"))
	deep := end-start > 1 && (start == 0 || pattern[start-1] == '/')
	if deep && strings.HasPrefix(pattern[end:], "/") {
		for n := slices.Index(reached, true) + 1; n <= len(name); n++ {
			reached[n] = reached[n] || name[n-1] == '/'
		}
		return end + 1
	}
	for n := 1; n <= len(name); n++ {
		reached[n] = reached[n] || reached[n-1] && (name[n-1] != '/' || deep && end == len(pattern))
	}
	return end
}

// nextByteTest reads one element of a pattern. Size is 0 if it is malformed.
// Like git, it does not fold the case of a letter that is escaped or stands alone in brackets.
func nextByteTest(pattern string, fold func(byte) byte) (accepts func(byte) bool, size int) {
	switch pattern[0] {
	case '?':
		return func(c byte) bool { return c != '/' }, 1
	case '[':
		return bracketTest(pattern, fold)
	}
	literal, size := nextLiteral(pattern)
	if size == 1 {
		literal = fold(literal)
	}
	return func(c byte) bool { return c == literal }, size
}

func nextLiteral(pattern string) (c byte, size int) {
	switch {
	case pattern[0] != '\\':
		return pattern[0], 1
	case len(pattern) > 1:
		return pattern[1], 2
	}
	return 0, 0
}

var (
	namedClass = regexp.MustCompile(`^\[:[^\]]*:\]`)
	classNames = strings.Fields("alnum alpha blank cntrl digit graph lower print punct space upper xdigit")
)

func bracketTest(pattern string, fold func(byte) byte) (accepts func(byte) bool, size int) {
	var set [256]bool
	first := 1
	negated := strings.HasPrefix(pattern, "[!") || strings.HasPrefix(pattern, "[^")
	if negated {
		first++
	}
	for i := first; i < len(pattern); {
		if pattern[i] == ']' && i > first {
			return func(c byte) bool { return c != '/' && set[c] != negated }, i + 1
		}
		if name := namedClass.FindString(pattern[i:]); name != "" {
			if !slices.Contains(classNames, name[2:len(name)-2]) {
				break
			}
			class := regexp.MustCompile("[" + name + "]")
			for c := range byte(128) {
				set[fold(c)] = set[fold(c)] || class.Match([]byte{c})
			}
			i += len(name)
			continue
		}
		low, n := nextLiteral(pattern[i:])
		if n == 0 {
			break
		}
		set[low] = true
		if i += n; i+1 < len(pattern) && pattern[i] == '-' && pattern[i+1] != ']' {
			high, n := nextLiteral(pattern[i+1:])
			for c := int(low); c <= int(high); c++ {
				set[fold(byte(c))] = true
			}
			i += 1 + n
		}
	}
	return nil, 0
}
