package ingest

import (
	"hash/maphash"
	"slices"
	"strings"

	"lcmd/internal/ingest/transcript"
	"lcmd/internal/text/redact"
	"lcmd/store/intake"
)

const (
	// The gateway dates a message by its transcript, or else when it stores it.
	clockSlack = 2
	unmatched  = -1
)

var seed = maphash.MakeSeed()

// hash stands for something by which a message can be known. 0 is none.
type hash uint64

func hashOf(kind, role, text string) hash {
	if text == "" && kind != "text" {
		return 0
	}
	characters := 0
	for i := range text {
		characters++
		if characters > intake.ForeignHead/2 {
			text = text[:i]
			break
		}
	}
	text, _, _ = strings.Cut(text, "\x00") // where SQLite's text functions stop
	return hash(maphash.Comparable(seed, [3]string{kind, role, strings.TrimSpace(text)}))
}

// fingerprint is a message reduced to its time and some hashes.
type fingerprint struct {
	second   int64
	id, role hash
	// A message is known by its first tool call if it has one, and else by its text.
	call, text hash
	// isRetold is set if the message has its tool calls in other words than a row would.
	isRetold bool
}

func fingerprintOf(m *transcript.Message) fingerprint {
	p := fingerprint{
		second:   m.At.Unix(),
		id:       hashOf("id", m.Role, m.ID),
		role:     hashOf("role", "", m.Role),
		call:     hashOf("call", m.Role, m.FirstCall()),
		isRetold: m.Format.RetellsCalls,
	}
	if text := m.Text(); text != "" || p.call == 0 {
		p.text = hashOf("text", m.Role, text)
	}
	return p
}

// row is a message that another program stored.
type row struct {
	fingerprint
	// partsText is a second reading of its text, if its parts differ from its content.
	partsText hash
	// isStub is set if a payload of it was moved to a file, so that its text tells nothing.
	isStub bool
	// isRedacted is set if `lcmd forget` has changed its text.
	isRedacted         bool
	ofSession, isTaken bool
}

func rowOf(f intake.Foreign) row {
	r := row{
		fingerprint: fingerprint{
			second: f.At.Unix(),
			id:     hashOf("id", f.Role, f.EntryID),
			role:   hashOf("role", "", f.Role),
			text:   hashOf("text", f.Role, f.Content.Head),
		},
		isStub: strings.Contains(f.Content.Head, "[LCM ") || strings.Contains(f.Content.Head, "| LCM file: "),

		isRedacted: strings.Contains(f.Content.Head, redact.Mark) || strings.Contains(f.Text, redact.Mark),
	}
	if len(f.ToolCalls) > 0 {
		r.call = hashOf("call", f.Role, f.ToolCalls[0])
	}
	if f.Text != "" && f.Text != f.Content.Head {
		r.partsText = hashOf("text", f.Role, f.Text)
	}
	return r
}

// resembles reports whether r could be the message p.
func (r *row) resembles(p fingerprint) bool {
	switch {
	case r.role != p.role:
		return false
	case p.call != 0 && r.call != 0:
		return p.call == r.call
	case r.isStub, r.isRedacted, p.isRetold && r.call != 0 && r.second == p.second:
		return true
	}
	return p.text != 0 && (p.text == r.text || p.text == r.partsText)
}

// rowKey finds rows by a hash, in one second or, with 0, at any time.
type rowKey struct {
	hash
	second int64
}

type matching struct {
	messages []fingerprint
	rows     []row
	index    map[rowKey][]int
	matches  []int
}

// match returns the index of each message's row, or unmatched, and uses each row
// at most once. It takes the sure pairs first, so that a guess cannot use up another's row.
func match(messages []fingerprint, rows []row) []int {
	m := matching{messages: messages, rows: rows, index: indexRows(rows), matches: slices.Repeat([]int{unmatched}, len(messages))}
	m.byID()
	m.bySecond()
	m.byOrder()
	return m.matches
}

func indexRows(rows []row) map[rowKey][]int {
	index := map[rowKey][]int{}
	for i, r := range rows {
		keys := []rowKey{{r.id, 0}, {r.role, r.second}}
		for _, h := range []hash{r.call, r.text, r.partsText} {
			keys = append(keys, rowKey{h, r.second}, rowKey{h, 0})
		}
		for _, key := range keys {
			if key.hash != 0 {
				index[key] = append(index[key], i)
			}
		}
	}
	return index
}

func (m *matching) byID() {
	for number, p := range m.messages {
		m.search(number, rowKey{p.id, 0}, func(r *row) bool { return r.ofSession || r.resembles(p) })
	}
}

func (m *matching) bySecond() {
	for number, p := range m.messages {
		for _, h := range []hash{p.call, p.text, p.role} {
			m.search(number, rowKey{h, p.second}, func(r *row) bool { return r.resembles(p) })
		}
	}
}

// byOrder tries the row after that of the message before, and then any of the session that is not older.
func (m *matching) byOrder() {
	next := 0
	for number, p := range m.messages {
		isAlike := func(r *row) bool { return r.ofSession && r.resembles(p) }
		if next < len(m.rows) {
			m.try(number, next, isAlike)
		}
		for _, h := range []hash{p.call, p.text} {
			m.search(number, rowKey{h, 0}, func(r *row) bool {
				return isAlike(r) && (r.id == 0 || p.id == 0) && r.second >= p.second-clockSlack
			})
		}
		if m.matches[number] != unmatched {
			next = m.matches[number] + 1
		}
	}
}

// search gives an unmatched message the first free row under key that fits.
func (m *matching) search(number int, key rowKey, fits func(*row) bool) {
	// Dropping the rows that are taken keeps many equal messages from costing quadratic time.
	for len(m.index[key]) > 0 && m.rows[m.index[key][0]].isTaken {
		m.index[key] = m.index[key][1:]
	}
	for _, i := range m.index[key] {
		if m.matches[number] != unmatched {
			return
		}
		m.try(number, i, fits)
	}
}

func (m *matching) try(number, i int, fits func(*row) bool) {
	if r := &m.rows[i]; m.matches[number] == unmatched && !r.isTaken && fits(r) {
		m.matches[number] = i
		r.isTaken = true
	}
}
