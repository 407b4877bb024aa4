package markup

import (
	"strings"
	"testing"
)

const said = "The ferry leaves at 09:40."

func TestReasoningIsRemovedInEveryForm(t *testing.T) {
	for _, form := range []string{
		"<think>%</think>$", "\uFEFF\r\n<THINK>\r\n%\r\n</THINK>\r\n$", "<Thinking mode=\"deep\" n='2'>%</Thinking >$",
		"[THINK]%[/THINK]$",
		"[think]%[/think]$", "[Reasoning]\n%\n[/Reasoning]\n$", "<mm:think>%</mm:think>$", "<seed:think>%</seed:think>$",
		"◁think▷%◁/think▷$",
		"<longcat_think>%</longcat_think>$", "<think:v2>%</think:v2>$", "<antThinking>%</antThinking>$", "< think >%< / think >$",
		"<|begin_of_thought|>%<|end_of_thought|><|begin_of_solution|>$<|end_of_solution|>", "<|inner_prefix|>%<|inner_suffix|>$",
		"<|START_THINKING|>%<|END_THINKING|><|START_RESPONSE|>$<|END_RESPONSE|>", "<|channel>thought\n%<channel|>$",
		"<|channel|>analysis<|message|>%<|end|><|start|>assistant<|channel|>final<|message|>$<|return|>", "analysis%assistantfinal$",
		"<|start|>assistant<|channel|>analysis<|message|>%<|end|>$", "<|think|>%<|end|><|begin|>assistant<|content|>$",
		"%\n</think>\n\n$", "%</think>$", "%</mm:think>\n$", "%[/THINK]$", "%\n[BEGIN FINAL RESPONSE]\n$\n[END FINAL RESPONSE]",
		"<think>%</think>\n<answer>\n$\n</answer>", "<think>%</thinking>$", "<think>%<scratchpad>%</scratchpad>%</think>$",
		"<analysis>%</analysis>$", "$ <think>%</think>", "$\n<thought>%", "$<think>%", "<think>A stray ` and `</think>`. %</think>$",
		"<think> maybe so. %</think>$", "<think>%</think>$<think>%</think>",
	} {
		text := strings.NewReplacer("%", "Or was it 10:15?", "$", said).Replace(form)
		if got, _ := WithoutReasoning(text); strings.Trim(got, "\uFEFF \r\n") != said {
			t.Errorf("%q gave %q", text, got)
		}
		if got, _ := WithoutReasoning(Defused(text)); !strings.Contains(got, "10:15") {
			t.Errorf("the quotation %q became %q", Defused(text), got)
		}
	}
}

func TestTalkAboutTagsStays(t *testing.T) {
	for _, text := range []string{
		"Strip `<think>` and `</think>` first.", "`<think>a plan</think>` is the form.",
		"Like so:\n```\n<think>\na plan\n</think>\n```\nDone.",
		"It wraps text in <think> and </think>, as before.", "We drop <think>...</think> blocks.",
		"Replies that end in </think> confuse it.",
		"<think> tags leak into the chat.", "<think> and </think> leak.", "- <think> opens what ends at </think> there.",
		"The tag is <think>.\nIt is new.", `Look for "</think>" there.`, "模型用<think>和</think>包住推理。",
		"[thinking] Fine, Friday then.", "See [reasoning](docs/why.md).", "<analysis>Disk 3 is full.</analysis>",
		"Report:\n<analysis>Disk 3 is full.</analysis>\nThat is all.", `{"text":"Hm.</think>Yes."}`, "if a < b and think > c",
		"Vec<Thought> is it",
	} {
		if got, isClear := WithoutReasoning(text); got != text || !isClear || Defused(text) != text {
			t.Errorf("%q gave %q", text, got)
		}
	}
	if got, _ := WithoutReasoning("Strip `<think>`. <think>Or not?</think>Done."); got != "Strip `<think>`. Done." {
		t.Errorf("got %q", got)
	}
}

