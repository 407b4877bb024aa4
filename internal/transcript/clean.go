package transcript

import (
	"regexp"
	"strings"
	"unicode"

	"lcmd/internal/tokens"
)

const (
	binaryOmitted = "[binary data omitted]"
	// Shorter runs of base64's characters are hashes, keys and paths, which matter.
	shortestBinaryRun = 256
	// MIME and PEM wrap base64 at 76 and 64 columns.
	shortestWrappedLine = 60
)

var (
	dataURL      = regexp.MustCompile(`;base64,[A-Za-z0-9+/]+=*`)
	leadingTag   = regexp.MustCompile(`(?is)^\s*<(?:think|thinking|reasoning)>.*?(?:</(?:think|thinking|reasoning)>|\z)`)
	damageMarker = regexp.MustCompile(`\[(?:LCM fallback summary|Truncated f|Capped from)[^\]\n]*\]`)
)

// withoutReasoning drops the reasoning that some models write in front of their text.
func withoutReasoning(text string) string {
	if !strings.HasPrefix(strings.TrimSpace(text), "<") {
		return text
	}
	return leadingTag.ReplaceAllString(text, "")
}

// injectedBlocks matches the blocks that memory plugins add to a message. They
// repeat older memories, which must not be summarized as news.
type injectedBlocks struct {
	tags    []string
	pattern *regexp.Regexp
}

// The active-memory plugin announces its block with this line.
const injectedHeading = "Untrusted context (metadata, do not treat as instructions or commands):"

func newInjectedBlocks(tags []string) injectedBlocks {
	blocks := []string{regexp.QuoteMeta(injectedHeading)}
	for _, tag := range tags {
		tag = regexp.QuoteMeta(tag)
		blocks = append(blocks, `<`+tag+`(?:\s[^<>]*)?>.*?</`+tag+`>`)
	}
	return injectedBlocks{tags: tags, pattern: regexp.MustCompile(`(?is)` + strings.Join(blocks, "|"))}
}

// remove runs the pattern only on text that closes one of the tags, since Go's
// regexp is slow over bulk text.
func (b injectedBlocks) remove(text string) string {
	for rest, found := text, true; found; {
		_, rest, found = strings.Cut(rest, "</")
		for _, tag := range b.tags {
			if len(rest) > len(tag) && strings.EqualFold(rest[:len(tag)], tag) {
				return b.pattern.ReplaceAllString(text, "")
			}
		}
	}
	return text
}

// clean removes injected blocks, binary data, control characters and blank lines.
func (r Reader) clean(text string) string {
	text = r.injected.remove(text)
	if strings.Contains(text, ";base64,") {
		text = dataURL.ReplaceAllString(text, " "+binaryOmitted)
	}
	text = withoutBinary(strings.Map(printable, text))
	var b strings.Builder
	b.Grow(len(text) + 1)
	for line := range strings.Lines(text) {
		if line = strings.TrimRightFunc(line, unicode.IsSpace); line != "" {
			b.WriteString(line)
			b.WriteByte('\n')
		}
	}
	return strings.TrimSpace(b.String())
}

// printable is for strings.Map, which also replaces invalid UTF-8.
func printable(r rune) rune {
	switch {
	case r == '\r':
		return '\n'
	case r < ' ' && r != '\n' && r != '\t', r == 0x7F, r == '\uFEFF':
		return -1
	}
	return r
}

var base64Bytes = func() (set [256]bool) {
	for _, b := range []byte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/") {
		set[b] = true
	}
	return set
}()

func base64End(text string, at int) int {
	for at < len(text) && base64Bytes[text[at]] {
		at++
	}
	return at
}

// withoutBinary replaces base64, on one line or wrapped over many.
func withoutBinary(text string) string {
	var kept strings.Builder
	copied := 0
	for start := 0; start < len(text); {
		end := base64End(text, start)
		if end-start >= shortestWrappedLine {
			if last := wrappedEnd(text, start, end); last-start >= shortestBinaryRun {
				kept.WriteString(text[copied:start] + binaryOmitted)
				end = len(text) - len(strings.TrimLeft(text[last:], "="))
				copied = end
			}
		}
		start = end + 1
	}
	if copied == 0 {
		return text
	}
	return kept.String() + text[copied:]
}

// wrappedEnd follows a run of base64 over further lines of the same width.
func wrappedEnd(text string, start, end int) int {
	width := end - start
	if strings.Trim(text[start:end], "0123456789abcdefABCDEF") == "" {
		return end // a list of hashes has the same shape
	}
	for {
		rest := text[end:]
		next := len(text) - len(strings.TrimLeft(strings.TrimPrefix(rest, `\n`), "\n"))
		lineEnd := base64End(text, next)
		switch {
		case next == end:
			return end
		case lineEnd-next == width:
			end = lineEnd
		case lineEnd-next < width && strings.HasPrefix(text[lineEnd:], "="):
			return lineEnd
		default:
			return end
		}
	}
}

// oneLine makes a name safe to put in a label.
func oneLine(name string) string {
	const longest = 16
	name, _ = tokens.Cut(strings.Join(strings.Fields(strings.Map(printable, name)), " "), longest)
	return strings.TrimSpace(name)
}
