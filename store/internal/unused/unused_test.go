package unused

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lcmd/internal/testkit"
	"lcmd/store/internal/conn"
)

const gone = "<gone>"

// littered returns a database in which rows of all sizes have come, changed and gone. Those that went were made of the word gone.
func littered(t *testing.T, seed uint64, pragmas string) *testkit.DB {
	path := filepath.Join(t.TempDir(), "test.db")
	testkit.Must(t, os.WriteFile(path, nil, 0o600))
	if strings.Contains(pragmas, reserved) {
		reserve(t, path)
	}
	db := testkit.OpenDB(t, path)
	db.Do(pragmas + `; PRAGMA secure_delete = 0; BEGIN;
		CREATE TABLE rows (id INTEGER PRIMARY KEY, text TEXT); CREATE INDEX texts ON rows (text)`)
	random := rand.New(rand.NewPCG(seed, 0))
	for range 1500 {
		word := []string{gone, "<kept>"}[random.IntN(2)]
		db.Do(`REPLACE INTO rows VALUES (?, ?)`, random.IntN(600), strings.Repeat(word, random.IntN(1<<random.IntN(13))))
	}
	db.Do(`DELETE FROM rows WHERE instr(text, ?); COMMIT`, gone)
	return db
}

const reserved = "/* reserved bytes */"

// reserve makes an empty database whose pages end in 12 reserved bytes, as those of macOS's SQLite do.
func reserve(t *testing.T, path string) {
	db := testkit.OpenDB(t, path)
	db.Do(`PRAGMA user_version = 1`)
	testkit.Must(t, db.Close())
	page := bytesOf(t, path)
	page[20] = 12
	binary.BigEndian.PutUint16(page[fileHeaderSize+5:], uint16(len(page)-12))
	testkit.Must(t, os.WriteFile(path, page, 0o600))
}

// bytesOf has another process read the files, as closing one here would drop this process's locks.
func bytesOf(t *testing.T, path string) []byte {
	all, err := exec.Command("sh", "-c", `cat "$0"*`, path).Output()
	testkit.Must(t, err)
	return all
}

func TestWipeLeavesAllRowsAndNothingElse(t *testing.T) {
	for seed, pragmas := range []string{
		"PRAGMA journal_mode = WAL",
		"PRAGMA journal_mode = DELETE",
		"PRAGMA page_size = 512; PRAGMA journal_mode = WAL",
		"PRAGMA page_size = 65536; PRAGMA journal_mode = WAL",
		"PRAGMA page_size = 1024; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL",
		reserved + "PRAGMA journal_mode = WAL",
	} {
		t.Run(pragmas, func(t *testing.T) {
			db := littered(t, uint64(seed), pragmas)
			before := db.Dump()
			if !bytes.Contains(bytesOf(t, db.Path), []byte(gone)) {
				t.Fatal("there is nothing to wipe")
			}
			testkit.Must(t, Wipe(t.Context(), db.Path, time.Minute))
			if count := bytes.Count(bytesOf(t, db.Path), []byte(gone)); count > 0 {
				t.Errorf("the word is left %d times", count)
			}
			if verdict := db.Text(`PRAGMA integrity_check`); verdict != "ok" || db.Dump() != before {
				t.Errorf("the rows have changed; SQLite says %.200s", verdict)
			}
		})
	}
}

func TestWipeBesideAWriter(t *testing.T) {
	for round := range 8 {
		db := littered(t, uint64(round), fmt.Sprintf("PRAGMA auto_vacuum = %d; PRAGMA journal_mode = WAL", round%3))
		wiped := make(chan error)
		go func() { wiped <- Wipe(t.Context(), db.Path, time.Minute) }()
		written := map[int]string{}
		for id, isDone := 1000, false; !isDone; id++ {
			written[id] = strings.Repeat(fmt.Sprint(id), id%50*id%2000)
			db.Do(`REPLACE INTO rows VALUES (?, ?)`, id, written[id])
			select {
			case err := <-wiped:
				testkit.Must(t, err)
				isDone = true
			case <-time.After(2 * time.Millisecond):
			}
		}
		for id, text := range written {
			if db.Text(`SELECT text FROM rows WHERE id = ?`, id) != text {
				t.Fatalf("row %d has changed", id)
			}
		}
		if verdict := db.Text(`PRAGMA integrity_check`); verdict != "ok" || bytes.Contains(bytesOf(t, db.Path), []byte(gone)) {
			t.Fatalf("the word is left, or SQLite says %.200s", verdict)
		}
	}
}

func TestWipeWaitsForAnOldReader(t *testing.T) {
	db := littered(t, 8, "PRAGMA journal_mode = WAL")
	reader := testkit.OpenDB(t, db.Path)
	reader.Do(`BEGIN DEFERRED`)
	before := reader.Dump()
	db.Do(`DELETE FROM rows`)
	if err := Wipe(t.Context(), db.Path, 0); !errors.Is(err, conn.ErrLocked) || reader.Dump() != before {
		t.Errorf("got %v, or the reader's rows have changed", err)
	}
}

func TestWipeWritesNothingToAMalformedFile(t *testing.T) {
	db := littered(t, 9, "PRAGMA journal_mode = DELETE")
	root := db.Int(`SELECT rootpage FROM sqlite_schema WHERE name = 'rows'`)
	testkit.Must(t, db.Close())
	file := bytesOf(t, db.Path)
	// The first free page is now a page of the table too.
	firstLeaf := int(pointerAt(file, 32)-1)*4096 + 2*pointerSize
	copy(file[firstLeaf:], []byte{0, 0, 0, byte(root)})
	testkit.Must(t, os.WriteFile(db.Path, file, 0o600))
	if err := Wipe(t.Context(), db.Path, time.Minute); !errors.Is(err, conn.ErrCorrupt) || !bytes.Equal(bytesOf(t, db.Path), file) {
		t.Errorf("got %v, or the file has changed", err)
	}
}