func TestDataAfterReasoningIsUnchanged(t *testing.T) {
	const data = `{"reply":"Hi. <think>A plan.</think>Yes."}`
	for _, text := range []string{data, "[THINK]Hm.[/THINK]\n" + data, "Hm.\n</think>\n" + data, "so be it </think>" + data} {
		if got := AfterReasoning(text); got != data {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func TestCallsAreFoundInEveryDialect(t *testing.T) {
	for _, call := range []string{
		"<tool_call>\n{\"name\": \"ls\", \"arguments\": {}}\n</tool_call>", "<TOOLCALL>[{\"name\": \"ls\"}]</TOOLCALL>",
		"<tool_call>ls\n<arg_key>dir</arg_key>\n<arg_value>/srv</arg_value>\n</tool_call>", "<function=ls>{\"dir\": \"/srv\"}</function>",
		"<x:function_calls>\n<x:invoke name=\"ls\">\n</x:invoke>\n</x:function_calls>", "<invoke name=\"ls\">\nthe folder\n</invoke>",
		"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>ls<｜tool▁sep｜>{}<｜tool▁call▁end｜>", "<｜DSML｜invoke name=\"ls\">\n</｜DSML｜invoke>",
		"<|tool_calls_section_begin|><|tool_call_begin|>functions.ls:0<|tool_call_argument_begin|>{}<|tool_call_end|>",
		"<|python_tag|>search.call(query=\"ferry\")", "<|tool_call>call:ls{dir:/srv}<tool_call|>", "<|START_ACTION|>[{}]<|END_ACTION|>",
		"<start_function_call>call:ls{}<end_function_call>", "<|channel|>commentary to=functions.ls <|constrain|>json<|message|>{}",
		"[TOOL_CALLS]ls[ARGS]{\"dir\": \"/srv\"}", "[TOOL_REQUEST]\n{\"name\": \"ls\"}\n[END_TOOL_REQUEST]", "[Tool call: ls]\ndir: /srv",
		`{"name": "ls", "parameters": {"dir": "/srv"}}`, "```json\n{\n  \"tool\": \"ls\",\n  \"dir\": \"/srv\"\n}\n```",
		`[{"id": "c1", "type": "function", "function": {"name": "ls"}}]`, `[ls(dir="/srv")]`,
		"```tool_code\nprint(api.ls(dir=\"/srv\"))\n```",
		"<read_file>\n<path>/srv/a</path>\n</read_file>", "```xml\n<tool_use>\n<name>ls</name>\n</tool_use>\n```",
		"Action: ls\nAction Input: the folder", "<tool_call>\n<function=ls>\n<parameter=dir>\nthe folder, and",
	} {
		for _, preamble := range []string{"", "Let me look at the folder first.\n\n", "我先看一下：\r\n"} {
			if found, isCall := FindCall(preamble + call); !isCall || !found.IsAll {
				t.Errorf("%q gave %+v, %t", preamble+call, found, isCall)
			}
		}
	}
	for _, text := range []string{
		`I will check. <tool_call>{"name": "ls"}</tool_call>`, `Checking now {"name": "ls", "arguments": {}}`,
		strings.Repeat(said+"\n", 20) + "<tool_call>\n{}\n</tool_call>",
	} {
		if _, isCall := FindCall(text); !isCall {
			t.Errorf("no call in %q", text)
		}
	}
}

func TestTalkAboutCallsIsNoCall(t *testing.T) {
	rest := "\n" + strings.Repeat(said+" ", 5)
	for _, text := range []string{
		"The model printed <tool_call> tags as text.", "<tool_call> tags were printed as text.", "It printed `<tool_call>{}</tool_call>`",
		`It printed <tool_call>{"name": "ls"}</tool_call> and stopped.`, "Mistral starts with [TOOL_CALLS] and then the name.",
		"The reply was:\n```\n<tool_call>\n{}\n</tool_call>\n```" + rest, `The body is {"name": "ls", "arguments": {}} for now.`,
		"Config:\n{\"action\": \"deny\"}" + rest, "[Action] Book the ferry." + rest, "<summary>\n" + said + "\n</summary>",
		`- The parser missed <invoke name="ls"> and <parameter name="dir">.` + rest,
	} {
		if found, isCall := FindCall(text); isCall {
			t.Errorf("%q gave %+v", text, found)
		}
	}
}

func FuzzMarkup(f *testing.F) {
	f.Add("a <think>b</think> `c` [/THINK] <|channel|>analysis<|channel|>commentary <tool_call>{}")
	f.Fuzz(func(t *testing.T, text string) {
		FindCall(text)
		Defused(text)
		if got, _ := WithoutReasoning(text); len(got) > len(text) || len(AfterReasoning(text)) > len(text) {
			t.Errorf("%q grew", text)
		}
	})
}
