package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"
)

// A file is something else if it starts with this many damaged lines, or with this many lines that no host would write.
const (
	mostBadLinesFirst     = 20
	mostStrangeLinesFirst = 1000
)

// unreadable refuses a whole file.
type unreadable struct {
	what string
	// isOtherData is set for a file that holds no conversation, so that a walk through its folder may pass over it.
	isOtherData bool
}

func (u unreadable) Error() string {
	return "cannot read this format, so none of the file was stored: " + u.what
}

func isOtherData(err error) bool {
	refusal, isRefusal := errors.AsType[unreadable](err)
	return isRefusal && refusal.isOtherData || errors.Is(err, errOtherDatabase)
}

var errNotTranscript = unreadable{"it is not a transcript of Claude Code or OpenClaw, which has one JSON record on each line", true}

// survey is what the records so far tell of a file's format.
type survey struct {
	// format is that of the first message or header.
	format format
	// hasMessages is not set by a header alone, which other programs write too.
	hasMessages bool
	// hasHeader is set by the record that opens one of OpenClaw's sessions.
	hasHeader bool
	// hasBookkeeping is set by a record that a host writes beside its messages.
	hasBookkeeping bool
	// hasStrangeTalk is set by a record of no known format that holds a turn of a conversation.
	hasStrangeTalk bool
	// strange counts the records of no known type, and damaged the lines that are no records.
	strange, damaged int
}

// recognize refuses a file that the parser would read only in part, or not at all.
// With isBrief it goes no further than the first message.
func (t *transcriptFile) recognize(ctx context.Context, isBrief bool) error {
	var s survey
	if t.from.Offset > 0 {
		s.format, s.hasMessages = claudeCode, true
	}
	head := headOf(t.lines.file)
	if isContainer(head) {
		return t.source.refusalOf(head)
	}
	lines := t.lines
	lines.seek(t.from.position)
	lines.skips = s.isRoutine
	for isLast := false; !isLast && !s.isHopeless(); {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		number := lines.Lines + 1
		l, err := lines.next()
		isLast = errors.Is(err, io.EOF)
		if err != nil && !isLast {
			return err
		}
		if err := s.add(l, number); err != nil {
			return err
		}
		if isBrief && s.hasMessages {
			return nil
		}
	}
	switch {
	case s.hasMessages:
		return nil
	case s.hasStrangeTalk:
		return unreadable{what: "it is " + otherAgents}
	case s.format != 0, s.hasBookkeeping, s.strange+s.damaged == 0:
		return nil
	case s.strange > 0 && s.damaged == 0:
		return errNotTranscript
	}
	return t.source.refusalOf(head)
}

func (s *survey) isHopeless() bool {
	if s.format != 0 || s.hasBookkeeping {
		return false
	}
	return s.damaged >= mostBadLinesFirst || s.strange >= mostStrangeLinesFirst
}

// isRoutine spares the lines that only confirm the format from being checked twice.
func (s *survey) isRoutine(text string) bool {
	return s.hasMessages && hostOf(objectOf(gjson.Parse(text))) == s.format
}

func (s *survey) add(l line, number int) error {
	if l.fault != nil && !l.isTorn {
		s.damaged++
	}
	for _, text := range l.records {
		if err := s.addRecord(gjson.Parse(text), number); err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) addRecord(value gjson.Result, number int) error {
	record := objectOf(value)
	host := hostOf(record)
	switch {
	case host != 0 && (s.format == 0 || s.format == host):
		s.format = host
		s.hasHeader = s.hasHeader || kindOf(record) == "session"
		s.hasMessages = s.hasMessages || kindOf(record) != "session"
	case host != 0:
		// With no time, it is more likely a new type of record under the same name than a part of another session.
		if record.get("timestamp").Exists() || kindOf(record) == "session" {
			const mixed = "it mixes Claude Code's and OpenClaw's records, from line %d on; import each part by itself"
			return unreadable{what: fmt.Sprintf(mixed, number)}
		}
	case s.format != claudeCode && isOpenClawsBareMessage(record), s.hasHeader && isBareMessage(record):
		s.format, s.hasMessages = openClaw, true
	case isTrace(record) && s.format == 0:
		return errNotTranscript
	case foreignFormat(record) != "":
		return s.refuse(foreignFormat(record), number)
	case isBookkeeping(record):
		s.hasBookkeeping = true
	default:
		s.strange++
		s.hasStrangeTalk = s.hasStrangeTalk || !s.hasMessages && holdsTalk(value, deepestTalk)
	}
	return nil
}

func (s *survey) refuse(name string, number int) error {
	if s.format == 0 {
		return unreadable{what: "it is " + name}
	}
	return unreadable{what: fmt.Sprintf("it mixes two formats, as line %d belongs to %s", number, name)}
}

func headOf(file io.ReaderAt) string {
	head := make([]byte, 8<<10)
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
func (s *source) refusalOf(head string) unreadable {
	// A name such as ID.jsonl.sha256 or cache.db promises no messages.
	isOther := !strings.HasSuffix(strings.ToLower(s.Transcript), ".jsonl") && !s.isPacked()
	switch {
	case packingOf(head) != "":
		return unreadable{what: "it is packed with " + packingOf(head) + "; unpack it first"}
	case isDocument(head):
		return unreadable{"it is one JSON document, and a transcript has one record on each line", isOther && !startsWithTalk(head)}
	case strings.Contains(strings.Trim(head, filler), "\x00"):
		return unreadable{"it is a binary file", isOther}
	}
	return unreadable{errNotTranscript.what, isOther}
}
