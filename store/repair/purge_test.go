package repair

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"lcmd/internal/testkit"
)

// Where FTS5 keeps a deleted word depends on the sizes of its segments, so this goes through many.
func TestPurgeDropsDeletedWordsFromTheIndexes(t *testing.T) {
	for _, words := range []int{3, 300, 3000} {
		t.Run(fmt.Sprint(words, " words a row"), func(t *testing.T) {
			t.Parallel()
			db := testkit.NewDB(t, "0.15")
			random := rand.New(rand.NewPCG(uint64(words), 0))
			for round := range 12 {
				// One token for each tokenizer, with a start that no other shares.
				planted := string([]rune{0x20000 + rune(round), '密', '語'})
				for _, index := range []string{"messages_fts", "summaries_fts_cjk"} {
					db.Do(`INSERT INTO `+index+` (content) VALUES (?), (?)`, prose(random, words), prose(random, words)+planted)
					db.Do(`DELETE FROM `+index+` WHERE instr(content, ?) OR rowid % 7 = ?`, planted, round)
				}
				const blocks = `SELECT count(*)
					FROM (SELECT block FROM messages_fts_data UNION ALL SELECT block FROM summaries_fts_cjk_data)
					WHERE instr(block, CAST(? AS BLOB))`
				if round == 0 && db.Int(blocks, planted) == 0 {
					t.Fatal("there is nothing to drop")
				}
				testkit.Must(t, Purge(t.Context(), db.Path))
				if verdict := db.Text(`PRAGMA integrity_check`); verdict != "ok" || db.Int(blocks, planted) > 0 {
					t.Fatalf("in round %d the word is left, or SQLite says %s", round, verdict)
				}
			}
		})
	}
}

func prose(random *rand.Rand, words int) string {
	var text strings.Builder
	for range 1 + random.IntN(2*words) {
		fmt.Fprintf(&text, "%x ", random.IntN(1<<16))
	}
	return text.String()
}

// A new segment that is larger than the merged one draws that down to its own level.
func TestPurgeCopesWithAnIndexWhoseSegmentsLieOnOneLevel(t *testing.T) {
	db := testkit.NewDB(t, "0.15")
	random := rand.New(rand.NewPCG(1, 0))
	for _, rows := range []int{8, 8, 1, 1, 100, 1} {
		var values []any
		for range rows {
			values = append(values, prose(random, 1000))
		}
		db.Do(`INSERT INTO summaries_fts_cjk (content) VALUES (?)`+strings.Repeat(", (?)", rows-1), values...)
		testkit.Must(t, Purge(t.Context(), db.Path))
	}
}
