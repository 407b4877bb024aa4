package transcript

import (
	"context"
	"fmt"

	"github.com/tidwall/gjson"
)

// A file is something else if it starts with this many damaged lines, or with this many lines that no host would write.
const (
	mostBadLinesFirst     = 20
	mostStrangeLinesFirst = 1000
)

// survey is what the records so far tell of a file's format.
type survey struct {
	// format is that of the first message or header.
	format                 *Format
	hasMessages, hasHeader bool
	// hasBookkeeping is set by a record that a host writes beside its messages.
	hasBookkeeping bool
	// hasStrangeTalk is set by a record of no known format that holds a turn of a conversation.
	hasStrangeTalk bool
	// strange counts the records of no known type, and damaged the lines that are no records.
	strange, damaged int
}

// recognize returns the format of a file of lines, or nil for one that may yet become a session of any.
// The first message decides. The lines from rest on must then hold nothing of another format.
func (f *File) recognize(ctx context.Context, rest Position) (*Format, error) {
	head := headOf(f.content)
	if isContainer(head) {
		return nil, refusalOf(f.path, head)
	}
	var s survey
	if err := s.read(ctx, newLineReader(f.content, Position{}), rest); err != nil {
		return nil, err
	}
	if s.format == openClaw && isPiFile(f.path) {
		s.format = pi
	}
	switch {
	case s.hasMessages:
		return s.format, nil
	case s.hasStrangeTalk:
		return nil, unreadable{what: "it is " + otherAgents()}
	case s.format != nil, s.hasBookkeeping, s.strange+s.damaged == 0:
		return s.format, nil
	case s.strange > 0 && s.damaged == 0:
		return nil, ErrNotTranscript
	}
	return nil, refusalOf(f.path, head)
}

func (s *survey) read(ctx context.Context, lines *lineReader, rest Position) error {
	defer lines.close()
	lines.skips = s.isRoutine
	for !lines.isDone && !s.isHopeless() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if s.hasMessages && lines.Offset < rest.Offset {
			lines.seek(rest)
		}
		l, err := lines.next()
		if err != nil {
			return err
		}
		if l.fault != nil && !l.isTorn {
			s.damaged++
		}
		for _, text := range l.records {
			if err := s.add(gjson.Parse(text), l.number); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *survey) isHopeless() bool {
	if s.format != nil || s.hasBookkeeping {
		return false
	}
	return s.damaged >= mostBadLinesFirst || s.strange >= mostStrangeLinesFirst
}

// isRoutine spares the lines that only confirm the format from being checked twice.
func (s *survey) isRoutine(text string) bool {
	if !s.hasMessages {
		return false
	}
	return s.format.lines.classify(objectOf(gjson.Parse(text)), s.hasHeader) != otherRecord
}

// classify returns the format to which a record belongs, or nil.
func (s *survey) classify(record object) (*Format, recordClass) {
	for _, f := range formats {
		if !isLineFormat(f) {
			continue
		}
		class := f.lines.classify(record, s.hasHeader)
		if class != otherRecord && (class != bareMessage || s.allows(f)) {
			return f, class
		}
	}
	return nil, otherRecord
}

func (s *survey) allows(f *Format) bool { return s.format == nil || s.format == f }

func (s *survey) add(value gjson.Result, line int) error {
	record := objectOf(value)
	format, class := s.classify(record)
	switch {
	case format == nil:
		return s.addOther(value, record, line)
	case s.allows(format):
		s.format = format
		s.hasHeader = s.hasHeader || class == headerRecord
		s.hasMessages = s.hasMessages || class != headerRecord
	case class == headerRecord, record.has("timestamp"):
		// With no time, it would more likely be a new type of record under the same name than a part of another session.
		both := namesOf(func(f *Format) bool { return f == format || f == s.format }, "and")
		return unreadable{what: fmt.Sprintf("it mixes the records of %s, from line %d on; import each part by itself", both, line)}
	}
	return nil
}

func (s *survey) addOther(value gjson.Result, record object, line int) error {
	foreign := foreignFormat(record)
	switch {
	case s.format == nil && isTrace(record):
		return ErrNotTranscript
	case s.format == nil && foreign != "":
		return unreadable{what: "it is " + foreign}
	case foreign != "":
		return unreadable{what: fmt.Sprintf("it mixes two formats, as line %d belongs to %s", line, foreign)}
	case isBookkeeping(record):
		s.hasBookkeeping = true
	default:
		s.strange++
		if !s.hasMessages && holdsTalk(value, deepestTalk) {
			s.hasStrangeTalk = true
		}
	}
	return nil
}
