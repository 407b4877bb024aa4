package gitfile

import (
	"bytes"
	"crypto/sha1"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Each of these takes git itself for the judge.

func FuzzConfig(f *testing.F) {
	f.Add("[Core] Editor = \"a ; b\" c\\\n d  ; comment\n[a.B]\nflag\nempty =\n[a \"Sub \\\" x\"]\n\tk = \"\\t\\\\\" # \"\n")
	f.Add("[a \"\"]\nb=1\r\n[c]\nf = g\\")
	fixture := newFixture(f)
	f.Fuzz(func(t *testing.T, text string) {
		fixture.t = t
		fixture.write("config", text)
		listed, err := exec.Command("git", "config", "-z", "--list", "--file", filepath.Join(fixture.dir, "config")).Output()
		settings, ok := parseConfig(text)
		// A file that is refused sends commits to the audit repository. What git cannot read has no right answer.
		if err != nil || !ok || strings.Contains(text, "\x00") {
			return
		}
		var got, want []string
		// Older releases of git turn each blank inside a value into a space.
		blanks := strings.NewReplacer("\t", " ", "\r", " ")
		for _, s := range settings {
			got = append(got, blanks.Replace(s.key+"\n"+s.value))
		}
		for pair := range strings.FieldsFuncSeq(string(listed), func(r rune) bool { return r == 0 }) {
			if !strings.Contains(pair, "\n") {
				pair += "\ntrue"
			}
			want = append(want, blanks.Replace(pair))
		}
		fixture.equal(fmt.Sprintf("%q", text), got, want)
	})
}

// Against its own manual, git lets the stars of a pattern such as a**/b cross folders.
func skipStarsInAName(t *testing.T, text string) {
	if regexp.MustCompile(`[^/*\s]\*\*`).MatchString(text) {
		t.Skip()
	}
}

func FuzzIgnoreRules(f *testing.F) {
	f.Add("*.md\n!d/b.*\n/d/**/a\n1\x00", false)
	f.Add("[[:e1:]\n[[:word:]]\n/e\r", false)
	f.Add("[!a-c]/\n\\#a\nd/a\\ b \n[[:upper:]].md\r\n**/e", true)
	fixture := newRepository(f)
	v := fixture.view()
	f.Fuzz(func(t *testing.T, text string, foldCase bool) {
		skipStarsInAName(t, text)
		fixture.t, v.config["core.ignorecase"] = t, fmt.Sprint(foldCase)
		fixture.write(".gitignore", text)
		ignored := strings.Split(fixture.sh(fmt.Sprintf(`git -c core.quotePath=false -c core.ignoreCase=%t check-ignore "$@" || true`, foldCase), ruleNames...), "\n")
		for _, name := range ruleNames {
			got, err := v.ignored(name)
			fixture.check(err)
			fixture.equal(fmt.Sprintf("%s under %q", name, text), got, slices.Contains(ignored, name))
		}
	})
}

func FuzzAttributes(f *testing.F) {
	f.Add("*.md text\n[attr]mine -text filter=a\nd/** mine\n\"d/a b\" !text\n")
	f.Add("* filter=crypt\n* -filter # not for these\n")
	f.Add("* filter=crypt\n# a\na -filter\r\n\"d/\\303\\251\" binary")
	fixture := newRepository(f)
	v := fixture.view()
	f.Fuzz(func(t *testing.T, text string) {
		skipStarsInAName(t, text)
		fixture.t = t
		fixture.write(".gitattributes", text)
		answers := strings.Split(fixture.sh(`git check-attr -z text filter -- "$@" 2>/dev/null`, ruleNames...), "\x00")
		for answer := range slices.Chunk(answers[:len(answers)-1], 3) {
			got, err := v.attributes(answer[0])
			fixture.check(err)
			fixture.equal(fmt.Sprintf("%s of %s under %q", answer[1], answer[0], text), got[answer[1]], strings.TrimPrefix(answer[2], "unspecified"))
		}
	})
}

// Whatever decodes must come back with every entry, and with a changed one found in its place.
func FuzzIndex(f *testing.F) {
	fixture := newRepository(f)
	fixture.sh("mkdir d; touch d/a d/ab new; git add d; git add -N new; git update-index --skip-worktree other")
	for _, format := range []string{"3", "4"} {
		fixture.sh("git update-index --index-version " + format)
		raw, err := os.ReadFile(filepath.Join(fixture.dir, ".git", "index"))
		fixture.check(err)
		f.Add(raw[:len(raw)-sha1.Size])
		f.Add(bytes.Replace(raw[:len(raw)-sha1.Size], []byte("new"), []byte("ABC"), 1))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		x := &index{raw: append(slices.Clip(body), make([]byte, sha1.Size)...), written: 1<<32 - 1}
		// A conflict is refused before anything is changed.
		if x.decode() != nil || slices.ContainsFunc(x.entries, indexEntry.conflicted) {
			return
		}
		others := func(x *index) []indexEntry {
			return slices.DeleteFunc(slices.Clone(x.entries), func(e indexEntry) bool { return e.name == "MEMORY.md" })
		}
		before, added := others(x), version{ID: [20]byte{1}, Mode: 0o100644}
		x.apply([]change{{Name: "MEMORY.md", New: added}})
		again := &index{raw: x.encode()}
		err := again.decode()
		isSame := slices.EqualFunc(before, others(again), func(a, b indexEntry) bool {
			return a.name == b.name && bytes.Equal(a.fixed[offsetID:], b.fixed[offsetID:])
		})
		if err != nil || !isSame || again.version("MEMORY.md") != added || !bytes.Equal(again.resolveUndo, x.resolveUndo) {
			t.Errorf("%q came back as %q (%v)", body, again.raw, err)
		}
	})
}
