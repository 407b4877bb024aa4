package compaction

import (
	"fmt"
	"strings"
	"testing"

	"lcmd/internal/model"
	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

// vague writes fluent text that says nothing of its source.
func vague() *scripted {
	return answering(func(_ int, r model.Request) model.Reply {
		return model.Reply{Text: testkit.Paraphrase(strings.Repeat("?", len(r.User)), 60)}
	})
}

// copying answers with every tenth line of its source.
func copying() *scripted {
	return answering(func(_ int, r model.Request) model.Reply {
		var answer strings.Builder
		for i, line := range strings.Split(r.User, "\n") {
			if i%10 == 3 {
				answer.WriteString("- " + line + "\n")
			}
		}
		return model.Reply{Text: answer.String()}
	})
}

const (
	request = "Find out why the invoice export drops the last row of each page."
	finding = "The export drops a row because the page counter starts at one while the offset starts at zero."
)

// addLongTurn adds a request, so many reads of a large file, and a finding. Enough talk follows to push all that out of the fresh tail.
func (n *night) addLongTurn(reads int) {
	messages := []sample.Message{{Role: "user", Text: request}}
	for i := range reads {
		id := fmt.Sprint("read", i)
		messages = append(messages,
			sample.Message{Role: "assistant", CallID: id, Tool: "read", Arguments: `{"path":"export.go"}`},
			sample.Message{Role: "tool", CallID: id, Tool: "read", Text: strings.Repeat(fmt.Sprintln("rows = fetchPage", i), 400)})
	}
	reply := sample.Message{Role: "assistant", Text: finding + strings.Repeat(" I checked that twice over.", 50)}
	n.buriedIn(60, append(messages, reply)...)
}

func TestAGoodStoryIsLeftAloneAndAForgetfulOneIsRescued(t *testing.T) {
	for writer, isRescued := range map[*scripted]bool{soundModel(): false, vague(): true, copying(): true} {
		n := newNight(t, "0.15")
		n.addLongTurn(1)
		n.run(writer)
		story, record, _ := strings.Cut(n.activeText(), "\nFrom the record")
		expect(t, "the request is in the ledger", strings.Contains(record, "user: "+request), true)
		expect(t, "the finding is added to "+story[:20], strings.Contains(record, finding), isRescued)
	}
}

func TestAModelThatKeepsLessDoesNotReplaceBuiltin(t *testing.T) {
	for _, release := range []string{"0.4", "1.0"} {
		for _, writer := range []*scripted{vague(), copying()} {
			n := newNight(t, release)
			n.AddIdle("agent:main:main", 150)
			n.run(nil)
			before := n.Dump()
			report := n.run(writer)
			expect(t, "asked, with no fault and no change", report.Calls > 0 && !report.Failed() && n.Dump() == before, true)
			expect(t, "calls the next night", n.run(writer).Calls, 0)
		}
	}
}

func TestASilentStretchCostsNoCallAndTheNextOpensWithItsRequest(t *testing.T) {
	for _, release := range []string{"0.4", "1.0"} {
		n := newNight(t, release)
		n.Settings.LeafChunkTokens = 5000
		n.addLongTurn(12)
		writer := soundModel()
		n.run(writer)
		var prompt string
		for _, r := range writer.requests {
			expect(t, "a prompt has speech", strings.Contains(r.User, "assistant: "), true)
			expect(t, "a file's body is sent", strings.Contains(r.User, "fetchPage"), false)
			if strings.Contains(r.User, finding) {
				prompt = r.User
			}
		}
		expect(t, "the opening of "+prompt, strings.HasPrefix(prompt, recordStart+"\nuser: (earlier, for context only) "+request), true)
		expect(t, "summaries without a call", n.Summaries() > len(writer.requests), true)
		before := n.Dump()
		expect(t, "the next night does nothing", n.run(writer).Calls == 0 && n.Dump() == before, true)
	}
}

func TestARequestThatWasClearedIsNotSent(t *testing.T) {
	n := newNight(t, "0.15")
	n.buriedIn(60, sample.Message{Role: "user", Text: request}, sample.Message{Role: "user", Text: "Hello."},
		sample.Message{Role: "assistant", Text: "Good morning."})
	n.Do(`DELETE FROM context_items WHERE ordinal = 0`)
	writer := soundModel()
	n.run(writer)
	expect(t, "sent", strings.Contains(fmt.Sprint(writer.requests), request), false)
}

func TestARequestOfAnotherSessionIsNotSentAsContext(t *testing.T) {
	n := newNight(t, "0.15")
	n.Settings.LeafChunkTokens = 5000
	n.addLongTurn(12)
	n.Do(`UPDATE message_parts SET session_id = 'earlier' WHERE text_content = ?`, request)
	writer := soundModel()
	n.run(writer)
	sent := fmt.Sprint(writer.requests)
	expect(t, "the finding is sent", strings.Contains(sent, finding), true)
	expect(t, "the request is sent", strings.Contains(sent, "for context only) "+request), false)
}

func TestAStoryMayUseANameFromAnEarlierLeaf(t *testing.T) {
	const honest, invented = "It was all for the ledgerSync job.", "It was all for the walletSync job."
	n := newNight(t, "0.15")
	n.Settings.LeafChunkTokens = 4000
	first := sample.Message{Role: "user", Text: "Call the job ledgerSync."}
	n.buriedIn(120, first)
	n.run(answering(func(_ int, r model.Request) model.Reply {
		return model.Reply{Text: honest + " " + invented + "\n" + sound(r).Text}
	}))
	stories := n.Int(`SELECT count(*) FROM summaries WHERE model = 'scripted'`)
	expect(t, "several stories, each with the honest sentence", stories > 1 && strings.Count(n.activeText(), honest) == stories, true)
	expect(t, "the invented one is kept", strings.Contains(n.activeText(), invented), false)
}
