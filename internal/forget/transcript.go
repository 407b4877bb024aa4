package forget

import (
	"math"

	"github.com/tidwall/gjson"

	"lcmd/internal/host/openclaw"
	"lcmd/internal/sqlite"
	"lcmd/internal/text/redact"
	"lcmd/internal/text/tokens"
	"lcmd/store"
)

// liveSession is one of OpenClaw's that goes on.
type liveSession struct {
	openclaw.Session
	database string
}

// isEmpty reports whether its transcript has only a header.
func (s liveSession) isEmpty() bool { return s.LastSeq == 0 }

// isCold reports whether its transcript lies in an archive until its next turn.
func (s liveSession) isCold() bool { return s.LastSeq < 0 }

// aftermath is the part of a transcript after the last turn that has a text.
type aftermath struct {
	hasText bool
	// entries has the id of each record.
	entries []string
	// tokens are never more than the plugin counts.
	tokens int
	lastID string
}

// after reads the transcript as it is now.
func (s liveSession) after(text redact.Text) (a aftermath, err error) {
	db, err := sqlite.Open(s.database, sqlite.Read)
	if err != nil {
		return a, err
	}
	defer db.Close()
	s.LastSeq = math.MaxInt64
	err = openclaw.EachEvent(db, s.Session, func(e openclaw.Event) error {
		record, err := e.JSON()
		a.add(gjson.ParseBytes(record), text)
		return err
	})
	return a, err
}

func (a *aftermath) add(record gjson.Result, text redact.Text) {
	message := record.Get("message")
	// The plugin does not count a branch that was left.
	if record.Get("parentId").Str != a.lastID || record.Get("type").Str == "leaf" {
		a.tokens = 0
	}
	a.lastID = record.Get("id").Str
	switch {
	case text.In(message.Raw):
		*a = aftermath{hasText: true, lastID: a.lastID}
	case a.entries != nil || message.Get("role").Str == store.RoleUser:
		a.entries = append(a.entries, a.lastID)
		a.tokens += textTokens(message.Get("content"))
	}
}

func textTokens(content gjson.Result) int {
	count := tokens.Estimate(content.Str)
	for _, text := range content.Get(`#(type=="text")#.text`).Array() {
		count += tokens.Estimate(text.Str)
	}
	return count
}
