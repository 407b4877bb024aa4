package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"lcmd/internal/sample"
	"lcmd/internal/sessionkey"
	"lcmd/internal/testkit"
)

const conversations = `
	SELECT coalesce(session_key, '') || iif(active, '', ' archived') || ': ' || group_concat(content, ' ' ORDER BY seq)
	FROM conversations JOIN messages USING (conversation_id) GROUP BY conversation_id`

// gateway is a bench whose folder is OpenClaw's state folder.
type gateway struct {
	*bench
	agent *testkit.Agent
}

func newGateway(t *testing.T) gateway {
	b := newBench(t, "1.0")
	return gateway{b, testkit.NewAgent(t, b.dir)}
}

func (g gateway) night(imported int) Report {
	g.t.Helper()
	report, err := Nightly(g.t.Context(), g.opts, []string{g.dir})
	if err != nil || report.Problems != nil || report.Imported != imported {
		g.t.Fatalf("%+v, %v; want %d imported", report, err, imported)
	}
	return report
}

func packed(t *testing.T, text string) string {
	encoder, err := zstd.NewWriter(nil)
	testkit.Must(t, err)
	return string(encoder.EncodeAll([]byte(text), nil))
}

func TestAnAgentsDatabaseAndItsArchivesAreStoredOnce(t *testing.T) {
	g := newGateway(t)
	long := strings.Repeat("long ", 300_000)
	one, two := entry(1, "user", "one"), entry(2, "assistant", long)
	g.agent.Record("o1", "agent:main:main", one, two)
	g.agent.Do(`UPDATE transcript_events SET event_zstd = ?, event_json = NULL WHERE seq = 0`, []byte(packed(t, one)))
	before := g.agent.Rows(`SELECT * FROM session_windows`)
	g.night(2)
	g.agent.Record("o2", "agent:main:other", entry(3, "user", "three"))
	if report := g.night(1); report.AlreadyStored != 0 {
		t.Errorf("%d messages of an unchanged session were read again", report.AlreadyStored)
	}
	if after := g.agent.Rows(`SELECT * FROM session_windows WHERE session_id = 'o1'`); after[0] != before[0] {
		t.Errorf("the agent's database has changed: %q", after)
	}

	g.agent.Do(`DELETE FROM transcript_events`)
	g.write("agents/main/sessions/o1.jsonl.deleted.2026-03-02T13-00-00.000Z.ab.zst", packed(t, piSession("o1", "/", "", 0, one, two)))
	var cold []string
	for _, event := range []string{`{"type":"session","id":"o2"}`, entry(3, "user", "three"), entry(4, "assistant", "four")} {
		cold = append(cold, `{"kind":"event","row":{"event_json":`+quoted(event)+`}}`)
	}
	g.write("agents/main/sessions/cold/ab.jsonl.zst", packed(t, `{"kind":"header","sessionId":"o2"}`+"\n"+jsonLines(cold...)))
	g.night(1)
	g.want(sizes, "agent:main:main|2", "agent:main:other|2")
	g.want(`SELECT count(*) FROM messages JOIN message_transcript_anchor_trust USING (message_id, conversation_id, transcript_entry_id)
		WHERE trust_state = 'verified'`, "4")
}

func TestAnIDThatCannotBeVouchedForIsLeftOut(t *testing.T) {
	g := newGateway(t)
	g.Do(`DROP TABLE message_transcript_anchor_trust`)
	g.agent.Record("o1", "agent:main:main", entry(1, "user", "one"))
	g.night(1)
	g.want(`SELECT count(transcript_entry_id) FROM messages`, "0")
}

func TestIDsFromBeforeThePluginAreVouchedForOnceItHasItsTable(t *testing.T) {
	g := newGateway(t)
	g.load("o1.jsonl", piSession("o1", "/", "", 0, entry(1, "user", "one"), entry(2, "assistant", "two"), entry(3, "user", "three")), 3)
	g.load("claude.jsonl", record("1", "user", `"Deploy."`), 1)
	g.Do(`DELETE FROM message_transcript_anchor_trust WHERE message_id = 1;
		UPDATE message_transcript_anchor_trust
		SET trust_state = 'suspect', reason = iif(message_id = 2, 'entry id lacks explicit trust', 'entry id missing from projection')`)
	testkit.Must(t, Upgrade(t.Context(), g.opts))
	g.want(`SELECT transcript_entry_id, trust_state FROM message_transcript_anchor_trust`, "e1|verified", "e2|verified", "e3|suspect")
}

