package repair

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"lcmd/internal/sqlite"
	"lcmd/internal/text/tokens"
	"lcmd/store/internal/conn"
	"lcmd/store/internal/guarded"
)

// counters are the columns of a summary that follow from its text and lineage.
type counters struct {
	guarded.Counters
	tokens int
}

// readCounters returns the counters of a conversation's summaries as they are stored, and as their texts and messages have them.
func readCounters(tx conn.Tx, conversation int64) (stored, right map[string]counters, err error) {
	stored, right = map[string]counters{}, map[string]counters{}
	var (
		id, content string
		has, want   counters
		slack       int
	)
	// The gateway adds a speaker's label to a message's count, and an estimate for a count of 0.
	label := "iif(" + tx.ColumnOr("messages", "openclaw_sender_metadata", "NULL") + " IS NULL, 0, 400)"
	// As a plain column, the text would be copied for each of its messages.
	err = sqlite.Each(tx, `
		SELECT s.summary_id, (SELECT content FROM summaries WHERE rowid = s.rowid), CAST(s.token_count AS INTEGER), s.depth,
			`+conn.Millis("earliest_at")+`, `+conn.Millis("latest_at")+`,
			descendant_count, descendant_token_count, source_message_token_count,
			min(`+conn.Millis("m.created_at")+`), max(`+conn.Millis("m.created_at")+`),
			CAST(total(max(m.token_count, 0)) AS INTEGER),
			CAST(total(`+label+` + iif(m.token_count > 0, 0, octet_length(m.content))) AS INTEGER)
		FROM summaries s LEFT JOIN summary_messages USING (summary_id) LEFT JOIN messages m USING (message_id)
		WHERE s.conversation_id = ? GROUP BY s.rowid`, []any{conversation},
		[]any{
			&id, &content, &has.tokens, &has.Depth, conn.TimeFrom(&has.Earliest), conn.TimeFrom(&has.Latest),
			&has.Descendants, &has.DescendantTokens, &has.MessageTokens,
			conn.TimeFrom(&want.Earliest), conn.TimeFrom(&want.Latest), &want.MessageTokens, &slack,
		},
		func() {
			// Before 0.8.0 the estimate was a quarter of the UTF-16 length.
			want.tokens = tokens.Estimate(content)
			if has.tokens != want.tokens && has.tokens == (len(utf16.Encode([]rune(content)))+3)/4 {
				want.tokens = has.tokens
			}
			if want.MessageTokens < has.MessageTokens && has.MessageTokens <= want.MessageTokens+slack {
				want.MessageTokens = has.MessageTokens
			}
			stored[id], right[id] = has, want
		})
	return stored, right, err
}

// auditCounters compares each summary with what its sources should say, so that one wrong value is found once.
func auditCounters(tx conn.Tx, g *graph, a *Audit) error {
	stored, right, err := readCounters(tx, a.ID)
	if err != nil {
		return err
	}
	a.columns = map[string][]conn.Field{}
	order, _ := g.bottomUp()
	for _, v := range order {
		if g.isAbandoned(v) {
			continue
		}
		want := right[v.ID]
		if !v.IsLeaf() {
			want.Counters = guarded.Counters{}
		}
		for _, id := range v.Sources {
			want.Absorb(right[id].Counters, right[id].tokens)
		}
		right[v.ID] = want
		if a.compare(v.ID, stored[v.ID], want) {
			var names []string
			for _, f := range a.columns[v.ID] {
				names = append(names, fmt.Sprintf("%s should be %v", f.Column, f.Value))
			}
			// The gateway does not count anew when a text below is repaired, by it or during its pass.
			isBehind := len(names) == 1 && stored[v.ID].DescendantTokens != want.DescendantTokens && stored[v.ID].DescendantTokens > 0 &&
				(!v.IsOurs() || g.leadsToTheirs(v))
			a.found(Finding{Fault: WrongCounters, IsWarning: isBehind, Mendable: true}, "in %s, %s", v.ID, strings.Join(names, ", "))
		}
	}
	return nil
}

// leadsToTheirs reports whether a summary of the gateway's is among the sources of v, at any depth.
func (g *graph) leadsToTheirs(v *vertex) bool {
	return slices.ContainsFunc(v.Sources, func(id string) bool { return !g.byID[id].IsOurs() || g.leadsToTheirs(g.byID[id]) })
}

// compare plans the right value for each column that differs, and reports whether any does.
func (a *Audit) compare(id string, has, want counters) bool {
	number := func(column string, has, want int) {
		if has != want {
			a.columns[id] = append(a.columns[id], conn.Set(column, want))
		}
	}
	moment := func(column string, has, want time.Time) {
		if !want.IsZero() && has.Sub(want).Abs() >= time.Second {
			a.columns[id] = append(a.columns[id], conn.Set(column, conn.EventTime(want)))
		}
	}
	number("token_count", has.tokens, want.tokens)
	number("depth", has.Depth, want.Depth)
	number("descendant_count", has.Descendants, want.Descendants)
	number("descendant_token_count", has.DescendantTokens, want.DescendantTokens)
	number("source_message_token_count", has.MessageTokens, want.MessageTokens)
	moment("earliest_at", has.Earliest, want.Earliest)
	moment("latest_at", has.Latest, want.Latest)
	return a.columns[id] != nil
}

func andMore(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(" (and %d more)", n)
}
