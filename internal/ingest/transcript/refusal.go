package transcript

import (
	"errors"
	"io"
	"strings"
)

// unreadable refuses a whole file.
type unreadable struct {
	what        string
	isOtherData bool
}

func (u unreadable) Error() string {
	return "cannot read this format, so none of the file was stored: " + u.what
}

// ErrNotTranscript refuses a file that holds no conversation.
var ErrNotTranscript = unreadable{
	what:        "it is not a transcript of " + namesOf(isLineFormat, "or") + ", which has one JSON record on each line",
	isOtherData: true,
}

// IsOtherData reports whether err refuses a file that holds no conversation, so that a walk through its folder may pass over it.
func IsOtherData(err error) bool {
	refusal, isRefusal := errors.AsType[unreadable](err)
	return isRefusal && refusal.isOtherData || errors.Is(err, errOtherDatabase)
}

// CheckDocument refuses a .json file in which another agent keeps a conversation, lest its folder pass for empty.
func CheckDocument(path string) error {
	if startsWithTalk(startOf(path, headSize)) {
		return unreadable{what: "it is a conversation in a .json file, and a transcript is a .jsonl file"}
	}
	return nil
}

// headSize is how much of a file shows what it is.
const headSize = 8 << 10

func headOf(file io.ReaderAt) string {
	head := make([]byte, headSize)
	size, _ := file.ReadAt(head, 0) // reading the lines reports any fault
	return string(head[:size])
}

// packings are told by their magic numbers.
var packings = []struct {
	name   string
	offset int
	magic  string
}{
	{"gzip", 0, "\x1f\x8b"}, {"xz", 0, "\xfd7zXZ\x00"}, {"zstd", 0, "\x28\xb5\x2f\xfd"},
	{"bzip2", 0, "BZh"}, {"lz4", 0, "\x04\x22\x4d\x18"},
	{"zip", 0, "PK\x03\x04"}, {"7z", 0, "7z\xbc\xaf\x27\x1c"},
	{"tar", 257, "ustar\x00"}, {"tar", 257, "ustar  \x00"},
}

func packingOf(head string) string {
	for _, p := range packings {
		if len(head) > p.offset && strings.HasPrefix(head[p.offset:], p.magic) {
			return p.name
		}
	}
	return ""
}

// isContainer reports whether a file is an archive or one JSON document. Some lines of either may look like whole records.
func isContainer(head string) bool { return packingOf(head) != "" || isDocument(head) }

func isDocument(head string) bool {
	first, rest, _ := strings.Cut(strings.TrimLeft(head, filler), "\n")
	if inner, isList := strings.CutPrefix(first, "["); isList {
		return strings.HasPrefix(strings.TrimLeft(inner+rest, filler), "{")
	}
	return strings.TrimSpace(first) == "{" && strings.HasPrefix(strings.TrimLeft(rest, filler), `"`)
}

// refusalOf names a file that is not made of JSON lines.
func refusalOf(path, head string) unreadable {
	// A name such as ID.jsonl.sha256 or cache.db promises no messages.
	isOther := !strings.HasSuffix(strings.ToLower(path), ".jsonl") && !isPacked(path)
	switch {
	case packingOf(head) != "":
		return unreadable{what: "it is packed with " + packingOf(head) + "; unpack it first"}
	case isDocument(head):
		return unreadable{"it is one JSON document, and a transcript has one record on each line", isOther && !startsWithTalk(head)}
	case strings.Contains(strings.Trim(head, filler), "\x00"):
		return unreadable{"it is a binary file", isOther}
	}
	return unreadable{ErrNotTranscript.what, isOther}
}
