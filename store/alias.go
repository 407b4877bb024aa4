package store

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

const (
	aliasMark = "forgotten"
	// A shorter entry id may be a count.
	shortestEntryID = 8
)

// Alias is the identity that an imported message gets once a text in it is forgotten. Its own is a time and a hash of its words,
// against which guesses at that text could be tested. The alias is empty unless the time and the host's entry id tell the message.
func Alias(identity, entry string) string {
	at := timeOfIdentity(identity)
	if at == "" || at == "0" || at == aliasMark || len(entry) < shortestEntryID {
		return ""
	}
	sum := sha256.Sum256([]byte(at + " " + entry))
	return fmt.Sprintf("%s-%x", aliasMark, sum[:10])
}

// Moment names an imported message without its words or its entry id, which OpenClaw renews when it rewrites a file.
func Moment(identity, session, role string) string {
	return timeOfIdentity(identity) + " " + role + " " + session
}

func timeOfIdentity(identity string) string {
	at, _, _ := strings.Cut(identity, "-")
	return at
}
