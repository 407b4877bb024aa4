package recall

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lcmd/internal/content"
	"lcmd/internal/model/provider"
	"lcmd/internal/sample"
	"lcmd/internal/testkit"
	"lcmd/store/history"
)

func assemblerOf(t testing.TB, db *testkit.DB, freshTail int) assembler {
	s, err := history.Open(t.Context(), db.Path, history.Options{})
	testkit.Must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return assembler{content: content.Reader{DB: s}, zone: time.UTC, freshTail: freshTail}
}

// addSummary puts a summary in the place of the context items from ordinal first to last.
func addSummary(db *testkit.DB, conversation int64, id, text string, first, last int) {
	const items = ` FROM context_items WHERE conversation_id = ?2 AND ordinal BETWEEN ?3 AND ?4`
	db.Do(`INSERT INTO summaries (summary_id, conversation_id, kind, depth, content, token_count, earliest_at, latest_at)
		SELECT ?1, ?2, iif(count(summary_id), 'condensed', 'leaf'), count(summary_id) > 0, ?5, length(?5) / 4,
			'2026-03-02T08:00:00.000Z', '2026-03-02T09:30:00.000Z'`+items, id, conversation, first, last, text)
	db.Do(`INSERT INTO summaries_fts VALUES (?, ?)`, id, text)
	db.Do(`INSERT INTO summary_messages SELECT ?1, message_id, ordinal - ?3`+items+` AND message_id IS NOT NULL`,
		id, conversation, first, last)
	db.Do(`INSERT INTO summary_parents SELECT ?1, summary_id, ordinal - ?3`+items+` AND summary_id IS NOT NULL`,
		id, conversation, first, last)
	db.Do(`DELETE`+items+` AND ?1 = ?1`, id, conversation, first, last)
	db.Do(`INSERT INTO context_items (conversation_id, ordinal, item_type, summary_id) VALUES (?, ?, 'summary', ?)`,
		conversation, first, id)
}

func said(texts ...string) (messages []sample.Message) {
	for _, text := range texts {
		messages = append(messages, sample.Message{Role: "user", Text: text, At: testkit.Yesterday})
	}
	return messages
}

// home is a store with its files and notes.
type home struct {
	*testkit.DB
	t    *testing.T
	opts Options
}

func newHome(t *testing.T, release string) *home {
	dir := t.TempDir()
	h := &home{DB: testkit.NewDB(t, release), t: t}
	h.opts = Options{
		Database: h.Path, StateDir: filepath.Join(dir, "state"), FilesDir: filepath.Join(dir, "files"), MaxTokens: 4000,
		Home: dir, MemoryFiles: []string{filepath.Join(dir, "workspace", "MEMORY.md")},
	}
	return h
}

func (h *home) useModel(opts provider.Options) {
	h.opts.Models.Chosen = opts.Choice()
}

func (h *home) library(opts Options) *Library {
	all := h.opts
	all.Project, all.KeepIndex = opts.Project, opts.KeepIndex
	l, err := Open(h.t.Context(), all)
	testkit.Must(h.t, err)
	h.t.Cleanup(func() { _ = l.Close() })
	return l
}

func (h *home) write(name, text string) string {
	path := filepath.Join(h.opts.Home, name)
	testkit.Must(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	testkit.Must(h.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// addFile records an externalized file at path, with the message that stands for it.
func (h *home) addFile(conversation int64, id, path string) {
	h.Say(conversation, "[LCM File: "+id+" | log.txt]", testkit.Yesterday)
	h.Do(`INSERT INTO large_files (file_id, conversation_id, file_name, mime_type, storage_uri, exploration_summary)
		VALUES (?, ?, 'log.txt', 'text/plain', ?, 'A log.')`,
		id, conversation, path)
}

// found returns the labels of the hits, with no folder.
func found(t *testing.T, l *Library, q Query) string {
	t.Helper()
	result, err := l.Grep(t.Context(), q)
	testkit.Must(t, err)
	var labels []string
	for _, h := range result.Hits {
		labels = append(labels, filepath.Base(h.Label()))
	}
	return strings.Join(labels, " ")
}

func asJSON(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	testkit.Must(t, err)
	return string(text)
}
