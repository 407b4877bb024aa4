package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

// What the README promises of one run, in percent.
const (
	promisedCut    = 70
	promisedValues = 95
)

const contextTokens = `SELECT sum(coalesce(m.token_count, s.token_count))
	FROM context_items LEFT JOIN messages m USING (message_id) LEFT JOIN summaries s USING (summary_id)`

func TestOneRunKeepsTheREADMEsPromises(t *testing.T) {
	for _, summarizer := range []string{"builtin", "forgetful"} {
		t.Run(summarizer, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, testkit.NewDB(t, "0.15"))
			planted := map[int64][]string{}
			for seed, turns := range []int{200, 400, 800} {
				messages, values := plantedConversation(uint64(seed), turns)
				planted[m.Add(fmt.Sprintf("agent:main:topic-%d", seed), messages)] = values
			}
			if summarizer == "forgetful" {
				// Its answers pass the checks and hold not one value.
				m.useModel(testkit.NewOllama(t, 32768, testkit.Sound).URL, summarizer)
			}

			before := m.Int(contextTokens)
			report := m.run(exitOK)
			after := m.Int(contextTokens)
			kept, compacted := countKept(m.DB, planted)

			t.Logf("the context fell from %d to %d tokens, and keeps %d of %d values", before, after, kept, compacted)
			if usedModel := report.Calls > 0; usedModel != (summarizer == "forgetful") {
				t.Errorf("the run made %d calls", report.Calls)
			}
			if after*100 > before*(100-promisedCut) {
				t.Errorf("the context fell by less than %d%%", promisedCut)
			}
			if compacted < 100 || kept*100 < compacted*promisedValues {
				t.Errorf("want %d%% of 100 values or more", promisedValues)
			}
		})
	}
}

// countKept counts the values that have left the raw messages of their context, and those of them that its summaries hold.
func countKept(db *testkit.DB, planted map[int64][]string) (kept, compacted int) {
	const inContext = `SELECT content FROM context_items c JOIN %s WHERE c.conversation_id = ?`
	for conversation, values := range planted {
		raw := db.Text(fmt.Sprintf(inContext, "messages USING (message_id)"), conversation)
		summaries := db.Text(fmt.Sprintf(inContext, "summaries USING (summary_id)"), conversation)
		for _, value := range values {
			if strings.Contains(raw, value) {
				continue
			}
			compacted++
			if strings.Contains(summaries, value) {
				kept++
			}
		}
	}
	return kept, compacted
}

// statements are ways to give a value, each with the form of its value. Not all have a word that marks them as important.
var statements = []struct{ role, text, value string }{
	{"user", "The staging proxy listens on port %s.", "3%04d"},
	{"user", "We agreed on a budget of %s EUR for the move.", "4%04d"},
	{"user", "The supplier's order number is %s.", "PO-7%04d"},
	{"user", "Send the weekly figures to %s, please.", "team%04d@example.org"},
	{"user", "Der Vertrag hat die Nummer %s.", "V-2%04d"},
	{"user", "备份编号是 %s，请记住。", "BK-9%04d"},
	{"assistant", "The fix went in as commit %s.", "e%04dbf"},
	{"assistant", "I wrote the export to %s for you.", "/srv/exports/run-%04d.csv"},
}

// plantedConversation returns an agent's work in which some messages state a value that occurs nowhere else.
func plantedConversation(seed uint64, turns int) (messages []sample.Message, values []string) {
	random := rand.New(rand.NewPCG(seed, 1))
	numbers := random.Perm(10000)
	messages = sample.Conversation(seed, turns, testkit.Yesterday)
	for i, message := range messages {
		statement := statements[random.IntN(len(statements))]
		if message.Role != statement.role || message.Text == "" || random.IntN(10) > 0 {
			continue
		}
		value := fmt.Sprintf(statement.value, numbers[len(values)])
		messages[i].Text += " " + fmt.Sprintf(statement.text, value)
		values = append(values, value)
	}
	return messages, values
}