func TestTheTrustTableIsAddedOnlyToOurOwnDatabaseWithTheGatewaysIDs(t *testing.T) {
	session := piSession("o1", "/", "", 0, entry(1, "user", "one"))
	for name, c := range map[string]struct {
		text, change string
		tables       string
	}{
		"ours":                 {session, `SELECT 1`, "1"},
		"opened by the plugin": {session, `CREATE TABLE conversation_bootstrap_state (conversation_id)`, "0"},
		"with only a project":  {record("1", "user", `"Deploy."`), `SELECT 1`, "0"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, "1.0")
			b.opts.Database = filepath.Join(t.TempDir(), "new.db")
			b.load("s.jsonl", c.text, 1)
			b.DB = testkit.OpenDB(t, b.opts.Database)
			b.Do(`DROP TABLE message_transcript_anchor_trust; ` + c.change)
			b.load("s.jsonl", c.text, 0)
			b.want(`SELECT count(*) FROM sqlite_schema WHERE name = 'message_transcript_anchor_trust'`, c.tables)
			if c.tables == "1" {
				b.want(`SELECT transcript_entry_id, trust_state FROM message_transcript_anchor_trust`, "e1|verified")
			}
		})
	}
}

// header opens a session of OpenClaw's at a minute after noon.
func header(id string, minute int) string { return strings.TrimSpace(piSession(id, "/", "", minute)) }

func TestWhatAForkCopiedIsStoredOnceInAnyOrder(t *testing.T) {
	one, two := entry(1, "user", "one"), entry(2, "assistant", "two")
	files := map[rune]string{
		'a': jsonLines(header("a", 0), one, two, entry(3, "user", "three")),
		'b': jsonLines(header("b", 5), one, two, entry(6, "user", "four")),
		'c': jsonLines(header("c", 7), one, entry(2, "assistant", "no copy")),
	}
	for _, runs := range []string{"abc", "cba", "a b c", "c b a", "b ac"} {
		for _, release := range []string{"0.4", "1.0"} {
			b := newBench(t, release)
			for _, run := range strings.Fields(runs + " abc") {
				var paths []string
				for _, name := range run {
					paths = append(paths, b.write(string(name)+".jsonl", files[name]))
				}
				_, err := Import(t.Context(), b.opts, paths)
				testkit.Must(t, err)
			}
			b.want(`SELECT content FROM messages ORDER BY 1`, "four", "no copy", "one", "three", "two")
		}
	}
}

func TestAForkOfWhatTheGatewayStoredAddsOnlyItsOwn(t *testing.T) {
	g := newGateway(t)
	g.Add("agent:main:main", []sample.Message{{Role: "user", Text: "one", At: noon.Add(3 * time.Minute)}})
	g.Do(`UPDATE messages SET transcript_entry_id = 'e1'`)
	g.agent.Record("fork", "agent:main:fork", header("fork", 5), entry(1, "user", "one"), entry(6, "user", "two"))
	g.night(1)
	g.want(conversations, "agent:main:main: one", "agent:main:fork: two")
}

func TestARewindGoesOnInItsConversation(t *testing.T) {
	const key = "agent:main:main"
	one, two, three := entry(1, "user", "one"), entry(3, "user", "two"), entry(5, "user", "three")
	for _, isImportedBetween := range []bool{true, false} {
		g := newGateway(t)
		for i, events := range [][]string{{one}, {one, two}, {one, two, three}} {
			id := fmt.Sprint("o", i)
			g.agent.Record(id, key, append([]string{header(id, 2*i)}, events...)...)
			g.agent.Do(`UPDATE session_windows SET previous_session_id = ? WHERE session_id = ?`, fmt.Sprint("o", i-1), id)
			if isImportedBetween {
				g.night(1)
			}
		}
		_, err := Import(t.Context(), g.opts, []string{g.dir})
		testkit.Must(t, err)
		g.want(conversations, key+": one two three")
	}
}

