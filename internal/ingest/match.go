package ingest

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"lcmd/store"
	"lcmd/store/intake"
)

const (
	// This many equal messages, with equal times, show that a conversation is a session under another name.
	openingLength = 4
	// The gateway dates a message by its transcript, or else when it stores it.
	clockSlack = 2
)

var seed = maphash.MakeSeed()

// trait is the hash of something by which a message can be known. 0 is none.
type trait uint64

func traitOf(kind, role, text string) trait {
	if text == "" && kind != "text" {
		return 0
	}
	characters := 0
	for i := range text {
		if characters++; characters > intake.ForeignHead/2 {
			text = text[:i]
			break
		}
	}
	text, _, _ = strings.Cut(text, "\x00") // where SQLite's text functions stop
	return trait(maphash.Comparable(seed, [3]string{kind, role, strings.TrimSpace(text)}))
}

// fingerprint is a message reduced to its traits.
type fingerprint struct {
	second int64
	id     trait
	// A message is known by its first tool call if it has one. A stored one has two readings of its text.
	likeness [3]trait
	role     trait
	// isRetold is set for a message of claude-lcm, which writes tool calls in words of its own.
	isRetold bool
}

func fingerprintOf(e *entry) fingerprint {
	p := fingerprint{second: e.at.Unix(), id: traitOf("id", e.role, e.id), role: traitOf("role", "", e.role)}
	p.likeness[0], p.isRetold = traitOf("call", e.role, e.firstCall()), e.format == claudeLCM
	if text := e.text(); text != "" || p.likeness[0] == 0 {
		p.likeness[1] = traitOf("text", e.role, text)
	}
	return p
}

// row is a message that another program stored.
type row struct {
	fingerprint
	// isStub is set if a payload of it was moved to a file, so that its text tells nothing.
	isStub, ofSession, isLast, isTaken bool
}

func rowOf(f intake.Foreign) row {
	r := row{fingerprint: fingerprint{second: f.At.Unix(), id: traitOf("id", f.Role, f.EntryID), role: traitOf("role", "", f.Role)}}
	if len(f.ToolCalls) > 0 {
		r.likeness[0] = traitOf("call", f.Role, f.ToolCalls[0])
	}
	if r.likeness[1] = traitOf("text", f.Role, f.Content); f.Text != "" && f.Text != f.Content {
		r.likeness[2] = traitOf("text", f.Role, f.Text)
	}
	r.isStub = strings.Contains(f.Content, "[LCM ") || strings.Contains(f.Content, "| LCM file: ")
	return r
}

// resembles reports whether r could be the message p.
func (r *row) resembles(p fingerprint) bool {
	if r.role != p.role {
		return false
	}
	if p.likeness[0] != 0 && r.likeness[0] != 0 {
		return p.likeness[0] == r.likeness[0]
	}
	return r.isStub || p.isRetold && r.likeness[0] != 0 && r.second == p.second || p.likeness[1] != 0 && slices.Contains(r.likeness[1:], p.likeness[1])
}

// custody is what other programs have stored of a session.
type custody struct {
	rows []row
	// files has the ids of the payloads that a row names, by its index.
	files map[int][]string
	// holder is the conversation that has the most recent of it, and lastSeq its end.
	holder  store.Titled
	lastSeq int64
	// isCurrent is set if the holder is this session's own conversation.
	isCurrent bool

	// matches has, for each message of the session, its index in rows or -1.
	matches    []int
	lastMatch  int
	reachesEnd bool
}

