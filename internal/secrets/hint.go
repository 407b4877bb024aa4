package secrets

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"lcmd/internal/ascii"
	"lcmd/internal/literals"
)

// hinted finds the hints of each pattern, and last the words that may announce secrets in a heading.
var hinted = func() literals.Set {
	var groups [][]string
	for _, p := range patterns {
		groups = append(groups, slices.Concat(p.hints, p.ends))
	}
	return literals.New(append(groups, append(slices.Clone(nameHints), "logins"))...)
}()

const longestWhole = 4000

// stretches yields a line whole or, if it is very long, in pieces that overlap by
// more than a name and its value take. So one hint does not put all of it through a pattern.
func stretches(line string) iter.Seq[string] {
	const step, overlap = 600, 300
	breakAfter := func(at int) int {
		if at < len(line) {
			if next := strings.IndexAny(line[at:], " ,;"); next >= 0 {
				return at + next + 1
			}
		}
		return len(line)
	}
	return func(yield func(string) bool) {
		for len(line) > longestWhole {
			next := breakAfter(step)
			if !yield(line[:breakAfter(next+overlap)]) {
				return
			}
			line = line[next:]
		}
		yield(line)
	}
}

// mayMatch yields the patterns whose hints a line has, each with a place before which it cannot match.
func mayMatch(line string) iter.Seq2[int, int] {
	const longestName, spareTries, bytesPerTry = 24, 16, 32
	return func(yield func(int, int) bool) {
		lower := ascii.Lower(line)
		var yielded literals.Groups
		// A try may read far, so a line that is full of names goes to the pattern after all.
		tries := spareTries + len(line)/bytesPerTry
		for end, groups := range hinted.Ends(lower) {
			rest := lower[end:]
			endsName := rest != "" && (rest[0] < 'a' || rest[0] > 'z' || lower[end-1] >= utf8.RuneSelf) && !opensWithProse(rest)
			for i := range patterns {
				isEnd := patterns[i].ends != nil
				if !groups.Has(i) || yielded.Has(i) || isEnd && !endsName {
					continue
				}
				start := 0
				if isEnd && len(lower) == len(line) {
					if tries--; tries >= 0 && patterns[i].then != nil && !patterns[i].then().MatchString(rest[:min(len(rest), longestWhole)]) {
						continue
					}
					start = strings.LastIndexByte(line[:max(end-longestName, 0)], ' ') + 1
				}
				if yielded |= 1 << i; !yield(i, start) {
					return
				}
			}
		}
	}
}

// opensWithProse reports whether plain words fill the stretch in which a name's value could stand.
func opensWithProse(lower string) bool {
	const reach = 96
	stretch, followsName := strings.CutPrefix(lower[:min(len(lower), reach)], " ")
	for word := range strings.SplitSeq(stretch, " ") {
		word = strings.TrimRight(word, ".,\n")
		if len(word) > longestWord || strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
			return false
		}
		if followsName && word != "" && !slices.Contains(leadingWords, word) {
			return true
		}
		followsName = false
	}
	return true
}

// leadingWords are those with which leadsTo, or a PIN's name, can go on.
var leadingWords = strings.Fields("for of to on at de del du is was ist lautet est es changed code")
