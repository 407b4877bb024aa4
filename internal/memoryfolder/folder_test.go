package memoryfolder

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"lcmd/memoryfile"
)

var now = time.Date(2026, 5, 4, 4, 0, 0, 0, time.UTC)

// files has the texts of topic files by name. One whose name starts with + was written after the index.
type files map[string]string

func note(name, description, kind, body string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: %s\ntype: %s\n---\n\n%s\n", name, description, kind, body)
}

func check(t *testing.T, index string, topics files, protected ...string) *Folder {
	t.Helper()
	written := now.Add(-48 * time.Hour)
	dir := fstest.MapFS{IndexName: {Data: []byte(index), ModTime: written}}
	for name, text := range topics {
		name, isNewer := strings.CutPrefix(name, "+")
		dir[name] = &fstest.MapFile{Data: []byte(text), ModTime: written}
		if isNewer {
			dir[name].ModTime = written.Add(time.Hour)
		}
	}
	keys := memoryfile.Protected{}
	for _, key := range protected {
		keys[key] = true
	}
	f, err := Check(dir, []byte(index), keys, now)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func describe(f *Folder) string {
	var all []string
	for _, fault := range f.Faults() {
		all = append(all, strings.TrimSpace(fault.key()+" "+fault.Other))
	}
	return strings.Join(all, "; ")
}

const (
	dbEntry  = "- [Database](db.md) — where the replicas are\n"
	longHead = "- [Queue](queue.md) — the queue runs on the second host and is drained by a pool of workers that the supervisor starts"
	longTail = "; its dashboard shows the depth for each tenant, the age of the oldest job and the retries on port 9412"
)

var (
	db    = note("Database", "where the replicas are", "reference", "The replicas are in Oslo.")
	cache = note("Cache", "how the cache is warmed", "reference", "A job warms it at noon.")
)

var cases = []struct {
	name, index string
	topics      files
	faults      string
	// mended is the index after a night, and proposed after the last proposal. Empty means that there is no such edit.
	mended, proposed string
}{
	{name: "sound", index: dbEntry, topics: files{"db.md": db, "README.md": "About", "MEMORY-archive.md": "Old", "empty.md": "\n"}},
	{
		name: "links that are not to this folder",
		index: "- [a](https://example.org/a.md), [b](../b.md), [c](/srv/c.md), [d](docs/d.md), [e](CLAUDE.md), `[f](f.md)`\n\n" +
			"```\n- [g](g.md)\n```\n\n<!-- [h](h.md) -->\n",
	},
	{
		name:   "other ways to list a file",
		index:  "See `a.md`, [[b]] and [c](./memory/c%20d.md#top).\n\n| [e](E (1).md) |\n",
		topics: files{"a.md": "More in [f](f.md).", "b.md": "B", "c d.md": "C", "E (1).md": "E", "f.md": "F"},
	},
	{
		name: "a name inside a longer one", index: "- [Old](old-db.md)\n", topics: files{"old-db.md": "Old", "db.md": "# Replicas\nOslo"},
		faults: "unlisted file db.md", proposed: "- [Old](old-db.md)\n- [Replicas](db.md)\n",
	},
	{
		name: "a respelt name", index: "- [Cache](Warm-Cache.md) — noon\n", topics: files{"warm_cache.md": cache},
		faults: "dead link Warm-Cache.md", mended: "- [Cache](warm_cache.md) — noon\n", proposed: "- [Cache](warm_cache.md) — noon\n",
	},
	{
		name: "a new name", index: "- [Cache](old.md) — noon\n", topics: files{"new.md": cache},
		faults: "dead link old.md", proposed: "- [Cache](new.md) — noon\n",
	},
	{
		name: "a move to a subfolder", index: dbEntry, topics: files{"old notes/db.md": db},
		faults: "dead link db.md", proposed: "- [Database](old%20notes/db.md) — where the replicas are\n",
	},
	{name: "a dead link keeps its words", index: dbEntry, faults: "dead link db.md", proposed: "- Database — where the replicas are\n"},
	{name: "a bare dead link", index: "# Index\n- [db.md](db.md)\n", faults: "dead link db.md", proposed: "# Index\n"},
	{
		name: "a file that was never listed", index: dbEntry + "\n## Habits\n- [Tea](tea.md)\n",
		topics: files{"db.md": db, "tea.md": note("Tea", "green", "user", "Green."), "+cache.md": cache}, faults: "unlisted file cache.md",
		mended:   dbEntry + "- [Cache](cache.md) — how the cache is warmed\n\n## Habits\n- [Tea](tea.md)\n",
		proposed: dbEntry + "- [Cache](cache.md) — how the cache is warmed\n\n## Habits\n- [Tea](tea.md)\n",
	},
	{
		name: "files that may have been dropped", index: dbEntry,
		topics: files{
			"db.md": db, "a.md": note("A [draft]", "fixed in PR #7: the lock", "project", "A"),
			"b.md": note(`"B"`, ">\n  two\n  lines", "project", "B"),
		},
		faults:   "unlisted file a.md; unlisted file b.md",
		proposed: dbEntry + "- [A \\[draft\\]](a.md) — fixed in PR #7: the lock\n- [B](b.md) — two lines\n",
	},
	{
		name: "a description with a secret", index: dbEntry,
		topics: files{"db.md": db, "+vpn.md": note("VPN", "the password is Xk29-vvq-Lm4", "reference", "Ask.")},
		faults: "unlisted file vpn.md",
	},
	{
		name: "no room", index: dbEntry + strings.Repeat("- A line\n", 178), topics: files{"db.md": db, "+cache.md": cache},
		faults: "unlisted file cache.md",
	},
	{name: "an unlisted copy", index: dbEntry, topics: files{"db.md": db, "+a.md": db}, faults: "twin file a.md db.md"},
	{
		name: "a listed copy", index: dbEntry + "- [Replicas](a.md)\n", topics: files{"db.md": db, "a.md": "The replicas are in Oslo."},
		faults: "twin file a.md db.md", proposed: dbEntry,
	},
	{
		name: "twins that differ", index: dbEntry + "- [Replicas](a.md)\n",
		topics: files{"db.md": db, "a.md": note("database", "the replicas", "reference", "They are in Bergen.")},
		faults: "twin file a.md db.md",
	},
	{
		name: "a long line", index: longHead + longTail + "\n", topics: files{"queue.md": "Notes" + longTail},
		faults: "overlong line queue.md", proposed: longHead + " …\n",
	},
	{
		name: "a long line with a value of its own", index: longHead + longTail + "\n",
		topics: files{"queue.md": strings.Replace(longTail, "9412", "9413", 1)}, faults: "overlong line queue.md",
	},
	{
		name: "a long line with a rule", index: longHead + longTail + ", never restart it\n",
		topics: files{"queue.md": longTail + ", never restart it"}, faults: "overlong line queue.md",
	},
	{
		name: "a long line of feedback", index: longHead + longTail + "\n",
		topics: files{"queue.md": note("Queue", "queue", "feedback", longTail)}, faults: "overlong line queue.md",
	},
}

func TestFolders(t *testing.T) {
	savedOnWindows := func(text string) string {
		if text == "" {
			return ""
		}
		return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")
	}
	for form, saved := range map[string]func(string) string{"plain": strings.Clone, "windows": savedOnWindows} {
		for _, c := range cases {
			t.Run(form+"/"+c.name, func(t *testing.T) {
				topics := files{}
				for name, text := range c.topics {
					topics[name] = saved(text)
				}
				f := check(t, saved(c.index), topics)
				var mended, proposed string
				if result := f.Mended(); result.Changes != nil {
					mended = string(result.Content)
				}
				for _, p := range f.Proposals() {
					proposed = string(p.Content)
				}
				got, want := [3]string{describe(f), mended, proposed}, [3]string{c.faults, saved(c.mended), saved(c.proposed)}
				if got != want {
					t.Errorf("got  %q\nwant %q", got, want)
				}
			})
		}
	}
}

func TestWhatWasRejectedOrTakenBackIsNotOfferedAgain(t *testing.T) {
	for _, c := range cases {
		for _, p := range check(t, c.index, c.topics).Proposals() {
			for _, keys := range [][]string{p.Protects, Undone([]byte(c.index), p.Content)} {
				if again := check(t, c.index, c.topics, keys...); len(again.Proposals()) > 0 || again.Mended().Changes != nil {
					t.Errorf("%s: after %q there is still %s", c.name, keys, describe(again))
				}
			}
		}
	}
}
