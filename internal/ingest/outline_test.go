package ingest

import (
	"slices"
	"strings"
	"testing"

	"lcmd/internal/ingest/transcript"
)

func outlineOf(text string) string {
	var seen payloadSample
	_, _ = seen.Write([]byte(text))
	return seen.describe()
}

func TestAnOutlineNamesTheStructure(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{`[{"id":1}]`, "JSON: an array of one item, the first an object with the keys id.\n"},
		{`[{},{}]`, "JSON: an array of 2 items, the first an object.\n"},
		{"{\n\"rows\": [\n" + strings.Repeat("1,\n", transcript.LongString/2) + "1]}", "JSON: an object whose keys begin with rows.\n"},
		{"{\"a\":1}\n{\"a\":2}\n", "JSON Lines, 2 lines; the first is an object with the keys a.\n"},
		{"{\"ok\":true}\nand then a log\n", "Text, 2 lines.\n"},
		{"id,name,price\n" + strings.Repeat("1,tea,2\n", 11), "A table of 12 lines and 3 columns. First row: id, name, price.\n"},
		{"# Plan\ntext\nfunc main() {\n", "Text, 3 lines. Headings and definitions: # Plan, func main().\n"},
	} {
		for _, text := range []string{c.text, "\ufeff" + strings.ReplaceAll(c.text, "\n", "\r\n")} {
			if got := outlineOf(text); !strings.HasPrefix(got, c.want) {
				t.Errorf("%.40q: got %.120q, want %q", text, got, c.want)
			}
		}
	}
}

func TestAnOutlineShowsNoPartOfASecret(t *testing.T) {
	const piece = "x9Y8z7W6"
	secret, filler := strings.Repeat(piece, 5), strings.Repeat("and so on\n", 2000)
	for name, text := range map[string]string{
		"at the end of the start": filler[:200] + "postgres://me:" + secret + "@db/x\n" + filler,
		"at the start of the end": filler + "API_KEY=" + secret + "\n" + filler[:210],
		"in a definition":         filler + "export URL=postgres://me:" + secret + secret + "@db/x\n" + filler,
		"a private key": filler + "-----BEGIN RSA " + "PRIVATE KEY-----\n" +
			strings.Repeat(secret+"\n", 80) + "-----END RSA PRIVATE KEY-----\n",
	} {
		if got := outlineOf(text); strings.Contains(got, piece) {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestADescriptionHasNothingPrivateAndNoHalfWord(t *testing.T) {
	dots := strings.Repeat(" .", 115) + " "
	lines := func(count int) string { return strings.Repeat("# a diagnosis\n", count) }
	for name, text := range map[string]string{
		"a short private part":     "Notes\n<private>\n" + lines(100) + "</private>\nDone.",
		"a tag that is not kept":   strings.Repeat("Notes\n", transcript.LongString) + "<private>\n" + lines(2000) + "</private>",
		"a word across either cut": dots + "diagnosis4471" + dots + dots + "4471diagnosis" + dots,
	} {
		var s payloadSample
		for piece := range slices.Chunk([]byte(text), 997) {
			_, _ = s.Write(piece)
		}
		if got := s.describe(); strings.Contains(got, "agnosi") || !strings.Contains(got, "Begins: ") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
