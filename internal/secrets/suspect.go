package secrets

import (
	"slices"
	"strings"
)

// Suspect returns the lines of text that may hold a secret, without their line ends. It is wider than Find,
// for places where a false alarm costs little and a miss cannot be taken back.
func Suspect(text string) []string {
	known := newValueSet(Find(text))
	private := privateSpans(text)
	var lines []string
	start, isUnderName := 0, false
	for line := range strings.Lines(text) {
		isPrivate := len(within(private, Span{start, start + len(line)})) > 0
		start += len(line)
		line = strings.TrimRight(line, "\r\n")
		names := namesIn(line)
		if strings.HasPrefix(line, "#") {
			isUnderName = slices.ContainsFunc(names, isPasswordName)
		}
		holdsKnown := slices.Collect(known.in(line)) != nil
		isListed := isUnderName && strings.ContainsAny(line, ":=：|")
		if line != "" && (isPrivate || holdsKnown || isListed || mayHoldSecret(line, names)) {
			lines = append(lines, line)
		}
	}
	return lines
}

// MayBeIn reports whether text has a line that is Suspect or Placed.
func MayBeIn(text string) bool { return len(Suspect(text)) > 0 || len(Placed(text)) > 0 }

func isPasswordName(n name) bool { return n.kind == passwordName && !n.isAmbiguous }

// mayHoldSecret asks less of a name and its value than masking does, and takes a value that looks like a password with no name at all.
func mayHoldSecret(line string, names []name) bool {
	s := scanner{text: line}
	for _, n := range names {
		at, isAssigned := s.assignedAt(n)
		if isAssigned && n.kind != keyName && s.valueAt(at).shape() != harmless {
			return true
		}
	}
	for _, v := range bareValues(line) {
		if v.mayBePassword() || names != nil && v.isMachineMade() {
			return true
		}
		if v.shape() == number && slices.ContainsFunc(names, func(n name) bool { return n.kind == pinName || isPasswordName(n) }) {
			return true
		}
	}
	return false
}
