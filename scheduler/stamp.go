package scheduler

import (
	"os"
	"path/filepath"
	"time"

	"lcmd/internal/files"
)

// Stamp is the path of a file that holds one time.
type Stamp string

// Read returns zero if the file is missing or damaged, as the next Write mends both.
func (s Stamp) Read() time.Time {
	text, _ := os.ReadFile(string(s))
	at, _ := time.Parse(time.RFC3339Nano, string(text))
	return at
}

// Write replaces the time.
func (s Stamp) Write(at time.Time) error {
	if err := os.MkdirAll(filepath.Dir(string(s)), 0o700); err != nil {
		return err
	}
	return files.Write(string(s), []byte(at.UTC().Format(time.RFC3339Nano)), 0o600)
}
