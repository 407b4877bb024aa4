package ingest

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"lcmd/internal/ingest/transcript"
	"lcmd/internal/secrets"
)

const (
	excerptLength = 240
	mostNames     = 12
	// A secret is known by what stands around it, so this much is read for an excerpt.
	surroundings = 8 << 10
)

// payloadSample is what is kept of a payload that passes by, in order to describe it.
type payloadSample struct {
	head, tail      []byte
	bytes, lineEnds int64
	hasPrivate      bool
}

func (s *payloadSample) Write(piece []byte) (int, error) {
	s.bytes += int64(len(piece))
	s.lineEnds += int64(bytes.Count(piece, []byte("\n")))
	s.head = append(s.head, piece[:min(len(piece), transcript.LongString-len(s.head))]...)
	// A tag may start in the piece before.
	const longestTag = 400
	s.hasPrivate = s.hasPrivate || secrets.MayHoldPrivate(string(s.tail[max(len(s.tail)-longestTag, 0):])+string(piece))
	s.tail = append(s.tail, piece[max(len(piece)-surroundings, 0):]...)
	s.tail = s.tail[max(len(s.tail)-surroundings, 0):]
	return len(piece), nil
}

func (s *payloadSample) lines() int64 {
	if s.bytes == 0 || bytes.HasSuffix(s.tail, []byte("\n")) {
		return s.lineEnds
	}
	return s.lineEnds + 1
}

// describe says in a few lines what a text is and how it is built.
func (s *payloadSample) describe() string {
	head := strings.TrimSpace(strings.TrimPrefix(secrets.WithoutPrivate(string(s.head)), "\ufeff"))
	isWhole := int64(len(s.head)) == s.bytes
	what := structureOf(head, isWhole, s.lines()) + "\nBegins: " + excerpt(masked(head), excerptLength)
	tail := string(s.tail)
	if s.hasPrivate {
		if !isWhole {
			// The end may lie in a tag that opens in the part that was not kept.
			return what
		}
		tail = head[max(len(head)-surroundings, 0):]
	}
	return what + "\nEnds: " + excerpt(ending(masked(tail), excerptLength), excerptLength)
}

// structureOf says how a text of so many lines is built, from its head.
func structureOf(head string, isWhole bool, lines int64) string {
	size := counted(lines, "line")
	first, rest, _ := strings.Cut(head, "\n")
	first, rest = strings.TrimSpace(first), strings.TrimSpace(rest)
	opensJSON := strings.HasPrefix(head, `{"`) || strings.HasPrefix(head, "[{") || first == "{" || first == "["
	switch {
	case isJSON(head), !isWhole && opensJSON && !isJSON(first):
		return "JSON: " + shape(gjson.Parse(head), isWhole, 2) + "."
	case isJSON(first) && strings.HasPrefix(rest, first[:1]):
		return "JSON Lines, " + size + "; the first is " + shape(gjson.Parse(first), true, 1) + "."
	}
	if columns := columnsOf(head); columns != nil {
		return fmt.Sprintf("A table of %s and %d columns. First row: %s.", size, len(columns), list(columns))
	}
	if names := landmarks(head); names != nil {
		return "Text, " + size + ". Headings and definitions: " + list(names) + "."
	}
	return "Text, " + size + "."
}

// A cut moves this far to fall between words. The conversation may name a word as a secret, but not half of one.
const longestWord = 100

func isInWord(r rune) bool { return r > ' ' && r < utf8.RuneSelf && !strings.ContainsRune(`"',`, r) }

// beginning returns up to length bytes from the start of text.
func beginning(text string, length int) string {
	if len(text) <= length {
		return text
	}
	words := strings.TrimRightFunc(text[:length], isInWord)
	if !isInWord(rune(text[length])) || words == "" || length-len(words) > longestWord {
		return text[:length]
	}
	return words
}

// ending returns up to length bytes from the end of text.
func ending(text string, length int) string {
	start := len(text) - length
	if start <= 0 {
		return text
	}
	words := strings.TrimLeftFunc(text[start:], isInWord)
	if !isInWord(rune(text[start-1])) || length-len(words) > longestWord {
		return text[start:]
	}
	return words
}

// masked returns the start of text without its secrets. Once one is cut in half, nothing that reads the description could tell it.
func masked(text string) string {
	text = text[:min(len(text), surroundings)]
	return secrets.Masker(text)(text)
}

func counted(n int64, noun string) string {
	if n == 1 {
		return "one " + noun
	}
	return humanize.Comma(n) + " " + noun + "s"
}

func isJSON(text string) bool {
	return (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && !isTooDeep(text) && gjson.Valid(text)
}

// shape describes a value to a depth. Of a value that is cut short, it gives no counts.
func shape(value gjson.Result, isWhole bool, depth int) string {
	switch {
	case value.IsArray():
		what := "an array"
		if isWhole {
			what += " of " + counted(value.Get("#").Int(), "item")
		}
		if first := value.Get("0"); first.IsObject() && depth > 0 {
			what += ", the first " + shape(first, isWhole, depth-1)
		}
		return what
	case value.IsObject():
		var keys []string
		for key, member := range value.ForEach {
			name := excerpt(key.Str, 40)
			if member.IsArray() && isWhole {
				name += " (" + shape(member, isWhole, 0) + ")"
			}
			keys = append(keys, name)
			if len(keys) > mostNames {
				break
			}
		}
		if keys == nil {
			return "an object"
		}
		if !isWhole {
			return "an object whose keys begin with " + list(keys)
		}
		return "an object with the keys " + list(keys)
	}
	return "a value"
}

// columnsOf returns the first row of a text whose first rows have the same number of fields.
func columnsOf(text string) []string {
	const rowsToAgree, fewestColumns = 10, 3
	for _, separator := range ",\t;" {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma = separator
		header, err := reader.Read()
		for i := 0; i < rowsToAgree && err == nil; i++ {
			_, err = reader.Read()
		}
		if err == nil && len(header) >= fewestColumns {
			return header
		}
	}
	return nil
}

var landmarkWords = strings.Fields("# ## ### func def class type interface struct fn impl function export pub")

// landmarks returns the first headings of a document, or definitions of a program.
func landmarks(text string) (names []string) {
	for line := range strings.Lines(text) {
		if word, _, ok := strings.Cut(line, " "); ok && slices.Contains(landmarkWords, word) {
			names = append(names, strings.TrimRight(line, " {:\r\n"))
			if len(names) > mostNames {
				break
			}
		}
	}
	return names
}

func list(names []string) string {
	shown := make([]string, 0, mostNames+1)
	for i, name := range names[:min(len(names), mostNames+1)] {
		if i == mostNames {
			name = "..."
		}
		shown = append(shown, excerpt(masked(name), 80))
	}
	return strings.Join(shown, ", ")
}

// excerpt returns the first bytes of text on one line.
func excerpt(text string, length int) string {
	text = strings.ToValidUTF8(beginning(text, length), "")
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' }), " ")
}
