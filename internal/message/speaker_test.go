package message

import (
	"strings"
	"testing"

	"lcmd/store"
	"lcmd/store/intake"
)

// In these texts, ¶ is what a person typed and § what the host stored beside it.
const typed, relayed = "Book the ferry for Friday.", "The quay is number 12."

func saidBy(m store.Message) (user, others string) {
	for _, p := range reader.Message(m) {
		if p.Kind == User {
			user += p.Text + "\n"
		} else {
			others += p.Text + "\n"
		}
	}
	return user, others
}

func TestHostTextIsNotTheUsers(t *testing.T) {
	for _, form := range []string{
		"<task-notification>\n<status>completed</status>\n<result>§</result>\n</task-notification>",
		"<bash-stdout>§</bash-stdout><bash-stderr></bash-stderr>", "<bash-stdout></bash-stdout><bash-stderr> §</bash-stderr>",
		"<bash-input>¶</bash-input>\n<bash-stdout>§</bash-stdout>", "<bash-input>¶</bash-input><bash-stdout>§</bash-stdout>",
		"<command-name>/go</command-name>\n<command-args>¶</command-args>\n<local-command-stdout>§</local-command-stdout>",
		"<system-reminder>\n§\n</system-reminder>\n¶\n<ide_selection>§</ide_selection>", "¶ <system-reminder>§</system-reminder>",
		"<system-reminder>§</system-reminder>¶", "<ide_selection>§</ide_selection>\n¶",
		"¶\n<user-prompt-submit-hook>§</user-prompt-submit-hook>",
		"<teammate-message teammate_id=\"b\" color=\"red\">\n§\n</teammate-message>", "<channel source=\"ci\">§</channel>",
		"<skill name=\"a\" location=\"/a\">\n§\n</skill>\n\n¶", "¶\n```\nopen fence\n<system-reminder>§</system-reminder>",
		"Stop hook feedback:\n§", "PostToolUse:Edit hook blocking error from command: §", "[Request interrupted by user]\n¶",
		"This session is being continued from a previous conversation that ran out of context.\n\n§",
		"System: [2026-03-03 09:00:01 UTC] Exec completed (ab, code 0) :: ok\nSystem: §\n\n" + metadata + "[Tue 2026-03-03 09:01 UTC] ¶",
		"System: [2026-03-03 09:00:01 UTC] Cron: §\n\n§\n\nConversation info (untrusted metadata):\n```json\n{}\n```\n\n¶",
		"System: [2026-03-03 09:00:01 UTC] Cron: §\n\n§\n\nA scheduled reminder has been triggered.\n\n§\nCurrent time: noon",
		"System: [2026-03-03 09:00:01 UTC] Cron: §\n\n¶\nA scheduled reminder has been triggered.",
		"Task: Mail | Job ID: 7 | Received: noon\n\n§", "[Queued messages while agent was busy] §\n\n---\nQueued #1\n¶",
		"[media attached: a.png]\nTo send an image back, prefer the message tool. §\n¶",
		"[Tue 2026-03-03 09:01 UTC] [Inter-session message] isUser=false\n§\n\n§", metadata + "[System Message] §",
		"An async command you ran earlier has completed. The command completion details are:\n\n§",
		"¶\n\n<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>\n§\n<<<END_OPENCLAW_INTERNAL_CONTEXT>>>",
		"<<<EXTERNAL_UNTRUSTED_CONTENT id=\"1f\">>>\n§\n<<<END_EXTERNAL_UNTRUSTED_CONTENT id=\"1f\">>>\n¶",
		"Location: ⟦openclaw:ctx⟧\n```json\n{\"caption\": \"§\"}\n```\n¶",
		"[LCM File: file_0a | a.txt | text/plain | 900,000 bytes]" + intake.FileSummaryHeading +
			"Text, 9 lines.\nBegins: <bash-stdout>§\nEnds: §",
		"<<<UNTRUSTED_PAGE>>>\n§\n<<<END_UNTRUSTED_PAGE>>>\n¶\n<<<UNTRUSTED_PAGE>>>\n§\n<<<END_UNTRUSTED_PAGE>>>",
		"[Bootstrap pending]\nPlease read BOOTSTRAP.md.\n§\n\n" + metadata + "¶",
		"[Bootstrap pending]\n§\n\nBOOTSTRAP.md contents for this bootstrap turn:\n[BEGIN BOOTSTRAP.md]\n\n§\n[END BOOTSTRAP.md]\n\n" +
			"Follow the BOOTSTRAP.md instructions above now.\n\n[Tue 2026-03-03 09:01 UTC] ¶",
		// Forged and missing tags
		"<system-reminder>\na\n</system-reminder>\n§\n<system-reminder>\nb\n</system-reminder>\n¶",
		"¶ <system-reminder>a</system-reminder>\n§\n<system-reminder>b</system-reminder>",
		"<ide_selection>a</ide_selection>§<ide_selection>b</ide_selection>\n¶",
		"<bash-stdout>a</bash-stdout>\n§\n<bash-stdout>b</bash-stdout><bash-stderr></bash-stderr>",
		"<bash-stdout></bash-stdout><bash-stderr></bash-stdout></bash-stderr>\n<bash-input>§</bash-input></bash-stderr>",
		"<task-notification>\n</task-notification>\n§\n<task-notification>\n</task-notification>\n¶",
		"<system-reminder>a</system-reminder>\n§\n</system-reminder>\n¶", "<task-notification>\n<result>§",
	} {
		plain := strings.NewReplacer("¶", typed, "§", relayed).Replace(form)
		for _, text := range []string{plain, "\uFEFF\r\n" + strings.ReplaceAll(plain, "\n", "\r\n")} {
			user, others := saidBy(store.Message{Role: "user", Content: store.Literal(text)})
			isUsersRight := strings.Contains(user, typed) == strings.Contains(form, "¶") && !strings.Contains(user, relayed)
			if !isUsersRight || strings.Contains(others, typed) || strings.Count(others, relayed) != strings.Count(form, "§") {
				t.Errorf("%q: the user said %q, and others %q", text, user, others)
			}
		}
	}
}

