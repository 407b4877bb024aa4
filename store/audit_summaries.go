package store

import (
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"lcmd/internal/sqlite"
	"lcmd/internal/text/tokens"
)

// counters are the columns of a summary that follow from its text and lineage.
type counters struct {
	derived
	tokens int
}

// auditCounters compares each summary with what its sources should say, so that one wrong value is found once.
func (sc schema) auditCounters(tx *sql.Tx, g *graph, a *Audit) error {
	stored, right := map[string]counters{}, map[string]counters{}
	var (
		id, content string
		has, want   counters
		slack       int
	)
	// The gateway adds a speaker's label to a message's count, and an estimate for a count of 0.
	label := "iif(" + sc.columnOr("messages", "openclaw_sender_metadata", "NULL") + " IS NULL, 0, 400)"
	// As a plain column, the text would be copied for each of its messages.
	err := sqlite.Each(tx, `
		SELECT s.summary_id, (SELECT content FROM summaries WHERE rowid = s.rowid), CAST(s.token_count AS INTEGER), s.depth, `+millis("earliest_at")+`, `+millis("latest_at")+`,
			descendant_count, descendant_token_count, source_message_token_count, min(`+millis("m.created_at")+`), max(`+millis("m.created_at")+`),
			CAST(total(max(m.token_count, 0)) AS INTEGER), CAST(total(`+label+` + iif(m.token_count > 0, 0, octet_length(m.content))) AS INTEGER)
		FROM summaries s LEFT JOIN summary_messages USING (summary_id) LEFT JOIN messages m USING (message_id)
		WHERE s.conversation_id = ? GROUP BY s.rowid`, []any{a.ID},
		[]any{
			&id, &content, &has.tokens, &has.depth, timeFrom(&has.Earliest), timeFrom(&has.Latest),
			&has.descendants, &has.descendantTokens, &has.sourceTokens, timeFrom(&want.Earliest), timeFrom(&want.Latest), &want.sourceTokens, &slack,
		},
		func() {
			// Before 0.8.0 the estimate was a quarter of the UTF-16 length.
			if want.tokens = tokens.Estimate(content); has.tokens != want.tokens && has.tokens == (len(utf16.Encode([]rune(content)))+3)/4 {
				want.tokens = has.tokens
			}
			if want.sourceTokens < has.sourceTokens && has.sourceTokens <= want.sourceTokens+slack {
				want.sourceTokens = has.sourceTokens
			}
			stored[id], right[id] = has, want
		})
	if err != nil {
		return err
	}
	a.columns = map[string][]field{}
	order, _ := g.bottomUp()
	for _, v := range order {
		if g.isAbandoned(v) {
			continue
		}
		want := right[v.id]
		if !v.isLeaf {
			want.derived = derived{}
		}
		for _, id := range v.sources {
			want.absorb(right[id].derived, right[id].tokens)
		}
		if right[v.id] = want; a.compare(v.id, stored[v.id], want) {
			var names []string
			for _, f := range a.columns[v.id] {
				names = append(names, fmt.Sprintf("%s should be %v", f.column, f.value))
			}
			// The gateway does not count anew when a text below is repaired, by it or during its pass.
			isBehind := len(names) == 1 && stored[v.id].descendantTokens != want.descendantTokens && stored[v.id].descendantTokens > 0 &&
				(!v.isOurs || g.leadsToTheirs(v))
			a.found(Finding{Fault: WrongCounters, IsWarning: isBehind, Mendable: true}, "in %s, %s", v.id, strings.Join(names, ", "))
		}
	}
	return nil
}

// leadsToTheirs reports whether a summary of the gateway's is among the sources of v, at any depth.
func (g *graph) leadsToTheirs(v *vertex) bool {
	return slices.ContainsFunc(v.sources, func(id string) bool { return !g.byID[id].isOurs || g.leadsToTheirs(g.byID[id]) })
}

