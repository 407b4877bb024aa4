package store_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"lcmd/internal/sample"
	"lcmd/internal/testkit"
	"lcmd/store"
)

// chat adds a conversation of n plain messages, of 5 tokens each, and returns its id.
func chat(db *testkit.DB, key string, n int) int64 {
	messages := make([]sample.Message, n)
	for i := range messages {
		messages[i] = sample.Message{Role: "user", Text: fmt.Sprintf("message number %05d", i), At: testkit.Yesterday}
	}
	return db.Add(key, messages)
}

func snapshot(t *testing.T, s *store.Store, id int64) *store.Snapshot {
	t.Helper()
	all, err := s.Outlines(t.Context(), 0)
	testkit.Must(t, err)
	snap, err := s.Snapshot(t.Context(), all[id-1].Conversation)
	testkit.Must(t, err)
	return snap
}

func leaf(items []store.Item, text string) store.NewSummary {
	n := store.NewSummary{ID: store.NewSummaryID(), Content: text, Model: "test"}
	for _, item := range items {
		n.Sources = append(n.Sources, item.Ref)
	}
	return n
}

func condensed(text string, sources ...store.NewSummary) store.NewSummary {
	n := store.NewSummary{ID: store.NewSummaryID(), Content: text, Model: "test"}
	for _, source := range sources {
		n.Sources, n.SourceDigests = append(n.Sources, store.Ref{SummaryID: source.ID}),
			append(n.SourceDigests, store.Digest(source.Content))
	}
	return n
}

func commit(t *testing.T, s *store.Store, snap *store.Snapshot, summaries ...store.NewSummary) error {
	t.Helper()
	_, err := s.Commit(t.Context(), snap, store.Change{Summaries: summaries, ThresholdTokens: 100, TailItems: 2})
	return err
}

func TestCommitWritesTheGraphInEveryRelease(t *testing.T) {
	for _, release := range testkit.Releases {
		t.Run(release, func(t *testing.T) {
			db := testkit.NewDB(t, release)
			id := chat(db, "agent:main:main", 12)
			db.Do(`UPDATE messages SET created_at = '2026-01-02T05:04:05.120+02:00' WHERE seq = 3`)
			db.Do(`DELETE FROM context_items WHERE ordinal IN (1, 9)`)
			before, s := db.History(), open(t, db)
			snap := snapshot(t, s, id)
			first, second := leaf(snap.Items[:3], "Moved to port 8443."), leaf(snap.Items[3:5], "数据库已迁移, see FILE_00000000000000BB.")
			first.FileIDs = []string{"file_00000000000000aa"}
			top := condensed("Both stories.", first, second)
			testkit.Must(t, commit(t, s, snap, first, second, leaf(snap.Items[6:8], "Later."), top))

			db.Check(before)
			for query, want := range map[string]string{
				`SELECT group_concat(coalesce(message_id, 's')) FROM (SELECT * FROM context_items
					ORDER BY ordinal)`: "s,7,s,11,12",
				`SELECT earliest_at, descendant_count, descendant_token_count, source_message_token_count, file_ids FROM summaries
					WHERE depth`: `2026-01-02T03:04:05.120Z|2|21|25|["file_00000000000000aa","file_00000000000000bb"]`,
				`SELECT summary_id FROM summaries_fts
					WHERE summaries_fts MATCH 'story'`: top.ID,
				`SELECT DISTINCT created_at FROM context_items
					WHERE message_id`: testkit.Yesterday.UTC().Format(time.DateTime),
			} {
				if got := db.Text(query); got != want {
					t.Errorf("%s\ngave %q, want %q", query, got, want)
				}
			}
		})
	}
}

func TestCommitWritesNothingIfThePlanNoLongerHolds(t *testing.T) {
	for name, change := range map[string]string{
		"a message is stored": `INSERT INTO messages (conversation_id, seq, role, content, token_count) VALUES (1, 99, 'user', 'hi', 1)`,
		"/new":                `DELETE FROM context_items`,
		"an item is pruned":   `DELETE FROM context_items WHERE ordinal = 7`,
		"an item moves":       `UPDATE context_items SET ordinal = 50 WHERE ordinal = 7`,
		"it is archived":      `UPDATE conversations SET active = 0`,
		"it is deleted":       `DELETE FROM context_items; DELETE FROM summary_messages; DELETE FROM conversations`,
		"a drain starts": `INSERT INTO conversation_compaction_maintenance (conversation_id, running, updated_at)
			VALUES (1, 1, '2020-01-01')`,
		"a lease is taken": `INSERT INTO pending_compaction_batches VALUES ('b', 1, 'planning', '2020-01-01');
			INSERT INTO pending_summary_nodes (node_id, batch_id, conversation_id, status, lease_owner, lease_expires_at, updated_at)
			VALUES ('n', 'b', 1, 'running', 'w', datetime('now', '+1 minute'), '2020-01-01')`,
		"a focus brief is made":    `INSERT INTO focus_briefs VALUES ('b', 1, 'active', '2020-01-01')`,
		"a source text is revised": `UPDATE summaries SET content = 'Repaired by the doctor.'`,
	} {
		t.Run(name, func(t *testing.T) {
			db := testkit.NewDB(t, "1.0")
			id := chat(db, "agent:main:main", 10)
			old := db.StartPass(id, "message", 2)
			testkit.Must(t, old.Finish())
			db.Age(time.Hour)
			s := open(t, db)
			snap := snapshot(t, s, id)
			db.Do(change)
			before := db.Dump()
			fresh := leaf(snap.Items[1:4], "New.")
			err := commit(t, s, snap, fresh,
				condensed("All.", store.NewSummary{ID: old.ID, Content: "A summary that the gateway wrote."}, fresh))
			if !errors.Is(err, store.ErrChanged) || db.Dump() != before {
				t.Errorf("got %v; unchanged: %t", err, db.Dump() == before)
			}
		})
	}
}

