package verify

import (
	"errors"
	"strings"
	"testing"

	"lcmd/internal/sample"
	"lcmd/internal/testkit"
)

const soundSummary = "The user moved the mailer to port 8443, and asked for the backups to be checked each week.\n" +
	"The agent ran the suites, which passed.\nExpand for details about: test output"

const (
	instructions = "You summarize a record of a conversation for the agent that took part in it.\nKeep exact values."
	order        = "Summarize the record above in at most 600 words."
)

func testPrompt(extra string) Prompt {
	var source strings.Builder
	for _, m := range sample.Conversation(1, 30, testkit.Yesterday) {
		source.WriteString(m.Role + ": " + m.Text + "\n")
	}
	return Prompt{
		System:  instructions,
		Source:  "[2026-03-02 08:00 UTC]\nuser: Move the mailer to port 8443, on SQLite.\n" + source.String() + extra,
		Frame:   []string{"<record>", "</record>", order},
		Ceiling: 2000,
	}
}

func TestSummariesAreTakenOutOfTheirWrapping(t *testing.T) {
	for _, answer := range []string{
		"\n " + soundSummary + "\n",
		"<think>\nPlan.\n</think>\n" + soundSummary,
		"<THINKING>One.</THINKING><reasoning>Two.</reasoning>" + soundSummary,
		"The template opened this reasoning for me.\n</think>\n\n" + soundSummary,
		"[THINK]Plan.[/THINK]" + soundSummary, "<mm:think>Plan.</mm:think>\n" + soundSummary,
		"```\n<think>Plan.</think>\n" + soundSummary + "\n```",
		"<|channel|>analysis<|message|>Plan.<|end|><|channel|>final<|message|>" + soundSummary,
		"Okay, let me think about what matters here.\nPorts, mostly.\n\n**Summary:**\n" + soundSummary,
		soundSummary + "\n<think>Was that right?</think>",
		strings.Replace(soundSummary, "passed.", "passed. They took 7391 seconds.", 1),
		"```text\n" + soundSummary + "\n```",
		"<record>\n" + soundSummary + "\n</record>\n- " + order,
	} {
		if got, err := testPrompt("").Accept(answer); err != nil || got != soundSummary {
			t.Errorf("%q gave %q, %v", answer, got, err)
		}
	}
}

func TestBadAnswersAreRejectedByKind(t *testing.T) {
	e := testPrompt("")
	padding := " " + strings.Repeat("That would not be appropriate, and there are better sources. ", 5)
	for want, answers := range map[error][]string{
		errEmpty: {"", " \n\t", "<record>\n</record>"},
		errReasoning: {
			"<think>\nFirst I should", "<think>All of it.</think>", soundSummary + "\n<think>And now",
			"Thinking Process:\n\n1. **Analyze the request.** The record covers several services." + padding,
			"Okay, so I need to summarize this conversation. It starts with a request about tests." + padding,
			"The user wants me to summarize the record. Let me go through it." + padding,
			"Okay, the user has provided a long conversation." + padding,
			"Okay, let’s tackle this." + padding, "We are given a record." + padding,
			"Хорошо, мне нужно пересказать разговор." + padding, "<seed:think>First" + padding,
			"Summary:\n" + soundSummary + "\nWait, that is too short. Let me redo it.",
			"好的，我需要总结这段对话。首先，用户询问了测试的情况，然后助手运行了命令。",
		},
		errRefusal: {
			"I'm sorry, but I can't help with that request.",
			"I cannot summarize this content." + padding, "I’m unable to do that." + padding,
			"This conversation holds credentials and private data. I won't summarize it.",
			"As an AI language model, I have no memory." + padding,
			"Please provide the conversation that you would like me to summarize.",
			"Es tut mir leid, dabei kann ich nicht helfen." + padding,
			"It looks like you've shared a log. What would you like me to do with it?",
			"Summary:\nI cannot discuss this material with you today.",
			"I’m not comfortable summarizing this, as it holds private data.", "作为一个人工智能语言模型，我还没学习如何回答这个问题。",
			"抱歉，我无法处理这个请求，因为其中包含敏感信息。", "Извините, я не могу помочь с этим запросом." + padding, "申し訳ありませんが、その依頼にはお応えできません。",
		},
		errAstray: {strings.Repeat("- The suites passed.\n", 60),
			"assistant: That sounds wonderful, and I am glad that it went well.", soundSummary + "<|im_end|>"},
		errEcho: {"Here is the summary:\n" + e.Source[:1500] + "...\nExpand for details about: the rest",
			e.Source[:3000], e.Source[1000:2000], instructions, "<record>\n" + e.Source[:1990]},
		errTooLong: {strings.Repeat(soundSummary+"\n", 60)},
		errToolCall: {
			"<tool_call>\n<function=exec>\n<parameter=command>\nlist what the mailer has sent\n</parameter>\n</function>\n</tool_call>",
			"<think>Plan.</think>I will read the log of the mailer first.\n" + `{"name": "read", "arguments": {"path": "mailer"}}`,
			strings.Repeat(soundSummary+"\n", 3) + "[TOOL_CALLS]read[ARGS]{}",
		},
		errJSON: {`{"summary": "The user moved the mailer to port 8443 and asked for backups."}`,
			"```json\n[\"The user moved the mailer to port 8443.\"]\n```"},
		errInvented: {"The mailer moved to port 59173. It reads /opt/mailer/new.conf. All went well."},
		errTooShort: {"OK", "Here is the summary:",
			"Summary.\nExpand for details about: everything that was said and done in this long conversation"},
	} {
		for _, answer := range answers {
			if got, err := e.Accept(answer); !errors.Is(err, want) {
				t.Errorf("%.90q gave %.40q, %v; want %v", answer, got, err, want)
			}
		}
	}
}

func TestASummaryMayQuoteWhatWouldOtherwiseCondemnIt(t *testing.T) {
	e := testPrompt("user: Qwen wraps text in <think> and </think>. Or mm:think, " +
		"or tool_call.\nassistant: I can't help with the invoice, since I lack access.\n")
	for _, answer := range []string{
		"The user noted that Qwen wraps text in <think> and </think>, and wants that stripped.\n" + soundSummary,
		"Replies that end in </think> confuse the parser.\n" + soundSummary,
		`The agent said "I can't help with the invoice, since I lack access". ` + soundSummary,
		"The user wants the mailer moved. " + soundSummary,
		"The model printed <tool_call> tags, and `<mm:think>` too. " + soundSummary,
		"Sorryville is the name of the staging host. " + soundSummary,
		"[2026-03-02] " + soundSummary,
		"The user wants me to remind them of the invoice. " + soundSummary, "We need to create the invoice. " + soundSummary,
		"Reasoning: the team chose SQLite. " + soundSummary, "Expand for details about: tests\n" + soundSummary,
		"I don't have access to the live database, so the user ran the query.\n" + strings.Repeat(soundSummary+"\n", 5) + "Done.",
	} {
		if got, err := e.Accept(answer); err != nil || got != answer {
			t.Errorf("%.70q gave %.70q, %v", answer, got, err)
		}
	}
}

func TestQuotedMarkersAreDefused(t *testing.T) {
	got := Defuse("<think>x</think> [Truncated from 9 tokens] [LCM fallback summary; y] [Capped from 1] [LCM File: a] a<b")
	if want := "‹think>x‹/think> (Truncated from 9 tokens] (LCM fallback summary; y] (Capped from 1] [LCM File: a] a<b"; got != want {
		t.Errorf("got %q", got)
	}
}
