package sample

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"time"
)

//go:embed memory.txt
var memory []byte

// Home builds the demo's OpenClaw folder in dir. Its conversations have the
// ids 1 to n, and the first has the work that is worth reading.
func Home(dir string, now time.Time) (db Database, n int64, err error) {
	stateDir := filepath.Join(dir, ".openclaw")
	workspace := filepath.Join(stateDir, "workspace")
	if err := os.MkdirAll(workspace, 0o700); err != nil {
		return db, 0, err
	}
	if err := os.WriteFile(filepath.Join(workspace, "MEMORY.md"), memory, 0o600); err != nil {
		return db, 0, err
	}
	db, err = Create(filepath.Join(stateDir, "lcm.db"))
	if err != nil {
		return db, 0, err
	}
	evening := now.Add(-6 * time.Hour)
	for _, c := range []struct {
		key      string
		messages []Message
	}{
		{"agent:coder:main", withFreshTail(afternoon(evening.Add(-9*time.Hour)), evening)},
		{"agent:main:main", append(Conversation(1, 1100, evening), Heartbeat(now.Add(-25*time.Minute))...)},
		{"agent:main:telegram:group:ops", Conversation(2, 300, evening)},
		{"agent:main:cron:weekly-report", Conversation(3, 120, evening)},
		{"agent:main:slack:channel:support", Conversation(4, 150, now.Add(-12*time.Minute))},
		{"agent:notes:main", Conversation(5, 25, evening)},
	} {
		n, err = db.AddConversation(c.key, c.messages)
		if err != nil {
			return db, 0, errors.Join(err, db.Close())
		}
	}
	return db, n, nil
}

// NewestLeaf returns the text of the last leaf summary in a conversation.
func (db Database) NewestLeaf(conversation int64) (text string, err error) {
	err = db.QueryRow(`SELECT content FROM summaries WHERE conversation_id = ? AND depth = 0 ORDER BY latest_at DESC`,
		conversation).Scan(&text)
	return text, err
}
