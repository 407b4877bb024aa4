// Package testkit holds what tests share: real databases in each release's
// schema, a stand-in for the gateway, a scripted Ollama server, and checks that
// use none of the code that they judge.
package testkit

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"lcmd/internal/sample"
	"lcmd/internal/sqlite"
)

// T is the part of testing.T that rapid.T has too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Releases names the schemas in testdata/schema.
var Releases = []string{"0.4", "0.9", "0.15", "1.0"}

// Yesterday is long enough ago for any conversation to be idle.
var Yesterday = time.Now().Add(-24 * time.Hour)

// Root is the checkout's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Must ends the test on an error.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// DB is a database as the gateway sees it. Its methods end the test on an error.
type DB struct {
	sample.Database
	Path string
	t    T
}

// NewDB makes an empty database with a release's schema, in a folder of its own.
func NewDB(t T, release string) *DB {
	t.Helper()
	dir, err := os.MkdirTemp("", "lcmd-test-")
	Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	path := filepath.Join(dir, "lcm.db")
	created, err := sample.Create(path)
	Must(t, err)
	Must(t, created.Close())
	db := OpenDB(t, path)
	changes, err := os.ReadFile(filepath.Join(Root(), "testdata", "schema", release+".sql"))
	Must(t, err)
	db.Do(string(changes) + "SELECT 1")
	return db
}

// OpenDB opens a database with the gateway's patience for locks.
func OpenDB(t T, path string) *DB {
	t.Helper()
	handle, err := sqlite.Open(path, sqlite.Write)
	Must(t, err)
	db := &DB{Database: sample.Database{DB: handle}, Path: path, t: t}
	t.Cleanup(func() { _ = db.Close() })
	db.Do(`PRAGMA busy_timeout = 30000`)
	return db
}

// Do runs SQL.
func (db *DB) Do(query string, args ...any) {
	db.t.Helper()
	_, err := db.Exec(query, args...)
	Must(db.t, err)
}

// Add stores a conversation and returns its id.
func (db *DB) Add(key string, messages []sample.Message) int64 {
	db.t.Helper()
	id, err := db.AddConversation(key, messages)
	Must(db.t, err)
	return id
}

// AddIdle stores a generated conversation that ended yesterday.
func (db *DB) AddIdle(key string, turns int) int64 {
	db.t.Helper()
	return db.Add(key, sample.Conversation(uint64(db.Int(`SELECT count(*) FROM conversations`)), turns, Yesterday))
}

// Say appends a user's message.
func (db *DB) Say(conversation int64, text string, at time.Time) {
	db.t.Helper()
	Must(db.t, db.Append(conversation, sample.Message{Role: "user", Text: text, At: at}))
}

// Int returns the one number that a query selects.
func (db *DB) Int(query string, args ...any) (n int) {
	db.t.Helper()
	Must(db.t, db.QueryRow(query, args...).Scan(&n))
	return n
}

// Rows returns a query's rows, each with its values joined by "|".
func (db *DB) Rows(query string, args ...any) (all []string) {
	db.t.Helper()
	rows, err := db.Query(query, args...)
	Must(db.t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	Must(db.t, err)
	values := make([]any, len(columns))
	for rows.Next() {
		for i := range values {
			values[i] = &values[i]
		}
		Must(db.t, rows.Scan(values...))
		all = append(all, strings.TrimSuffix(fmt.Sprintf(strings.Repeat("%v|", len(values)), values...), "|"))
	}
	Must(db.t, rows.Err())
	return all
}

// Text returns all of a query's rows as one text.
func (db *DB) Text(query string, args ...any) string {
	db.t.Helper()
	return strings.Join(db.Rows(query, args...), "\n")
}

// Summaries counts the stored summaries.
func (db *DB) Summaries() int {
	db.t.Helper()
	return db.Int(`SELECT count(*) FROM summaries`)
}

// Dump returns the schema and every row, to show that nothing changed.
func (db *DB) Dump() string {
	db.t.Helper()
	parts := []string{db.Text(`SELECT sql FROM sqlite_schema`)}
	for _, table := range db.Rows(`SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0`) {
		parts = append(parts, db.Text(`SELECT * FROM `+table))
	}
	return strings.Join(parts, "\n")
}

func (db *DB) hasTable(name string) bool {
	return slices.Contains(db.Rows(`SELECT name FROM sqlite_schema`), name)
}

// Age moves back the times of all summaries and their context rows, as if they had been written earlier.
func (db *DB) Age(by time.Duration) {
	db.t.Helper()
	shift := fmt.Sprintf("-%.0f seconds", by.Seconds())
	db.Do(`UPDATE summaries SET created_at = datetime(created_at, ?)`, shift)
	db.Do(`UPDATE context_items SET created_at = datetime(created_at, ?) WHERE item_type = 'summary'`, shift)
}
