package recall

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lcmd/internal/content"
	"lcmd/internal/sample"
	"lcmd/internal/search"
	"lcmd/internal/testkit"
	"lcmd/store"
	"lcmd/store/history"
)

// A bound of package search.
const linesPerDocument = 5

const logFile = "file_00000000000000a1"

// plant stores each of these words in one place of its own kind, and returns where.
func plant(h *home) map[string]string {
	id := h.Add("agent:planted:main", []sample.Message{
		{Role: "user", Text: "The walruses are swimming."},
		{Role: "assistant", CallID: "c", Tool: "exec", Arguments: `{"command":"echo \"a b\"\nnarwhal \u7f13\u5b58"}`},
		{Role: "assistant", Reasoning: "Perhaps a dugong.", Text: "Done."},
		{Role: "user", Text: "我们使用Manatee数据库"},
		{Role: "user", Text: "before\x00beluga \xff after"},
		{Role: "tool"},
		{Role: "user", Text: "The index lacks this porpoise."},
		{Role: "tool", Text: strings.Repeat("filler ", 20_000) + "orca " + strings.Repeat("filler ", 20_000)},
	})
	first := h.Int(`SELECT min(message_id) FROM messages WHERE conversation_id = ?`, id)
	h.Do(`UPDATE message_parts SET part_type = 'tool',
		metadata = '{"raw":{"type":"tool_result","content":[{"type":"text","text":"one\notter"}]}}'
		WHERE message_id = ?`, first+5)
	h.Do(`DELETE FROM messages_fts WHERE rowid = ?`, first+6)
	places := map[string]string{}
	for i, words := range []string{"walruses", "narwhal 缓存", "dugong", "Manatee 数据", "beluga", "otter", "porpoise", "orca"} {
		for word := range strings.FieldsSeq(words) {
			places[word] = content.MessageID(int64(first + i))
		}
	}
	return places
}

func TestGrepFindsAWordWhereverItIsStored(t *testing.T) {
	for _, release := range []string{"0.4", "1.0"} {
		h := newHome(t, release)
		places := plant(h)
		h.addFile(1, logFile, "/moved/lcm-files/1/"+logFile+".txt")
		h.write("files/1/"+logFile+".txt", strings.Repeat("nothing here\n", 20_000)+"a seal\n")
		h.write("workspace/MEMORY.md", "\ufeff# Notes\r\r\n- puffin\r\n")
		h.write("workspace/memory/trips/2026-03-02.md", "\xff\xfet\x00e\x00r\x00n\x00")
		addSummary(h.DB, 1, "sum_a", "A summary of gannets.", 0, 1)
		places["seal"], places["puffin"], places["tern"], places["gannets"] = logFile+":20001", "MEMORY.md:3", "2026-03-02.md:1", "sum_a"
		l := h.library(Options{KeepIndex: true})
		for word, want := range places {
			if got := found(t, l, Query{Pattern: word, Mode: ModeFullText}); got != want {
				t.Errorf("%s, full text %s: got %q, want %q", release, word, got, want)
			}
			if got := found(t, l, Query{Pattern: word}); got != want {
				t.Errorf("%s, regex %s: got %q, want %q", release, word, got, want)
			}
		}
		for pattern, want := range map[string]string{`echo "a b"$`: "msg#2", `^- puffin$`: "MEMORY.md:3",
			`^otter$`: "msg#6", `\u4f7f\u7528`: "msg#4", `here\na seal`: logFile + ":20000"} {
			if got := found(t, l, Query{Pattern: pattern}); got != want {
				t.Errorf("%s, %s: got %q, want %q", release, pattern, got, want)
			}
		}
		if _, err := os.Stat(h.opts.StateDir); err == nil {
			t.Error("a small store got an index")
		}
	}
}

