package secrets

import (
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzMasking(f *testing.F) {
	for _, text := range []string{
		"The password for the NAS is hunter2!x.", "## Passwords\n- router: Tr0ub4dor\n", "curl -u ann:s3cret https://a.example",
		"PIN: 4711", "пароль: Ёжик1234", "password: correct horse battery staple (old)", `"apiKey": "abcd efgh"`,
		"-----BEGIN RSA PRIVATE KEY-----\nMIIEabcdefgh\n-----END", "postgres://a:postgres@db/x",
		"DB_PASSWORD=postgres\nmysql -p123456", "İİ token = abcdefgh12345678", "密码是 abc12345",
	} {
		f.Add(text, "")
	}
	for _, path := range []string{"testdata/secrets.txt", "testdata/harmless.txt"} {
		content, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for form := range strings.Lines(madeUpValue.ReplaceAllString(string(content), "Otter4471mango")) {
			f.Add(strings.NewReplacer("«", "", "»", "", "¦", "", "⏎", "\n").Replace(form), "")
		}
	}
	const key = "ghp_A1b2C3d4E5f6G7h8I9j0K1l2M3n4"
	f.Fuzz(func(t *testing.T, before, after string) {
		text := before + " " + key + " " + after
		masked := Masker(text)(text)
		for _, part := range []string{key[4:12], key[len(key)-8:]} {
			if strings.Contains(masked, part) && !strings.Contains(before+after, part) {
				t.Errorf("%q shows the key in %q", text, masked)
			}
		}
		if utf8.ValidString(text) && !utf8.ValidString(masked) {
			t.Errorf("%q is no longer UTF-8 as %q", text, masked)
		}
		found := Find(before)
		left := Find(Masker(before)(before))
		if slices.ContainsFunc(left, func(value string) bool { return slices.Contains(found, value) }) {
			t.Errorf("%q still has %q when it is masked", before, left)
		}
		Suspect(before)
		FindInAnswer(Question(before), after)
		new(Known).With(found).Wary().Hide(text)
		asSaved := Find(strings.ReplaceAll(before, "\n", "\r\n"))
		for i, value := range asSaved {
			asSaved[i] = strings.ReplaceAll(value, "\r\n", "\n") // a wallet's phrase may run over lines
		}
		slices.Sort(asSaved)
		if !strings.Contains(before, "\r") && !slices.Equal(asSaved, found) {
			t.Errorf("%q has %q, but with CRLF %q", before, found, asSaved)
		}
	})
}
