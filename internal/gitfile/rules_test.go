package gitfile

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func (f *fixture) view() *view {
	r, err := discover(f.path())
	f.check(err)
	f.t.Cleanup(r.objects.close)
	v, err := r.inspect()
	f.check(err)
	return v
}

var ruleNames = []string{"a", "B.md", "d/a", "d/b.md", "d/e/a", "d/e/1", "e/d/b.md", "d/a b", "d/é", "d/]", "ab/a.md"}

func randomPattern(random *rand.Rand) string {
	parts := []string{"*", "**", "?", "a", "d", "e", "*.md", "b.*", "[a-d]", "[!a]", "[]a]", "[[:digit:]]", "??", `\a`, "a*", "[a", "*b*"}
	pattern := []string{"", "", "/"}[random.IntN(3)] + parts[random.IntN(len(parts))]
	for random.IntN(3) == 0 {
		pattern += "/" + parts[random.IntN(len(parts))]
	}
	return pattern + []string{"", "", "", "/", "  "}[random.IntN(5)]
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	f := newRepository(t)
	v, random := f.view(), rand.New(rand.NewPCG(1, 2))
	for range 200 {
		all := ""
		for _, file := range []string{".git/info/exclude", ".gitignore", "d/.gitignore"} {
			text := randomPattern(random) + "\r\n" + []string{"", "!", "!", "#"}[random.IntN(4)] + randomPattern(random)
			f.write(file, text)
			all += file + ":\n" + text + "\n"
		}
		ignored := strings.Split(f.sh(`git -c core.quotePath=false check-ignore "$@" || true`, ruleNames...), "\n")
		for _, name := range ruleNames {
			got, err := v.ignored(name)
			f.check(err)
			f.equal(all+name, got, slices.Contains(ignored, name))
		}
	}
}

func TestAttributesAgreeWithGit(t *testing.T) {
	f := newRepository(t)
	v, random := f.view(), rand.New(rand.NewPCG(3, 4))
	states := []string{"text", "-text", "!text", "text=auto", "binary", "-binary", "mine", "mine -text"}
	for range 100 {
		all := ""
		for _, file := range []string{".git/info/attributes", ".gitattributes", "d/.gitattributes"} {
			text := "\"a b\" text=quoted\n"
			if file == ".gitattributes" {
				text += "[attr]mine text=mine\n"
			}
			for range 2 {
				text += randomPattern(random) + "\t" + states[random.IntN(len(states))] + "\n"
			}
			f.write(file, text)
			all += file + ":\n" + text
		}
		want := strings.Split(f.sh(`git check-attr -z text -- "$@"`, ruleNames...), "\x00")
		for i, name := range ruleNames {
			got, err := v.attributes(name)
			f.check(err)
			f.equal(all+name, got["text"], strings.TrimPrefix(want[3*i+2], "unspecified"))
		}
	}
}

func TestConfigAgreesWithGit(t *testing.T) {
	f := newRepository(t)
	f.sh("git remote add origin https://example.com/team/ws; ln -s ws ~/link")
	text := "\uFEFF# comment\r\n[Core] Editor = \"a ; b\" c\\\n d  ; comment\n[a.B]\nflag\nempty =\n" +
		"[a \"Sub \\\" x\"]\n\tk = \"\\t\\\\\" # \"\n[user]\nname = early\n[include]\npath = ~/user\n[user]\nemail = late\n"
	f.write(f.home+"/user", "[user]\nname = included\nemail = included")
	for i, condition := range []string{
		"gitdir:~/ws/", "gitdir:./ws/.git", "gitdir:WS/", "gitdir/i:WS/", "gitdir:/nowhere/", "onbranch:ma*", "onbranch:x/",
		"hasconfig:remote.*.url:https://example.com/**", "hasconfig:remote.*.url:ssh://**", "unknown:x",
	} {
		name := string(rune('a' + i))
		f.write(f.home+"/"+name, "[seen]\n"+name+" = yes\n")
		text += "[includeIf \"" + condition + "\"]\npath = " + name + "\n"
	}
	f.write(f.home+"/.gitconfig", text)
	want := config{}
	for pair := range strings.SplitSeq(strings.TrimSuffix(f.sh("git config -z --list"), "\x00"), "\x00") {
		key, value, hasValue := strings.Cut(pair, "\n")
		if want[key] = value; !hasValue {
			want[key] = "true"
		}
	}
	f.equal("config", f.view().config, want)

	f.write(f.home+"/.gitconfig", "[includeIf \"gitdir:~/link/\"]\npath = a\n")
	f.equal("through a symlink", f.view().config["seen.a"], "yes")
}

func FuzzParsersDoNotPanic(f *testing.F) {
	f.Add("[a]\nb = \\", "[a-\\")
	f.Add("\"a\" b", "**/[[:x:]]")
	f.Fuzz(func(_ *testing.T, text, pattern string) {
		parseConfig(text)
		parseNote(text)
		splitAttributeLine(text)
		matchGlob(pattern, text, false)
	})
}