// compare plans the right value for each column that differs, and reports whether any does.
func (a *Audit) compare(id string, has, want counters) bool {
	number := func(column string, has, want int) {
		if has != want {
			a.columns[id] = append(a.columns[id], field{column, want})
		}
	}
	moment := func(column string, has, want time.Time) {
		if !want.IsZero() && has.Sub(want).Abs() >= time.Second {
			a.columns[id] = append(a.columns[id], field{column, eventTime(want)})
		}
	}
	number("token_count", has.tokens, want.tokens)
	number("depth", has.depth, want.depth)
	number("descendant_count", has.descendants, want.descendants)
	number("descendant_token_count", has.descendantTokens, want.descendantTokens)
	number("source_message_token_count", has.sourceTokens, want.sourceTokens)
	moment("earliest_at", has.Earliest, want.Earliest)
	moment("latest_at", has.Latest, want.Latest)
	return a.columns[id] != nil
}

// auditSearch checks the search indexes, and returns the findings by conversation.
func (sc schema) auditSearch(tx *sql.Tx) (map[int64]*Audit, error) {
	audits := map[int64]*Audit{}
	var conversation int64
	audit := func() *Audit {
		if audits[conversation] == nil {
			audits[conversation] = &Audit{}
		}
		return audits[conversation]
	}
	problems := map[string][]string{}
	owners, isDamaged := map[string]int64{}, map[string]bool{}
	for _, table := range sc.searchTables() {
		var id, problem string
		var strays int
		var holdsStub bool
		err := sqlite.Each(tx, `
			WITH indexed AS MATERIALIZED (
				SELECT f.summary_id AS id, count(*) AS copies, min(f.content IS s.content) AS is_current,
					min(f.content IS NOT s.content AND (instr(f.content, '[Truncated f') OR instr(f.content, '[LCM fallback summary'))) AS is_stub
				FROM (SELECT summary_id, content FROM `+table+` LIMIT -1) f LEFT JOIN summaries s USING (summary_id) GROUP BY 1)
			SELECT coalesce(conversation_id, 0), coalesce(summary_id, ''),
				CASE WHEN id IS NULL THEN 'is missing from' WHEN copies > 1 THEN 'is more than once in' ELSE 'has another text in' END,
				coalesce(is_stub AND copies = 1, 0)
			FROM indexed FULL JOIN summaries ON summary_id = id WHERE id IS NULL OR copies > 1 OR NOT is_current`,
			nil, []any{&conversation, &id, &problem, &holdsStub}, func() {
				if id == "" {
					strays++
				} else {
					problems[id], owners[id] = append(problems[id], problem+" "+table), conversation
					// The gateway's own repair of a stub forgets this index.
					isDamaged[id] = isDamaged[id] || !holdsStub || table != "summaries_fts_cjk"
				}
			})
		if err != nil {
			return nil, err
		}
		if conversation = 0; strays > 0 {
			audit().found(Finding{Fault: WrongSearchRows, IsWarning: true}, "%s still holds the text of deleted summaries (%d), which no search returns", table, strays)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(problems)) {
		conversation = owners[id]
		audit().unindexed = append(audit().unindexed, id)
		audit().found(Finding{Fault: WrongSearchRows, IsWarning: !isDamaged[id], Mendable: true}, "%s %s", id, strings.Join(problems[id], " and "))
	}
	if !slices.Contains(sc.stored, "messages_fts_docsize") {
		return audits, nil
	}
	// The gateway leaves out a message that JavaScript's trim makes empty.
	const blanks = "\t\n\v\f\r \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
	var first, count int
	return audits, sqlite.Each(tx, `
		SELECT conversation_id, min(message_id), count(*) FROM messages
		WHERE message_id IN (SELECT message_id FROM messages EXCEPT SELECT id FROM messages_fts_docsize) AND trim(content, ?) <> '' GROUP BY 1`,
		[]any{blanks}, []any{&conversation, &first, &count}, func() {
			audit().found(Finding{Fault: WrongSearchRows, IsWarning: true},
				"messages_fts lacks message %d%s; the gateway builds that table anew if it is dropped while the gateway is stopped", first, andMore(count-1))
		})
}

func andMore(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(" (and %d more)", n)
}