// custodyOf returns nil for a session of which no other program has stored anything.
func (r *run) custodyOf(ctx context.Context, opening []entry, fileName string) (*custody, error) {
	c := &custody{isCurrent: true, files: map[int][]string{}}
	names := []string{opening[0].session}
	if opening[0].format == openClaw && fileName != names[0] {
		names = append(names, fileName)
	}
	for _, name := range names {
		conversations, err := r.db.Sessions(ctx, name)
		for i := 0; i < len(conversations) && err == nil; i++ {
			if name == names[0] || r.opensAlike(ctx, conversations[i].ID, opening, 1) {
				err = c.read(ctx, r.db, conversations[i], names)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if c.rows == nil && opening[0].format == openClaw {
		if err := r.searchHolders(ctx, c, opening, names); err != nil {
			return nil, err
		}
	}
	if c.rows == nil {
		return nil, nil
	}
	return c, nil
}

// searchHolders finds a session that no conversation is named after. It may be a fork, so nothing is appended to what is found.
func (r *run) searchHolders(ctx context.Context, c *custody, opening []entry, names []string) (err error) {
	if c.isCurrent = false; r.holders == nil {
		if r.holders, err = r.db.Holders(ctx); err != nil {
			return err
		}
		r.holders = append([]intake.Holder{}, r.holders...)
	}
	for _, h := range r.holders {
		if h.Imported() || !slices.Contains(h.Sessions, names[0]) &&
			(h.Started.Sub(opening[0].at).Abs() > time.Hour || !r.opensAlike(ctx, h.ID, opening, openingLength)) {
			continue
		}
		if err := c.read(ctx, r.db, h.Titled, names); err != nil {
			return err
		}
	}
	return nil
}

// opensAlike reports whether a conversation starts with the session's first n messages, said at the same times.
func (r *run) opensAlike(ctx context.Context, conversation int64, opening []entry, n int) bool {
	alike := 0
	_, err := r.db.EachForeign(ctx, conversation, n, func(f intake.Foreign) {
		if stored := rowOf(f); alike < len(opening) && stored.second == opening[alike].at.Unix() && stored.resembles(fingerprintOf(&opening[alike])) {
			alike++
		}
	})
	return err == nil && alike == n
}

func (c *custody) read(ctx context.Context, db *intake.DB, conversation store.Titled, sessions []string) error {
	before := len(c.rows)
	lastSeq, err := db.EachForeign(ctx, conversation.ID, 0, func(f intake.Foreign) {
		r := rowOf(f)
		r.ofSession = f.SessionID == "" || slices.Contains(sessions, f.SessionID) || f.SessionID == conversation.SessionID && c.isCurrent
		r.isLast = f.IsLast && before == 0
		if r.isStub {
			var named store.FileIDs
			named.Scan(f.Content)
			c.files[len(c.rows)] = named.List()
		}
		c.rows = append(c.rows, r)
	})
	if before == 0 {
		c.holder, c.lastSeq = conversation, lastSeq
	}
	return err
}

// align pairs the session's messages with the rows, each row at most once. It
// takes the sure pairs first, so that a guess cannot use up another's row.
func (c *custody) align(messages []fingerprint) {
	type key struct {
		trait
		second int64
	}
	index := map[key][]int{}
	for i, r := range c.rows {
		keys := []key{{r.id, 0}, {r.role, r.second}}
		for _, t := range r.likeness {
			keys = append(keys, key{t, r.second}, key{t, 0})
		}
		for _, k := range keys {
			if k.trait != 0 {
				index[k] = append(index[k], i)
			}
		}
	}
	c.matches = slices.Repeat([]int{-1}, len(messages))
	take := func(m, row int) { c.matches[m], c.rows[row].isTaken = row, true }
	search := func(m int, k key, fits func(*row) bool) {
		for len(index[k]) > 0 && c.rows[index[k][0]].isTaken {
			index[k] = index[k][1:]
		}
		for _, i := range index[k] {
			if r := &c.rows[i]; c.matches[m] >= 0 {
				return
			} else if !r.isTaken && fits(r) {
				take(m, i)
			}
		}
	}
	for m, p := range messages {
		search(m, key{p.id, 0}, func(r *row) bool { return r.ofSession || r.resembles(p) })
	}
	for m, p := range messages {
		for _, t := range []trait{p.likeness[0], p.likeness[1], p.role} {
			search(m, key{t, p.second}, func(r *row) bool { return r.resembles(p) })
		}
	}
	next := 0
	for m, p := range messages {
		if c.matches[m] < 0 && next < len(c.rows) && !c.rows[next].isTaken && c.rows[next].ofSession && c.rows[next].resembles(p) {
			take(m, next)
		}
		for _, t := range p.likeness {
			search(m, key{t, 0}, func(r *row) bool {
				return r.ofSession && r.resembles(p) && (r.id == 0 || p.id == 0) && r.second >= p.second-clockSlack
			})
		}
		if row := c.matches[m]; row >= 0 {
			next, c.lastMatch, c.reachesEnd = row+1, m+1, c.reachesEnd || c.rows[row].isLast
		}
	}
	c.rows = nil
}

// holds reports whether the session's message number m is stored.
func (c *custody) holds(m int) bool { return c != nil && m < len(c.matches) && c.matches[m] >= 0 }

// filesOf returns the ids of the payloads of a message that is held.
func (c *custody) filesOf(m int) []string { return c.files[c.matches[m]] }

// continuesWith reports whether message number m can follow what the holder has.
func (c *custody) continuesWith(m int, e *entry) bool {
	return e.format == openClaw && c.isCurrent && m >= c.lastMatch && (c.reachesEnd || !e.at.Before(c.holder.LastSaid))
}