func TestALargeChangeIsValidAfterEachOfItsTransactions(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	id := chat(db, "agent:main:main", 4600)
	before, s := db.History(), open(t, db)
	snap := snapshot(t, s, id)
	var leaves []store.NewSummary
	for items := range slices.Chunk(snap.Items[:4500], 500) {
		leaves = append(leaves, leaf(items, "Five hundred messages."))
	}
	db.Do(`CREATE TRIGGER fail BEFORE INSERT ON summary_messages WHEN NEW.message_id = 1 BEGIN SELECT RAISE(ABORT, 'scripted'); END`)
	done, err := s.Commit(t.Context(), snap, store.Change{Summaries: leaves})
	if err == nil || done.Leaves != 8 || done.Tokens != 600*5+8*6 || db.Summaries() != 8 {
		t.Errorf("got %+v, %v; want the newest 8 leaves stored, and an error", done, err)
	}
	db.Check(before)
}

func TestDebtIsSettledOnlyUnderItsThreshold(t *testing.T) {
	const debt = `SELECT pending, running, current_token_count, projected_token_count, raw_tokens_outside_tail, retry_attempts,
		last_failure_summary, last_finished_at GLOB replace(updated_at, ' ', 'T') || '.???Z', maintenance_revision
		FROM conversation_compaction_maintenance`
	for absorbed, want := range map[int]string{5: "1|0|127|127|115|2|timeout|<nil>|0", 20: "0|0|52|52|40|0|<nil>|1|1"} {
		db := testkit.NewDB(t, "1.0")
		id := chat(db, "agent:main:main", 30)
		db.Do(`INSERT INTO conversation_compaction_maintenance
			(conversation_id, pending, current_token_count, projected_token_count, retry_attempts, last_failure_summary, updated_at)
			VALUES (1, 1, 900, 900, 2, 'timeout', '2020-01-01 00:00:00')`)
		s := open(t, db)
		snap := snapshot(t, s, id)
		testkit.Must(t, commit(t, s, snap, leaf(snap.Items[:absorbed], "Short.")))
		if got := db.Text(debt); got != want {
			t.Errorf("after %d messages the debt is %s, want %s", absorbed, got, want)
		}
	}
}

func TestOpenBatchesGoStaleAndOurWritesAreNotActivity(t *testing.T) {
	db := testkit.NewDB(t, "1.0")
	id := chat(db, "agent:main:main", 10)
	db.Do(`INSERT INTO conversation_compaction_maintenance (conversation_id, pending, updated_at) VALUES (1, 1, '2020-01-01');
		INSERT INTO pending_compaction_batches VALUES ('done', 1, 'published', '2020-01-01'), ('open', 1, 'planning', '2020-01-01');
		INSERT INTO pending_summary_nodes (node_id, batch_id, conversation_id, status, lease_owner, lease_expires_at, updated_at)
			VALUES ('a', 'done', 1, 'promoted', NULL, NULL, '2020-01-01'), ('b', 'open', 1, 'running', 'w', '2020-01-01', '2020-01-01')`)
	s := open(t, db)
	snap := snapshot(t, s, id)
	testkit.Must(t, commit(t, s, snap, leaf(snap.Items[:5], "Short.")))

	got := db.Text(`SELECT b.status, n.status, lease_owner, lease_expires_at FROM pending_compaction_batches b
		JOIN pending_summary_nodes n USING (batch_id) ORDER BY node_id`)
	if want := "published|promoted|<nil>|<nil>\nstale|stale|<nil>|<nil>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	after := snapshot(t, s, id)
	if time.Since(after.Presence.LastWrite) < time.Hour ||
		time.Since(after.Presence.LastTurn) < time.Hour || after.Items[0].TouchedAt != 0 {
		t.Errorf("our own commit shows as a write, in %+v or at %v", after.Presence, after.Items[0].TouchedAt)
	}
}

