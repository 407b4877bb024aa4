package transcript

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lcmd/internal/host/openclaw"
)

// openClawIndex lists the sessions of a folder, in the releases that keep them in files.
const openClawIndex = "sessions.json"

// openClawListings returns what OpenClaw says of the sessions in a folder. The gateway gives any other its key when it meets it.
func openClawListings(folder string) map[string]Listing {
	listings := map[string]Listing{}
	index, _ := os.ReadFile(filepath.Join(folder, openClawIndex)) // most folders have none
	for key, session := range gjson.ParseBytes(index).ForEach {
		if strings.HasPrefix(key.Str, "agent:") {
			listings[session.Get("sessionId").Str] = Listing{Key: key.Str}
		}
	}
	sessions, _ := openclaw.SessionsBeside(folder) // importing that database reports its faults
	for _, s := range sessions {
		listings[s.ID] = listingOf(s)
	}
	return listings
}

func listingOf(s openclaw.Session) Listing {
	return Listing{Key: s.Key, First: s.First, HasEnded: !s.IsCurrent, Changed: s.Changed, RunningSince: s.RunningSince}
}

// openClawDatabase reads an agent's history, in which each event is one record of a session file.
type openClawDatabase struct{}

func (openClawDatabase) sessions(db *sql.DB, modified time.Time) ([]Session, error) {
	listed, err := openclaw.Sessions(db)
	if errors.Is(err, openclaw.ErrNoHistory) {
		return nil, errOtherDatabase
	}
	var sessions []Session
	for _, s := range listed {
		if s.LastSeq >= 0 {
			version := Digest(s.ID, fmt.Sprint(s.LastSeq, s.Changed.UnixMilli()))
			sessions = append(sessions, Session{Format: openClaw, ID: s.ID, Version: version, Each: openClawEvents(db, s, modified)})
		}
	}
	return sessions, err
}

func openClawEvents(db *sql.DB, s openclaw.Session, modified time.Time) EachMessage {
	return func(visit func(*Message) error, damaged DamageFunc) error {
		r := &openClawReader{session: s.ID, listing: listingOf(s), seen: sightings{}}
		p := pass{readers: []formatReader{{r, openClaw}}, lastAt: modified, tools: map[string]string{}}
		return openclaw.EachEvent(db, s, func(e openclaw.Event) error {
			messages, fault := p.readLine(lineOf(e))
			if fault != nil && damaged != nil {
				damaged(0, fmt.Errorf("event %d of the session %s: %w", e.Seq, s.ID, fault))
			}
			return visitAll(messages, visit)
		})
	}
}

// lineOf reads an event as the line that it becomes in an archive, so that its messages have the same identities in both.
func lineOf(e openclaw.Event) line {
	text, err := e.JSON()
	if err != nil {
		return line{fault: fmt.Errorf("cannot unpack it: %w", err)}
	}
	return lineIn(text)
}
