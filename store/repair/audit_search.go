package repair

import (
	"maps"
	"slices"
	"strings"

	"lcmd/internal/sqlite"
	"lcmd/store/internal/conn"
)

// audits holds findings by conversation. Those that concern none are under 0.
type audits map[int64]*Audit

func (all audits) of(conversation int64) *Audit {
	if all[conversation] == nil {
		all[conversation] = &Audit{}
	}
	return all[conversation]
}

// misindexed is what is wrong with one summary's search rows.
type misindexed struct {
	conversation int64
	problems     []string
	isDamage     bool
}

// auditSearch checks the search indexes.
func auditSearch(tx conn.Tx) (audits, error) {
	all := audits{}
	wrong := map[string]misindexed{}
	for _, table := range tx.SearchTables() {
		strays, err := compareIndex(tx, table, wrong)
		if err != nil {
			return nil, err
		}
		if strays > 0 {
			all.of(0).found(Finding{Fault: WrongSearchRows, IsWarning: true},
				"%s still holds the text of deleted summaries (%d), which no search returns", table, strays)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(wrong)) {
		m := wrong[id]
		a := all.of(m.conversation)
		a.unindexed = append(a.unindexed, id)
		a.found(Finding{Fault: WrongSearchRows, IsWarning: !m.isDamage, Mendable: true}, "%s %s", id, strings.Join(m.problems, " and "))
	}
	return all, auditMessageIndex(tx, all)
}

// compareIndex adds to wrong the summaries that one index does not have as they are, and counts its rows of deleted ones.
func compareIndex(tx conn.Tx, table string, wrong map[string]misindexed) (strays int, err error) {
	var conversation int64
	var id, problem string
	var holdsStub bool
	err = sqlite.Each(tx, `
		WITH indexed AS MATERIALIZED (
			SELECT f.summary_id AS id, count(*) AS copies, min(f.content IS s.content) AS is_current,
				min(f.content IS NOT s.content AND (instr(f.content, '[Truncated f') OR instr(f.content, '[LCM fallback summary')))
					AS is_stub
			FROM (SELECT summary_id, content FROM `+table+` LIMIT -1) f LEFT JOIN summaries s USING (summary_id) GROUP BY 1)
		SELECT coalesce(conversation_id, 0), coalesce(summary_id, ''),
			CASE WHEN id IS NULL THEN 'is missing from' WHEN copies > 1 THEN 'is more than once in' ELSE 'has another text in' END,
			coalesce(is_stub AND copies = 1, 0)
		FROM indexed FULL JOIN summaries ON summary_id = id WHERE id IS NULL OR copies > 1 OR NOT is_current`,
		nil, []any{&conversation, &id, &problem, &holdsStub}, func() {
			if id == "" {
				strays++
				return
			}
			// The gateway's own repair of a stub forgets this index.
			isExpected := holdsStub && table == "summaries_fts_cjk"
			m := wrong[id]
			wrong[id] = misindexed{conversation, append(m.problems, problem+" "+table), m.isDamage || !isExpected}
		})
	return strays, err
}

func auditMessageIndex(tx conn.Tx, all audits) error {
	if !tx.HasIndex("messages_fts") {
		return nil
	}
	// The gateway leaves out a message that JavaScript's trim makes empty.
	const blanks = "\t\n\v\f\r \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a" +
		"\u2028\u2029\u202f\u205f\u3000\ufeff"
	var conversation int64
	var first, count int
	return sqlite.Each(tx, `
		SELECT conversation_id, min(message_id), count(*) FROM messages
		WHERE message_id IN (SELECT message_id FROM messages EXCEPT SELECT id FROM messages_fts_docsize) AND trim(content, ?) <> ''
		GROUP BY 1`, []any{blanks}, []any{&conversation, &first, &count},
		func() {
			all.of(conversation).found(Finding{Fault: WrongSearchRows, IsWarning: true},
				"messages_fts lacks message %d%s; the gateway builds that table anew if it is dropped while the gateway is stopped",
				first, andMore(count-1))
		})
}
