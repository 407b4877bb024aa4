package state

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"
)

// The format in which the tables of `lcmd forget` came.
const forgettingFormat = 3

// An entry id that is shorter than this may be a count, which other sessions have too.
const shortestEntryID = 8

// MessageName is what tells a message from all others. Any field may be empty.
type MessageName struct {
	// Identities are the importer's names for it. Session and Entry are the host's.
	Identities     []string
	Session, Entry string
	At             time.Time
}

// tombstone is a digest of a name, since a session may be named after what it was about.
type tombstone []byte

func tombstoneOf(kind, name string) tombstone {
	sum := sha256.Sum256([]byte(kind + "\x00" + name))
	return sum[:16]
}

// own returns the tombstones that stand for this message alone. A copy in a forked session has the same entry and time.
func (m MessageName) own() (stones []tombstone) {
	for _, identity := range m.Identities {
		if identity != "" {
			stones = append(stones, tombstoneOf("identity", identity))
		}
	}
	if len(m.Entry) >= shortestEntryID {
		stones = append(stones, tombstoneOf("entry", fmt.Sprint(m.Entry, " ", m.At.Unix())))
	}
	return stones
}

const buryQuery = `INSERT INTO tombstones (name, until) VALUES (?, ?) ON CONFLICT DO UPDATE SET until = max(until, excluded.until)`

// BuryMessages keeps every import from storing these messages.
func (s *State) BuryMessages(messages []MessageName) error {
	return s.inTx(func(tx *sql.Tx) error {
		for _, m := range messages {
			for _, stone := range m.own() {
				if _, err := tx.Exec(buryQuery, []byte(stone), int64(math.MaxInt64)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// BurySession keeps every import from storing what was said in a session until a time.
func (s *State) BurySession(id string, until time.Time) error {
	return s.exec(buryQuery, []byte(tombstoneOf("session", id)), until.UnixMilli())
}

// Buried reports which of the messages have been forgotten, by the state in dir as it is now.
func Buried(dir string, messages []MessageName) (buried []bool, err error) {
	buried = make([]bool, len(messages))
	s, err := Peek(dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if s.format < forgettingFormat {
		return buried, nil
	}
	first, err := s.get(`SELECT hex(name) FROM tombstones LIMIT 1`)
	if err != nil || first == "" {
		return buried, err
	}
	for i, m := range messages {
		for _, stone := range append(m.own(), tombstoneOf("session", m.Session)) {
			found, err := s.get(`SELECT 1 FROM tombstones WHERE name = ? AND until >= ?`, []byte(stone), m.At.UnixMilli())
			if err != nil {
				return nil, err
			}
			buried[i] = buried[i] || found != ""
		}
	}
	return buried, nil
}
