package gitfile

import (
	"cmp"
	"strconv"
	"strings"
)

const (
	trailerRewrite = "Lcmd-Rewrite"
	trailerFound   = "Lcmd-Found"
	trailerWhy     = "Lcmd-Why"
	trailerOrder   = "Lcmd-Order"
)

// note is a commit message of ours, with what its trailers say.
type note struct {
	text    string
	rewrite bool     // false for files as found
	files   []string // absolute in an audit repository, else from the root; none if not ours
	why     string
	// order sorts the commits of both repositories, which git's whole seconds
	// cannot, and identifies a commit across a rebase.
	order int64
}

func (n note) message() string {
	// git fsck rejects a NUL.
	text := strings.ReplaceAll(strings.ToValidUTF8(n.text, "\uFFFD"), "\x00", "\uFFFD")
	lines := []string{cmp.Or(strings.Trim(text, "\n"), "Rewrite the memory file"), ""}
	key := trailerFound
	if n.rewrite {
		key = trailerRewrite
	}
	for _, file := range n.files {
		lines = append(lines, key+": "+quote(file))
	}
	if n.why != "" {
		lines = append(lines, trailerWhy+": "+quote(n.why))
	}
	lines = append(lines, trailerOrder+": "+strconv.FormatInt(n.order, 10), "")
	return strings.Join(lines, "\n")
}

// parseNote reads only the last paragraph, since the text quotes the user's lines.
func parseNote(message string) note {
	end := strings.LastIndex(strings.TrimRight(message, "\n"), "\n\n")
	if end < 0 {
		return note{}
	}
	n := note{text: message[:end]}
	for line := range strings.SplitSeq(message[end:], "\n") {
		switch key, value, _ := strings.Cut(line, ": "); key {
		case trailerRewrite, trailerFound:
			n.rewrite = key == trailerRewrite
			n.files = append(n.files, unquote(value))
		case trailerWhy:
			n.why = unquote(value)
		case trailerOrder:
			n.order, _ = strconv.ParseInt(value, 10, 64) // a damaged one is caught below
		}
	}
	if n.order == 0 {
		return note{}
	}
	return n
}

// quote leaves plain text as it is, and makes anything else fit on one line.
func quote(s string) string {
	if quoted := strconv.Quote(s); quoted != `"`+strings.TrimSpace(s)+`"` {
		return quoted
	}
	return s
}

func unquote(s string) string {
	if plain, err := strconv.Unquote(s); err == nil && s[0] == '"' {
		return plain
	}
	return s
}
