package transcript

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"
)

// identityOf makes an identity from the given blocks of the message, however their JSON is written, and from more.
// It starts with the time, which keeps the writes to its index close together. Identities are stored, and must not change.
func (m *Message) identityOf(at time.Time, blocks []Block, more ...string) string {
	sum := digestOf(func(add func(...string)) {
		add(m.Role, m.CallID)
		for _, b := range blocks {
			add(b.RawType, b.Decoded().Text, b.CallID, b.Tool)
			if b.IsRest {
				add(b.Raw)
			}
		}
		add(more...)
	})
	return identityStart(at) + sum
}

func identityStart(at time.Time) string { return strconv.FormatInt(max(at.UnixMilli(), 0), 36) + "-" }

// IdentityStart is shared by the identities of the gateway's messages of the same millisecond.
func (m *Message) IdentityStart() string { return identityStart(m.At) }

// MayHaveCopies reports whether another session may hold the message under another identity.
func (m *Message) MayHaveCopies() bool { return m.Format.OfGateway && m.ID != "" }

// SharedIdentity is the same for such a message in every session.
func (m *Message) SharedIdentity() string {
	return m.identityOf(m.At, nil, m.ID, m.FirstCall(), m.Text())
}

// Digest hashes a list of fields to 20 hexadecimal digits.
func Digest(fields ...string) string { return digestOf(func(add func(...string)) { add(fields...) }) }

func digestOf(fields func(add func(...string))) string {
	hash := sha256.New()
	// Without a buffer each string would be copied whole.
	buffer := bufio.NewWriterSize(hash, 512)
	fields(func(some ...string) {
		for _, field := range some {
			_, _ = buffer.WriteString(strconv.Itoa(len(field)) + ":")
			_, _ = buffer.WriteString(field)
		}
	})
	_ = buffer.Flush() // a hash takes everything
	return hex.EncodeToString(hash.Sum(nil)[:10])
}

// sightings holds the messages of a file so far, by their identity.
type sightings map[string]sighting

type sighting struct {
	times   int
	written int64
}

// count tells equal messages apart by how often they have come. One that was
// written again later, with its own time unchanged, is a copy.
func (seen sightings) count(identity string, written time.Time) (counted string, isCopy bool) {
	before, isKnown := seen[identity]
	if isKnown && before.written != written.UnixMilli() {
		return "", true
	}
	seen[identity] = sighting{times: before.times + 1, written: written.UnixMilli()}
	if isKnown {
		identity += "." + strconv.Itoa(before.times)
	}
	return identity, false
}