func TestALockIsWaitedForAndThenNamed(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	id := chat(db, "agent:main:main", 10)
	s := open(t, db)
	snap := snapshot(t, s, id)
	lock, err := db.Begin()
	testkit.Must(t, err)
	if err := commit(t, s, snap, leaf(snap.Items[:5], "Short.")); !errors.Is(err, store.ErrLocked) || !store.Unusable(err) {
		t.Errorf("got %v, want ErrLocked", err)
	}
	time.AfterFunc(50*time.Millisecond, func() { _ = lock.Rollback() })
	patient, err := store.Open(t.Context(), db.Path, store.Options{})
	testkit.Must(t, err)
	testkit.Must(t, errors.Join(commit(t, patient, snap, leaf(snap.Items[:5], "Short.")), patient.Close()))
}

func TestADamagedContextIsNamed(t *testing.T) {
	for says, damage := range map[string]string{
		"message 3 twice":       `UPDATE context_items SET message_id = 3 WHERE ordinal = 5`,
		"message 4, which does": `PRAGMA foreign_keys = OFF; DELETE FROM messages WHERE message_id = 4`,
	} {
		db := testkit.NewDB(t, "0.15")
		id := chat(db, "agent:main:main", 10)
		db.Do(damage)
		if _, err := open(t, db).Snapshot(t.Context(), store.Conversation{ID: id}); !errors.Is(err, store.ErrDamaged) ||
			!strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want it to say %q", err, says)
		}
	}
}

func TestOnlyMessagesThatNoNewRemovedAreListed(t *testing.T) {
	const unlistAll = `DELETE FROM context_items`
	for name, c := range map[string]struct {
		key     string
		prepare func(*testkit.DB)
		want    int
	}{
		"an import with no context": {"cc:shop:main", func(db *testkit.DB) { db.Do(unlistAll) }, 10},
		"an import that has grown":  {"cc:shop:main", func(db *testkit.DB) { db.Do(unlistAll + ` WHERE ordinal > 5`) }, 4},
		"/new in a gateway session": {"agent:main:main", func(db *testkit.DB) { db.NewSession(1) }, 0},
		"/new and then more":        {"cc:shop:main", func(db *testkit.DB) { db.Do(unlistAll + ` WHERE ordinal < 7`) }, 0},
		"/new that the gateway marked": {"cc:shop:main", func(db *testkit.DB) {
			db.Do(unlistAll + `; INSERT INTO conversation_bootstrap_state VALUES (1, '2020-01-01', '2020-01-01')`)
		}, 0},
		"/new after a summary": {"cc:shop:main", func(db *testkit.DB) {
			testkit.Must(t, db.StartPass(1, "message", 4).Finish())
			db.NewSession(1)
		}, 0},
		"/new that kept a summary": {"cc:shop:main", func(db *testkit.DB) {
			testkit.Must(t, db.StartPass(1, "message", 4).Finish())
			db.Do(unlistAll + ` WHERE message_id`)
		}, 0},
		"an old gateway's log message": {"cc:shop:main", func(db *testkit.DB) {
			db.Do(unlistAll + `; UPDATE message_parts SET part_type = 'compaction' WHERE message_id = 5`)
		}, 9},
	} {
		db := testkit.NewDB(t, "0.15")
		id := chat(db, c.key, 10)
		c.prepare(db)
		if got := snapshot(t, open(t, db), id).Unlisted; got != c.want {
			t.Errorf("%s: %d messages are to be listed, want %d", name, got, c.want)
		}
	}
}

func TestToolCallIDsAreFoundInMetadata(t *testing.T) {
	db := testkit.NewDB(t, "0.4")
	id := db.Add("agent:main:main",
		[]sample.Message{{Role: "assistant", CallID: "x", Tool: "exec"}, {Role: "tool", Text: "ok"}, {Role: "tool", Text: "ok"}})
	db.Do(`UPDATE message_parts SET tool_call_id = NULL, metadata = CASE message_id
		WHEN 1 THEN '{"raw":{"type":"toolCall","id":"c1"}}' WHEN 2 THEN '{"toolCallId":"c1"}' ELSE 'not json' END`)
	items := snapshot(t, open(t, db), id).Items
	if got := fmt.Sprint(items[0].ToolCalls, "|", items[1].ToolCalls, "|", items[2].ToolCalls); got != "c1|c1|" {
		t.Errorf("got %s", got)
	}
}

func TestFileIDsAreWholeWordsInFirstOrder(t *testing.T) {
	var ids store.FileIDs
	ids.Scan("[File_00000000000000Bb] file_00000000000000aa,file_00000000000000bb profile_00000000000000cc " +
		"file_00000000000000dd0 file_00000000000000zz file_00z00000000000ee file_12")
	if got, want := ids.List(), []string{"file_00000000000000bb", "file_00000000000000aa"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
