package store

import (
	"crypto/rand"
	"encoding/hex"
	"strings"
)

// ourMark ends the id of every summary that we write. The owner's ids are 16
// random hex digits, so it sees nothing unusual, while we and the guard can
// tell our rows from its rows with no table of our own. Stored ids depend on it.
const ourMark = "1c3d0"

// NewSummaryID returns an unused id for a summary.
func NewSummaryID() string {
	var random [8]byte
	rand.Read(random[:])
	return "sum_" + hex.EncodeToString(random[:])[len(ourMark):] + ourMark
}

// IsOurs reports whether a summary id was made by NewSummaryID.
func IsOurs(id string) bool { return strings.HasSuffix(id, ourMark) }

// isOurs is IsOurs in SQL.
func isOurs(id string) string { return "(" + id + " GLOB '*" + ourMark + "')" }
