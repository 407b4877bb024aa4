package verify

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"lcmd/internal/text/lazy"
)

var (
	// 30s, 5gb, 3-day, 2nd, v2
	numberWithUnit = lazy.Compile(`^v?(\d+(?:\.\d+)*)(?:-?\pL{1,8}|%)?$`)
	// 10-20, step3-step6, #4-#7
	valueRange = lazy.Compile(`^(\pL*-?\d[\d.]*)(?:-|\.\.)#?(\pL*-?\d[\d.]*\pL*)$`)
	// host:8080, key=value, left+right
	joinedPair = lazy.Compile(`^([^:=+]+)[:=+]([^:=]+)$`)
	// fork_ref-based
	valueWithSuffix = lazy.Compile(`^(.+?)-\pL{4,}$`)
	// session.messages, whose second part is too long for a file's extension
	member       = lazy.Compile(`^([\w.]+)\.([a-z_]\w{4,})$`)
	hostAndPort  = lazy.Compile(`^([a-z-]+):\d{2,5}$`)
	phoneNumber  = lazy.Compile(`^\d[\d-]{7,}$`)
	abbreviation = lazy.Compile(`^(?:\pL{1,2}\.)+\pL{1,2}$`)
	moving       = lazy.Compile(`\b(?:mv|cp|move[ds]?|renamed?)\b|->|→`)
)

// holdsParts reports whether the source has a value, or what it is put together from.
func (e *evidence) holdsParts(value string) bool {
	if e.holds(value) || abbreviation().MatchString(value) || e.holds(strings.TrimSuffix(value, "s")) {
		return true
	}
	if m := numberWithUnit().FindStringSubmatch(value); m != nil {
		return e.holds(m[1]) || e.numbers()[m[1]]
	}
	if phoneNumber().MatchString(value) && strings.Contains(e.withoutPhoneMarks(), phoneMarks.Replace(value)) {
		return true
	}
	return e.holdsJoined(value) || e.heldEarlier(value)
}

func (e *evidence) holdsJoined(value string) bool {
	if m := valueRange().FindStringSubmatch(value); m != nil {
		prefix := strings.TrimRight(m[1], "0123456789.")
		return e.holdsParts(m[1]) && (e.holdsParts(m[2]) || e.holds(prefix+m[2]))
	}
	if m := joinedPair().FindStringSubmatch(value); m != nil && !strings.Contains(value, "://") {
		return !e.lacksHost(value) && e.isGrounded(m[1]) && e.isGrounded(m[2])
	}
	if strings.Contains(value, "/") {
		return e.holdsAlternatives(value) || e.holdsComposedPath(value)
	}
	if m := member().FindStringSubmatch(value); m != nil {
		return e.holds(m[1]) && e.holds(m[2])
	}
	m := valueWithSuffix().FindStringSubmatch(value)
	return m != nil && !isPlainWord(m[1]) && e.holds(m[1])
}

func (e *evidence) isGrounded(part string) bool { return isPlainWord(part) || e.holdsParts(part) }

func (e *evidence) lacksHost(value string) bool {
	m := hostAndPort().FindStringSubmatch(value)
	return m != nil && m[1] != "port" && !e.holds(m[1])
}

func isPlainWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '-' })
}

// holdsAlternatives reports whether slashes join words or known values, as in "read/write" and "a.go/b.go", and make no path.
func (e *evidence) holdsAlternatives(value string) bool {
	parts := strings.Split(value, "/")
	isFileInFolder := isFileName(parts[len(parts)-1]) && !isFileName(parts[0])
	startsAtFolder := len(parts) > 2 && e.startsWord(parts[0]+"/")
	isUngrounded := func(part string) bool { return !e.isGrounded(part) }
	return !isFileInFolder && !startsAtFolder && !slices.ContainsFunc(parts, isUngrounded)
}

func isFileName(name string) bool { return strings.ContainsFunc(path.Ext(name), unicode.IsLetter) }

// holdsComposedPath reports whether the source has a folder, and puts the rest of the path into it.
func (e *evidence) holdsComposedPath(value string) bool {
	for at, r := range value {
		if r != '/' || at == 0 {
			continue
		}
		folder, rest := value[:at], value[at+1:]
		if e.holds(rest) && e.putsInto(path.Base(folder), rest) && (e.holds(folder) || e.holdsComposedPath(folder)) {
			return true
		}
	}
	return false
}

// putsInto reports whether a folder ends a path somewhere: in a line that moves things, or near the given name, as in a listing.
func (e *evidence) putsInto(folder, name string) bool {
	const near = 400
	for at := range e.places(folder) {
		after := strings.TrimPrefix(e.text[at+len(folder):], "/")
		if after != "" && !strings.ContainsRune(" \n`'\":;,)*", rune(after[0])) {
			continue
		}
		lineSoFar := e.text[strings.LastIndexByte(e.text[:at], '\n')+1 : at]
		if moving().MatchString(lineSoFar) || strings.Contains(e.text[max(at-near, 0):min(at+near, len(e.text))], name) {
			return true
		}
	}
	return false
}
