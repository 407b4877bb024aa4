package memoryjob

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"lcmd/internal/gitfile"
	"lcmd/internal/secrets"
	"lcmd/memoryfile"
)

const withheldQuote = "[a line that may hold a secret]"

// committer is the history as it may be written for this file.
func (o *opened) committer() gitfile.Keeper {
	committer := o.history
	committer.Secrets = o.suspectLines
	committer.SeenAs = o.workspace()
	return committer
}

// suspectLines returns the lines that may hold a secret, and those that once seemed to.
// What gave a line away, such as the heading above it, may since have been moved or removed.
func (o *opened) suspectLines(content []byte) []string {
	lines := o.suspectsIn(content)
	if len(o.record.Withheld) == 0 {
		return lines
	}
	for line := range strings.Lines(string(content)) {
		if o.record.Withheld[lineDigest(line)] {
			lines = append(lines, line)
		}
	}
	return lines
}

// suspectsIn scans each text once, as the message and both commits of a rewrite ask about the same two.
func (o *opened) suspectsIn(content []byte) []string {
	if lines, isScanned := o.suspects[string(content)]; isScanned {
		return lines
	}
	text := string(content)
	o.suspects[text] = slices.Clip(append(secrets.Suspect(text), secrets.Placed(text)...))
	return o.suspects[text]
}

// withhold remembers which lines of the file are suspect now.
func (o *opened) withhold() {
	if o.record.Withheld == nil {
		o.record.Withheld = map[string]bool{}
	}
	for _, line := range o.suspectsIn(o.content) {
		if strings.TrimSpace(line) != "" {
			o.record.Withheld[lineDigest(line)] = true
		}
	}
}

func lineDigest(line string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(line)))
	return hex.EncodeToString(sum[:8])
}

// quotable returns changes as a commit message may have them. It quotes no suspect line, even one that
// is committed: a user who purges a secret from the file's history would not look for it in our messages.
func (o *opened) quotable(changes []memoryfile.Change, after []byte) []memoryfile.Change {
	if len(changes) == 0 {
		return nil
	}
	suspect := slices.Concat(o.suspectLines(o.content), o.suspectLines(after))
	mask := o.masker()
	return masked(changes, func(quote string) string {
		if quote != "" && slices.ContainsFunc(suspect, func(line string) bool { return overlaps(quote, strings.TrimSpace(line)) }) {
			return withheldQuote
		}
		return mask(quote)
	})
}

func overlaps(quote, line string) bool {
	return line != "" && (strings.Contains(line, quote) || strings.Contains(quote, line))
}
