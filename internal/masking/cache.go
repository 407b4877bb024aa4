package masking

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"lcmd/internal/files"
	"lcmd/internal/secrets"
	"lcmd/store/history"
)

// findings say how far a conversation has been searched for secrets, and where they are named.
// They hold no secret and nothing derived from one: the values are read from those places again.
type findings struct {
	// Rules is the secrets.Version that did the search.
	Rules int `json:"rules"`
	// Reached are the places at which recent searches ended, the newest last.
	// An older one serves when the newest message has been pruned, or a backup has been restored.
	Reached []history.Position `json:"reached"`
	// Messages are those that are the first to name some secret, in order.
	Messages []int64 `json:"messages"`
	// Files has each file that has been searched, with the offsets of its stretches that do so.
	Files map[string][]int64 `json:"files"`
}

// Cache keeps what the searches for secrets have found, so that each message is searched once.
// It starts from what the state folder has, and keeps the rest in memory.
type Cache struct {
	StateDir string
	// Save writes them to the state folder instead.
	Save bool

	byPath sync.Map
}

func (c *Cache) path(database string, conversation int64) string {
	name := sha256.Sum256([]byte(database))
	return filepath.Join(c.StateDir, "masking", fmt.Sprintf("%x-%d.json", name[:6], conversation))
}

// load returns empty findings if those at path are missing, damaged or made by other rules.
func (c *Cache) load(path string) findings {
	var encoded []byte
	if kept, ok := c.byPath.Load(path); ok {
		encoded = kept.([]byte)
	} else {
		encoded, _ = os.ReadFile(path) // without the file, all is searched
	}
	var found findings
	err := json.Unmarshal(encoded, &found)
	if err != nil || found.Rules != secrets.Version || found.Files == nil {
		return noFindings()
	}
	return found
}

func noFindings() findings { return findings{Rules: secrets.Version, Files: map[string][]int64{}} }

// keep falls back on memory if the state folder cannot be written, which costs the next process only time.
func (c *Cache) keep(path string, found findings) {
	encoded, _ := json.Marshal(found) // it has only numbers and strings
	if !c.Save || files.WriteCache(path, encoded) != nil {
		c.byPath.Store(path, encoded)
	}
}