func TestAHitNamesTheSummariesAboveIt(t *testing.T) {
	h := newHome(t, "0.15")
	id := h.Add("agent:a:main", said("one", "two"))
	h.addFile(id, logFile, h.write("files/log.txt", "four"))
	h.Say(id, "three", testkit.Yesterday)
	addSummary(h.DB, id, "sum_a", "five", 0, 0)
	addSummary(h.DB, id, "sum_b", "-", 1, 2)
	addSummary(h.DB, id, "sum_top", "six", 0, 1)
	for word, want := range map[string]string{"one": "sum_a sum_top", "three": " ",
		"four": "sum_b sum_top", "five": "sum_top sum_top", "six": " "} {
		result, err := h.library(Options{}).Grep(t.Context(), Query{Pattern: word})
		testkit.Must(t, err)
		if hit := result.Hits[0]; hit.Summary+" "+hit.CoveredBy != want ||
			hit.Session != "agent:a:main" || hit.Snippet[hit.Start:hit.End] != word {
			t.Errorf("%s: got %+v, want it in %s", word, hit, want)
		}
	}
}

func TestFiltersAndOrders(t *testing.T) {
	h := newHome(t, "0.15")
	day := func(n int) time.Time { return time.Date(2026, 3, n, 0, 0, 0, 0, time.UTC) }
	h.Add("agent:a:main", []sample.Message{{Role: "user", Text: "cache cache", At: day(2)},
		{Role: "user", Text: "the cache and many other words", At: day(3)}})
	// An import stores old messages last.
	h.Add("cc:a_b:main", slices.Repeat([]sample.Message{{Role: "user", Text: "an old cache, and not much to say of it", At: day(1)}}, 600))
	h.Do(`UPDATE messages SET created_at = '2026-03-03T00:00:00.000Z' WHERE message_id = 2`)
	h.write("workspace/memory/2026-02-01.md", "cache, in a note that goes on for some time")
	l := h.library(Options{})
	for _, c := range []struct {
		q    Query
		want string
	}{
		{Query{Limit: 3}, "msg#2 msg#1 msg#602"},
		{Query{Limit: 2, Mode: "Full-Text"}, "msg#1 msg#2"},
		{Query{Limit: 2, Mode: ModeFullText, Sort: search.SortRecency}, "msg#2 msg#1"},
		{Query{Selection: Selection{Since: "2026-03-02", Before: "2026-03-03T01:00:00+01:00"}}, "msg#1"},
		{Query{Selection: Selection{Before: "2026-03"}}, "2026-02-01.md:1"},
		{Query{Selection: Selection{Session: "agent:*"}}, "msg#2 msg#1"},
		{Query{Selection: Selection{Prefix: "cc:a_"}, Limit: 1}, "msg#602"},
		{Query{Selection: Selection{Prefix: "cc:_"}}, ""},
		{Query{Scope: ScopeSummaries}, ""},
	} {
		c.q.Pattern = "cache"
		if found(t, l, c.q) != c.want {
			t.Errorf("%+v: got %q, want %q", c.q, found(t, l, c.q), c.want)
		}
	}
	for limit, want := range map[int]bool{602: true, 603: false, 1e9: false} {
		if result, _ := l.Grep(t.Context(), Query{Pattern: "cache", Limit: limit}); result.More != want ||
			len(result.Hits) != min(limit, 603) {
			t.Errorf("limit %d: got %d hits, more: %v", limit, len(result.Hits), result.More)
		}
	}
}

