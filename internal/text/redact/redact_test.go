package redact

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func textOf(t interface{ Fatal(...any) }, text string) Text {
	made, err := New(text)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

// In the cases, "@" stands for the Mark.
func marked(want string) string { return strings.ReplaceAll(want, "@", Mark) }

func TestReplace(t *testing.T) {
	const key = "-----KEY\n\n11Qx72\n+mmPz41\n-----END"
	for _, c := range []struct{ name, text, in, want string }{
		{"any case", "Nightjar7", "NIGHTJAR7, nightjar7.", "@, @."},
		{"a long text within a word", "nightjar7", "getNightjar7Key", "get@Key"},
		{"a short one only as a word", "Anna", "Hannah, Annabel, anna's and (ANNA)", "Hannah, Annabel, @'s and (@)"},
		{"a short number", "4821", "pin=4821 port 48213 14821", "pin=@ port 48213 14821"},
		{"a short one after an escape", "otter", `a\notter %20otter ` + "\x1b[1motter", `a\n@ %20@ ` + "\x1b[1m@"},
		{"after an escaped character of any script", "Anna", `\u662fAnna \u00abAnna \ud83c\udf89Anna %E2%80%9CAnna`,
			`\u662f@ \u00ab@ \ud83c\udf89@ %E2%80%9C@`},
		{"not after an escaped letter", "rene", `S\u00e9rene S%C3%A9rene S&eacute;rene`, `S\u00e9rene S%C3%A9rene S&eacute;rene`},
		{"in grep's colours", "Anna", "\x1b[01;31m\x1b[KAnna\x1b[m", "\x1b[01;31m\x1b[K@\x1b[m"},
		{"colours within it", "sk-k9Qx72mm", "\x1b[01;31m\x1b[Ksk-\x1b[m\x1b[Kk9Qx72mm " + `sk-k9\u001b[0mQx72mm`, "\x1b[01;31m\x1b[K@ @"},
		{"colours between its words", "Al Wu", "Al\x1b[m Wu, Al \x1b[1mWu, Al[m Wu", "@, @, Al[m Wu"},
		{"either apostrophe", "’Aziz O'Neil", "'Aziz O’Neil, ’Aziz O'Neil", "@, @"},
		{"a short one before an escaped letter", "Rene", `Rene\u00e9 Rene\n`, `Rene\u00e9 @\n`},
		{"other spacing", "red  kite\r\nflies", "red kite flies; red\n\tkite\\nflies; redkite flies", "@; @; redkite flies"},
		{"wrapped", "k9Qx72mmPz41", "k9Qx72\r\nmmPz41 k9Qx\\n72mmPz41 k9Qx72 mmPz41", "@ @ k9Qx72 mmPz41"},
		{"a short one is not", "4821", "48\n21", "48\n21"},
		{"in a listing", key, "  9\t-----KEY\n 10\t\n 11\t11Qx72\n 12\t+mmPz41\n 13\t-----END\n 14\t", "  9\t@\n 14\t"},
		{"in a listing in JSON", key, `9→-----KEY\n10→\n11→11Qx72\n12→+mmPz41\n13→-----END`, "9→@"},
		{"in a diff", key, "+-----KEY\n+\n+11Qx72\n++mmPz41\n+-----END\n------KEY\n-\n-11Qx72\n-+mmPz41\n------END", "+@\n-@"},
		{"no margin within a line", "red kite flies", "red 2 kite flies; red\n> kite\n> flies", "red 2 kite flies; @"},
		{"quotes at two depths", `say "no"/ok`, `say \"no\"\/ok say \\\"no\\\"/ok`, "@ @"},
		{"backslashes", `C:\new\x1`, `C:\new\x1 C:\\new\\x1`, "@ @"},
		{"code units", "Zoë🦉s", `zo\u00cb\ud83e\udd89s`, "@"},
		{"accents either way", "Zoë Ruiz", "Zoe\u0308 Ruiz, Zoe Ruiz", "@, Zoe Ruiz"},
		{"in a URL", "p:ss wörd", "//u:p%3Ass%20w%C3%B6rd/", "//u:@/"},
		{"in a query", "call +49 170", "?q=call+%2B49+170&a call +49 170, call + +49 170", "?q=@&a @, call + +49 170"},
		{"Turkish", "İbrahim Işık", "ibrahim ışık, İBRAHİM IŞIK", "@, @"},
		{"German", "Hofstraße 12", "HOFSTRASSE 12, hofstraße 12", "@, @"},
		{"what looks like an escape", "a%25b&amp;c", "a%25b&amp;c a%2525b&amp;amp;c", "@ @"},
		{"in HTML", "R&D <nine>", "R&amp;D &lt;nine&#62; R&D <nine>", "@ @"},
		{"Cyrillic", "пароль", "ПАРОЛЬ, парольный", "@, парольный"},
		{"a script without spaces", "王伟", "我是王伟的朋友", "我是@的朋友"},
		{"no part of it", "nightjar7", "nightjar nightja…", "nightjar nightja…"},
	} {
		if got := textOf(t, c.text).Replace(c.in); got != marked(c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, marked(c.want))
		}
	}
}

