package transcript

import (
	"cmp"
	"errors"
	"time"

	"github.com/tidwall/gjson"
)

// mostOpenCalls bounds the calls that are remembered until their results come.
const mostOpenCalls = 1000

// Place is where the reading of a file of lines can go on. The zero Place is its start. Bookmarks store it.
type Place struct {
	Position
	// Check tells whether the bytes before it are still the same.
	Check string `json:"check,omitempty"`
	// LastAt is the time of the message before it.
	LastAt time.Time `json:"last_at,omitzero"`
}

// End returns the place at which the last pass over the file ended, if reading can go on from there.
func (f *File) End() (end Place, canResume bool) {
	p := &f.lastPass
	if f.isCopy || len(p.readers) != 1 || !p.readers[0].canResume() {
		return Place{}, false
	}
	return Place{Position: p.end, Check: f.checkBefore(p.end.Offset), LastAt: p.lastAt}, true
}

// Has reports whether the file is as it was up to an earlier End.
func (f *File) Has(p Place) bool {
	return !f.isCopy && p.Offset > 0 && p.Check == f.checkBefore(p.Offset)
}

// checkBefore hashes both ends of what comes before offset.
func (f *File) checkBefore(offset int64) string {
	size := min(offset, 4096)
	head, tail := make([]byte, size), make([]byte, size)
	// Bytes that cannot be read give another hash.
	_, _ = f.content.ReadAt(head, 0)
	_, _ = f.content.ReadAt(tail, offset-size)
	return Digest(string(head), string(tail))
}

// Unknown counts the records of the last pass that seem to hold a message, but are of an unknown type.
func (f *File) Unknown() int { return f.lastPass.unknown }

// pass is one reading of a file of lines.
type pass struct {
	readers []formatReader
	// lastAt dates a message that has no time. It starts as the time of the file.
	lastAt time.Time
	// tools has the names of the calls that wait for their results.
	tools   map[string]string
	unknown int
	end     Position
	// hasBegun is set by the first message, and isOwnCall if that is a prompt of lcmd's.
	hasBegun, isOwnCall bool
}

type formatReader struct {
	reader
	format *Format
}

// newPass takes a nil format for a file that shows none. Every reader then looks at it, so that its damage is reported.
func newPass(format *Format, path string, lastAt time.Time) pass {
	p := pass{lastAt: lastAt, tools: map[string]string{}}
	candidates := formats
	if format != nil {
		candidates = []*Format{format}
	}
	for _, f := range candidates {
		if isLineFormat(f) {
			p.readers = append(p.readers, formatReader{f.lines.newReader(path), f})
		}
	}
	return p
}

func (f *File) lineSession(format *Format, from Place) EachMessage {
	return func(visit func(*Message) error, damaged DamageFunc) error {
		f.lastPass = newPass(format, f.path, cmp.Or(from.LastAt, f.Info.ModTime()))
		lines := newLineReader(f.content, from.Position)
		defer lines.close()
		for !lines.isDone {
			l, err := lines.next()
			if err != nil {
				return err
			}
			messages, fault := f.lastPass.readLine(l)
			// A document is written whole, so no writer will finish it.
			if fault != nil && (!l.isTorn || f.isDocument) && damaged != nil {
				damaged(l.number, fault)
			}
			if err := visitAll(messages, visit); err != nil {
				return err
			}
		}
		f.lastPass.end = lines.Position
		return nil
	}
}

func visitAll(messages []Message, visit func(*Message) error) error {
	for i := range messages {
		if err := visit(&messages[i]); err != nil {
			return err
		}
	}
	return nil
}

// readLine returns what can be read of a line, and its first fault.
func (p *pass) readLine(l line) (messages []Message, fault error) {
	fault = l.fault
	for _, text := range l.records {
		found, err := p.readRecord(text, l.long)
		messages = append(messages, found...)
		fault = cmp.Or(fault, err)
	}
	return messages, fault
}

func (p *pass) readRecord(text string, long LongStrings) ([]Message, error) {
	record := objectOf(gjson.Parse(text))
	for _, r := range p.readers {
		messages, err := r.read(record, text)
		if errors.Is(err, errUnknownRecord) {
			continue
		}
		for i := range messages {
			m := &messages[i]
			m.Format = r.format
			m.Long = long
			m.RecordSize = len(text)
			m.At = cmp.Or(m.At, p.lastAt)
			p.lastAt = m.At
			p.nameTool(m)
		}
		return p.withoutOwnCall(messages), err
	}
	if record.get("message").Get("role").Exists() && !isRequestLog(record) {
		p.unknown++
	}
	return nil, nil
}

// nameTool gives a result the name of its call.
func (p *pass) nameTool(m *Message) {
	m.Tool = cmp.Or(m.Tool, p.tools[m.CallID])
	delete(p.tools, m.CallID)
	for _, b := range m.Blocks {
		if b.CallID == "" {
			continue
		}
		if len(p.tools) > mostOpenCalls {
			clear(p.tools)
		}
		p.tools[b.CallID] = b.Tool
	}
}