func TestAnImportReadsAgainOnlyTheSessionsThatMayGiveMore(t *testing.T) {
	g := newGateway(t)
	g.agent.Record("o1", "agent:main:plain", entry(1, "user", "one"))
	g.agent.Record("o2", "agent:main:lost", entry(2, "user", "two"))
	g.agent.Record("o3", "agent:main:large", entry(3, "user", strings.Repeat("long ", 30_000)))
	g.night(3)
	// Only a reading would show this change.
	g.agent.Do(`UPDATE transcript_events SET event_json = replace(event_json, 'one', 'won') WHERE session_id = 'o1'`)
	g.Do(`DELETE FROM context_items WHERE message_id = 2; DELETE FROM message_parts WHERE message_id = 2;
		DELETE FROM messages WHERE message_id = 2`)
	testkit.Must(t, os.WriteFile(g.Text(`SELECT storage_uri FROM large_files`), []byte(strings.Repeat("LONG ", 30_000)), 0o600))
	r, err := Import(t.Context(), g.opts, []string{g.dir})
	if err != nil || r.Imported != 1 || r.AlreadyStored != 2 || r.Restored != 1 || r.Hosts[0].Sessions != 3 {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestOnlyWhatFollowsTheLastResetKeepsTheKey(t *testing.T) {
	const key, reset = "agent:main:main", `{"type":"reset"}`
	want := []string{key + " archived: one", key + " archived: two", key + ": three four"}
	for _, isImportedBetween := range []bool{true, false} {
		g := newGateway(t)
		waiting := 0
		for _, step := range [][]string{
			{"o1", entry(1, "user", "one")}, {"o2", entry(2, "user", "two")},
			{"o2", reset, entry(3, "user", "three")}, {"o2", entry(4, "assistant", "four")},
		} {
			g.agent.Record(step[0], key, step[1:]...)
			waiting++
			if isImportedBetween {
				g.night(waiting)
				waiting = 0
			}
		}
		g.night(waiting)
		g.want(conversations, want...)
	}
}

func TestTheGatewaysConversationKeepsItsKeyAndGainsOnlyWhatItLacks(t *testing.T) {
	g := newGateway(t)
	id := g.Add("agent:main:main", []sample.Message{{Role: "user", Text: "one", At: noon.Add(time.Minute)}})
	session := g.Text(`SELECT session_id FROM conversations WHERE conversation_id = ?`, id)
	g.agent.Record(session, "agent:main:main", entry(1, "user", "one"), entry(2, "assistant", "two"))
	g.night(1)
	g.agent.Record("next", "agent:main:main", entry(3, "user", "three"))
	g.night(1)
	g.want(conversations, "agent:main:main: one two", ": three")
}

func TestATurnThatIsUnderWayWaits(t *testing.T) {
	g := newGateway(t)
	now := int(time.Since(noon).Minutes())
	g.agent.Record("o1", "agent:main:main", entry(1, "user", "one"), entry(now-20, "user", "two"))
	g.agent.Do(`UPDATE session_windows SET status = 'running', started_at = ?`, noon.Add(time.Duration(now-20)*time.Minute).UnixMilli()+900)
	if report := g.night(1); report.Waiting != 1 {
		t.Errorf("%d messages wait", report.Waiting)
	}
	g.agent.Do(`UPDATE session_windows SET status = 'done'`)
	g.night(1)
}

func TestAnArchiveIsIgnoredByItsKey(t *testing.T) {
	g := newGateway(t)
	private, err := sessionkey.ParseGlob("agent:main:private")
	testkit.Must(t, err)
	g.opts.Ignore = []sessionkey.Pattern{private}
	g.agent.Do(`CREATE TABLE session_transcript_archives (session_id, session_key)`)
	for i, key := range []string{"agent:main:private", "agent:main:gone"} {
		id := fmt.Sprint("o", i)
		g.agent.Do(`INSERT INTO session_transcript_archives VALUES (?, ?)`, id, key)
		g.write("agents/main/sessions/"+id+".jsonl.deleted.1.zst", packed(t, piSession(id, "/", "", 0, entry(1, "user", id))))
	}
	g.night(1)
	g.want(conversations, "agent:main:gone archived: o1")
}

func TestAnOlderSchemaIsReadAndAnUnknownOneIsNamed(t *testing.T) {
	g := newGateway(t)
	g.agent.Record("o1", "agent:main:main", entry(1, "user", "one"))
	g.agent.Do(`ALTER TABLE session_windows RENAME TO sessions`)
	g.night(1)
	g.agent.Do(`ALTER TABLE sessions RENAME TO chats`)
	if report, err := Import(t.Context(), g.opts, []string{g.dir}); err != nil || len(report.Problems) != 1 {
		t.Errorf("%+v, %v", report, err)
	}
}

func TestADamagedEventIsNamedAndTheRestIsStored(t *testing.T) {
	g := newGateway(t)
	g.agent.Record("o1", "agent:main:main", "{}", entry(1, "user", "one"))
	g.agent.Do(`UPDATE transcript_events SET event_zstd = x'00', event_json = NULL WHERE seq = 0`)
	report, err := Import(t.Context(), g.opts, []string{g.dir})
	if err != nil || report.Imported != 1 || !strings.Contains(fmt.Sprint(report.Problems), "event 0 of the session o1") {
		t.Errorf("%+v, %v", report, err)
	}
}
