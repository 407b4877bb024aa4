package env

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lcmd/internal/testkit"
)

func TestAnyValueSurvivesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lcmd.env")
	awkward := rapid.SampledFrom([]string{"'", `"`, `\`, " #", "$A", "\n", "\r", "\xff", "%"})
	rapid.Check(t, func(r *rapid.T) {
		value := strings.Join(rapid.SliceOf(rapid.OneOf(rapid.String(), awkward)).Draw(r, "value"), "")
		testkit.Must(t, os.WriteFile(path, []byte(Assign("A", value).Text+"\n"), 0o600))
		if lines, err := Own.ReadFile(path); err != nil || len(lines) != 1 || lines[0].Value != value {
			r.Fatalf("got %q, %v", lines, err)
		}
	})
}

func TestAnySpaceAroundALineIsIgnored(t *testing.T) {
	for _, space := range []string{" ", "\t", "\v", "\u00a0", "\u3000"} {
		for _, assignment := range []string{"A=b", "A='b'", `export A="b"`} {
			text := space + assignment + space
			want := Line{Text: text, Name: "A", Value: "b"}
			if got, isValid := Own.FirstLine(text + "\nC=d"); !isValid || got != want {
				t.Errorf("%q is read as %q, valid: %v", text, got, isValid)
			}
		}
	}
}

func TestEachSyntax(t *testing.T) {
	const refused = "refused"
	path := filepath.Join(t.TempDir(), "env")
	for _, c := range []struct{ text, own, dotenv string }{
		{" export A = b c # note \r\n\r\n# B=1\r\n", "A=b c;", "A=b c;"},
		{"A=\nB= # note\nC='$D'", "A=;B=;C=$D;", "A=;B=;C=$D;"},
		{"A=b#c", "A=b#c;", "A=b;"},
		{`A="b\tc"`, "A=b\tc;", `A=b\tc;`},
		{`A="C:\dir"`, refused, `A=C:\dir;`},
		{"A=\"one\nB=two\"\nC=3", refused, "A=one\nB=two;C=3;"},
		{"A='b' c", refused, "A=b;"},
		{"A='b", refused, "A='b;"},
		{"a.b-c=1\nno setting", refused, "a.b-c=1;"},
	} {
		testkit.Must(t, os.WriteFile(path, []byte(c.text), 0o600))
		read := func(s Syntax) (got string) {
			lines, err := s.ReadFile(path)
			if err != nil {
				return refused
			}
			for _, line := range lines {
				if line.Name != "" {
					got += line.Name + "=" + line.Value + ";"
				}
			}
			return got
		}
		if read(Own) != c.own || read(Dotenv) != c.dotenv {
			t.Errorf("%q is %q in our file and %q in the gateway's", c.text, read(Own), read(Dotenv))
		}
	}
}
