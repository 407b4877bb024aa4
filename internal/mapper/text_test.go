package mapper

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyEscapesBeyondASCIIAreSpeltOut(t *testing.T) {
	for text, want := range map[string]string{
		`"Tom\u00e1s \u65e5\u672C \ud83d\ude00"`: `"Tomás 日本 😀"`,
		`"\u00e9\u0022\u00e9\u000a\n"`:           `"é\u0022é\u000a\n"`,
		`"C:\\u00e9 \ud83d"`:                     `"C:\\u00e9 \ud83d"`,
	} {
		if got := unescapeLetters(text); got != want {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestAnswersAreChecked(t *testing.T) {
	schema, err := LoadSchema(`{"type":["object","null"],"required":["on"],
		"properties":{"on":{"$ref":"#/$defs/day"}},"$defs":{"day":{"format":"date"}}}`)
	if err != nil {
		t.Fatal(err)
	}
	for answer, want := range map[string]string{
		"{\n  \"on\": \"2026-02-28\"\n}": `{"on":"2026-02-28"}`,
		`null`:                           `null`,
		`{"on":"2026-02-30"}`:            `does not follow the schema: at '/on': '2026-02-30' is not valid date`,
		`{}`:                             `does not follow the schema: missing property 'on'`,
		`{"on":[1e999999999]}`:           `does not follow the schema: the number 1e999999999 is out of range`,
		`null null`:                      `is not JSON`,
		"\"\xff\"":                       `is not JSON: it is not UTF-8`,
		" ":                              `is empty`,
	} {
		result, err := schema.result(answer)
		if string(result) != want && (err == nil || !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("%q gave %s, %v", answer, result, err)
		}
	}
}

func TestLinesAsTheyAreSaved(t *testing.T) {
	for _, text := range []string{"1\n\n2", "\ufeff1\r\n \r\n\ufeff2\r\n", "1\r\r2\r", "\xff\xfe1\x00\n\x00\n\x002\x00"} {
		var got string
		for l := newLines(strings.NewReader(text)); l.next(); {
			got += fmt.Sprintf("%d=%s ", l.number, l.text)
		}
		if got != "1=1 3=2 " {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func TestALineHasALimit(t *testing.T) {
	l := newLines(strings.NewReader("1\n\n" + strings.Repeat("2", longestLine)))
	if !l.next() || l.next() || l.err() == nil || !strings.HasPrefix(l.err().Error(), "line 3 is longer") {
		t.Errorf("got %v", l.err())
	}
}