func TestAMistakeIsAnError(t *testing.T) {
	l := newHome(t, "0.15").library(Options{})
	for cause, q := range map[string]Query{
		"missing closing )":  {Pattern: "("},
		"put \\ before":      {Pattern: "(?:a", IgnoreCase: true},
		"no lookaround":      {Pattern: "(?<!a)b"},
		"no backreferences":  {Pattern: `(a)\1`},
		"repeats too much":   {Pattern: strings.Repeat(`\w{1000}`, 30)},
		"4000 are allowed":   {Pattern: strings.Repeat("a", 4001)},
		"is empty":           {},
		"has no word":        {Pattern: ` "" `, Mode: ModeFullText},
		"one of user,":       {Pattern: "a", Role: "boss"},
		"regex, full_text":   {Pattern: "a", Mode: "fuzzy"},
		"one of all,":        {Pattern: "a", Scope: "mail"},
		"limit is -1":        {Pattern: "a", Limit: -1},
		"must be a time":     {Pattern: "a", Selection: Selection{Since: "03/02/2026"}},
		"must be earlier":    {Pattern: "a", Selection: Selection{Since: "1d", Before: "2d"}},
		`"a b" is not an id`: {Pattern: "a", FileIDs: []string{"a b"}},
	} {
		_, err := l.Grep(t.Context(), q)
		if _, ok := errors.AsType[BadRequest](err); !ok || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestTheDatabaseCannotPointASearchAtAnyFile(t *testing.T) {
	h := newHome(t, "0.15")
	id := h.Add("agent:a:main", said("hello"))
	private := h.write("private/key.txt", "walrus")
	link := filepath.Join(filepath.Dir(h.write("files/1/other", "")), "file_0000000000000003.txt")
	testkit.Must(t, os.Symlink(private, link))
	for i, path := range []string{private, h.opts.FilesDir + "/../private/key.txt", "/gone/file_0000000000000002.txt", link} {
		h.addFile(id, fmt.Sprintf("file_%016d", i), path)
	}
	result, err := h.library(Options{}).Grep(t.Context(), Query{Pattern: "walrus"})
	if err != nil || len(result.Hits) > 0 || len(result.Skipped) != 4 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestAMatchIsNotLostBetweenTwoPieces(t *testing.T) {
	h := newHome(t, "0.15")
	var texts []string
	for _, filler := range []string{"x", "x ", "x\n", "語"} {
		for shift := range 3 {
			texts = append(texts,
				strings.Repeat(filler, (history.HeadBytes-6*shift)/len(filler))+" one\ntwo three "+strings.Repeat(filler, 9000))
		}
	}
	h.Add("agent:a:main", said(texts...))
	for _, q := range []Query{{Pattern: `one\ntwo three`}, {Pattern: `"one two three"`, Mode: ModeFullText}} {
		if got := found(t, h.library(Options{}), q); len(strings.Fields(got)) != len(texts) {
			t.Errorf("%s: got %s", q.Pattern, got)
		}
	}
}

func TestAFileWithMoreMatchesThanAreShownSaysSo(t *testing.T) {
	h := newHome(t, "0.15")
	h.addFile(h.Add("agent:a:main", said("hello")), logFile,
		h.write("files/log.txt", strings.Repeat("seal orca\n", linesPerDocument)+"seal\n"))
	for q, want := range map[*Query]string{{Pattern: "orca"}: "5 []",
		{Pattern: "seal"}: "5 [" + logFile + " from line 6 on", {Pattern: "seal", Scope: ScopeFiles}: "6 []"} {
		result, err := h.library(Options{}).Grep(t.Context(), *q)
		if got := fmt.Sprint(len(result.Hits), result.Skipped); err != nil || !strings.HasPrefix(got, want) {
			t.Errorf("%+v: got %s, %v", q, got, err)
		}
	}
}

func TestNotesAreSearchedBeforeThereIsADatabase(t *testing.T) {
	h := newHome(t, "0.15")
	h.opts.Database = filepath.Join(h.opts.Home, "lcm.db")
	l := h.library(Options{KeepIndex: true})
	if _, err := l.Grep(t.Context(), Query{Pattern: "puffin"}); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("with nothing to search, got %v", err)
	}
	h.write("workspace/MEMORY.md", "- puffins\n")
	if got := found(t, l, Query{Pattern: "puffin", Mode: ModeFullText}); got != "MEMORY.md:1" {
		t.Errorf("got %q", got)
	}
	if _, err := l.Grep(t.Context(), Query{Pattern: "puffin", Scope: ScopeMessages}); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("for messages, got %v", err)
	}
}

func TestPlainOutputKeepsItsBackslashes(t *testing.T) {
	h := newHome(t, "0.15")
	h.Add("agent:a:main", []sample.Message{{Role: "tool"}})
	h.Do(`UPDATE message_parts SET part_type = 'tool', tool_output = ?`, `[INFO] wrote C:\data\new`)
	if got := found(t, h.library(Options{}), Query{Pattern: `C:\\data\\new`}); got != "msg#1" {
		t.Errorf("got %q", got)
	}
}

func TestWordsAndPhrasesAreFoundAcrossPassages(t *testing.T) {
	h := newHome(t, "0.15")
	const phrase = "one two three four five six seven eight nine ten eleven twelve"
	var texts []string
	for n := 100; n < 200; n++ {
		texts = append(texts, "walrus "+strings.Repeat("filler ", n)+phrase+strings.Repeat(" filler", 260-n)+" orca")
	}
	h.Add("agent:a:main", said(append(texts, "one two three four five six seven eight, and then nine ten eleven twelve")...))
	for _, pattern := range []string{`"` + phrase + `"`, "orca walrus"} {
		got := found(t, h.library(Options{}), Query{Pattern: pattern, Mode: ModeFullText, Limit: 200})
		if len(strings.Fields(got)) != len(texts) {
			t.Errorf("%s: got %s", pattern, got)
		}
	}
}

func TestASentenceFallsBackOnPartialMatches(t *testing.T) {
	h := newHome(t, "0.15")
	h.Add("agent:a:main", said("The walrus tank leaks.", "Thanks.", "A tank of fuel.", "日志保存在东京的服务器上"))
	for pattern, want := range map[string]string{
		"walrus tank leaking":            "msg#1 false",
		"why does the walrus tank drip":  "msg#1 msg#3 true",
		"我们的日志都保存在哪里":                    "msg#4 true",
		"🎉 🎉 🎉":                          "false",
		"walrus drip":                    "false",
		`"the walrus tank drips"`:        "false",
		"nothing like any of those here": "false",
	} {
		result, err := h.library(Options{}).Grep(t.Context(), Query{Pattern: pattern, Mode: ModeFullText})
		testkit.Must(t, err)
		got := ""
		for _, hit := range result.Hits {
			got += hit.ID + " "
		}
		got += fmt.Sprint(result.Partial)
		if got != want || strings.Contains(result.Note, "partial") != result.Partial {
			t.Errorf("%s: got %s and %q", pattern, got, result.Note)
		}
	}
}

func TestARoleLeavesOnlyWhatItWrote(t *testing.T) {
	h := newHome(t, "0.15")
	const rejection = "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, " +
		"the new_string was NOT written to the file). To tell you how to proceed, the user said:\n"
	h.Add("agent:a:main", []sample.Message{
		{Role: "user", Text: "Feed the walrus."},
		{Role: "assistant", CallID: "c", Tool: "exec", Arguments: `{"command":"feed walrus"}`},
		{Role: "tool", CallID: "c", Tool: "exec", Text: rejection + "not that walrus"},
		{Role: "tool", CallID: "d", Tool: "fetch", Text: rejection + "a page about a walrus"},
		{Role: "user", Text: "<task-notification>\n<summary>The walrus is fed</summary>\n</task-notification>"},
	})
	h.Do(`UPDATE message_parts SET metadata = '{"isError":true}' WHERE message_id = 3`)
	h.write("workspace/MEMORY.md", "- walrus\n")
	for role, want := range map[string]string{"user": "msg#3 msg#1", "Assistant": "msg#2", "tool": "msg#4", "system": "msg#5"} {
		for _, mode := range []string{ModeRegex, ModeFullText, ModeSemantic} {
			got := found(t, h.library(Options{}), Query{Pattern: "walrus", Mode: mode, Role: role, Sort: search.SortRecency})
			if got != want {
				t.Errorf("%s, %s: got %q, want %q", role, mode, got, want)
			}
		}
	}
}