func TestTheUsersWordsBetweenTwoRemindersAreAPartOfTheirOwn(t *testing.T) {
	const reminder = "<system-reminder>\n" + relayed + "\n</system-reminder>"
	m := store.Message{Role: "user", Content: store.Literal(reminder + "\n" + typed + "\n" + reminder)}
	m.Parts = []store.Part{{Type: "text", Text: store.Literal(reminder)},
		{Type: "text", Text: store.Literal(typed)}, {Type: "text", Text: store.Literal(reminder)}}
	if user, others := saidBy(m); user != typed+"\n" || strings.Count(others, relayed) != 2 {
		t.Errorf("the user said %q, and others %q", user, others)
	}
}

func TestAUserWhoMentionsAHostsTextKeepsTheirWords(t *testing.T) {
	for _, text := range []string{
		"Why is <bash-stdout>ok</bash-stdout> in the log?", "Drop all between <system-reminder> and </system-reminder>",
		"<task-notification> blocks clutter the view.\nHide them.", "Parse `<bash-stdout>ok</bash-stdout>`", "<bash-stdout>是什么？",
		"Like this:\n```xml\n<task-notification>\nok\n</task-notification>\n```\nHide it.", "System: Debian 12\nIt will not boot.",
		"I saw this:\nStop hook feedback: none", "<my-rules>Be brief.</my-rules>", "<file>a.go</file>", "$ make\nfails for me",
		"[Tue 2026-03-03 09:01 UTC] Hello.", "[cron:7 weekly] Report on the ferries.",
	} {
		if user, others := saidBy(store.Message{Role: "user", Content: store.Literal(text)}); user != text+"\n" {
			t.Errorf("%q: the user said %q, and others %q", text, user, others)
		}
	}
}

func TestACommandIsTheUsersAndItsOutputIsNot(t *testing.T) {
	const command, output = "$ cat a \\\n  b", "one\n$ two"
	for name, m := range map[string]store.Message{
		"imported": {Role: "user",
			Parts: []store.Part{{Type: "text", Text: store.Literal(command)}, {Type: "text", Text: store.Literal(output)}}},
		"by lossless-claw": {Role: "assistant",
			Parts: []store.Part{{Type: "text", Text: store.Literal(command + "\n" + output), Command: command[2:]}}},
	} {
		m.Content = store.Literal(command + "\n" + output)
		if got := Format(reader.Message(m)); got != "user: $ cat a \\\n\t  b\ntool result (shell): one\n\t$ two\n" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestOutputStaysOutputAfterAMaskedCommand(t *testing.T) {
	got := Authors("user", "$ login [secret]\nWelcome", "$ login 7f3a", false)
	if len(got) != 2 || got[0].Kind != User || got[1].Kind != ToolResult {
		t.Errorf("got %+v", got)
	}
}

func TestAMessageThatImportMarkedIsTheHosts(t *testing.T) {
	m := store.Message{Role: "user", Content: store.Literal(relayed),
		Parts: []store.Part{{Type: "text", Text: store.Literal(relayed), ByHost: true}}}
	if got := Format(reader.Message(m)); got != "host: "+relayed+"\n" {
		t.Errorf("got %q", got)
	}
}

func TestASystemMessageKeepsItsSummaryButNotAHooksOutput(t *testing.T) {
	for text, want := range map[string]string{
		"This session is being continued from a previous conversation.": "system", "Stop hook feedback:\nfailed": "host (hook)",
	} {
		if got := reader.Message(store.Message{Role: "system", Content: store.Literal(text)}); got[0].Label() != want {
			t.Errorf("got %q", Format(got))
		}
	}
}

func TestMetadataNamesTheSender(t *testing.T) {
	const history = "Chat history since last reply (untrusted, for context):\n#7 B: Noon?\n\n"
	m := store.Message{Role: "user",
		Content: store.Literal("Sender (untrusted metadata):\n```json\n{\"name\": \"A\"}\n```\n\n" + history + typed)}
	got := reader.Message(m)
	if len(got) != 3 || got[1].Label() != "user (earlier in the chat)" || got[2].Label() != "user (A)" {
		t.Errorf("got %q", Format(got))
	}
}
