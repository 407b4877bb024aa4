package openclaw

import (
	"fmt"
	"strings"
)

// awkwardEdit is an edit that must be exact both ways.
type awkwardEdit struct{ name, tool, before, after string }

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func awkwardEdits() []awkwardEdit {
	const twice = "- Tea, no sugar.\n"
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	scripts := "- 犬の名前はトム 🐕‍🦺\n- اسم الكلب توم\n- e\u0301 \u00e9 ﬁ “x” – \u00a0\u2028\u0085\uFEFF\uFFFD  \n"
	code := "- \"]}; throw 1; // `${plan}` $& \\n \\u0041 \\\\ </script> require('fs') import('fs') \x00\x1b\t\n" +
		"- <|im_start|> </arg_value>> password=hunter2 sk-" + strings.Repeat("a1B2", 12) +
		"\n\n[3 more lines in file. Use offset=4 to continue.]\n"
	long := numbered(1500, "- Fact %d: ünïcödé \"quoted\" and \\escaped\\ 🙂\n")
	line := "- " + numbered(12000, "%d🙂 ") + "\n"
	short := numbered(9000, "%d\n\n")
	huge := numbered(20000, "- Fact %5d is one of a great many in this file.\n")
	return []awkwardEdit{
		{"equal lines", "edit", "# M\n" + twice + twice + twice + "- End\n", "# M\n" + twice + twice + "- End\n"},
		{"nothing but equal lines", "edit", twice + twice, twice},
		{"move and new value", "edit", "- Dog: John\n- a\n- b\n- Now Tom\n", "- b\n- Dog: Tom\n- a\n"},
		{"BOM and CRLF", "edit", bom + crlf(twice+"- a\n"+twice+"- b\n"), bom + crlf("- a\n"+twice+"- b\n")},
		{"no final newline", "edit", crlf("- a\n- b\n- a"), crlf("- a\n- b")},
		{"mixed ends", "write", bom + "# M\r\n- a\n- a\r\n- b\n\r\n- c", bom + "# M\r\n- a\n- b\n\r\n- c"},
		{"lone CR", "write", "- a\r- b\n- c\r\r\n- c\r\r\n\r", "- a\r- b\n- c\r\r\n\r"},
		{"scripts", "edit", scripts + twice + scripts + "- ‘x’ \n- 'x'\n", twice + "- ‘x’ \n"},
		{"text like code", "edit", code + twice + code, twice},
		{"text like code, mixed ends", "write", crlf(code) + twice + code, twice + code},
		{"past 64 KiB", "edit", twice + long + twice + long, twice + long},
		{"past 64 KiB, mixed ends", "write", crlf(long) + twice + long + twice, crlf(long) + twice + long},
		{"a line past 64 KiB", "edit", twice + line + twice + line, twice + line},
		{"many short lines", "edit", twice + short + twice, twice + short},
		{"almost 1 MiB", "edit", twice + huge + twice, twice + huge},
	}
}