func TestQuotedFindsWhatASummaryKeeps(t *testing.T) {
	const key, letter = "k9.Qx72mmPz41Lw0aa", "My sister moved to the coast in May. Yes. She asked me to tell nobody."
	for _, c := range []struct{ text, in, want string }{
		{key, "use k9.Qx72mmP… then", "use @… then"},
		{key, "Begins: k9.Qx72mm\nEnds: z41Lw0aa x", "Begins: @\nEnds: @ x"},
		{key, "k9.Qx72mm\n[Truncated from 900 tokens]", "@\n[Truncated from 900 tokens]"},
		{key, "k9.Qx72mmAAA, k9.Q… and k9.Qx72mm is another", "k9.Qx72mmAAA, k9.Q… and k9.Qx72mm is another"},
		{`C:\Users\someone\notes`, `in C:\Users\someone\music`, `in C:\Users\someone\music`},
		{"pg://ruizadmin:k9Qx72mm@db7.internal", "use pg://ruizadmin:[secret]@db7.internal, key [secret]", "use @[secret]@, key [secret]"},
		{"## Notes on Zoe Ruiz\n- She is **very** ill", "user: Notes on Zoe Ruiz: She is very ill", "user: @: @"},
		{letter, "- She asked me to tell nobody.\n- Yes.\n- My sister moved to ...", "- @.\n- Yes.\n- @ ..."},
	} {
		if got := textOf(t, c.text).Quoted().Replace(c.in); got != marked(c.want) {
			t.Errorf("got %q, want %q", got, marked(c.want))
		}
	}
}

func TestQuotedFindsTheLinesThatASourceHas(t *testing.T) {
	text := textOf(t, "the code is k9Qx72mmPz41 now")
	quoted := text.Quoted(text.Forms("So THE CODE IS\n k9Qx72mmPz41\nnow.")...)
	if got := quoted.Replace("user: k9Qx72mmPz41, and now the code is other"); got != marked("user: @, and now the code is other") {
		t.Errorf("got %q", got)
	}
}

func TestQuotedFindsShortLinesThatASummaryHasJoined(t *testing.T) {
	text := textOf(t, "Zoe Ruiz")
	if got := text.Quoted(text.Forms("Ask Zoe\r\n\r\nRuiz.")...).Replace("Ask Zoe … Ruiz. Zoe … left"); got != marked("Ask @. Zoe … left") {
		t.Errorf("got %q", got)
	}
}

func TestReplaceInJSON(t *testing.T) {
	for _, c := range []struct{ text, in, want string }{
		{"48213377", `{"a":-48213377.5,"b":"48213377","c":1}`, `{"a":"@","b":"@","c":1}`},
		{`"pin": "4821"`, `{"x": 1, "pin": "4821", "y": "z"}`, `{"x": 1, "@": "@", "y": "z"}`},
		{"nightjar", `["a\nightjar","a\\nightjar"]`, `["a\nightjar","a\\@"]`},
		{`secret\`, `["secret\\","b"]`, `["@","b"]`},
		{"nightjar", `{"cut short": "nightjar`, `{"cut short": "@`},
	} {
		if got := textOf(t, c.text).ReplaceInJSON(c.in); got != marked(c.want) {
			t.Errorf("got %s, want %s", got, marked(c.want))
		}
	}
}

func TestATextGoesFromJSONAtAnyDepth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := "Q" + rapid.StringOfN(rapid.RuneFrom([]rune("ab1 \n\"/<&%é🦉")), 7, 20, -1).Draw(t, "secret") + "Z"
		value, want := "before "+secret+" after", "before "+Mark+" after"
		for range rapid.IntRange(1, 3).Draw(t, "depth") {
			value, want = encode(value), encode(want)
		}
		if got := textOf(t, secret).ReplaceInJSON(value); got != want {
			t.Fatalf("%s became %s", value, got)
		}
	})
}

func encode(text string) string {
	encoded, _ := json.Marshal(map[string]string{"text": text})
	return string(encoded)
}

func TestNewRefusesWhatWouldBeFoundAllOver(t *testing.T) {
	for _, text := range []string{"", " the ", "-----", "Forgotten", "a\x00bcd", "\xff\xfeab"} {
		if _, err := New(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestPiecesGiveWhatTheWholeWould(t *testing.T) {
	for text, unit := range map[string]string{"red kite": "red \n kite%20red\\nkite", "Anna": "Savanna,Anna ", "王伟": "我是王伟"} {
		text := textOf(t, text)
		// The shifts move each cut through the unit.
		for shift := 0; shift < len(unit); shift += 2 {
			const around = 1 << 17
			whole := strings.Repeat("-", pieceSize+shift) + strings.Repeat(unit, 2*around/len(unit))
			var pieces []string
			err := text.EachPiece(strings.NewReader(whole), func(piece string) error {
				pieces = append(pieces, text.Replace(piece))
				return nil
			})
			if err != nil || len(pieces) < 2 || strings.Join(pieces, "") != text.Replace(whole) {
				t.Fatalf("%q, shifted by %d: the %d pieces differ from the whole (%v)", unit, shift, len(pieces), err)
			}
		}
	}
}
