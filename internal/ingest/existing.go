package ingest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lcmd/internal/ingest/transcript"
	"lcmd/store"
	"lcmd/store/intake"
)

// This many equal messages, with equal times, show that a conversation is a session under another name.
const openingLength = 4

// existingRows is what other programs have stored of a session.
type existingRows struct {
	rows []row
	// files has the ids of the payloads that a row names, by its index.
	files map[int][]string
	// holder is the conversation that has the most recent of it, and lastSeq its end.
	holder  store.Titled
	lastSeq int64
	// toEnd counts the holder's rows if the last of them is its end, and is 0 otherwise.
	toEnd int
	// isCurrent is set if the holder is this session's own conversation.
	isCurrent bool

	// matches has, for each message of the session, its index in rows or unmatched.
	matches []int
	// firstNew is the number of the message after the last that is matched.
	firstNew int
	// reachesEnd is set if the holder's last row is matched.
	reachesEnd bool
}

// alignSession finds out which messages another program has stored. It returns nil if there are none.
func (r *run) alignSession(ctx context.Context, s *source, session transcript.Session) (*existingRows, error) {
	opening, err := session.Opening(openingLength)
	if err != nil || opening == nil {
		return nil, err
	}
	existing, err := r.findRows(ctx, opening, transcript.SessionName(s.Transcript))
	if err != nil {
		return nil, fatal{fmt.Errorf("look for the session of %s: %w", s.Transcript, err)}
	}
	if existing.rows == nil {
		return nil, nil
	}
	var messages []fingerprint
	err = session.Each(func(m *transcript.Message) error {
		messages = append(messages, fingerprintOf(m))
		return context.Cause(ctx)
	}, nil)
	existing.align(messages)
	s.mark.Holder = existing.holder.ID
	s.mark.HolderSeq = existing.lastSeq
	return existing, err
}

// findRows reads the conversations that hold the session with this opening.
func (r *run) findRows(ctx context.Context, opening []transcript.Message, fileName string) (*existingRows, error) {
	existing := &existingRows{isCurrent: true, files: map[int][]string{}}
	first := &opening[0]
	names := []string{first.Session}
	if first.Format.OfGateway && fileName != first.Session {
		names = append(names, fileName)
	}
	for _, name := range names {
		conversations, err := r.db.Sessions(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, c := range conversations {
			if name != first.Session && !r.opensAlike(ctx, c.ID, opening, 1) {
				continue
			}
			if err := existing.read(ctx, r.db, c, names); err != nil {
				return nil, err
			}
		}
	}
	if existing.rows != nil || !first.Format.OfGateway {
		return existing, nil
	}
	return existing, r.searchHolders(ctx, existing, opening, names)
}

// searchHolders finds a session that no conversation is named after. It may be a fork, so nothing is appended to what is found.
func (r *run) searchHolders(ctx context.Context, existing *existingRows, opening []transcript.Message, names []string) error {
	existing.isCurrent = false
	if r.holders == nil {
		holders, err := r.db.Holders(ctx)
		if err != nil {
			return err
		}
		r.holders = append([]intake.Holder{}, holders...)
	}
	for _, h := range r.holders {
		if h.Imported() || !r.mayHold(ctx, h, opening) {
			continue
		}
		if err := existing.read(ctx, r.db, h.Titled, names); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) mayHold(ctx context.Context, h intake.Holder, opening []transcript.Message) bool {
	if slices.Contains(h.Sessions, opening[0].Session) {
		return true
	}
	return h.Started.Sub(opening[0].At).Abs() <= time.Hour && r.opensAlike(ctx, h.ID, opening, openingLength)
}

// opensAlike reports whether a conversation starts with the session's first n messages, said at the same times.
func (r *run) opensAlike(ctx context.Context, conversation int64, opening []transcript.Message, n int) bool {
	alike := 0
	_, err := r.db.EachForeign(ctx, conversation, n, func(f intake.Foreign) {
		if alike == len(opening) {
			return
		}
		stored, message := rowOf(f), fingerprintOf(&opening[alike])
		if stored.second == message.second && stored.resembles(message) {
			alike++
		}
	})
	return err == nil && alike == n
}

func (e *existingRows) read(ctx context.Context, db *intake.DB, c store.Titled, sessions []string) error {
	isHolder := len(e.rows) == 0
	var seq int64
	lastSeq, err := db.EachForeign(ctx, c.ID, 0, func(f intake.Foreign) {
		r := rowOf(f)
		r.ofSession = f.SessionID == "" || slices.Contains(sessions, f.SessionID) || f.SessionID == c.SessionID && e.isCurrent
		seq = f.Seq
		if r.isStub {
			var named store.FileIDs
			named.Scan(f.Content.Head)
			e.files[len(e.rows)] = named.List()
		}
		e.rows = append(e.rows, r)
	})
	if isHolder {
		e.holder = c
		e.lastSeq = lastSeq
	}
	if isHolder && seq == lastSeq {
		e.toEnd = len(e.rows)
	}
	return err
}

// align pairs the session's messages with the rows, and lets go of these.
func (e *existingRows) align(messages []fingerprint) {
	e.matches = match(messages, e.rows)
	for number, i := range e.matches {
		if i != unmatched {
			e.firstNew = number + 1
			e.reachesEnd = e.reachesEnd || i == e.toEnd-1
		}
	}
	e.rows = nil
}

// holds reports whether the session's message with this number is stored.
func (e *existingRows) holds(number int) bool {
	return e != nil && number < len(e.matches) && e.matches[number] != unmatched
}

// filesOf returns the ids of the payloads of a message that is held.
func (e *existingRows) filesOf(number int) []string { return e.files[e.matches[number]] }

// continuesWith reports whether a message can follow what the holder has.
func (e *existingRows) continuesWith(number int, m *transcript.Message) bool {
	isLater := e.reachesEnd || !m.At.Before(e.holder.LastSaid)
	return m.Format.OfGateway && e.isCurrent && number >= e.firstNew && isLater
}
