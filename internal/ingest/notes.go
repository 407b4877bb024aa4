package ingest

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"lcmd/internal/ingest/transcript"
)

// noteFolder holds small JSON files, one for each transcript.
type noteFolder string

func (n noteFolder) path(source string) string {
	return filepath.Join(string(n), transcript.Digest(source)+".json")
}

func (n noteFolder) save(source string, note any) error {
	draft, err := draftOf(string(n), func(w io.Writer) error { return json.NewEncoder(w).Encode(note) })
	if err != nil {
		return err
	}
	defer draft.Discard()
	// A night may save thousands, so none waits for the disk.
	return draft.Place(n.path(source))
}

func (n noteFolder) remove(source string) { _ = os.Remove(n.path(source)) }

func readNote(path string, note any) bool {
	text, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(text, note) == nil
}

// all returns the paths of the notes.
func (n noteFolder) all() (paths []string) {
	entries, _ := os.ReadDir(string(n)) // there is no folder before the first note
	for _, file := range entries {
		if filepath.Ext(file.Name()) == ".json" {
			paths = append(paths, filepath.Join(string(n), file.Name()))
		}
	}
	return paths
}
